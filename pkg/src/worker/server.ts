// The server's main module: the Rust Worker, inside what only JavaScript can do for it.
import * as rust from 'runtime:rust-worker';
import { recoverFromKill } from './instance.ts';
import { type Namespace, siteOf } from './site.ts';

interface ObjectState {
  id: { jurisdiction?: string };
  exports?: { Coordinator?: unknown };
}

export default class extends rust.default {
  /** The runtime makes one for each request. */
  constructor(context: unknown, env: unknown) {
    recoverFromKill();
    super(context, env);
  }
}

/** The binding that an object was reached through, whatever the application has named it. */
function ownNamespace({ id, exports }: ObjectState, env: object): Namespace | undefined {
  const namespace = [...Object.values(env), exports?.Coordinator].find((binding) => {
    try {
      // Only its own namespace can read an object's ID.
      return binding.constructor.name.endsWith('DurableObjectNamespace') && binding.idFromString(String(id));
    } catch {
      return false;
    }
  });
  return id.jurisdiction ? namespace?.jurisdiction(id.jurisdiction) : namespace;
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
