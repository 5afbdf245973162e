import load from 'wasm:uuid';
import { bind } from '../../generated/uuid.js';
import { onReseed } from '../formats/reseed.ts';
import { lazy } from '../runtime/lazy.ts';

/** The wasm module that holds the hashes and the UUIDs built from options. Each call leaves a result. */
export const uuid = /* @__PURE__ */ lazy(load, (module) => {
  const exports = bind(module);
  onReseed(exports.reseed);
  return exports;
});

let decoder: TextDecoder | undefined;
let views: { bytes: Uint8Array; text: Uint8Array } | undefined;

function result() {
  // A view's length falls to 0 when the memory grows.
  if (!views?.bytes.length) {
    const output = new Uint8Array(uuid().memory.buffer, uuid().output(), 52);
    views = { bytes: output.subarray(0, 16), text: output.subarray(16) };
  }
  return views;
}

/** A view, which the next call overwrites. */
export function resultBytes(): Uint8Array {
  return result().bytes;
}

export function resultText(): string {
  decoder ??= new TextDecoder();
  return decoder.decode(result().text);
}
