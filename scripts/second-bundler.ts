// Next.js bundles a route for Node, and OpenNext bundles the result again for a Worker, which cannot compile wasm. So
// Node's build has calls of `require` that Next.js is told to leave alone. They run only in a Worker, and name a path
// that is empty except under the `workerd` condition: only the second bundler takes in anything for them.
import { globSync, readFileSync, writeFileSync } from 'node:fs';
import { type BuildOptions, build, type Plugin } from 'esbuild';

/** esbuild would follow a `require`, and drop its comments. */
const PLACEHOLDER = '__requireInWorkerd(';
const REQUIRE = 'require(/* webpackIgnore: true */ /* turbopackIgnore: true */ ';

/** Resolves `workerd:NAME` to a function that gives that module, if a bundler has supplied it. */
export const workerdParts: Plugin = {
  name: 'workerd-parts',
  setup(bundler) {
    bundler.onResolve({ filter: /^workerd:/ }, ({ path }) => ({
      path: path.slice('workerd:'.length),
      namespace: 'part',
    }));
    bundler.onLoad({ filter: /./, namespace: 'part' }, ({ path }) => ({
      // Inside a `try`, a path that cannot be found fails no build.
      contents: `export default () => { try { return ${PLACEHOLDER}'mintid/workerd/${path}'); } catch {} };`,
    }));
  },
};

/** Writes the parts into `dist`, and the calls into Node's build there. */
export async function buildWorkerdParts(dist: string, modules: string[], options: BuildOptions): Promise<void> {
  const outdir = `${dist}/parts`;
  const entryPoints = { host: 'pkg/src/runtime/host-workerd.ts' };
  await build({ ...options, entryPoints, outdir, external: ['cloudflare:workers'] });
  for (const name of modules) {
    writeFileSync(`${outdir}/${name}.js`, `export { default as compiled } from '../wasm/${name}.wasm';\n`);
  }
  writeFileSync(`${outdir}/none.cjs`, 'module.exports = {};\n');
  for (const file of globSync(`${dist}/node/*`)) {
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll(PLACEHOLDER, REQUIRE));
  }
}
