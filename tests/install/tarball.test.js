// The packed tarball, installed with npm in a project outside the checkout. tests/packaging has every other way to use it.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { transformSync } from 'esbuild';
import { CARGO_HOME } from '../../scripts/paths.ts';
import { assertMinted, consumer, leasing, MANIFEST, ROOT } from '../packaging/support.js';
import { startServer } from '../support/server.js';

const project = await consumer('common', 'runtime');

test('it installs alone, with no script and no native code', () => {
  const { packages } = JSON.parse(project.read('package-lock.json'));
  assert.deepEqual(Object.keys(packages), ['', 'node_modules/mintid']);
  assert.equal(packages['node_modules/mintid'].hasInstallScript, undefined);
  // npm warns of `prepare` in a tarball too. So a git install builds in `postprepare`, which runs in a clone only.
  const { scripts } = JSON.parse(project.read('node_modules/mintid/package.json'));
  for (const name of ['preinstall', 'install', 'postinstall', 'prepare']) assert.equal(scripts[name], undefined);
  const files = readdirSync(project.path('node_modules/mintid'), { recursive: true, withFileTypes: true });
  for (const { name } of files.filter((entry) => entry.isFile())) {
    assert.match(name, /^(LICENSE|_headers)$|\.(c?js|d\.ts|json|wasm|md|html|css|svg|png|webmanifest)$/);
  }
});

test('no file holds a path of the machine that built it', () => {
  const files = readdirSync(project.path('node_modules/mintid'), { recursive: true, withFileTypes: true });
  const paths = [`${CARGO_HOME}/`, `${ROOT}src/`, `${ROOT}pkg/`, `${ROOT}target/`, '/registry/src/', '/rustlib/src/'];
  for (const { parentPath, name } of files.filter((entry) => entry.isFile())) {
    const bytes = readFileSync(join(parentPath, name));
    for (const path of paths) assert.ok(!bytes.includes(path), `${name} holds ${path}`);
  }
});

test('requiring the Worker says where it runs', async () => {
  const { output } = await project.attempt('node', ['--input-type=commonjs', '-e', "require('mintid/worker')"]);
  assert.match(output, /mintid\/worker runs on workerd only/);
});

test('it mints and leases, imported or required, and its command runs', async (t) => {
  project.write('mint.cjs', transformSync(project.read('mint.js'), { format: 'cjs' }).code);
  const { connection, assertLeased } = await leasing(await startServer(t));
  for (const file of ['import.js', 'require.cjs']) {
    const { minted, leased } = JSON.parse((await project.run('node', [file, JSON.stringify(connection)])).stdout);
    assertMinted(minted);
    assertLeased(leased);
  }
  assert.equal((await project.run('node_modules/.bin/mintid', ['--version'])).stdout, `${MANIFEST.version}\n`);
});
