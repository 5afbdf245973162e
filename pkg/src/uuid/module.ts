import start from 'wasm:uuid';
import { bind } from '../../generated/uuid.js';
import { onReseed } from '../formats/reseed.ts';
import { lazy } from '../runtime/lazy.ts';
import { shortText } from '../runtime/short-text.ts';

function reseedModule(): void {
  uuid().reseed();
}

/** The wasm module that holds the hashes and the UUIDs built from options. Each call leaves a result. */
export const uuid = /* @__PURE__ */ lazy(start, (start) => {
  const exports = bind(start);
  onReseed(reseedModule);
  return exports;
});

let output: number | undefined;

/** Where the result is: 16 bytes, and then their text. */
function resultStart(): number {
  output ??= uuid().output();
  return output;
}

/** A view, which the next call overwrites. */
export function resultBytes(): Uint8Array {
  return uuid()
    .memoryBytes()
    .subarray(resultStart(), resultStart() + 16);
}

export function resultText(): string {
  return shortText(uuid().memoryBytes(), resultStart() + 16);
}
