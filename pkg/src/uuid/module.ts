import load from 'wasm:uuid';
import { bind } from '../../generated/uuid.js';
import { onReseed } from '../formats/reseed.ts';
import { lazy } from '../runtime/lazy.ts';

/** The wasm module that holds the hashes and the UUIDs built from options. */
export const uuid = /* @__PURE__ */ lazy(load, (module) => {
  const exports = bind(module);
  onReseed(exports.reseed);
  return exports;
});
