// `npm install git+file://…`, which builds the package from its sources.
import assert from 'node:assert/strict';
import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { test } from 'node:test';
import { scratchFolder, startServer } from '../support/server.js';
import { assertMinted, MANIFEST, Project, ROOT } from './support.js';

/** A repository of the checkout's files as they are now, committed or not. */
async function snapshot() {
  const repository = new Project();
  await repository.run('git', ['init', '-q']);
  await repository.run('git', ['--work-tree', ROOT, 'add', '--all']);
  const settings = ['user.name=test', 'user.email=test@example.com', 'commit.gpgSign=false'];
  await repository.run('git', [...settings.flatMap((setting) => ['-c', setting]), 'commit', '-qnm', 'Snapshot']);
  return `git+file://${repository.folder}`;
}

/** Lets the clone use what the checkout has compiled. Cargo goes by dates, so a hook makes the clone's files old. */
function reusingTarget() {
  const hooks = scratchFolder();
  writeFileSync(join(hooks, 'post-checkout'), '#!/bin/sh\ngit ls-files -z | xargs -0 touch -t 200001010000\n', {
    mode: 0o700,
  });
  return {
    CARGO_TARGET_DIR: resolve(ROOT, process.env.CARGO_TARGET_DIR ?? 'target'),
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: 'core.hooksPath',
    GIT_CONFIG_VALUE_0: hooks,
  };
}

test('a git URL installs in an empty folder', async (t) => {
  const project = new Project();
  await project.run('npm', ['install', await snapshot()], reusingTarget());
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
