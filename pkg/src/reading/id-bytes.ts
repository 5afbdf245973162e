import { hasTag } from '../arguments.ts';
import { readModule } from './module.ts';

/** Enough for wasm to see that there are too many. */
const MAX_BYTES = 64;

/** A binary ID as text, and any other value as it is. */
export function bytesAsText<Id>(id: Id | Uint8Array): Id | string {
  if (typeof id !== 'object' || !hasTag(id, 'Uint8Array')) return id as Id;
  return readModule().fromBytes((id as Uint8Array).subarray(0, MAX_BYTES));
}
