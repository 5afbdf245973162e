// Generators of the formats that start with the time.
import { requestScoped } from 'runtime:host';
import { SHORT_TEXT_LENGTH, shortText } from '../runtime/short-text.ts';
import { BACKFILL, type Format, fillBytes, mintBatch, mintMany, mostInBatch, TEXT, unlessFailed } from './batch.ts';
import type { TimedGenerator } from './generators.ts';
import { mint } from './module.ts';
import { onReseed } from './reseed.ts';
import { now } from './sources.ts';

/** This many IDs of each millisecond are minted one by one. A smaller batch would not repay its decoding. */
const LONE_COUNT = 8;

/** The time to backfill that a generator's argument asks for, if any. */
type ReadTime<Options> = (options: Options | null | undefined) => number | undefined;

export function timedGenerator<Options>(format: Format, readTime: ReadTime<Options>): TimedGenerator<Options> {
  return timedIds(format, readTime).generator;
}

/**
 * Making a string of wasm's bytes is the costly step, so a busy caller gets substrings of a batch. A batch is no larger
 * than what its millisecond has used so far, so a quiet caller pays for no unused IDs.
 *
 * An occasional call finds its code neither optimised nor in a cache, and each function or object that it touches
 * costs about as much as minting. So the state is in one closure, which calls wasm directly.
 */
export function timedIds<Options>(format: Format, readTime: ReadTime<Options>) {
  let { head, textLength } = format;
  let batch = '';
  let offset = 0;
  let lastMs = -1;
  /** How many IDs have been minted for calls in that millisecond. */
  let minted = 0;
  let write = (...args: [number, number, number, number]) => mint().raw[format.name](...args);
  let memory: Uint8Array;
  let memoryPages = -1;
  let outputStart = 0;

  function next(options?: Options | null): string {
    const at = options === undefined ? undefined : readTime(options);
    if (at !== undefined) return mintBatch(format, 1, at, BACKFILL);
    const unixMs = now();
    // A batch from another millisecond is dropped, so that an ID carries the time of its own call.
    if (unixMs !== lastMs) {
      lastMs = unixMs;
      minted = 0;
      offset = batch.length;
    }
    if (offset < batch.length || ++minted > LONE_COUNT || textLength > SHORT_TEXT_LENGTH) {
      if (offset === batch.length) refill(unixMs);
      const start = offset;
      offset = start + textLength;
      return batch.substring(start, offset);
    }
    const pages = write(1, unixMs, TEXT, head ? head.length : 0);
    if (pages !== memoryPages) findOutput(pages, unixMs);
    if (head) memory.set(head, outputStart);
    const text = shortText(memory, outputStart);
    return textLength === SHORT_TEXT_LENGTH ? text : text.substring(0, textLength);
  }

  function refill(unixMs: number): void {
    // Text that is too long for `shortText` comes here from its first call.
    if (memoryPages < 0) onReseed(drop);
    const count = Math.min(minted, mostInBatch(format));
    batch = mintBatch(format, count, unixMs, TEXT);
    offset = 0;
    minted = 2 * count;
  }

  /** On the first call, after a failure, and when the memory has grown, which leaves the old view stale. */
  function findOutput(pages: number, unixMs: number): void {
    const module = unlessFailed(pages, unixMs);
    onReseed(drop);
    [memory, outputStart] = [module.memoryBytes(), module.outputStart];
    // In a Worker the module is replaced after a kill, so every call looks it up.
    if (!requestScoped) [write, memoryPages] = [module.raw[format.name], pages];
  }

  function drop(): void {
    offset = batch.length;
    minted = 0;
  }

  // What is left of the batch lies below the IDs that these hand out, unless they are backfilled.
  const generator: TimedGenerator<Options> = Object.assign(next, {
    many(count: number, options?: Options | null) {
      const at = readTime(options);
      if (at === undefined) drop();
      return mintMany(format, count, at);
    },
    fill<Bytes extends Uint8Array>(bytes: Bytes) {
      drop();
      return fillBytes(format, bytes);
    },
  });

  /** Goes on, in the same order, with another head. */
  function switchTo(other: Format): void {
    format = other;
    ({ head, textLength } = other);
    drop();
  }

  return { generator, switchTo };
}
