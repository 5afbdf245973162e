import type { TimedGenerator } from './generators.ts';
import { type TimeOrOptions, timeOrBackfillTime } from './options.ts';
import { timedGenerator } from './timed.ts';

/** A KSUID: the time in seconds and 128 random bits, in 27 characters. IDs of the same second are in no order. */
export const ksuid: TimedGenerator<TimeOrOptions> = /* @__PURE__ */ timedGenerator(
  { name: 'ksuid', textLength: 27, byteLength: 20 },
  timeOrBackfillTime,
);
