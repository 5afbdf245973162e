// Bundles pkg/src into pkg/dist, once for each kind of runtime.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { GENERATED, MODULES } from './build-wasm.ts';
import { run } from './shell.ts';

export const DIST = 'pkg/dist';
const ENTRIES = ['pkg/src/index.ts'];

/** Resolves `wasm:NAME` to a module whose default export returns that compiled wasm. */
function wasmLoader(source: (name: string) => string): Plugin {
  return {
    name: 'wasm',
    setup(bundler) {
      bundler.onResolve({ filter: /^wasm:/ }, ({ path }) => ({ path: path.slice('wasm:'.length), namespace: 'wasm' }));
      bundler.onResolve({ filter: /\.wasm(\?module)?$/ }, ({ path }) => ({ path, external: true }));
      bundler.onLoad({ filter: /./, namespace: 'wasm' }, ({ path }) => ({ contents: source(path), resolveDir: '.' }));
    },
  };
}

const inlined = wasmLoader(
  (name) => `import { compile } from './pkg/src/runtime/compile.ts';
    export default () => compile('${readFileSync(`${GENERATED}/${name}.wasm`, 'hex')}');`,
);

/** Workers and edge runtimes refuse to compile wasm at run time, and import it instead. */
const imported = (suffix: string) =>
  wasmLoader((name) => `import module from '../wasm/${name}.wasm${suffix}'; export default () => module;`);

const host = (name: string) => ({ 'runtime:host': `./pkg/src/runtime/${name}.ts` });

const TARGETS: Record<string, BuildOptions> = {
  inline: { plugins: [inlined], alias: host('host') },
  workerd: { plugins: [imported('')], alias: host('host-workerd'), external: ['cloudflare:workers'] },
  'edge-light': { plugins: [imported('?module')], alias: host('host-edge') },
  node: {
    plugins: [inlined],
    alias: host('host'),
    format: 'cjs',
    splitting: false,
    platform: 'node',
    outExtension: { '.js': '.cjs' },
    inject: ['pkg/src/runtime/node-globals.ts'],
  },
};

function buildTypes(): void {
  run('tsc', ['-p', 'pkg/tsconfig.types.json']);
  cpSync(`${DIST}/types/esm`, `${DIST}/types/cjs`, { recursive: true });
  writeFileSync(`${DIST}/types/cjs/package.json`, '{ "type": "commonjs" }\n');
}

export async function buildPackage(): Promise<void> {
  const shared: BuildOptions = { bundle: true, format: 'esm', target: 'es2022', logLevel: 'warning' };
  for (const [target, options] of Object.entries(TARGETS)) {
    await build({ ...shared, entryPoints: ENTRIES, outdir: `${DIST}/${target}`, splitting: true, ...options });
  }
  for (const name of Object.keys(MODULES)) cpSync(`${GENERATED}/${name}.wasm`, `${DIST}/wasm/${name}.wasm`);
  await build({
    ...shared,
    entryPoints: { cli: 'pkg/src/cli/main.ts' },
    outdir: DIST,
    platform: 'node',
    external: ['mintid'],
  });
  buildTypes();
}
