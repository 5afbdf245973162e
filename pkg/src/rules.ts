import load from 'wasm:rules';
import { bind } from '../generated/rules.js';
import { lazy } from './runtime/lazy.ts';

/** The wasm module that holds layouts, parsers and lease rules. */
export const rules = /* @__PURE__ */ lazy(load, bind);
