import { resultBytes, resultText, uuid } from './module.ts';
import type { NonSharedArrayBuffer } from './types.ts';

/** The UUID that is all zeros. */
export const NIL = '00000000-0000-0000-0000-000000000000';
/** The UUID that is all ones. */
export const MAX = 'ffffffff-ffff-ffff-ffff-ffffffffffff';

const VERSIONED = /^[\da-f]{8}-[\da-f]{4}-[1-8][\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/i;

/** Whether `id` is a hyphenated UUID of versions 1 to 8, or `NIL` or `MAX`. */
export function validate(id: unknown): boolean {
  return typeof id === 'string' && id.length === 36 && (VERSIONED.test(id) || id === NIL || id.toLowerCase() === MAX);
}

function checked(id: string): string {
  if (!validate(id)) throw new TypeError('Invalid UUID');
  return id;
}

/** A UUID's version: 0 for `NIL` and 15 for `MAX`. */
export function version(id: string): number {
  return Number.parseInt(checked(id).charAt(14), 16);
}

/** A UUID's 16 bytes. */
export function parse(id: string): NonSharedArrayBuffer {
  uuid().fromText(checked(id));
  return resultBytes().slice();
}

/** The UUID in the 16 bytes from `offset`. */
export function stringify(bytes: Uint8Array, offset = 0): string {
  const copy = new Uint8Array(16);
  let exact = true;
  for (let index = 0; index < 16; index++) {
    copy[index] = bytes[offset + index] as number;
    exact &&= copy[index] === bytes[offset + index];
  }
  uuid().fromBytes(copy);
  const id = resultText();
  if (!exact || !validate(id)) throw new TypeError('Stringified UUID is invalid');
  return id;
}
