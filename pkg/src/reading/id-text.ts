import { checkText, show } from '../arguments.ts';
import { type ErrorCode, MintError } from '../error.ts';

/** An ID as text for wasm to read. A value of another type fails with `code`. */
export function idText(id: unknown, code: ErrorCode = 'invalid_argument'): string {
  if (typeof id === 'string') return checkText('id', id);
  if (Number.isSafeInteger(id)) return String(id);
  if (typeof id === 'bigint') {
    // Printing a huge one would take seconds.
    if (id === BigInt.asIntN(256, id)) return String(id);
    throw new MintError('invalid_id', 'the bigint is too large for an ID');
  }
  const rule =
    typeof id === 'number'
      ? `a number must be an integer below 2^53, past which it has lost digits; pass a string or a bigint, not ${id}`
      : `an ID must be a string or a bigint, not ${show(id)}`;
  throw new MintError(code, rule);
}
