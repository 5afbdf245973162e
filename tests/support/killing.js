// Stands in front of the Worker, and kills the request that has the header x-kill inside wasm, while the minter or the
// ledger is in use. `abort` stops execution as the CPU limit does: nothing can catch it, and no clean-up runs.
import worker, { Coordinator as Served } from './index.js';

let target;
let kills = 0;

/** Makes the next call of a method end `context`. */
function killAt(owner, name, context) {
  const real = Object.getOwnPropertyDescriptor(owner, name);
  const kill = () => {
    Object.defineProperty(owner, name, real);
    kills++;
    context.abort('killed');
  };
  Object.defineProperty(owner, name, { ...real, value: kill });
  target = undefined;
}

export class Coordinator extends Served {
  constructor(state, env) {
    super(state, env);
    this.state = state;
  }

  fetch(request) {
    if (target === 'object') killAt(Object.getPrototypeOf(this.state.storage.sql), 'exec', this.state);
    return super.fetch(request);
  }
}

export default {
  fetch(request, env, context) {
    if (request.url.endsWith('/kills')) return Response.json(kills);
    target = request.headers.get('x-kill');
    // The minter asks for jitter as it takes in a reply.
    if (target === 'worker') killAt(Math, 'random', context);
    return worker.fetch(request, env, context);
  },
};
