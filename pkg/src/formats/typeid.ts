import { checkText, quoting } from '../arguments.ts';
import type { Format } from './batch.ts';
import { memoize } from './memoize.ts';
import { mint } from './module.ts';
import { backfillTime, type TimeOptions } from './options.ts';
import { timedIds } from './timed.ts';

/** A TypeID with this prefix, so that the compiler tells a user's ID from an order's. */
export type TypeId<Prefix extends string> = string extends Prefix
  ? string
  : Prefix extends ''
    ? string
    : `${Prefix}_${string}`;

/** Mints TypeIDs. A prefix is up to 63 of `a-z` and `_`, with no `_` at either end. */
export interface TypeIdGenerator {
  <Prefix extends string>(prefix: Prefix, options?: TimeOptions | null): TypeId<Prefix>;
  /** Mints an array of `count` IDs. `count` is from 0 to 1,000,000. */
  many<Prefix extends string>(count: number, prefix: Prefix, options?: TimeOptions | null): TypeId<Prefix>[];
}

const SUFFIX: Format = { name: 'typeid', textLength: 26, byteLength: 16 };

/** Joining strings costs as much as all the rest, so the prefix is written beside each suffix, in wasm's memory. */
const formatOf = /* @__PURE__ */ memoize((prefix: string): Format => {
  const text = checkText('prefix', prefix);
  try {
    mint().checkPrefix(text);
  } catch (error) {
    throw quoting(error, prefix);
  }
  const head = Uint8Array.from(prefix && `${prefix}_`, (character) => character.charCodeAt(0));
  return { ...SUFFIX, head, textLength: head.length + SUFFIX.textLength };
});

/** All prefixes share one generator, and so one order. */
const ids = /* @__PURE__ */ timedIds<number>(SUFFIX, (at) => at ?? undefined);
let lastPrefix = '';

function generatorFor(prefix: string) {
  if (prefix !== lastPrefix) ids.switchTo(formatOf(prefix));
  lastPrefix = prefix;
  return ids.generator;
}

/** A prefix and a UUIDv7, as in `user_01h455vb4pex5vsknk084sn02q`. Each is greater than the last with its prefix. */
export const typeid = /* @__PURE__ */ Object.assign(
  (prefix: string, options?: TimeOptions | null) => {
    const at = options === undefined ? undefined : backfillTime(options);
    return generatorFor(prefix)(at);
  },
  {
    many(count: number, prefix: string, options?: TimeOptions | null) {
      const at = backfillTime(options);
      return generatorFor(prefix).many(count, at);
    },
  },
) as TypeIdGenerator;
