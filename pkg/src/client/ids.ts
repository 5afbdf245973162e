import type { MintError } from '../error.ts';
import type { Series, SeriesOptions } from './numbers.ts';

export interface Client {
  /** Opens a source for minting. Resolves once it has a lease, from the server or from the device's storage. */
  open(source: string, options: OpenOptions & { offline: OfflineOptions }): Promise<OfflineIds>;
  open(source: string, options?: OpenOptions): Promise<Ids>;
  /** Opens a series, which numbers documents with no gaps. Nothing is sent until a number is asked for. */
  series(source: string, options?: SeriesOptions): Series;
  /** Leases a Snowflake source's past, for old rows. Each call uses up a worker ID's past, and needs the scope `backfill`. */
  backfill(source: string, options?: BackfillOptions): Promise<Past>;
}

export type BackfillOptions = Pick<OpenOptions, 'timeoutMs'>;

/** Snowflakes at times from the layout's epoch up to the call of `backfill`. */
export interface Past {
  /** An ID that carries this time, or else the nearest later tick with room. Times may come in any order. */
  at(time: Date | number): bigint;
}

export interface OpenOptions {
  /** The longest that a call waits, in milliseconds. 10,000 by default. */
  timeoutMs?: number | undefined;
  /** Renews the lease while no call is made, so that the next one need not wait. */
  keepWarm?: boolean | undefined;
  /** Keeps this many IDs that `nextSync()` can give without yielding, as an ORM's synchronous default needs. */
  ready?: number | undefined;
  /** Told of each failed request that has ended no call, such as a renewal in the background. Calls may still succeed. */
  onError?: ((error: MintError) => void) | undefined;
  /** Leases a reserve of this size in advance, to mint from with no network. */
  offline?: OfflineOptions | undefined;
}

/** A generator of 64-bit IDs. Each is greater than the last; on a striped sequence, than the last of its stripe. */
export interface Ids {
  /** Gives the next ID. If it must wait for the server or the clock past `timeoutMs`, it rejects with `unavailable`. */
  next(): Promise<bigint>;
  /** Gives the next ID at once, or throws `not_ready` if `next()` would have to wait. */
  nextSync(): bigint;
  /** Gives the next `count` IDs. `count` is from 0 to 1,000,000. */
  take(count: number): Promise<BigInt64Array>;
  /** Makes waiting calls and all later ones fail with `closed`. IDs that were leased and not used are skipped. */
  close(): void;
}

/** The size of a reserve: milliseconds on a Snowflake source, or numbers of a sequence. */
export type OfflineOptions = ({ ms: number; count?: undefined } | { count: number; ms?: undefined }) & {
  /**
   * With `count`: how many numbers a tab takes from the stored reserve at once, and so can lose in a reload. 10 by
   * default. With 1, a number leaves the reserve only when a call asks for it.
   */
  slice?: number | undefined;
  /** Where the reserve is kept. By default in IndexedDB where there is one, and else in memory. */
  store?: LeaseStore | undefined;
  /** Keeps a separate reserve for each owner, such as the ID of the user who is signed in. It is not sent to the server. */
  owner?: string;
};

/** What is left of a reserve, in the unit that it was asked for: milliseconds or numbers. */
export interface Stock {
  left: number;
  /** The size of a full reserve. */
  wanted: number;
  /** Whether a quarter of `wanted`, or less, is left. */
  low: boolean;
}

/** A generator with a reserve for use without a network. */
export interface OfflineIds extends Ids {
  stock(): Promise<Stock>;
  /** Calls `listener` each time that the stock runs low, or is low already. Returns a function that removes it. */
  onLow(listener: (stock: Stock) => void): () => void;
  /** The server's signature on the lease of an ID that was just minted, for `verifyProof`. It needs no network. */
  proof(id: bigint | number | string): Promise<string>;
  /** Deletes this owner's reserve and its proofs, and closes it in every tab. What was left of it is skipped. */
  forget(): Promise<void>;
}

/** Keeps a device's leases. Everything on the device that opens the same source must share one store. */
export interface LeaseStore {
  /**
   * Passes the text under `key` to `change` and stores what that returns, unless it is `undefined`. No other update of
   * that key may come in between, and the promise must not resolve until the write would survive a power cut.
   */
  update(key: string, change: (stored: string | undefined) => string | undefined): Promise<void>;
}
