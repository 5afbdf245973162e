// What a visitor downloads, for the size tests and the benchmark.
import { gzipSync } from 'node:zlib';
import { buildSync } from 'esbuild';

export const BUDGETS = [
  { what: '`uuidv7` alone', source: "export { uuidv7 } from 'mintid'", maxBytes: 17_500 },
  { what: '`inspect` alone', source: "export { inspect } from 'mintid'", maxBytes: 43_000 },
  { what: '`connect` alone', source: "export { connect } from 'mintid'", maxBytes: 99_000 },
  { what: 'all of `mintid`', source: "export * from 'mintid'", maxBytes: 158_000 },
  { what: '`mintid/codes`', source: "export * from 'mintid/codes'", maxBytes: 26_000 },
  { what: '`uuidv7` from `mintid/js`', source: "export { uuidv7 } from 'mintid/js'", maxBytes: 24_000 },
];

/** A module with all that it imports, minified for a browser. */
export function bundle(source: string): string {
  const stdin = { contents: source, resolveDir: import.meta.dirname };
  return buildSync({ stdin, bundle: true, minify: true, format: 'esm', write: false }).outputFiles[0]?.text ?? '';
}

export function gzippedBytes(source: string): number {
  return gzipSync(bundle(source)).length;
}
