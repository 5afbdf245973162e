// Bundles pkg/src into pkg/dist, once for each kind of runtime.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { buildTypes } from './build-types.ts';
import { GENERATED, MODULES } from './build-wasm.ts';
import { ALL_ENTRIES, checkExports, MINTING_ENTRIES, PORTABLE_ENTRIES, sourceOf } from './entries.ts';
import { hideMachinePaths } from './paths.ts';
import { buildWorkerdParts, workerdParts } from './second-bundler.ts';

export const DIST = 'pkg/dist';

/** Resolves `wasm:NAME` to a module whose default export starts that module. */
function wasmLoader(source: (name: string) => string): Plugin {
  return {
    name: 'wasm',
    setup(bundler) {
      bundler.onResolve({ filter: /^wasm:/ }, ({ path }) => ({ path: path.slice('wasm:'.length), namespace: 'wasm' }));
      bundler.onResolve({ filter: /\.wasm(\?module)?$/ }, ({ path }) => ({ path, external: true }));
      bundler.onResolve({ filter: /^runtime:worker$/ }, () => ({ path: '../worker/index.js', external: true }));
      bundler.onLoad({ filter: /./, namespace: 'wasm' }, ({ path }) => ({ contents: source(path), resolveDir: '.' }));
    },
  };
}

const wasmBytes = (name: string) => readFileSync(`${GENERATED}/${name}.wasm`);
const starting = (module: string) => `export default (imports) => new WebAssembly.Instance(${module}, imports);`;

/** Gzip finds a module's repeats in hex, where base64 hides two in three of them. */
const inHex = wasmLoader(
  (name) => `import { fromHex } from './pkg/src/runtime/hex.ts';
    ${starting(`new WebAssembly.Module(fromHex('${wasmBytes(name).toString('hex')}'))`)}`,
);

/** Node decodes base64 natively, which starts sooner, and downloads nothing. */
const inBase64 = wasmLoader((name) => {
  const compiledHere = `new WebAssembly.Module(Buffer.from('${wasmBytes(name).toString('base64')}', 'base64'))`;
  return `import { requestScoped } from 'runtime:host';
    import workerd from 'workerd:${name}';
    ${starting(`(requestScoped && workerd()?.compiled) || ${compiledHere}`)}`;
});

/** Workers and edge runtimes refuse to compile wasm at run time, and import it instead. */
const imported = (suffix: string) =>
  wasmLoader((name) => `import module from '../wasm/${name}.wasm${suffix}'; ${starting('module')}`);

/** Takes `MintError` from the main entry, so that `instanceof` holds. */
export const sharedError = (main: string): Plugin => ({
  name: 'shared-error',
  setup(bundler) {
    bundler.onResolve({ filter: /\/error\.ts$/ }, () => ({ path: main, external: true }));
  },
});

const runtime = (host: string, text: string) => ({
  'runtime:host': `./pkg/src/runtime/${host}.ts`,
  'runtime:text': `./pkg/src/runtime/${text}.ts`,
});

export const SHARED: BuildOptions = { bundle: true, format: 'esm', target: 'es2022', logLevel: 'warning' };

const TARGETS: Record<string, BuildOptions> = {
  inline: { plugins: [inHex], alias: runtime('host', 'text') },
  workerd: { plugins: [imported('')], alias: runtime('host-workerd', 'text'), external: ['cloudflare:workers'] },
  'edge-light': { plugins: [imported('?module')], alias: runtime('host-edge', 'text') },
};

const oneFile = (contents: string): BuildOptions => ({ ...SHARED, stdin: { contents, resolveDir: 'pkg/src' } });

/** CommonJS cannot be split into chunks, so one file holds these entries, and they share generators and `MintError`. */
export async function buildCommonJs(entries: string[], folder: string, target: BuildOptions): Promise<void> {
  const source = entries.map((name) => `export * as ${name} from './${name}.ts';`).join('');
  await build({ ...oneFile(source), ...target, outfile: `${folder}/entries.cjs`, format: 'cjs' });
  for (const name of entries) {
    writeFileSync(`${folder}/${name}.cjs`, `module.exports = { ...require('./entries.cjs').${name} };\n`);
  }
}

/** Each file that Node imports costs a millisecond, so only the entries that mint share code. The others stand alone. */
async function buildForNode(): Promise<void> {
  const outdir = `${DIST}/node`;
  const plugins = [inBase64, workerdParts];
  const node: BuildOptions = { plugins, alias: runtime('host-node', 'text-node'), platform: 'node' };
  const inject = ['pkg/src/runtime/node-globals.ts'];
  await build({ ...SHARED, ...node, entryPoints: MINTING_ENTRIES.map(sourceOf), outdir, splitting: true });
  await buildCommonJs(MINTING_ENTRIES, outdir, { ...node, inject });
  const entryPoints = PORTABLE_ENTRIES.filter((name) => !MINTING_ENTRIES.includes(name)).map(sourceOf);
  const alone = (main: string) => ({
    ...SHARED,
    ...node,
    entryPoints,
    outdir,
    plugins: [...plugins, sharedError(main)],
  });
  await build(alone('./index.js'));
  await build({ ...alone('./index.cjs'), inject, format: 'cjs', outExtension: { '.js': '.cjs' } });
  const refusal = 'mintid/worker runs on workerd only: deploy it with wrangler, or run `mintid serve`';
  writeFileSync(`${DIST}/node/worker.cjs`, `throw new Error('${refusal}');\n`);
}

/** Takes `MintError` from the script that was loaded before. */
const globalError: Plugin = {
  name: 'global-error',
  setup(bundler) {
    bundler.onLoad({ filter: /[\\/]error\.ts$/ }, () => ({ contents: 'export const { MintError } = mintid;' }));
  },
};

/** For plain script tags: the global `mintid`, with the drop-in as `mintid.uuid`, and a script that adds `mintid.codes`. */
async function buildScripts(): Promise<void> {
  const script = (globalName: string, source: string): BuildOptions => ({
    ...oneFile(source),
    ...TARGETS.inline,
    outfile: `${DIST}/${globalName}.min.js`,
    format: 'iife',
    globalName,
    minify: true,
  });
  await build(script('mintid', "export * from './index.ts'; export * as uuid from './uuid.ts';"));
  await build({ ...script('mintid.codes', "export * from './codes.ts';"), plugins: [inHex, globalError] });
}

/** esbuild imports some chunks only for their side effects. They have none, and a user's bundler would warn of it. */
function dropBareImports(file: string): void {
  writeFileSync(file, readFileSync(file, 'utf8').replace(/^import "\.\/chunk-\w+\.js";\n/gm, ''));
}

export async function buildPackage(): Promise<void> {
  checkExports();
  for (const [target, options] of Object.entries(TARGETS)) {
    const entryPoints = (target === 'workerd' ? ALL_ENTRIES : PORTABLE_ENTRIES).map(sourceOf);
    await build({ ...SHARED, entryPoints, outdir: `${DIST}/${target}`, splitting: true, ...options });
    entryPoints.map((path) => `${DIST}/${target}/${basename(path, '.ts')}.js`).forEach(dropBareImports);
  }
  await buildForNode();
  await buildWorkerdParts(DIST, Object.keys(MODULES), SHARED);
  await buildScripts();
  for (const name of Object.keys(MODULES)) cpSync(`${GENERATED}/${name}.wasm`, `${DIST}/wasm/${name}.wasm`);
  await build({
    ...SHARED,
    entryPoints: { cli: 'pkg/src/cli/main.ts' },
    outdir: DIST,
    platform: 'node',
    external: ['mintid'],
  });
  await build({ ...SHARED, entryPoints: { 'serve-page': 'pkg/src/cli/serve/page.ts' }, outdir: DIST });
  await build({
    ...SHARED,
    entryPoints: { 'worker/index': 'pkg/src/worker/server.ts' },
    outdir: DIST,
    alias: { 'runtime:rust-worker': './src/worker/build/index.js' },
    inject: ['pkg/src/worker/instance.ts'],
    external: ['cloudflare:workers', '*.wasm'],
  });
  const worker = readFileSync('src/worker/build/index_bg.wasm', 'latin1');
  writeFileSync(`${DIST}/worker/index_bg.wasm`, hideMachinePaths(worker), 'latin1');
  buildTypes(ALL_ENTRIES, `${DIST}/types`);
}
