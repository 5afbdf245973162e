// Generators of the formats that have no time, whose batches never go stale.
import { type Format, mintBatch, mostInBatch, TEXT } from './batch.ts';
import { onReseed } from './reseed.ts';

/** With cold caches, the first batch of a refill costs far more than each of the rest, so a refill mints several. */
const BATCHES_PER_REFILL = 16;

/** Returns a function that cuts IDs from batches. Given an argument, it calls `custom` instead, if there is one. */
export function randomIds<Shape>(format: Format, custom?: (shape: Shape) => string): (shape?: Shape) => string {
  const { textLength } = format;
  const count = mostInBatch(format);
  const batchLength = count * textLength;
  let spare: string[] = [];
  let batch = '';
  let offset = batchLength;

  function refill(): string {
    onReseed(drop);
    while (spare.length < BATCHES_PER_REFILL) spare.push(mintBatch(format, count, 0, TEXT));
    return spare.pop() as string;
  }

  function drop(): void {
    [spare, batch, offset] = [[], '', batchLength];
  }

  return (shape) => {
    if (shape !== undefined && custom) return custom(shape);
    if (offset === batchLength) {
      batch = spare.pop() ?? refill();
      offset = 0;
    }
    const start = offset;
    offset = start + textLength;
    return batch.substring(start, offset);
  };
}
