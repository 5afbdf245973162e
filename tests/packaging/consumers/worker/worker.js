// A user's Worker, with a link to the coordinator that tests can slow down.
import { env } from 'cloudflare:workers';
import { connect } from 'mintid';
import { mint } from './mint.js';

const counts = { sent: 0, answered: 0, stalled: 0, abandonedAndSettled: 0 };
let stallsNext = false;

const client = connect({
  url: 'https://mintid',
  token: async () => env.MINTID_TOKEN,
  async fetch(url, init) {
    const stalls = stallsNext;
    stallsNext = false;
    counts.sent++;
    const response = await env.MINTID.fetch(url, init);
    counts.stalled += stalls;
    // Replies overtake each other.
    await scheduler.wait(stalls ? 3_600_000 : (counts.sent * 7) % 30);
    counts.answered++;
    return response;
  },
});

const generators = {};

async function take({ source, count, keep = 'generator' }) {
  const generator = generators[source] ?? (await client.open(source, { timeoutMs: 60_000 }));
  if (keep === 'generator') generators[source] = generator;
  const ids = count === '1' ? [await generator.next()] : await generator.take(Number(count));
  if (keep === 'client') generator.close();
  return Array.from(ids, String);
}

async function untilStalled(start) {
  const before = counts.stalled;
  stallsNext = true;
  start();
  while (counts.stalled === before) await scheduler.wait(1);
}

const abandoned = (query) => take(query).finally(() => counts.abandonedAndSettled++);

const ROUTES = {
  mint,
  take,
  abandoned,
  counts: () => counts,
  /** Makes many requests at once, which wrangler's proxy would spread out. */
  burst({ requests, ...query }) {
    const send = async () => (await env.SELF.fetch(`https://app/take?${new URLSearchParams(query)}`)).json();
    return Promise.all(Array.from({ length: Number(requests) }, send));
  },
  /** Answers while its call is waiting for a lease. */
  finish: (query) => untilStalled(() => abandoned(query)),
  /** Makes a request, and cancels it while it is waiting for a lease. */
  async cancel(query) {
    const controller = new AbortController();
    const url = `https://app/abandoned?${new URLSearchParams(query)}`;
    await untilStalled(() => env.SELF.fetch(url, { signal: controller.signal }).catch(() => {}));
    controller.abort();
  },
};

export default {
  async fetch(request) {
    const { pathname, searchParams } = new URL(request.url);
    return Response.json((await ROUTES[pathname.slice(1)](Object.fromEntries(searchParams))) ?? null);
  },
};
