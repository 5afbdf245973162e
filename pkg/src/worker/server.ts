// The server's main module: the Rust Worker, inside what only JavaScript can do for it.
import * as rust from 'runtime:rust-worker';
import { recoverFromKill } from './instance.ts';
import { type ObjectState, ownNamespace } from './namespace.ts';
import { siteOf } from './site.ts';

export default class extends rust.default {
  /** The runtime makes one for each request. */
  constructor(context: unknown, env: unknown) {
    recoverFromKill();
    super(context, env);
  }
}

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
