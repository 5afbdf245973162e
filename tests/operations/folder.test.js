// What `mintid serve` and `mintid init` leave on disk is safe by default.
import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ADMIN_TOKEN, Api, CLI, scratchFolder, startServer } from '../support/server.js';

const OWN_KEY = { MINTID_TOKEN_KEY: '' };
const isPrivate = (path) => (statSync(path).mode & 0o077) === 0;

async function serveOnce(t, data) {
  const server = await startServer(t, { data, env: OWN_KEY });
  await server.define('orders', { kind: 'sequence' });
  await server.kill();
}

function staged(cwd) {
  return execFileSync('sh', ['-c', 'git init -q && git add -A && git ls-files'], { cwd, encoding: 'utf8' });
}

test('the data folder ignores itself, and only its owner can read it', async (t) => {
  const project = scratchFolder();
  const data = join(project, 'ids');
  mkdirSync(data);
  chmodSync(data, 0o755);
  await serveOnce(t, data);
  assert.equal(staged(project), '');
  const files = readdirSync(data, { recursive: true });
  assert.ok(files.includes('secrets.json') && files.some((file) => file.endsWith('.sqlite')));
  assert.deepEqual(
    ['.', ...files].filter((file) => !isPrivate(join(data, file))),
    [],
  );
});

test('so does a journal that is kept apart', async (t) => {
  const project = scratchFolder();
  await (await startServer(t, { args: ['--journal', join(project, 'journal')] })).define('orders', { kind: 'series' });
  assert.deepEqual([staged(project), isPrivate(join(project, 'journal'))], ['', true]);
});

test("in a project's own folder, that goes for the server's files alone", async (t) => {
  const project = scratchFolder();
  chmodSync(project, 0o755);
  for (const [name, text] of Object.entries({ '.gitignore': '*.log', 'app.js': '', 'app.log': '' })) {
    writeFileSync(join(project, name), text);
  }
  await serveOnce(t, project);
  const rules = readFileSync(join(project, '.gitignore'), 'utf8');
  await serveOnce(t, project);
  assert.equal(readFileSync(join(project, '.gitignore'), 'utf8'), rules);
  assert.equal(staged(project), '.gitignore\napp.js\n');
  assert.deepEqual([isPrivate(project), isPrivate(join(project, 'mintid'))], [false, true]);
});

test("the demo's sources stay out of the default folder", async (t) => {
  const options = { cwd: scratchFolder(), env: { ...process.env, MINTID_ADMIN_TOKEN: ADMIN_TOKEN } };
  async function countSources(...flags) {
    const child = spawn(process.execPath, [CLI, 'serve', '--port', '0', ...flags], options);
    t.after(() => child.kill('SIGKILL'));
    const [url] = /http:[^,]+/.exec(await once(child.stdout, 'data'));
    const { sources } = await new Api(url).ok('GET', '/v1/sources');
    child.kill();
    await once(child, 'exit');
    return sources.length;
  }
  assert.deepEqual([await countSources('--demo'), await countSources()], [5, 0]);
});

test('init names the Worker after its folder', () => {
  const nameFor = (folder, cwd = scratchFolder()) => {
    execFileSync(process.execPath, [CLI, 'init', folder], { cwd });
    return /^name = "(.*)"$/m.exec(readFileSync(join(cwd, folder, 'wrangler.toml'), 'utf8'))[1];
  };
  const here = join(scratchFolder(), 'Café IDs');
  mkdirSync(here);
  assert.deepEqual([nameFor('staging'), nameFor('a/ids_eu/'), nameFor('.', here)], ['staging', 'ids-eu', 'cafe-ids']);
  const odd = ['发票', '订单-eu', '发票-eu', `${'a'.repeat(60)}1`, `${'a'.repeat(60)}2`].map((folder) =>
    nameFor(folder),
  );
  assert.equal(new Set(odd).size, odd.length);
  for (const name of odd) assert.match(name, /^[a-z0-9][a-z0-9-]{0,52}[a-z0-9]$/);
});

test("the example's container does not start without a volume", () => {
  const dockerfile = readFileSync(new URL('../../examples/service/Dockerfile', import.meta.url), 'utf8');
  const [command, ...args] = JSON.parse(
    /^CMD (.*)/m.exec(dockerfile)[1].replaceAll('/data', scratchFolder()).replace('exec mintid', 'echo'),
  );
  const { status, stdout, stderr } = spawnSync(command, args, { encoding: 'utf8' });
  assert.deepEqual([status, stdout], [1, '']);
  assert.match(stderr, /is not a volume/);
});
