// Each folder here holds what one release wrote, and is named after its commit. record.js writes a new one.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';
import { startWorkerd } from '../../pkg/src/cli/serve/workerd.ts';
import { ADMIN_TOKEN, Api, scratchFolder, TOKEN_KEY } from '../support/server.js';
import { startWorker } from '../support/worker.js';

export const SECRETS = { MINTID_ADMIN_TOKEN: ADMIN_TOKEN, MINTID_TOKEN_KEY: TOKEN_KEY };

export const storedPath = (release, file) => join(import.meta.dirname, release, file);
export const stored = (release, name) => JSON.parse(readFileSync(storedPath(release, `${name}.json`), 'utf8'));

/** The releases that left such a file. */
export function releasesWith(file) {
  const releases = readdirSync(import.meta.dirname).filter((name) => existsSync(storedPath(name, file)));
  assert.notDeepEqual(releases, []);
  return releases;
}

/** A release's data folder. The server takes it for a copy, as it is one. */
export function unpack(release) {
  const data = scratchFolder();
  execFileSync('tar', ['-xzf', storedPath(release, 'data.tar.gz'), '-C', data]);
  return data;
}

/** The same, as if it had stayed where the release left it: its stamp names the unpacked witness. */
export function unpackInPlace(release) {
  const data = unpack(release);
  const file = join(data, 'stamp.json');
  if (!existsSync(file)) return data;
  const stamp = JSON.parse(readFileSync(file, 'utf8'));
  const { birthtimeNs, ctimeNs } = statSync(join(data, stamp.witness), { bigint: true });
  const born = String((process.platform === 'linux' && birthtimeNs) || ctimeNs);
  writeFileSync(file, JSON.stringify({ ...stamp, born }));
  return data;
}

/** The Worker alone, as on Cloudflare, with its clock stopped at `unixMs`. */
export async function startWorkerAt(context, unixMs, options) {
  const server = await startWorker(context, { wrapper: 'clock-worker.js', variables: SECRETS, ...options });
  await server.request('GET', '/healthz', { headers: { 'x-now': new Date(unixMs).toISOString() } });
  return server;
}

/** An application that embeds the package in `dist`, and declares `sources`. It serves mintid's routes. */
export async function startEmbedding(context, { dist, data, sources }) {
  const contents = `import { embed } from './workerd/worker.js';
    export { Coordinator } from './workerd/worker.js';
    export default { fetch: (request, env) => embed(env.COORDINATOR, ${JSON.stringify({ sources })}).serve(request) };`;
  const modules = { 'app.js': join(scratchFolder(), 'app.js') };
  const noteWasm = ({ path, resolveDir }) => {
    modules[basename(path)] = join(resolveDir, path);
    return { path: `./${basename(path)}`, external: true };
  };
  await build({
    stdin: { contents, resolveDir: dist },
    outfile: modules['app.js'],
    bundle: true,
    format: 'esm',
    external: ['cloudflare:workers'],
    plugins: [{ name: 'wasm', setup: (bundler) => bundler.onResolve({ filter: /\.wasm$/ }, noteWasm) }],
  });
  const options = { host: '127.0.0.1', port: 0, data, modules, variables: SECRETS, output: 'ignore' };
  const workerd = await startWorkerd(options);
  context.after(() => workerd.stop() && workerd.exited);
  return new Api(`http://127.0.0.1:${workerd.port}`);
}

/** Wording, and defaults that a release may tune. */
const FREE_TO_CHANGE = ['detail', 'message', 'quota'];

/** Checks that `actual` has all that `expected` has. It may have more keys. With `typesOnly`, values may differ too. */
export function assertCovers(actual, expected, where, typesOnly = false) {
  if (expected === null || typeof expected !== 'object') {
    if (typesOnly) assert.equal(typeof actual, typeof expected, where);
    else assert.equal(actual, expected, `${where} is ${JSON.stringify(actual)}, and was ${JSON.stringify(expected)}`);
    return;
  }
  assert.ok(actual && typeof actual === 'object', `${where} is ${actual}`);
  if (Array.isArray(expected) && !typesOnly) assert.equal(actual.length, expected.length, `${where}.length`);
  for (const [key, value] of Object.entries(expected)) {
    assertCovers(actual[key], value, `${where}.${key}`, typesOnly || FREE_TO_CHANGE.includes(key));
  }
}

/** A `LeaseStore` on a plain object. */
export function storeOn(records) {
  return {
    async update(key, change) {
      records[key] = change(records[key]) ?? records[key];
    },
  };
}
