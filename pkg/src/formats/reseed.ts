// Reaches everything that buffers entropy, IDs or leases, in every copy of the package that is loaded.
import { shared } from '../runtime/shared.ts';

/** `reseed()` was called, a test has changed the clock or has ended, or the process is about to be snapshotted. */
export type Occasion = 'reseed' | 'restart' | 'reset' | 'snapshot';

export interface Listener {
  notify(occasion: Occasion): void;
}

type Reference = Pick<WeakRef<Listener>, 'deref'>;

/** Held weakly, or each copy that a dev server loads would stay in memory. */
const listeners = () => shared('mintid.listeners', new Set<Reference>());
let sweepAtSize = 0;

export function notify(occasion: Occasion): void {
  for (const reference of listeners()) reference.deref()?.notify(occasion);
}

/** Node has no WebAssembly while it builds a startup snapshot. Elsewhere, loading `node:v8` would only cost time. */
function watchForSnapshot(): void {
  if (typeof WebAssembly !== 'undefined') return;
  const snapshot = globalThis.process?.getBuiltinModule?.('node:v8').startupSnapshot;
  if (!snapshot?.isBuildingSnapshot()) return;
  // The application's own callbacks may mint, after the first of these or before the second.
  snapshot.addSerializeCallback(() => notify('snapshot'));
  snapshot.addDeserializeCallback(reseed);
}

/** Notifies `listener` for as long as something else holds it. */
export function listen(listener: Listener): void {
  const all = listeners();
  if (sweepAtSize === 0) watchForSnapshot();
  if (all.size >= sweepAtSize) {
    for (const reference of all) if (!reference.deref()) all.delete(reference);
    sweepAtSize = 2 * all.size + 1;
  }
  // A Worker with a compatibility date before May 2025 has no WeakRef.
  all.add(typeof WeakRef === 'undefined' ? { deref: () => listener } : new WeakRef(listener));
}

type Reseeder = (forgetTime: boolean) => void;

/** One for each of this copy's buffers that has been used. */
const reseeders = /* @__PURE__ */ new Set<Reseeder>();
const buffers: Listener = {
  notify(occasion) {
    for (const reseeder of reseeders) reseeder(occasion === 'restart');
  },
};

export function onReseed(reseeder: Reseeder): void {
  if (reseeders.size === 0) listen(buffers);
  reseeders.add(reseeder);
}

/**
 * Drops buffered entropy, IDs and leases. Call it when a copy of a running machine resumes, as from a VM snapshot.
 * Node's own startup snapshots are noticed without it.
 */
export function reseed(): void {
  notify('reseed');
}

/** Drops buffered entropy and IDs, and the next IDs need not be greater than the last. */
export function restart(): void {
  notify('restart');
}
