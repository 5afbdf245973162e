// `mintid/uuid`: the exports of the npm package `uuid` 14.
export { v3, v5 } from './uuid/hashed.ts';
export { v1, v1ToV6, v4, v6, v6ToV1, v7 } from './uuid/minted.ts';
export { MAX, NIL, parse, stringify, validate, version } from './uuid/text.ts';
export type * from './uuid/types.ts';
