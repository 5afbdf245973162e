// Has the minting module write several IDs at once, and reads them out of its memory.
import { decode } from 'runtime:text';
import { checkCount, hasTag, invalid, quoting } from '../arguments.ts';
import { mint } from './module.ts';
import { now } from './sources.ts';

/** What a batch is for. The numbers are those in `src/wasm/mint`. */
export const TEXT = 0;
const BINARY = 1;
export const BACKFILL = 2;

/** A substring keeps its whole batch alive. With the two string headers, one retained ID stays under 1 KB. */
export const RETAINED_BYTES = 936;
/** How many IDs `many` and `fill` ask for at once. They fit the module's output buffer. */
const BULK_COUNT = 512;

export interface Format {
  name: 'uuidv4' | 'uuidv7' | 'ulid' | 'ksuid' | 'typeid' | 'nanoid';
  /** What each ID starts with: a TypeID's prefix and separator. */
  head?: Uint8Array;
  /** Of one ID, with its head. */
  textLength: number;
  byteLength: number;
}

/** The module, unless one of its formats has just answered with `memoryPages` of 0, which means that it failed. */
export function unlessFailed(memoryPages: number, unixMs: number) {
  const module = mint();
  if (memoryPages === 0) throw quoting(module.failure(), unixMs);
  return module;
}

function write({ name, head }: Format, count: number, unixMs: number, mode: number) {
  return unlessFailed(mint().raw[name](count, unixMs, mode, head?.length ?? 0), unixMs);
}

/** `count` IDs in one string. */
export function mintBatch(format: Format, count: number, unixMs: number, mode: number): string {
  const { head, textLength } = format;
  const { memoryBytes, outputStart } = write(format, count, unixMs, mode);
  const memory = memoryBytes();
  if (head) for (let index = 0; index < count; index++) memory.set(head, outputStart + index * textLength);
  return decode(memory, outputStart, count * textLength);
}

/** The most IDs in a batch that is handed out one by one. */
export function mostInBatch(format: Format): number {
  return (RETAINED_BYTES / format.textLength) | 0;
}

/** An array of IDs, of the time `at` or else of the present. */
export function mintMany(format: Format, count: number, at?: number): string[] {
  const ids = new Array<string>(checkCount(count));
  const length = format.textLength;
  let index = 0;
  // It runs once even for no IDs, to have the time checked.
  do {
    const text = mintBatch(
      format,
      Math.min(count - index, BULK_COUNT),
      at ?? now(),
      at === undefined ? TEXT : BACKFILL,
    );
    for (let start = 0; start < text.length; start += length) ids[index++] = text.substring(start, start + length);
  } while (index < count);
  return ids;
}

export function fillBytes<Bytes extends Uint8Array>(format: Format, bytes: Bytes): Bytes {
  const length = format.byteLength;
  if (!hasTag(bytes, 'Uint8Array') || bytes.length % length !== 0) {
    throw invalid(`bytes must be a Uint8Array whose length is a multiple of ${length}`);
  }
  for (let start = 0; start < bytes.length; start += BULK_COUNT * length) {
    const count = Math.min((bytes.length - start) / length, BULK_COUNT);
    const { memoryBytes, outputStart } = write(format, count, now(), BINARY);
    bytes.set(memoryBytes().subarray(outputStart, outputStart + count * length), start);
  }
  return bytes;
}
