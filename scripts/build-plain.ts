// Builds `mintid/js`: the same Rust and TypeScript as the rest of the package, with the wasm turned into JavaScript.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { buildCommonJs, DIST, SHARED, sharedError } from './build-package.ts';
import { BINDING_SCRIPTS, bindAndShrink, compile, GENERATED } from './build-wasm.ts';
import { MINTING_ENTRIES, PLAIN_EDGE_ENTRIES, PLAIN_ENTRIES, sourceOf } from './entries.ts';
import { wrapGlue } from './glue.ts';
import { rewrite } from './rewrite.ts';
import { unlessFresh } from './shell.ts';

const OUT = `${DIST}/js`;
const MODULES = ['mint', 'read', 'lease', 'uuid', 'codes'];
const SCRIPTS = [...BINDING_SCRIPTS, import.meta.filename, 'scripts/wasm-to-js.ts'];

async function buildModule(name: string): Promise<void> {
  // No flags, and so no SIMD.
  const compiled = compile(`mintid-${name}`, 'plain', { CARGO_ENCODED_RUSTFLAGS: '' });
  const stem = `${GENERATED}/${name}-plain`;
  await unlessFresh(`${stem}.stamp`, [compiled, ...SCRIPTS], async () => {
    // If it finds no section of this name, wasm-bindgen uses neither references nor several results, which wasm2js lacks.
    const bare = rewrite(readFileSync(compiled, 'latin1'), /target_features/, 'unused_features');
    writeFileSync(`${stem}-input.wasm`, bare, 'latin1');
    const glue = bindAndShrink(`${stem}-input.wasm`, `${name}-plain`, 'size');
    writeFileSync(`${stem}.js`, wrapGlue(glue, 'plain'));
    const { wasmToJs } = await import('./wasm-to-js.ts');
    writeFileSync(`${stem}-code.js`, wasmToJs(`${stem}.wasm`));
  });
}

function plainTarget(code: (name: string) => { path: string; external?: boolean }, host = 'host'): BuildOptions {
  const modules: Plugin = {
    name: 'plain',
    setup(bundler) {
      bundler.onResolve({ filter: /^wasm:/ }, ({ path }) => code(path.slice('wasm:'.length)));
      bundler.onResolve({ filter: /\/generated\/\w+\.js$/ }, ({ path }) => ({
        path: resolve(GENERATED, rewrite(path, /.*\/(\w+)\.js$/, '$1-plain.js')),
      }));
    },
  };
  const alias = { 'runtime:host': `./pkg/src/runtime/${host}.ts`, 'runtime:text': './pkg/src/runtime/text-plain.ts' };
  return { ...SHARED, plugins: [modules], alias };
}

export async function buildPlain(): Promise<void> {
  for (const name of MODULES) await buildModule(name);
  // Each module's code stays in a file of its own, minified. Minifying the rest would drop the marks for tree shaking.
  await build({
    ...plainTarget((name) => ({ path: `./${name}-code.js`, external: true })),
    entryPoints: PLAIN_ENTRIES.map(sourceOf),
    outdir: OUT,
    splitting: true,
  });
  await build({
    ...plainTarget((name) => ({ path: `../${name}-code.js`, external: true }), 'host-plain-edge'),
    entryPoints: PLAIN_EDGE_ENTRIES.map(sourceOf),
    outdir: `${OUT}/edge`,
    splitting: true,
  });
  for (const name of MODULES) cpSync(`${GENERATED}/${name}-plain-code.js`, `${OUT}/${name}-code.js`);
  const bundled = plainTarget((name) => ({ path: resolve(GENERATED, `${name}-plain-code.js`) }));
  await buildCommonJs(MINTING_ENTRIES, OUT, { ...bundled, minifyWhitespace: true });
  // Metro drops no unused code, so the others stay out of that file.
  await build({
    ...bundled,
    plugins: [...(bundled.plugins ?? []), sharedError('./index.cjs')],
    entryPoints: PLAIN_ENTRIES.filter((name) => !MINTING_ENTRIES.includes(name)).map(sourceOf),
    outdir: OUT,
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    minifyWhitespace: true,
  });
}
