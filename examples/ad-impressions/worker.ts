import { type Client, connect, inspect, MintError } from 'mintid';

interface Env {
  MINTID: { fetch: typeof fetch };
  MINTID_TOKEN: string;
}

/** How long after an impression a click still counts. */
const ATTRIBUTION_MS = 30 * 60_000;

// Every request of an isolate shares the client, and so its leases.
let client: Client | undefined;

async function serveAd(url: URL, env: Env): Promise<Response> {
  client ??= connect({
    url: 'https://mintid',
    token: env.MINTID_TOKEN,
    fetch: (url, init) => env.MINTID.fetch(url, init),
  });
  const impressions = await client.open('impressions');
  const impression = String(await impressions.next());
  const click = new URL(`/click?impression=${impression}`, url);
  return Response.json({ impression, click }, { headers: { 'cache-control': 'no-store' } });
}

/** The ID says when the ad was shown, so a click needs no look-up. */
function recordClick(url: URL): Response {
  const [{ canonical, time }] = inspect(url.searchParams.get('impression') ?? '', { layout: 'standard' });
  const isAttributed = Math.abs(Date.now() - Number(time)) <= ATTRIBUTION_MS;
  return Response.json({ impression: canonical, shownAt: time, isAttributed });
}

export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    const url = new URL(request.url);
    try {
      if (url.pathname === '/ad') return await serveAd(url, env);
      if (url.pathname === '/click') return recordClick(url);
      return new Response('Try /ad\n', { status: 404 });
    } catch (error) {
      if (!(error instanceof MintError)) throw error;
      return Response.json({ error: error.message }, { status: error.code === 'invalid_id' ? 400 : 503 });
    }
  },
};
