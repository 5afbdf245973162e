import { checkCount, checkOptions, checkTime, hasTag, invalid } from '../arguments.ts';
import { mint, outputBytes, outputText } from './module.ts';
import { onReseed } from './reseed.ts';

/** What a batch is for. The numbers are those in `src/wasm/mint`. */
const TEXT = 0;
const BINARY = 1;
const BACKFILL = 2;

/** A substring keeps its whole batch alive. With the two string headers, one retained ID stays under 1 KB. */
export const RETAINED_BYTES = 936;
/** How many IDs `many` and `fill` ask for at once. They fit the module's output buffer. */
const BULK_COUNT = 512;

/** Options of the formats that carry a time. */
export interface TimeOptions {
  /** Stamps this time instead of the present, to backfill. The order of other IDs is left alone. */
  at?: Date | number | undefined;
}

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

type Format = 'uuidv4' | 'uuidv7' | 'ulid' | 'ksuid' | 'typeid' | 'nanoid';
type Write = (count: number, unixMs: number, mode: number) => void;

function backfillTime(options: TimeOptions | undefined): number | undefined {
  const { at } = checkOptions(options);
  return at === undefined ? at : checkTime('at', at);
}

/** Hands out one format's IDs, which wasm writes in batches: crossing into a string is the costly step. */
export class Batcher {
  #text = '';
  /** What each ID in the batch starts with: a TypeID's prefix and separator. */
  #head = '';
  #offset = 0;
  #unixMs = -1;
  #write: Write | undefined;
  readonly #format: Format;
  readonly #textLength: number;
  readonly #byteLength: number;

  constructor(format: Format, textLength: number, byteLength: number) {
    this.#format = format;
    this.#textLength = textLength;
    this.#byteLength = byteLength;
  }

  /** The next ID. A batch from another millisecond is dropped, so that an ID carries the time of its own call. */
  next(unixMs: number, head = ''): string {
    if (this.#offset === this.#text.length || unixMs !== this.#unixMs) {
      this.#text = this.#decode((RETAINED_BYTES / (head.length + this.#textLength)) | 0, unixMs, TEXT, head);
      this.#offset = 0;
      this.#unixMs = unixMs;
      this.#head = head;
    }
    const start = this.#offset;
    const end = start + this.#head.length + this.#textLength;
    this.#offset = end;
    // Joining strings costs as much as all the rest, so a batch has the head of the call that started it built in.
    return head === this.#head
      ? this.#text.substring(start, end)
      : head + this.#text.substring(end - this.#textLength, end);
  }

  one(options: TimeOptions | undefined, head = ''): string {
    const at = backfillTime(options);
    return at === undefined ? this.next(Date.now(), head) : this.#decode(1, at, BACKFILL, head);
  }

  many(count: number, options?: TimeOptions, head = ''): string[] {
    const ids = new Array<string>(checkCount(count));
    const at = backfillTime(options);
    const mode = at === undefined ? TEXT : BACKFILL;
    const length = head.length + this.#textLength;
    let index = 0;
    // It runs once even for no IDs, to have the time checked.
    do {
      const text = this.#decode(Math.min(count - index, BULK_COUNT), at ?? Date.now(), mode, head);
      for (let start = 0; start < text.length; start += length) ids[index++] = text.substring(start, start + length);
    } while (index < count);
    return ids;
  }

  fill<Bytes extends Uint8Array>(bytes: Bytes): Bytes {
    const length = this.#byteLength;
    if (!hasTag(bytes, 'Uint8Array') || bytes.length % length !== 0) {
      throw invalid(`bytes must be a Uint8Array whose length is a multiple of ${length}`);
    }
    for (let start = 0; start < bytes.length; start += BULK_COUNT * length) {
      const count = Math.min((bytes.length - start) / length, BULK_COUNT);
      this.#run(count, Date.now(), BINARY);
      bytes.set(outputBytes(count * length), start);
    }
    return bytes;
  }

  #decode(count: number, unixMs: number, mode: number, head: string): string {
    this.#run(count, unixMs, mode);
    if (head) mint().prepend(head, count);
    return outputText(count * (head.length + this.#textLength));
  }

  #run(count: number, unixMs: number, mode: number): void {
    this.#write ??= this.#start();
    this.#write(count, unixMs, mode);
    // What is left of the last batch now lies below IDs that are about to be handed out.
    if (mode !== BACKFILL) this.#offset = this.#text.length;
  }

  #start(): Write {
    const exports = mint();
    onReseed(() => {
      this.#offset = this.#text.length;
      exports.reseed();
    });
    return exports[this.#format];
  }
}

export function timedGenerator(batcher: Batcher): TimedGenerator {
  return Object.assign(
    (options?: TimeOptions) => (options === undefined ? batcher.next(Date.now()) : batcher.one(options)),
    {
      many: (count: number, options?: TimeOptions) => batcher.many(count, options),
      fill: <Bytes extends Uint8Array>(bytes: Bytes) => batcher.fill(bytes),
    },
  );
}
