// The text of a proof, which `src/ledger/src/proof.rs` writes: what both a device and a back end read of it.
import { invalid, show } from './arguments.ts';
import { MintError } from './error.ts';

/** The last character of a signature has two spare bits, and only one spelling of it counts. */
const SHAPE =
  /^mintid-proof-1(\.\d{1,19}){2}\.[1-9]\d{0,18}(\.\d{1,19}){2}\.[\w-]{1,4096}\.[\w-]{42}[AEIMQUYcgkosw048]$/;
const MIN_KEY_BYTES = 32;

export const isProof = (text: unknown): text is string => typeof text === 'string' && SHAPE.test(text);

/** The IDs that a proof covers. */
export interface Span {
  first: bigint;
  last: bigint;
  step: bigint;
  /** In a reserve's unit: numbers or milliseconds. */
  size: number;
  has(id: bigint): boolean;
}

/** Reads a text that `isProof`. Its signature is not checked. */
export function spanOf(proof: string): Span {
  const [first = 0n, last = 0n, step = 1n, mask = 0n, size] = proof.split('.').slice(1, 6).map(BigInt);
  const has = (id: bigint) => id >= first && id <= last && (id - first) % step === 0n && ((id ^ first) & mask) === 0n;
  return { first, last, step, size: Number(size), has };
}

export function checkId(id: unknown): bigint {
  const isExact =
    typeof id === 'string' ? /^\s*\d{1,20}\s*$/.test(id) : typeof id === 'bigint' || Number.isSafeInteger(id);
  if (isExact) return BigInt(id as string);
  throw new MintError('invalid_id', `an ID must be a bigint, decimal digits or an integer below 2^53, not ${show(id)}`);
}

export function checkKey(key: unknown): string {
  const bytes = typeof key === 'string' ? new Blob([key]).size : 0;
  if (bytes >= MIN_KEY_BYTES) return key as string;
  // The key itself must not get into a log.
  const found = typeof key === 'string' ? `it has ${bytes}` : `it is ${key === null ? key : typeof key}`;
  throw invalid(
    `key must be the server's MINTID_TOKEN_KEY, which is text of at least ${MIN_KEY_BYTES} bytes; ${found}`,
  );
}
