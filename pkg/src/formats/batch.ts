import { checkCount, checkOptions, checkTime, hasTag, invalid } from '../arguments.ts';

/** What a batch is for. The numbers are those in `src/wasm/mint`. */
const TEXT = 0;
const BINARY = 1;
const BACKFILL = 2;

/** A substring keeps its whole batch alive. With the two string headers, one retained ID stays under 1 KB. */
const RETAINED_BYTES = 936;
/** How many IDs `many` and `fill` ask for at once. They fit the module's output buffer. */
const BULK_COUNT = 512;

/** Options of the formats that carry a time. */
export interface TimeOptions {
  /** Stamps this time instead of the present, to backfill. The order of other IDs is left alone. */
  at?: Date | number | undefined;
}

interface Module {
  memory: WebAssembly.Memory;
  output(): number;
  reseed(): void;
}

type Write = (count: number, unixMs: number, mode: number) => void;

let decoder: TextDecoder | undefined;
/** One for each generator that has been used. */
const reseeders: (() => void)[] = [];

/** Drops buffered entropy and IDs. Call it when a copy of the process resumes, as after a VM snapshot. */
export function reseed(): void {
  for (const reseeder of reseeders) reseeder();
}

function backfillTime(options: TimeOptions | undefined): number | undefined {
  const { at } = checkOptions(options);
  return at === undefined ? at : checkTime('at', at);
}

/** Hands out one format's IDs, which wasm writes in batches: crossing into a string is the costly step. */
export class Batcher<Exports extends Module> {
  #text = '';
  #offset = 0;
  #unixMs = -1;
  #write: Write | undefined;
  #view: Uint8Array | undefined;
  readonly #module: () => Exports;
  readonly #writer: (exports: Exports) => Write;
  readonly #textLength: number;
  readonly #byteLength: number;

  constructor(module: () => Exports, writer: (exports: Exports) => Write, textLength: number, byteLength: number) {
    this.#module = module;
    this.#writer = writer;
    this.#textLength = textLength;
    this.#byteLength = byteLength;
  }

  /** The next ID. A batch from another millisecond is dropped, so that an ID carries the time of its own call. */
  next(unixMs: number): string {
    if (this.#offset === this.#text.length || unixMs !== this.#unixMs) {
      this.#text = this.#decode((RETAINED_BYTES / this.#textLength) | 0, unixMs, TEXT);
      this.#offset = 0;
      this.#unixMs = unixMs;
    }
    const start = this.#offset;
    this.#offset = start + this.#textLength;
    return this.#text.substring(start, this.#offset);
  }

  one(options: TimeOptions | undefined): string {
    const at = backfillTime(options);
    return at === undefined ? this.next(Date.now()) : this.#decode(1, at, BACKFILL);
  }

  many(count: number, options?: TimeOptions): string[] {
    const ids = new Array<string>(checkCount(count));
    const at = backfillTime(options);
    const length = this.#textLength;
    for (let index = 0; index < count; ) {
      const text = this.#decode(
        Math.min(count - index, BULK_COUNT),
        at ?? Date.now(),
        at === undefined ? TEXT : BACKFILL,
      );
      for (let start = 0; start < text.length; start += length) ids[index++] = text.substring(start, start + length);
    }
    return ids;
  }

  fill<Bytes extends Uint8Array>(bytes: Bytes): Bytes {
    const length = this.#byteLength;
    if (!hasTag(bytes, 'Uint8Array') || bytes.length % length !== 0) {
      throw invalid(`bytes must be a Uint8Array whose length is a multiple of ${length}`);
    }
    for (let start = 0; start < bytes.length; start += BULK_COUNT * length) {
      bytes.set(this.#run(Math.min((bytes.length - start) / length, BULK_COUNT), Date.now(), BINARY), start);
    }
    return bytes;
  }

  #decode(count: number, unixMs: number, mode: number): string {
    decoder ??= new TextDecoder();
    return decoder.decode(this.#run(count, unixMs, mode));
  }

  #run(count: number, unixMs: number, mode: number): Uint8Array {
    this.#write ??= this.#start();
    this.#write(count, unixMs, mode);
    // What is left of the last batch now lies below IDs that are about to be handed out.
    if (mode !== BACKFILL) this.#offset = this.#text.length;
    const length = count * (mode === BINARY ? this.#byteLength : this.#textLength);
    // A view's length falls to 0 when the memory grows, which renews it too.
    if (this.#view?.length !== length) {
      const { memory, output } = this.#module();
      this.#view = new Uint8Array(memory.buffer, output(), length);
    }
    return this.#view;
  }

  #start(): Write {
    const exports = this.#module();
    reseeders.push(() => {
      this.#offset = this.#text.length;
      exports.reseed();
    });
    return this.#writer(exports);
  }
}
