// `mintid serve` as a service: limits, logs that nobody reads, and damaged folders.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { cpSync, globSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { mapFew } from '../../pkg/src/admin/batches.ts';
import { eventually } from '../support/checks.js';
import { mintid } from '../support/cli.js';
import { ADMIN_TOKEN, Api, CLI, scratchFolder, startServer } from '../support/server.js';

const serve = (data) =>
  spawnSync(process.execPath, [CLI, 'serve', '--port', '0', '--data', data], { encoding: 'utf8', timeout: 30_000 });

test('more sources than the limit on open files allows are minted from, backed up and scraped', async (t) => {
  const server = await startServer(t, { openFiles: 400 });
  const names = Array.from({ length: 150 }, (_, index) => `s${index}`);
  await mapFew(names, (name) => server.define(name, { kind: 'sequence', order: 'strict' }));
  for (const number of [1n, 2n])
    await mapFew(names, async (name) => assert.deepEqual(await server.ids(name), [number]));
  assert.equal((await mintid(server, ['backup', join(scratchFolder(), 'ids.backup')])).status, 0);
  assert.equal((await server.request('GET', '/metrics')).text.match(/^mintid_source_up.* 1$/gm).length, names.length);
  assert.doesNotMatch(server.log.join('\n'), /Starting it again/);
});

test('a server that runs out of open files serves again, and names the limit', async (t) => {
  const server = await startServer(t, { openFiles: 128 });
  await server.define('orders', { kind: 'sequence', order: 'strict' });
  await server.ids('orders');
  const idle = Array.from({ length: 150 }, () => connect(new URL(server.url).port, '127.0.0.1').on('error', () => {}));
  await eventually(() => server.log.some((line) => /limit of 128 open files; raise that with ulimit -n/.test(line)));
  for (const socket of idle) socket.destroy();
  assert.ok((await eventually(() => server.ids('orders').catch(() => {})))[0] > 1n);
});

test('workerd is started again when it ends', async (t) => {
  const server = await startServer(t);
  await server.define('orders', { kind: 'sequence', order: 'strict' });
  await server.ids('orders');
  const workerd = spawnSync('pgrep', ['-P', server.pid, '-x', 'workerd'], { encoding: 'utf8' }).stdout;
  assert.match(workerd, /^\d+\n$/);
  process.kill(Number(workerd), 'SIGKILL');
  await eventually(() => server.log.some((line) => line.includes('Starting it again')));
  // A new boot goes on above the ceiling.
  assert.deepEqual(await eventually(() => server.ids('orders').catch(() => {})), [1025n]);
});

for (const redirection of ['', '2>&1']) {
  test(`refused requests do not stop minting while nobody reads the log ${redirection}`, async (t) => {
    const args = [process.execPath, CLI, 'serve', '--port', '0', '--data', scratchFolder()];
    const child = spawn('sh', ['-c', `exec "$@" ${redirection}`, 'sh', ...args], {
      env: { ...process.env, MINTID_ADMIN_TOKEN: ADMIN_TOKEN },
    });
    t.after(() => child.kill('SIGKILL'));
    let printed = '';
    child.stdout.on('data', (chunk) => (printed += chunk));
    const server = new Api(await eventually(() => /listening on (http:\S+),/.exec(printed)?.[1]));
    child.stdout.pause();
    await server.define('orders', { kind: 'sequence' });
    const signal = AbortSignal.timeout(30_000);
    await mapFew(Array(1_200).fill(`${server.url}/v1/${'x'.repeat(200)}`), async (url) =>
      (await fetch(url, { signal })).text(),
    );
    assert.equal((await server.lease('orders', { count: 7 })).first, '1');
  });
}

test('after a clean stop the main files are whole, with those that a crash had left', async (t) => {
  const server = await startServer(t);
  for (const name of ['crashed', 'running']) await server.define(name, { kind: 'sequence', order: 'strict' });
  await server.ids('crashed', 1500);
  await server.restart();
  const last = (await server.ids('running', 1500)).at(-1);
  assert.equal(await server.stop(), 0);
  const data = scratchFolder();
  for (const file of globSync('*/*.sqlite', { cwd: server.data })) cpSync(join(server.data, file), join(data, file));
  const copy = await startServer(t, { data });
  assert.equal((await mintid(copy, ['journal', 'attach'])).status, 0);
  assert.deepEqual([await copy.ids('crashed'), await copy.ids('running')], [[1501n], [last + 1n]]);
});

test("workerd's own damaged file is set aside, and a folder that cannot be made is named", async (t) => {
  const server = await startServer(t);
  await server.define('orders', { kind: 'sequence' });
  await server.stop();
  const [metadata] = globSync(join(server.data, '*/metadata.sqlite'));
  writeFileSync(metadata, 'x'.repeat(8192));
  await server.start();
  assert.match(server.log.join('\n'), /metadata\.sqlite is damaged/);
  assert.equal((await server.lease('orders')).first, '1');
  assert.match(serve(join(metadata, 'below')).stderr, /^mintid: the data folder cannot be written \(ENOTDIR/);
});
