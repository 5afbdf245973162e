import { env } from 'cloudflare:workers';
import { idType, MintError, timeOf } from 'mintid';
import { type CoordinatorNamespace, embed } from 'mintid/worker';

export { Coordinator } from 'mintid/worker';

/** How long after an impression a click still counts. */
const ATTRIBUTION_MS = 30 * 60_000;

const ids = embed(env.IDS as CoordinatorNamespace, { sources: { impressions: { kind: 'snowflake' } } });

async function serveAd(url: URL): Promise<Response> {
  const impressions = await ids.open('impressions');
  const impression = String(await impressions.next());
  const click = new URL(`/click?impression=${impression}`, url);
  return Response.json({ impression, click }, { headers: { 'cache-control': 'no-store' } });
}

/** The ID says when the ad was shown, so a click needs no look-up. */
function recordClick(url: URL): Response {
  const impression = idType('snowflake').parse(url.searchParams.get('impression'));
  const shownAt = timeOf(impression, { layout: 'standard' });
  const isAttributed = Math.abs(Date.now() - shownAt.getTime()) <= ATTRIBUTION_MS;
  return Response.json({ impression: String(impression), shownAt, isAttributed });
}

export default {
  async fetch(request: Request): Promise<Response> {
    const url = new URL(request.url);
    try {
      if (url.pathname === '/ad') return await serveAd(url);
      if (url.pathname === '/click') return recordClick(url);
      if (url.pathname.startsWith('/mintid/')) return await ids.serve(request, '/mintid');
      return new Response('Try /ad\n', { status: 404 });
    } catch (error) {
      if (!(error instanceof MintError)) throw error;
      return Response.json({ error: error.message }, { status: error.code === 'invalid_id' ? 400 : 503 });
    }
  },
};
