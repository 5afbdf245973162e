/** A UUID as text or as 16 bytes. */
export type UUIDTypes<Bytes extends Uint8Array = Uint8Array> = string | Bytes;

/** Bytes that are not in a `SharedArrayBuffer`. */
export type NonSharedArrayBuffer = ReturnType<typeof Uint8Array.of>;

/** Options of `v4`. */
export interface Version4Options {
  /** 16 bytes to use in place of entropy. */
  random?: Uint8Array;
  /** Gives those bytes, unless `random` does. */
  rng?: () => Uint8Array;
}

/** Options of `v1`. */
export interface Version1Options extends Version4Options {
  /** Six bytes. */
  node?: Uint8Array;
  /** From 0 to 16,383. */
  clockseq?: number;
  /** Unix milliseconds. */
  msecs?: number;
  /** Steps of 100 ns past `msecs`, from 0 to 9,999. */
  nsecs?: number;
}

/** Options of `v6`. */
export type Version6Options = Version1Options;

/** Options of `v7`. */
export interface Version7Options extends Version4Options {
  /** Unix milliseconds. */
  msecs?: number;
  /** The 32 bits after the time. */
  seq?: number;
}
