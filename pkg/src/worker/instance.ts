// The build has worker-build's code start its wasm through this, in place of `WebAssembly.Instance`.
import { KillWatch } from '../runtime/kill-watch.ts';

type State = { criticalError: boolean };

let watch = new KillWatch();
let state: State | undefined;

function WatchedInstance(module: WebAssembly.Module, imports: WebAssembly.Imports): WebAssembly.Instance {
  watch = new KillWatch();
  return watch.wrap(new globalThis.WebAssembly.Instance(module, imports));
}

/**
 * Has a killed instance replaced, as one that panics is, and says whether either is due. Its leases are a gap, and an
 * object rereads its storage.
 */
export function recoverFromKill(): boolean {
  state ??= Reflect.get(globalThis, '__worker_init_state') as State;
  state.criticalError ||= watch.wasKilled;
  return state.criticalError;
}

export { WatchedInstance as 'WebAssembly.Instance' };
