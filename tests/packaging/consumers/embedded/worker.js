// An application with the coordinator embedded. Tests send it declarations, as different versions of its code would have.
import { DurableObject, env } from 'cloudflare:workers';
import { MintError, nanoid, reseed, typeid, uuidv4, uuidv7 } from 'mintid';
import { verifyProof } from 'mintid/admin';
import { v1 } from 'mintid/uuid';
import { Coordinator, embed } from 'mintid/worker';

export { Coordinator };

/** Another namespace is another server, and so needs a journal of its own. */
export class OtherCoordinator extends Coordinator {
  constructor(state, env) {
    super(state, { ...env, MINTID_JOURNAL: env.OTHER_JOURNAL });
  }
}

/** These have no journal, so that one class can be several servers. */
export class Tenants extends Coordinator {
  constructor(state, env) {
    super(state, { ...env, MINTID_JOURNAL: undefined });
  }
}

/** Has no binding, and is reached through `ctx.exports`. */
export class Unbound extends Tenants {}

/** workerd has no jurisdictions. As on Cloudflare, this one's objects are not those that its binding gives by name. */
export class European extends Coordinator {
  constructor(state, env) {
    class DurableObjectNamespace {
      idFromString = (id) => env.EUROPEAN.idFromString(id);
      getByName = (name) => env.TENANTS.getByName(name);
      jurisdiction = (name) => name === 'eu' && env.EUROPEAN;
    }
    Object.defineProperty(state.id, 'jurisdiction', { value: 'eu' });
    super(state, { NUMBERS: new DurableObjectNamespace() });
  }
}

const sources = { orders: { kind: 'sequence' }, till: { kind: 'sequence', start: 500n } };
const ids = embed(env.NUMBERS, { sources });
const nextOrder = async () => String(await (await ids.open('orders')).next());
const queued = [];

export class Cart extends DurableObject {
  checkOut() {
    return nextOrder();
  }
}

/** A client that knows nothing yet, as on a new isolate, and the objects that it calls. */
function cold(sources, binding = 'NUMBERS') {
  const calls = [];
  const getByName = (name, options) => ({
    fetch: (...request) => calls.push({ name, ...options }) && env[binding].getByName(name, options).fetch(...request),
  });
  return { calls, client: embed({ getByName }, { sources }) };
}

/** Throws from the next call that wasm makes to `owner[name]`, which skips wasm's clean-up as a kill does. */
async function killIn(owner, name, work) {
  const real = owner[name];
  owner[name] = () => {
    owner[name] = real;
    throw new Error('killed');
  };
  await Promise.race([work().catch(() => {}), scheduler.wait(200)]);
  return owner[name] === real;
}

const FORMATS = { uuidv4, uuidv7, v1, typeid: () => typeid('user'), nanoid: () => nanoid(8) };

const renaming = (rename) => ({ getByName: (name, options) => env.TENANTS.getByName(rename(name), options) });

/** Each gives a new object in each request, as `jurisdiction` does. */
const NAMESPACES = {
  exports: (context) => context.exports.Unbound,
  jurisdiction: () => ({ getByName: (name, options) => env.EUROPEAN.getByName(name, options) }),
  prefix: () => renaming((name) => `acme:${name}`),
  suffix: () => renaming((name) => `${name}@acme`),
  scrambled: () => renaming(btoa),
  missing: () => env.NUMBRES,
};

const ROUTES = {
  async through({ namespace }, context) {
    const sources = { plain: { kind: 'sequence' }, striped: { kind: 'sequence', order: 'strict', stripes: 3 } };
    const client = embed(NAMESPACES[namespace](context), { sources, journal: false });
    const next = async (source) => String(await (await client.open(source)).next());
    const taken = { plain: await next('plain'), striped: await next('striped') };
    const { stripes } = await client.admin.stripes('striped', 4);
    return { ...taken, stripes, listed: (await client.admin.listAll()).map(({ name }) => name) };
  },
  async administer() {
    const { admin } = ids;
    await admin.define('managed', { kind: 'sequence', order: 'strict' });
    await admin.advance('managed', 2n ** 53n);
    const token = await admin.token({ subject: 'browser', sources: ['managed'], scopes: ['mint'], ttlMs: 60_000 });
    return { token, id: String(await (await ids.open('managed')).next()) };
  },
  async reserve() {
    const reserve = await ids.open('reserved', { offline: { count: 500 } });
    const id = await reserve.next();
    reserve.close();
    return String(id);
  },
  async owned({ owner, forgets }) {
    const open = () => ids.open('owned', { offline: { count: 500, owner } });
    const [reserve, twin] = [await open(), await open()];
    const id = await reserve.next();
    const lease = await verifyProof(await reserve.proof(id), { key: env.MINTID_TOKEN_KEY });
    if (forgets) await twin.forget();
    const next = await reserve.next().then(String, ({ code }) => code);
    return [String(id), lease.has(id) && lease.via, next];
  },
  order: nextOrder,
  wait({ ms }) {
    const { now } = Date;
    Date.now = () => now() + ms;
    return ms;
  },
  cart: () => env.CART.getByName('one').checkOut(),
  enqueue: () => env.JOBS.send('job').then(() => null),
  queued: () => queued,
  isSame: () => embed(env.NUMBERS, { sources: { ...sources } }) === ids,
  async take({ source, definition, count = 1, crowd = 1, binding }) {
    const { calls, client } = cold(definition && { [source]: definition }, binding);
    const take = async () => Array.from(await (await client.open(source)).take(count), String);
    return { ids: (await Promise.all(Array.from({ length: crowd }, take))).flat(), calls };
  },
  async issue({ source, definition, ...request }) {
    return (
      await cold({ [source]: definition })
        .client.series(source)
        .issue(request)
    ).text;
  },
  async burst({ source, definition, count }) {
    const { calls, client } = cold({ [source]: definition });
    const ids = definition.kind === 'series' ? undefined : await client.open(source, { timeoutMs: 60_000 });
    const one = async () => (ids ? ids.next() : (await client.series(source, { timeoutMs: 60_000 }).issue()).n);
    return { distinct: new Set(await Promise.all(Array.from({ length: count }, one))).size, calls: calls.length };
  },
  /** workerd has no limit on subrequests, so this throws what Cloudflare does. */
  async overLimit({ message }) {
    let calls = 0;
    const getByName = () => ({ fetch: () => ++calls && Promise.reject(new Error(message)) });
    const series = embed({ getByName }, { sources: { bills: { kind: 'series' } } }).series('bills');
    return series.issue().catch(({ code, message }) => ({ code, message, calls }));
  },
  async kill() {
    const orders = await ids.open('orders');
    // The minter asks for jitter as it takes in a reply.
    const wasKilled = await killIn(Math, 'random', () => orders.take(100_000));
    return { wasKilled, id: String(await orders.next()) };
  },
  async killFormat({ format }) {
    const mint = FORMATS[format];
    mint();
    reseed();
    // A draw that fails is tried once more. The glue catches that, so the kill comes as it stores the exception.
    const failingDraw = (work) => () => killIn(crypto, 'getRandomValues', work);
    const wasKilled = await killIn(WebAssembly.Table.prototype, 'set', failingDraw(failingDraw(async () => mint())));
    const ids = Array.from({ length: 100 }, () => mint());
    reseed();
    return { wasKilled, distinct: new Set([...ids, mint()]).size };
  },
};

export default {
  async fetch(request, _, context) {
    const { pathname } = new URL(request.url);
    if (pathname.startsWith('/my/ids/')) return ids.serve(request, '/my/ids/');
    try {
      return Response.json(await ROUTES[pathname.slice(1)](await request.json(), context));
    } catch (error) {
      return Response.json({ code: error instanceof MintError && error.code, message: error.message });
    }
  },
  async queue() {
    queued.push(await nextOrder());
  },
};
