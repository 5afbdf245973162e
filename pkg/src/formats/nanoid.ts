import { decode } from 'runtime:text';
import { checkCount, checkInteger, checkText, invalid } from '../arguments.ts';
import { type Format, mintMany, RETAINED_BYTES } from './batch.ts';
import { memoize } from './memoize.ts';
import { mint } from './module.ts';
import { option } from './options.ts';
import { randomIds } from './random.ts';
import { onReseed } from './reseed.ts';

const MAX_LENGTH = 1024;
const STANDARD: Format = { name: 'nanoid', textLength: 21, byteLength: 21 };

/** The shape of a Nano ID. */
export interface NanoidOptions {
  /** From 1 to 1,024 characters; 21 by default. */
  length?: number | undefined;
  /** The `nanoid` package's name for `length`. */
  size?: number | undefined;
  /** From 2 to 256 different characters; `A-Za-z0-9_-` by default. */
  alphabet?: string | undefined;
}

/** A number is the length. */
type Shape = number | NanoidOptions | null;

/** Mints Nano IDs. */
export interface NanoidGenerator {
  (shape?: Shape): string;
  /** Mints an array of `count` IDs. `count` is from 0 to 1,000,000. */
  many(count: number, shape?: Shape): string[];
}

/** Cuts IDs of any length from a batch of random text in one alphabet. */
class Cutter {
  #text = '';
  #offset = 0;
  readonly #alphabet: string | undefined;
  readonly #batchLength: number;

  constructor(alphabet: string | undefined) {
    const characters = alphabet === undefined ? '' : checkText('alphabet', alphabet);
    if (/\p{Surrogate}/u.test(characters)) throw invalid('alphabet must not hold half of a surrogate pair');
    this.#alphabet = alphabet && characters;
    // A cut could split a surrogate pair, so such text is not batched. Past Latin-1, a character takes two bytes.
    const widest = Math.max(...Array.from(characters, (character) => character.codePointAt(0) ?? 0));
    this.#batchLength = widest > 0xffff ? 0 : widest > 0xff ? RETAINED_BYTES / 2 : RETAINED_BYTES;
    // Has the alphabet checked, even if nothing is cut.
    this.#draw(0);
    onReseed(dropCutters);
  }

  cut(length: number): string {
    if (length > this.#batchLength) return this.#draw(length);
    if (this.#offset + length > this.#text.length) {
      this.#text = this.#draw(this.#batchLength);
      this.#offset = 0;
    }
    this.#offset += length;
    return this.#text.substring(this.#offset - length, this.#offset);
  }

  #draw(length: number): string {
    const { randomText, memoryBytes, outputStart } = mint();
    const byteLength = randomText(this.#alphabet, length);
    return decode(memoryBytes(), outputStart, byteLength);
  }
}

const newCutters = () => memoize((alphabet: string | undefined) => new Cutter(alphabet));
let cutterFor = /* @__PURE__ */ newCutters();

function dropCutters(): void {
  cutterFor = newCutters();
}

function lengthOf(shape: Shape): number {
  const length = typeof shape === 'number' ? shape : option(shape, 'length', 'size');
  return length === undefined ? STANDARD.textLength : checkInteger('length', length, 1, MAX_LENGTH);
}

function cutterOf(shape: Shape): Cutter {
  return cutterFor(typeof shape === 'number' ? undefined : (option(shape, 'alphabet') as string | undefined));
}

/** A short random ID that is safe in a URL. */
export const nanoid: NanoidGenerator = /* @__PURE__ */ Object.assign(
  /* @__PURE__ */ randomIds(STANDARD, (shape: Shape) => cutterOf(shape).cut(lengthOf(shape))),
  {
    many(count: number, shape?: Shape) {
      if (shape === undefined) return mintMany(STANDARD, count);
      const [cutter, length] = [cutterOf(shape), lengthOf(shape)];
      return Array.from({ length: checkCount(count) }, () => cutter.cut(length));
    },
  },
);
