import type { TimeOptions } from './options.ts';

/** Mints a format that is all random. */
export interface RandomGenerator {
  (): string;
  /** Mints an array of `count` IDs. `count` is from 0 to 1,000,000. */
  many(count: number): string[];
  /** Packs binary IDs into `bytes`, whose length is a multiple of an ID's, and returns it. */
  fill<Bytes extends Uint8Array>(bytes: Bytes): Bytes;
}

/** Mints a format that starts with the time. */
export interface TimedGenerator<Options = TimeOptions> extends RandomGenerator {
  (options?: Options | null): string;
  many(count: number, options?: Options | null): string[];
}
