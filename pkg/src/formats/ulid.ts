import { Batcher, type TimedGenerator, timedGenerator } from './batch.ts';

/** A ULID: the time and 80 random bits in 26 characters. Each is greater than the one before. */
export const ulid: TimedGenerator = /* @__PURE__ */ timedGenerator(/* @__PURE__ */ new Batcher('ulid', 26, 16));
