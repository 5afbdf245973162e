import type { TimedGenerator } from './generators.ts';
import { type TimeOrOptions, timeOrBackfillTime } from './options.ts';
import { timedGenerator } from './timed.ts';

/** A ULID: the time and 80 random bits in 26 characters. Each is greater than the one before. */
export const ulid: TimedGenerator<TimeOrOptions> = /* @__PURE__ */ timedGenerator(
  { name: 'ulid', textLength: 26, byteLength: 16 },
  timeOrBackfillTime,
);
