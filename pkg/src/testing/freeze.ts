import { checkKnownOptions, checkTime, invalid, show } from '../arguments.ts';
import { notify, restart } from '../formats/reseed.ts';
import { sources } from '../formats/sources.ts';
import { seededBytes } from './seeded.ts';

const START_OF_2026 = 1_767_225_600_000;

/** Options of {@link freeze}. */
export interface FreezeOptions {
  /** Another seed gives other IDs. 0 by default. */
  seed?: number | string | undefined;
  /** The time that IDs carry. The start of 2026 by default. */
  now?: Date | number | undefined;
}

/** Makes UUIDs, ULIDs and the like repeatable: they depend only on these options and on the order of later calls. */
export function freeze(options?: FreezeOptions): void {
  const { seed = 0, now = START_OF_2026 } = checkKnownOptions(options, 'seed', 'now');
  if (globalThis.process?.env?.NODE_ENV === 'production') {
    throw invalid('freeze makes every process mint the same IDs, and NODE_ENV is production; call it only in tests');
  }
  if (typeof seed !== 'string' && !Number.isFinite(seed)) {
    throw invalid(`seed must be a number or a string, not ${show(seed)}`);
  }
  sources.substitute = { unixMs: checkTime('now', now), fill: seededBytes(`seed ${seed}`) };
  restart();
}

/**
 * Goes back to the real clock and entropy, and forgets any later time that a frozen or fake clock has shown. Embedded
 * clients forget their sources and leases too, as they must when a test has wiped the Worker's storage.
 */
export function reset(): void {
  sources.substitute = undefined;
  restart();
  notify('reset');
}
