import { checkAnyTime, checkInteger } from '../arguments.ts';
import { type Listener, listen } from '../formats/reseed.ts';
import { now, sources } from '../formats/sources.ts';
import { uuidv7 } from '../formats/uuid.ts';
import { checkBytes, deliver } from './bytes.ts';
import { resultBytes, resultText, uuid } from './module.ts';
import { parse } from './text.ts';
import type {
  NonSharedArrayBuffer,
  Version1Options,
  Version4Options,
  Version6Options,
  Version7Options,
} from './types.ts';

/** Gives text, or writes 16 bytes into a buffer and gives that. */
type Minter<Options> = {
  (options?: Options, buffer?: undefined, offset?: number): string;
  <Bytes extends Uint8Array>(options: Options | undefined, buffer: Bytes, offset?: number): Bytes;
};

type Reorderer = {
  (id: string): string;
  (id: Uint8Array): NonSharedArrayBuffer;
};

function givenRandom(options: Version4Options | undefined): Uint8Array | undefined {
  const random = options?.random ?? options?.rng?.();
  if (random == null) return undefined;
  if (random.length < 16) throw new Error('Random bytes length must be >= 16');
  return checkBytes('random', random, 16);
}

/** `uuid` takes a small number for a time in 1970, and so does this. */
function givenTime(msecs: number | undefined): number {
  return checkAnyTime('msecs', msecs ?? now());
}

function gregorian(version: 1 | 6, options: Version1Options): void {
  const { msecs, nsecs, clockseq, node } = options;
  uuid().gregorian(
    version,
    givenRandom(options),
    givenTime(msecs),
    checkInteger('nsecs', nsecs ?? 0, 0, 9999),
    clockseq == null ? undefined : checkInteger('clockseq', clockseq, 0, 0x3fff),
    node == null ? undefined : checkBytes('node', node, 6),
  );
}

/** A UUID of the time and a node, which is random unless given. */
export const v1 = ((options?: Version1Options, buffer?: Uint8Array, offset?: number) => {
  if (options) gregorian(1, options);
  else uuid().stamped(1, now());
  return deliver(buffer, offset);
}) as Minter<Version1Options>;

/** Like `v1`, with the time in an order that sorts. */
export const v6 = ((options?: Version6Options, buffer?: Uint8Array, offset?: number) => {
  if (options && Object.keys(options).length > 0) gregorian(6, options);
  else uuid().stamped(6, now());
  return deliver(buffer, offset);
}) as Minter<Version6Options>;

/** Node's `crypto.randomUUID` has a buffer of its own, which a copy of the process inherits and nothing can drop. */
let copyWatch: (Listener & { mayBeCopy: boolean }) | undefined;

function mayBeCopy(): boolean {
  if (copyWatch) return copyWatch.mayBeCopy;
  copyWatch = {
    mayBeCopy: false,
    notify(occasion) {
      this.mayBeCopy ||= occasion === 'reseed' || occasion === 'snapshot';
    },
  };
  listen(copyWatch);
  return false;
}

/** A random UUID. With no arguments it calls `crypto.randomUUID`, so that mocks of that keep working. */
export const v4 = ((options?: Version4Options, buffer?: Uint8Array, offset?: number) => {
  if (!options && !buffer && !sources.substitute && !mayBeCopy() && typeof globalThis.crypto?.randomUUID === 'function')
    return crypto.randomUUID();
  uuid().v4(givenRandom(options));
  return deliver(buffer, offset);
}) as Minter<Version4Options>;

/** A UUID that starts with the time. With no options, each is greater than the one before. */
export const v7 = ((options?: Version7Options, buffer?: Uint8Array, offset?: number) => {
  if (!options && !buffer) return uuidv7();
  if (options) {
    const sequence = options.seq == null ? undefined : checkInteger('seq', options.seq, -(2 ** 31), 2 ** 32 - 1);
    uuid().v7(givenRandom(options), givenTime(options.msecs), sequence);
  } else {
    uuid().fromBytes(uuidv7.fill(new Uint8Array(16)));
  }
  return deliver(buffer, offset);
}) as Minter<Version7Options>;

function reorderer(from: 1 | 6, to: 1 | 6): Reorderer {
  return ((id: string | Uint8Array) => {
    uuid().reorder(typeof id === 'string' ? parse(id) : checkBytes('a UUID that is not a string', id, 16), from, to);
    return typeof id === 'string' ? resultText() : resultBytes().slice();
  }) as Reorderer;
}

/** The version 6 form of a version 1 UUID. */
export const v1ToV6: Reorderer = /* @__PURE__ */ reorderer(1, 6);
/** The version 1 form of a version 6 UUID. */
export const v6ToV1: Reorderer = /* @__PURE__ */ reorderer(6, 1);
