import start from 'wasm:mint';
import { bind } from '../../generated/mint.js';
import { lazy } from '../runtime/lazy.ts';
import { onReseed } from './reseed.ts';

function reseedModule(forgetTime: boolean): void {
  mint().reseed(forgetTime);
}

/** The wasm module that mints the self-contained formats. `outputStart` is the address that it writes them to. */
export const mint = /* @__PURE__ */ lazy(start, (start) => {
  const exports = bind(start);
  onReseed(reseedModule);
  return { ...exports, outputStart: exports.output() };
});
