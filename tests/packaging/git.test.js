// Installing from a git URL, which builds the package from its sources.
import assert from 'node:assert/strict';
import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { test } from 'node:test';
import { findProgram } from '../../scripts/programs.ts';
import { scratchFolder, startServer } from '../support/server.js';
import { assertMinted, MANIFEST, Project, ROOT, tool } from './support.js';

/** A repository of the checkout's files as they are now, committed or not. */
const repository = new Project();
await repository.run('git', ['init', '-q']);
await repository.run('git', ['--work-tree', ROOT, 'add', '--all']);
const settings = ['user.name=test', 'user.email=test@example.com', 'commit.gpgSign=false'];
await repository.run('git', [...settings.flatMap((setting) => ['-c', setting]), 'commit', '-qnm', 'Snapshot']);
const GIT_URL = `git+file://${repository.folder}`;

const gitSetting = (key, value) => ({ GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: key, GIT_CONFIG_VALUE_0: value });

/**
 * Lets the clone use what the checkout has compiled. Cargo goes by dates, so a hook makes the clone's files old. The
 * later steps go by content, so the hook copies their results, and they run again only if the clone's wasm differs.
 */
function reusingTarget() {
  const hooks = scratchFolder();
  const copies = ['pkg/generated', 'src/worker/build'].map((folder) => `cp -R "${ROOT}${folder}" ${folder}`);
  const steps = ['git ls-files -z | xargs -0 touch -t 200001010000', ...copies];
  writeFileSync(join(hooks, 'post-checkout'), `#!/bin/sh\n${steps.join('\n')}\n`, { mode: 0o700 });
  const target = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? 'target');
  return { CARGO_TARGET_DIR: target, ...gitSetting('core.hooksPath', hooks) };
}

function emptyProject() {
  const project = new Project();
  project.write('package.json', { private: true });
  return project;
}

/** With no Rust to be had, a build stops at its first step, which shows that it began. */
function withoutRust() {
  const folder = scratchFolder();
  for (const name of ['rustc', 'micromamba']) writeFileSync(join(folder, name), '#!/bin/sh\nexit 1\n', { mode: 0o700 });
  return { MINTID_CACHE: folder, PATH: folder + delimiter + process.env.PATH };
}

test('pnpm refuses a git URL until its build is allowed', async () => {
  const { status, output } = await emptyProject().attempt(tool('pnpm'), [
    'add',
    GIT_URL,
    '--store-dir',
    scratchFolder(),
  ]);
  assert.notEqual(status, 0);
  assert.match(output, /allowBuilds/);
});

test('Yarn 1 builds a git URL, and fails if that does', async () => {
  const args = ['add', GIT_URL, '--offline', '--cache-folder', scratchFolder()];
  const { status, output } = await emptyProject().attempt(tool('yarn'), args, withoutRust());
  assert.notEqual(status, 0);
  assert.match(output, /To build mintid, install/);
});

const bun = findProgram('bun', 'bun', '1.3.11');

test('Bun says that it has blocked the build, and runs it once trusted', {
  skip: !process.env.CI && !bun,
}, async () => {
  // Bun takes no file URL, so git is told that this address is the folder.
  const address = 'https://127.0.0.1/mintid.git';
  const redirect = gitSetting(`url.file://${repository.folder}.insteadOf`, address);
  const env = { ...redirect, ...withoutRust(), BUN_INSTALL_CACHE_DIR: scratchFolder() };
  const add = (...flags) => emptyProject().attempt(bun, ['add', '--omit=peer', ...flags, `git+${address}`], env);
  assert.match((await add()).output, /Blocked \d postinstall/);
  const { status, output } = await add('--trust');
  assert.notEqual(status, 0);
  assert.match(output, /To build mintid, install/);
});

test('a git URL installs in an empty folder', async (t) => {
  const project = new Project();
  await project.run('npm', ['install', GIT_URL], reusingTarget());
  const cli = project.path('node_modules/.bin/mintid');

  await t.test('it mints', async () => {
    cpSync(join(import.meta.dirname, 'consumers/common/mint.js'), project.path('mint.mjs'));
    project.write('main.mjs', "import { mint } from './mint.mjs'; console.log(JSON.stringify(mint()));");
    assertMinted(JSON.parse((await project.run('node', ['main.mjs'])).stdout));
  });

  await t.test('serve says to install workerd, and then serves', async (t) => {
    assert.ok(!existsSync(project.path('node_modules/workerd')));
    const { status, output } = await project.attempt(cli, ['serve', '--port', '0']);
    assert.deepEqual([status, output], [1, 'mintid: serve needs the workerd package. Run: npm install workerd\n']);

    await project.run('npm', ['install', `workerd@${MANIFEST.devDependencies.workerd}`]);
    const server = await startServer(t, { cli });
    await server.define('numbers', { kind: 'sequence' });
    assert.deepEqual(await server.ids('numbers', 2), [1n, 2n]);
  });
});
