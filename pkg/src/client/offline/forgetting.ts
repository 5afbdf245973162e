import { requestScoped } from 'runtime:host';
import { MintError } from '../../error.ts';
import type { LeaseStore } from '../ids.ts';
import { startTimer, type Timer } from '../timers.ts';
import { indexedDbStore } from './indexed-db.ts';
import { type Change, EMPTY_RECORD, updateRecord } from './record.ts';

const DEFAULT_TIMEOUT_MS = 10_000;

/** The reserves that are open in this tab, by their store or else their client. */
const neighbours = new WeakMap<object, Set<Forgetting>>();

/**
 * Ends a reserve wherever it is open. The stored record decides: a reserve that finds a later `forgotten` there than when
 * it opened takes and stores nothing more. Messages only spare it the wait for its next transaction.
 */
export class Forgetting {
  #isForgotten = false;
  /** The record's `forgotten` at the first transaction. */
  #since: number | undefined;
  readonly #key: string;
  readonly #store: LeaseStore | undefined;
  readonly #close: () => void;
  readonly #neighbours: Set<Forgetting>;
  readonly #channel: BroadcastChannel | undefined;

  constructor(key: string, store: LeaseStore | undefined, client: object, close: () => void) {
    [this.#key, this.#store, this.#close] = [key, store, close];
    // A Worker's requests may never close what they open.
    const home = requestScoped ? this : (store ?? client);
    this.#neighbours = (neighbours.get(home) ?? new Set()).add(this);
    neighbours.set(home, this.#neighbours);
    this.#channel = this.#openChannel();
    this.#channel?.addEventListener('message', ({ data }) => this.#hear(data));
  }

  /** Only IndexedDB is known to be the same store in every tab. */
  #openChannel(): BroadcastChannel | undefined {
    if (this.#store !== indexedDbStore || !globalThis.BroadcastChannel) return undefined;
    const channel = new BroadcastChannel(`mintid ${this.#key}`);
    // Node's would keep a test with a fake IndexedDB alive.
    (channel as { unref?(): void }).unref?.();
    return channel;
  }

  #hear(forgotten: number): void {
    if (forgotten > (this.#since ?? forgotten)) this.#end();
  }

  #end(): void {
    if (this.#isForgotten) return;
    this.#isForgotten = true;
    this.#close();
  }

  /** Stops listening, as a closed reserve does. */
  leave(): void {
    this.#neighbours.delete(this);
    this.#channel?.close();
  }

  check(): void {
    if (this.#isForgotten) throw new MintError('closed', 'the reserve was forgotten; open the source again');
  }

  /** Makes a transaction fail once the reserve has been forgotten. */
  around(change: Change): Change {
    return (record) => {
      const forgotten = record?.forgotten;
      this.#since ??= forgotten ?? 0;
      this.#hear(forgotten ?? 0);
      this.check();
      const changed = change(record);
      return changed && { ...changed, forgotten };
    };
  }

  async forget(timeoutMs: number | undefined): Promise<void> {
    for (const other of [this, ...this.#neighbours]) if (other.#key === this.#key) other.#end();
    if (!this.#store) return;
    let forgotten = 0;
    const stored = updateRecord(this.#store, this.#key, (record) => {
      // By the clock, so that it rises even after the storage was wiped.
      forgotten = Math.max(Date.now(), (record?.forgotten ?? 0) + 1, (this.#since ?? 0) + 1);
      return { ...EMPTY_RECORD, forgotten };
    }).then(() => {
      const channel = this.#openChannel();
      channel?.postMessage(forgotten);
      channel?.close();
    });
    let timer: Timer | undefined;
    await new Promise((resolve, reject) => {
      const giveUp = () => reject(new MintError('storage_failed', "the device's storage did not answer"));
      timer = startTimer(giveUp, timeoutMs || DEFAULT_TIMEOUT_MS, false);
      stored.then(resolve, reject);
    }).finally(() => clearTimeout(timer));
  }
}
