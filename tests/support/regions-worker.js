// A Worker that is both a server and an application, on a network with simulated distances. Local workerd ignores locations.
import { env } from 'cloudflare:workers';
import { reset } from 'mintid/testing';
import worker, { embed, Coordinator as ReachableCoordinator } from 'mintid/worker';

/** Round trips from this isolate, which is in Europe. */
const DISTANCES_MS = { weur: 5, enam: 80, apac: 200 };
const REGIONS = ['enam', 'weur', 'apac'];

/** An object is placed by its first call, and stays there. One with no hint is placed near that caller. */
const places = new Map();
/** Regions and names of objects. */
let hung = [];

export class Coordinator extends ReachableCoordinator {
  #name;

  constructor(state, bindings) {
    super(state, bindings);
    this.#name = state.id.name;
  }

  async fetch(request) {
    const place = places.get(this.#name) ?? this.#name.split('@')[1];
    while (hung.includes(place) || hung.includes(this.#name)) await scheduler.wait(500);
    return super.fetch(request);
  }
}

const namespace = {
  idFromName: (name) => env.COORDINATOR.idFromName(name),
  getByName: (name, options) => ({
    async fetch(...call) {
      if (!places.has(name)) places.set(name, options?.locationHint ?? 'here');
      await scheduler.wait(DISTANCES_MS[places.get(name)] ?? 0);
      return env.COORDINATOR.getByName(name).fetch(...call);
    },
  }),
};

let sources = {
  snowflakes: { kind: 'snowflake', regions: REGIONS },
  numbers: { kind: 'sequence', regions: REGIONS },
};

function serve(request, context, variables) {
  const continent = request.headers.get('x-continent') ?? 'EU';
  const bindings = { ...env, ...variables, COORDINATOR: namespace };
  return worker.fetch(new Request(request, { cf: { continent } }), bindings, context);
}

const CONTROLS = {
  places: () => Object.fromEntries(places),
  hang(names) {
    hung = names;
  },
  declare(declared) {
    sources = declared;
  },
  /** Forgets all that the isolate knows of its sources. The wasm stays started. */
  async chill(_, context) {
    reset();
    await serve(new Request('http://worker/readyz'), context, { MINTID_PAUSED: 'yes' });
  },
  /** One call to an object that does nothing. */
  async ping(locationHint) {
    await (await namespace.getByName(`#ping@${locationHint}`, { locationHint }).fetch('http://object/?')).text();
  },
  async next(source) {
    const ids = await embed(namespace, { sources, journal: false }).open(source);
    return String(await ids.next());
  },
};

export default {
  async fetch(request, _, context) {
    const control = CONTROLS[new URL(request.url).pathname.slice(1)];
    if (!control) return serve(request, context);
    const began = Date.now();
    const value = await control(await request.json(), context);
    return Response.json({ value, ms: Date.now() - began });
  },
};
