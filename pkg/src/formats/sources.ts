// Where the self-contained formats get their time and entropy.
import { shared } from '../runtime/shared.ts';

/** The most that Expo gives in one call. Everywhere else, draws this small would double the cost of an ID. */
const SMALL_DRAW_BYTES = 1024;

export interface Substitute {
  unixMs: number;
  fill(bytes: Uint8Array): void;
}

/** Only `mintid/testing` sets it, for every copy of the package at once. */
export const sources = /* @__PURE__ */ shared<{ substitute: Substitute | undefined }>('mintid.sources', {
  substitute: undefined,
});

export function now(): number {
  return sources.substitute === undefined ? Date.now() : sources.substitute.unixMs;
}

/** The wasm modules call this. */
export function fillRandom(bytes: Uint8Array<ArrayBuffer>): void {
  if (sources.substitute) sources.substitute.fill(bytes);
  else fillFromWebCrypto(bytes);
}

function fillFromWebCrypto(bytes: Uint8Array<ArrayBuffer>): void {
  try {
    globalThis.crypto.getRandomValues(bytes);
  } catch {
    for (let start = 0; start < bytes.length; start += SMALL_DRAW_BYTES) {
      globalThis.crypto.getRandomValues(bytes.subarray(start, start + SMALL_DRAW_BYTES));
    }
  }
}
