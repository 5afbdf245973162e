// `mintid serve`: its folder, its secrets, and what it prints.
import assert from 'node:assert/strict';
import { execFile, execFileSync, execSync, spawn } from 'node:child_process';
import { globSync, readFileSync, statSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { assertProblem, eventually } from '../support/checks.js';
import { CLI, scratchFolder, startServer } from '../support/server.js';

const NO_SECRETS = { MINTID_ADMIN_TOKEN: '', MINTID_TOKEN_KEY: '' };

const isDown = (url) =>
  fetch(url).then(
    () => false,
    () => true,
  );

function serve(args, env) {
  const options = { env: { ...process.env, ...env }, timeout: 30_000 };
  return promisify(execFile)(
    process.execPath,
    [CLI, 'serve', '--data', scratchFolder(), '--port', '0', ...args],
    options,
  );
}

test('the lines that --demo prints work as printed', async (t) => {
  const server = await startServer(t, { args: ['--demo'], env: NO_SECRETS });
  const token = await eventually(() => /admin token: (\w+)/.exec(server.log.join('\n'))?.[1]);
  const run = (start) =>
    execSync(
      server.log.find((line) => line.trim().startsWith(start)),
      { encoding: 'utf8', stdio: 'pipe' },
    );
  assert.match(run('curl'), /^\{"ids":\["\d+"\]\}$/);
  assert.match(run('node'), /^[0-9a-f-]{36}\n$/);
  assert.equal((await server.ok('GET', '/v1/sources', undefined, token)).sources.length, 5);
});

test("the page's demo token covers the demo sources alone, and only --demo on loopback gives one", async (t) => {
  const server = await startServer(t, { args: ['--demo'] });
  const { json, headers } = await server.request('GET', '/demo.json', { token: null });
  assert.equal(headers.get('access-control-allow-origin'), null);
  await server.define('private', { kind: 'sequence' });
  await server.lease('demo-invoices', {}, json.token);
  assertProblem(await server.request('POST', '/v1/sources/private/leases', { token: json.token }), 403, 'forbidden');
  const underOtherName = await new Promise((resolve) =>
    get(`${server.url}/demo.json`, { headers: { host: 'example.test' } }, resolve),
  );
  assert.equal(underOtherName.resume().statusCode, 404);

  server.args = [];
  await server.restart();
  assert.equal((await server.request('GET', '/demo.json')).status, 404);
  await assert.rejects(serve(['--demo', '--host', '0.0.0.0']), { code: 2, stderr: /loopback/ });
});

test('grants and secrets outlive SIGKILL, in a folder with a long and awkward path', async (t) => {
  const data = join(scratchFolder(), `a "b" =$c ${'d'.repeat(120)}`);
  const server = await startServer(t, { data, env: NO_SECRETS });
  const file = join(data, 'secrets.json');
  const token = JSON.parse(readFileSync(file, 'utf8')).MINTID_ADMIN_TOKEN;
  assert.equal(statSync(file).mode & 0o777, 0o600);
  await server.ok('PUT', '/v1/sources/kept', { kind: 'sequence' }, token);
  assert.equal((await server.lease('kept', { count: 1000 }, token)).first, '1');
  await server.restart(NO_SECRETS);
  assert.ok((await server.lease('kept', {}, token)).first > 1000);
  assert.ok(!server.log.join().includes(token));
});

test('a folder has one server, however many start at once', async (t) => {
  const data = scratchFolder();
  const starts = await Promise.allSettled([1, 2, 3].map(() => startServer(t, { data })));
  assert.equal(starts.filter(({ status }) => status === 'fulfilled').length, 1);
  await assert.rejects(serve(['--data', data]), { code: 1, stderr: /another server is using/ });
});

for (const signal of ['SIGKILL', 'SIGTERM']) {
  test(`${signal} to the command alone ends workerd too, and frees the folder and the port`, async (t) => {
    const server = await startServer(t);
    process.kill(server.pid, signal);
    await eventually(() => isDown(server.url));
    await server.restart();
    assert.deepEqual(await server.ok('GET', '/healthz'), { ok: true });
  });
}

test('a folder stays locked while workerd outlives the command', async (t) => {
  const server = await startServer(t);
  const children = (...filter) => execFileSync('pgrep', ['-P', server.pid, ...filter], { encoding: 'utf8' });
  const workerd = Number(children('-x', 'workerd'));
  const watcher = children()
    .trim()
    .split('\n')
    .map(Number)
    .find((pid) => pid !== workerd);
  try {
    for (const pid of [watcher, server.pid]) process.kill(pid, 'SIGKILL');
    await assert.rejects(serve(['--data', server.data]), { code: 1, stderr: /another server is using/ });
  } finally {
    process.kill(workerd, 'SIGKILL');
  }
  await server.restart();
});

test('npm start serves the demo, and stops when npm is told to', async (t) => {
  const npm = spawn('npm', ['start', '--', '--port', '0', '--data', scratchFolder()], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  t.after(() => npm.kill());
  let printed = '';
  npm.stdout.on('data', (chunk) => (printed += chunk));
  const url = await eventually(() => /curl -X POST (\S+)\n/.exec(printed)?.[1], 120_000);
  assert.equal((await fetch(url, { method: 'POST' })).status, 200);
  npm.kill();
  await eventually(() => isDown(url));
});

test('a busy port, a short secret and a bad option are named', async (t) => {
  const { port } = new URL((await startServer(t)).url);
  await assert.rejects(serve(['--port', port]), { code: 1, stderr: /pass another --port/ });
  await assert.rejects(serve([], { MINTID_TOKEN_KEY: 'short' }), {
    code: 1,
    stderr: /^mintid: MINTID_TOKEN_KEY must have at least 32 bytes\n$/,
  });
  await assert.rejects(serve(['--port', '70000']), { code: 2, stderr: /--port/ });
});

test('storage of a newer format is refused and left as it is', async (t) => {
  const server = await startServer(t);
  await server.define('future', { kind: 'sequence' });
  await server.lease('future', { count: 10 });
  const setFormat = async (version) => {
    await server.stop();
    for (const file of globSync(join(server.data, '*/*.sqlite'))) {
      const database = new DatabaseSync(file);
      if (database.prepare("SELECT 1 FROM sqlite_master WHERE name = 'state'").get())
        database.exec(`UPDATE format SET version = ${version}`);
      database.close();
    }
    await server.start();
  };
  await setFormat(4);
  assertProblem(await server.request('POST', '/v1/sources/future/leases'), 503, 'unavailable', /newer version/);
  assertProblem(
    await server.request('PUT', '/v1/sources/future', { body: { kind: 'sequence' } }),
    503,
    'unavailable',
    /newer version/,
  );
  await setFormat(3);
  assert.equal((await server.lease('future')).first, '11');
});
