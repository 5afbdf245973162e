// The server's main module: the Rust Worker, inside what only JavaScript can do for it.
import * as rust from 'runtime:rust-worker';
import { recoverFromKill } from './instance.ts';
import { type ObjectState, ownNamespace } from './namespace.ts';
import { siteOf } from './site.ts';

const { fetch } = rust.default.prototype;

export default {
  fetch(request: Request, env: unknown, ctx: unknown): Response | Promise<Response> {
    // Only worker-build's own class can replace the instance, but it and its proxies cost more than minting does.
    return recoverFromKill() ? new rust.default(ctx, env).fetch(request) : fetch.call({ env, ctx }, request);
  },
};

export class Coordinator {
  readonly #object: rust.Coordinator;

  constructor(state: ObjectState, env: object) {
    recoverFromKill();
    const namespace = ownNamespace(state, env);
    this.#object = new rust.Coordinator(state, {
      ...env,
      COORDINATOR: namespace,
      'mintid site': siteOf(env, namespace),
    });
  }

  fetch(request: Request): Promise<Response> {
    recoverFromKill();
    return this.#object.fetch(request);
  }

  async alarm(): Promise<void> {
    recoverFromKill();
    await this.#object.alarm();
  }
}
