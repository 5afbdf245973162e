import { connect } from 'mintid';
import { mint } from './mint.js';

const counts = { sent: 0, answered: 0 };
let client;

/** Slow enough that a request which does not wait for it ends first. */
async function slowFetch(url, init) {
  counts.sent++;
  await new Promise((resolve) => setTimeout(resolve, 300));
  return fetch(url, init).finally(() => counts.answered++);
}

export async function answer({ action, url, token, count }) {
  if (action === 'mint') return mint();
  if (action === 'counts') return counts;
  client ??= connect({ url, token, fetch: slowFetch });
  const taking = (await client.open('numbers')).take(Number(count));
  if (action === 'take') return Array.from(await taking, String);
  taking.catch(() => {});
  return [];
}
