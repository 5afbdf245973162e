// Generators of the formats that have no time, whose batches never go stale.
import { type Format, mintBatch, mostInBatch, TEXT } from './batch.ts';
import { onReseed } from './reseed.ts';

/** With cold caches, the first batch of a refill costs far more than each of the rest, so a refill mints several. */
const BATCHES_PER_REFILL = 16;

/**
 * Gives the function that cuts IDs, and one that drops its batch. An occasional call finds none of its code or state in a
 * cache, so refilling stays out of this closure.
 */
function cutting<Shape>(textLength: number, nextBatch: () => string, custom?: (shape: Shape) => string) {
  let batch = '';
  let offset = 0;
  const cut = (shape?: Shape) => {
    if (shape !== undefined && custom) return custom(shape);
    if (offset === batch.length) {
      batch = nextBatch();
      offset = 0;
    }
    const start = offset;
    offset += textLength;
    return batch.substring(start, offset);
  };
  const dropBatch = () => {
    batch = '';
    offset = 0;
  };
  return { cut, dropBatch };
}

/** Returns a function that cuts IDs from batches. Given an argument, it calls `custom` instead, if there is one. */
export function randomIds<Shape>(format: Format, custom?: (shape: Shape) => string): (shape?: Shape) => string {
  const count = mostInBatch(format);
  const { cut, dropBatch } = cutting(format.textLength, nextBatch, custom);
  let spare: string[] = [];

  function nextBatch(): string {
    if (spare.length === 0) {
      onReseed(drop);
      while (spare.length < BATCHES_PER_REFILL) spare.push(mintBatch(format, count, 0, TEXT));
    }
    return spare.pop() as string;
  }

  function drop(): void {
    spare = [];
    dropBatch();
  }

  return cut;
}
