import { MintError } from '../../error.ts';
import type { LeaseStore } from '../ids.ts';

/** What is read of a stored record here. The minter has the rest, and passes over the keys that are not its own. */
export interface StoredRecord {
  windows?: { cursorMs: number } | null;
  runs?: { queue: { first: string }[]; latest: unknown[] };
  /** Newest first. A record of an earlier release has none. */
  proofs?: string[] | undefined;
  /** Why some of the stock may have no proof: an earlier release leased it, or the server signed none. */
  unproved?: 'earlier' | 'unsigned' | undefined;
  /** When the reserve was last forgotten. It only rises. */
  forgotten?: number | undefined;
}

/** Gives the record to store, or `undefined` to leave it as it is. */
export type Change = (record: StoredRecord | undefined) => StoredRecord | undefined;

/** A record with no lease, as every release reads it. */
export const EMPTY_RECORD = {
  format: 1,
  windows: null,
  runs: { queue: [], latest: [] },
  backoff: { failures: 0, quietSinceMs: 0, quietMs: 0 },
  allowedMs: null,
  asking: false,
};

/** Passes the record under `key` to `change`, and stores what that returns. It rejects with a `MintError` only. */
export async function updateRecord(store: LeaseStore, key: string, change: Change): Promise<void> {
  try {
    await store.update(key, (stored) => JSON.stringify(change(stored ? JSON.parse(stored) : undefined)));
  } catch (cause) {
    if (cause instanceof MintError) throw cause;
    const error = new MintError('storage_failed', `the device's storage is blocked, full or damaged (${cause})`);
    throw Object.assign(error, { cause });
  }
}
