// An application with the coordinator embedded. Tests send it declarations, as different versions of its code would have.
import { DurableObject, env } from 'cloudflare:workers';
import { MintError, nanoid, reseed, typeid, uuidv4, uuidv7 } from 'mintid';
import { v1 } from 'mintid/uuid';
import { Coordinator, embed } from 'mintid/worker';

export { Coordinator };
/** Each namespace is a server of its own, with its own journal. */
export class OtherCoordinator extends Coordinator {
  constructor(state, env) {
    super(state, { ...env, MINTID_JOURNAL: env.OTHER_JOURNAL });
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
  const getByName = (name, options) => calls.push({ name, ...options }) && env[binding].getByName(name, options);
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

const ROUTES = {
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
    // The glue catches a failed draw, so the kill comes as it stores the exception.
    const wasKilled = await killIn(WebAssembly.Table.prototype, 'set', () =>
      killIn(crypto, 'getRandomValues', async () => mint()),
    );
    const ids = Array.from({ length: 100 }, () => mint());
    reseed();
    return { wasKilled, distinct: new Set([...ids, mint()]).size };
  },
};

export default {
  async fetch(request) {
    const { pathname } = new URL(request.url);
    if (pathname.startsWith('/my/ids/')) return ids.serve(request, '/my/ids/');
    try {
      return Response.json(await ROUTES[pathname.slice(1)](await request.json()));
    } catch (error) {
      return Response.json({ code: error instanceof MintError && error.code, message: error.message });
    }
  },
  async queue() {
    queued.push(await nextOrder());
  },
};
