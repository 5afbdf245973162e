// Minting from a source. Its kind is read from the server's answers, and not taken from the visitor's choice.
import { type Ids, type Layout, type OfflineIds, uuidv4 } from 'mintid';
import { CALL_TIMEOUT_MS, connectHere, post, type Send } from '../lib/client.ts';
import { codeOf } from '../lib/explain.ts';
import { request } from '../lib/network.ts';
import { connected, overHttp } from '../lib/snippets.ts';
import { moment, quoted, span } from '../lib/words.ts';
import { LEASED, type LeasedFormat, type Minted } from './mint-formats.ts';

export interface Order {
  format: LeasedFormat;
  source: string;
  /** Empty for a source of the demo's, or a public one. */
  token: string;
  count: number;
  /** These two are for a series. */
  key: string;
  ref: string;
}

/** What a lease has shown of its source. */
interface Seen {
  kind?: LeasedFormat['kind'];
  layout?: Layout;
}

const KINDS = {
  snowflake: 'a Snowflake source',
  sequence: 'a cached sequence',
  strict: 'a strict sequence',
  series: 'a series',
};

/** Kept open, because each opening takes a lease. */
const opened = new Map<string, { ids: Ids; seen: Seen }>();
/** For each counter, the ref of a try that got no answer. It may have a number, which the next try must find. */
const unanswered = new Map<string, string>();

export function codeFor({ format, source, count, key, ref }: Order): string {
  if (format.kind === 'series') {
    const given = Object.entries({ key, ref }).filter(([, value]) => value);
    const argument =
      given.length > 0 ? `{ ${given.map(([name, value]) => `${name}: ${quoted(value)}`).join(', ')} }` : '';
    return connected(`const { text } = await client.series(${quoted(source)}).issue(${argument});`, 'text');
  }
  const options = format.offline ? `, { offline: { ms: ${format.offline.ms} } }` : '';
  const call = count === 1 ? 'next()' : `take(${count})`;
  return connected(`const ids = await client.open(${quoted(source)}${options});`, `await ids.${call}`);
}

async function open({ format: { offline }, source, token }: Order) {
  const seen: Seen = {};
  const watch: Send = async (url, init) => {
    const response = await request(url, init);
    if (!url.includes('/leases')) return response;
    const { kind, layout, code } = await response.clone().json();
    if (response.ok) Object.assign(seen, { kind, layout });
    else if (code === 'strict_source') seen.kind = 'strict';
    return response;
  };
  return { ids: await connectHere(token, source, watch).open(source, { offline, timeoutMs: CALL_TIMEOUT_MS }), seen };
}

async function reserveNote(ids: OfflineIds, hasLeased: boolean): Promise<string> {
  const reserve = `From this browser's reserve, which has ${span((await ids.stock()).left)} left.`;
  return hasLeased ? reserve : `${reserve} It was stored earlier, so no token was needed or checked.`;
}

async function lease(order: Order): Promise<Minted> {
  const { format, source, token, count } = order;
  const key = JSON.stringify([format.offline, source, token]);
  const { ids, seen } = opened.get(key) ?? (await open(order));
  opened.set(key, { ids, seen });
  const taken = await ids.take(count).catch((error) => {
    // Some failures are final for a generator, so the next try opens another.
    ids.close();
    opened.delete(key);
    throw error;
  });
  const actual = LEASED.find(({ kind }) => kind === seen.kind && kind !== format.kind) ?? format;
  const mismatch = actual === format ? undefined : `${source} is ${KINDS[actual.kind]}, not ${KINDS[format.kind]}.`;
  return {
    ...actual,
    ids: Array.from(taken, String),
    note: format.offline ? await reserveNote(ids as OfflineIds, seen.kind !== undefined) : mismatch,
    layout: seen.layout ?? (source === format.demo.source ? format.demo.layout : undefined),
    code: codeFor(order),
  };
}

/** For a public source, or a token that may mint and not lease. A strict sequence never needs this, since it has no leases. */
async function askServer({ source, token, count }: Order): Promise<Minted> {
  const route = `ids?count=${count}`;
  const { ids } = await (await post(source, route, token)).json();
  return {
    name: 'Minted by the server',
    about: 'Snowflakes or numbers of a cached sequence: the server does not say which. They have no strict order.',
    ids,
    note: `${token ? 'This token' : 'Anyone'} may mint but not lease, so each call is a request.`,
    code: overHttp(`/v1/sources/${source}/${route}`),
  };
}

async function issue(order: Order): Promise<Minted> {
  const { format, source, token, key, ref } = order;
  const counter = JSON.stringify([source, key]);
  if (!ref && !unanswered.has(counter)) unanswered.set(counter, uuidv4());
  const series = connectHere(token, source).series(source, { timeoutMs: CALL_TIMEOUT_MS });
  const { text, repeated, at } = await series.issue({
    ...(key && { key }),
    ref: ref || String(unanswered.get(counter)),
  });
  if (!ref) unanswered.delete(counter);
  const past = ref ? 'This ref has had its number since' : 'A try whose reply was lost took this number at';
  const note = repeated ? `${past} ${moment(at.getTime())}. None was spent now.` : undefined;
  return { ...format, ids: [text], note, code: codeFor(order) };
}

async function leaseOrAsk(order: Order): Promise<Minted> {
  try {
    return await lease(order);
  } catch (error) {
    const mayMint = order.token ? /lacks the lease scope/.test(String(error)) : codeOf(error) === 'unauthorized';
    if (!mayMint || order.format.offline) throw error;
    return askServer(order);
  }
}

export async function mintLeased(order: Order): Promise<Minted> {
  try {
    return await (order.format.kind === 'series' ? issue(order) : leaseOrAsk(order));
  } catch (cause) {
    if (order.token || codeOf(cause) !== 'unauthorized') throw cause;
    // The server tells nobody without a token which sources it has.
    const advice = 'Check the name, and give a token for it. The console makes them.';
    throw new Error(`No token was given, and ${order.source} cannot be used without one. ${advice}`, { cause });
  }
}
