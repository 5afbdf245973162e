import load from 'wasm:mint';
import { bind } from '../../generated/mint.js';
import { lazy } from '../runtime/lazy.ts';
import { Batcher, type TimeOptions } from './batch.ts';

const mint = /* @__PURE__ */ lazy(load, bind);
const v4 = /* @__PURE__ */ new Batcher(mint, (exports) => exports.uuidv4, 36, 16);
const v7 = /* @__PURE__ */ new Batcher(mint, (exports) => exports.uuidv7, 36, 16);

/** Mints a format that is all random. */
export interface RandomGenerator {
  (): string;
  /** From 0 to 1,000,000 IDs. */
  many(count: number): string[];
  /** Packs binary IDs into `bytes`, whose length is a multiple of an ID's, and returns it. */
  fill<Bytes extends Uint8Array>(bytes: Bytes): Bytes;
}

/** Mints a format that starts with the time. */
export interface TimedGenerator extends RandomGenerator {
  (options?: TimeOptions): string;
  many(count: number, options?: TimeOptions): string[];
}

/** A random UUID. */
export const uuidv4: RandomGenerator = /* @__PURE__ */ Object.assign(() => v4.next(0), {
  many: (count: number) => v4.many(count),
  fill: <Bytes extends Uint8Array>(bytes: Bytes) => v4.fill(bytes),
});

/** A UUID that starts with the time. Each is greater than the one before. */
export const uuidv7: TimedGenerator = /* @__PURE__ */ Object.assign(
  (options?: TimeOptions) => (options === undefined ? v7.next(Date.now()) : v7.one(options)),
  {
    many: (count: number, options?: TimeOptions) => v7.many(count, options),
    fill: <Bytes extends Uint8Array>(bytes: Bytes) => v7.fill(bytes),
  },
);
