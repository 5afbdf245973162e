import load from 'wasm:mint';
import { bind } from '../../generated/mint.js';
import { lazy } from '../runtime/lazy.ts';

/** The wasm module that mints the self-contained formats. */
export const mint = /* @__PURE__ */ lazy(load, bind);

let decoder: TextDecoder | undefined;
let view: Uint8Array | undefined;

/** The start of the buffer that the module writes to. */
export function outputBytes(length: number): Uint8Array {
  // A view's length falls to 0 when the memory grows, which renews it too.
  if (view?.length !== length) view = new Uint8Array(mint().memory.buffer, mint().output(), length);
  return view;
}

export function outputText(length: number): string {
  decoder ??= new TextDecoder('utf-8', { ignoreBOM: true });
  return decoder.decode(outputBytes(length));
}
