import { type Format, fillBytes, mintMany } from './batch.ts';
import type { RandomGenerator, TimedGenerator } from './generators.ts';
import { backfillTime } from './options.ts';
import { randomIds } from './random.ts';
import { timedGenerator } from './timed.ts';

const V4: Format = { name: 'uuidv4', textLength: 36, byteLength: 16 };
const V7: Format = { name: 'uuidv7', textLength: 36, byteLength: 16 };

/** A random UUID. */
export const uuidv4: RandomGenerator = /* @__PURE__ */ Object.assign(/* @__PURE__ */ randomIds(V4), {
  many: (count: number) => mintMany(V4, count),
  fill: <Bytes extends Uint8Array>(bytes: Bytes) => fillBytes(V4, bytes),
});

/** A UUID that starts with the time. Each is greater than the one before. */
export const uuidv7: TimedGenerator = /* @__PURE__ */ timedGenerator(V7, backfillTime);
