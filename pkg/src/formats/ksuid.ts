import { Batcher, type TimedGenerator, timedGenerator } from './batch.ts';

/** A KSUID: the second and 128 random bits in 27 characters. Those of one second are in no order. */
export const ksuid: TimedGenerator = /* @__PURE__ */ timedGenerator(/* @__PURE__ */ new Batcher('ksuid', 27, 20));
