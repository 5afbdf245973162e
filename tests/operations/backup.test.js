// `mintid backup`, and `mintid restore` from its file.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { assertProblem, assertUnique } from '../support/checks.js';
import { mintid } from '../support/cli.js';
import { shellEnvironment } from '../support/docs.js';
import { numbersOf } from '../support/sequences.js';
import { ADMIN_TOKEN, CLI, startServer, TOKEN_KEY } from '../support/server.js';
import { cutter, DAY_MS, fails, issue, newFile, post, STRICT, stateOf, succeeds, TILLS } from './support.js';

const startTwo = (t) => Promise.all([startServer(t), startServer(t)]);

test('a backup restores onto an empty server, where every sequence waits for a bound', async (t) => {
  const [[old, fresh], file] = [await startTwo(t), newFile()];
  await old.define('tills', TILLS);
  await old.define('capped', { kind: 'sequence', stripes: 2, maxPerDay: '5000', start: '9007199254740993' });
  await old.define('orders', { kind: 'sequence', blocked: ['eve'] });
  await old.define('tickets', STRICT);
  await old.define('retired', { kind: 'sequence', maxPerDay: '10' });
  await old.ok('DELETE', '/v1/sources/retired');
  const draw = (server) => Promise.all(['capped', 'orders', 'tickets'].map((name) => server.ids(name, 700)));
  const before = await draw(old);
  assert.match(await succeeds(old, 'backup', file), /Wrote 5 sources/);
  assert.ok(![ADMIN_TOKEN, TOKEN_KEY].some((secret) => readFileSync(file, 'utf8').includes(secret)));
  const forgotten = await draw(old);
  const { until } = await old.lease('tills', { ms: 60_000 });

  const plan = await succeeds(fresh, 'restore', file, '--dry-run');
  assert.match(plan, /no new offline lease for 30 days/);
  assert.deepEqual(await fresh.ok('GET', '/v1/sources'), { sources: [] });
  const report = await fails(fresh, 'restore', file);
  assert.match(report, /--source capped --skip COUNT\n.*4 left/s);
  assert.doesNotMatch(plan + report, /--skip \d/);
  assertProblem(await post(fresh, 'capped/leases'), 503, 'unavailable', /restore/);
  assertProblem(await post(fresh, 'orders/resume'), 409, 'conflict', /mintid restore/);
  assertProblem(await post(fresh, 'retired/leases'), 404, 'unknown_source');
  assert.ok((await stateOf(fresh, 'tills')).workers.online.fencedUntil >= until);
  const { text: metrics } = await fresh.request('GET', '/metrics');
  const waitsUntil = /^mintid_\w*workers_wait_until_timestamp_seconds\{.*offline.*\} (.*)$/m.exec(metrics)[1];
  assert.ok(1000 * waitsUntil > Date.now() + 29 * DAY_MS);

  assert.match(await succeeds(fresh, 'restore', file, '--skip', '7,000'), /Restored 5 sources\./);
  assert.deepEqual((await fresh.ok('GET', '/v1/sources/orders')).blocked, ['eve']);
  const afterwards = await draw(fresh);

  // The same file again, after the new server is lost too.
  const third = await startServer(t);
  assert.match(await fails(third, 'restore', file), /restored before.*STAYS PAUSED/s);
  await succeeds(third, 'restore', file, '--skip', '7000');
  const last = await draw(third);
  for (const index of before.keys()) assertUnique([before, forgotten, afterwards, last].map((drawn) => drawn[index]));
});

test('a move that is cut off at every step leaves no gap and no wait, for offline devices too', async (t) => {
  const [[old, fresh], file] = [await startTwo(t), newFile()];
  await old.define('orders', { kind: 'sequence', stripes: 2 });
  await old.define('tills', TILLS);
  const numbers = [];
  for (const count of [30, 5]) numbers.push(numbersOf(await old.lease('orders', { count })));
  const reserves = [];
  // More than a page of rows.
  while (reserves.length < 510) {
    const lease = () => old.lease('tills', { offline: true, ms: DAY_MS });
    reserves.push(...(await Promise.all(Array.from({ length: 30 }, lease))));
  }
  await succeeds(old, 'backup', file, '--final');
  assertProblem(await post(old, 'orders/leases'), 503, 'unavailable', /paused/);

  let cuts = 0;
  for (let status = 1; status !== 0; cuts++) {
    let left = 4 + cuts;
    ({ status } = await mintid(await cutter(t, fresh, () => left-- > 0), ['restore', file, '--moved']));
    assert.ok(cuts < 40);
  }
  assert.ok(cuts > 6, `${cuts} cuts`);
  for (const count of [70, 95]) numbers.push(numbersOf(await fresh.lease('orders', { count })));
  assert.deepEqual([assertUnique(numbers), Math.max(...numbers.flatMap((run) => [...run].map(Number)))], [200, 200]);
  const { worker, from, now } = await fresh.lease('tills', { offline: true, ms: DAY_MS });
  assert.ok(from <= now && !reserves.some((reserve) => reserve.worker === worker));
  assert.equal((await stateOf(fresh, 'tills')).workers.offline.inUse, 511);
  await fresh.lease('tills');
});

test('a final backup is a bound only on the word of the operator, and never on its own server', async (t) => {
  const [[old, fresh], file] = [await startTwo(t), newFile()];
  await old.define('tickets', STRICT);
  await old.ids('tickets', 10);
  await succeeds(old, 'backup', file, '--final');
  assert.match(await fails(old, 'restore', file, '--moved'), /To call the move off.*mintid source resume/);
  assert.match(await fails(fresh, 'restore', file), /STAYS PAUSED.*--moved/s);
  for (const server of [old, fresh]) assertProblem(await post(server, 'tickets/ids'), 503, 'unavailable');
  await succeeds(fresh, 'restore', file, '--moved');
  assert.deepEqual(await fresh.ids('tickets'), [11n]);

  const third = await startServer(t);
  assert.match(await fails(third, 'restore', file, '--moved'), /restored before.*STAYS PAUSED/s);
  assertProblem(await post(third, 'tickets/ids'), 503, 'unavailable');
});

test('a series whose restore was cut off before its rows waits for that file', async (t) => {
  const [[old, fresh], file] = [await startTwo(t), newFile()];
  await old.define('invoices', { kind: 'series' });
  await Promise.all(Array.from({ length: 120 }, (_, index) => issue(old, `order-${index}`)));
  await succeeds(old, 'backup', file);
  const flaky = await cutter(t, fresh, (_, url) => !url.endsWith('/invoices/restore'));
  assert.match(await fails(flaky, 'restore', file, '--skip', '50'), /cut off/);

  assert.match(
    await fails(fresh, 'restore', '--skip', '50'),
    /STAYS PAUSED: a restore of the backup from 2.*that file/,
  );
  assertProblem(await post(fresh, 'invoices/numbers', {}), 503, 'unavailable');
  await succeeds(fresh, 'restore', file, '--skip', '50');
  assert.equal(await issue(fresh, 'order-7'), await issue(old, 'order-7'));
  assert.ok((await issue(fresh, 'new')) > 170);
});

test('a final backup that cannot be written, or is interrupted, resumes what it paused and leaves no file', async (t) => {
  const [server, file] = [await startServer(t), newFile()];
  for (const name of ['a', 'b', 'c', 'd', 'e', 'stopped']) await server.define(name, STRICT);
  await server.ok('POST', '/v1/sources/stopped/pause');
  let child;
  const interrupts = await cutter(t, server, (_, url) => !url.endsWith('/c/pause') || child.kill('SIGINT'));
  for (const [target, limit, cause] of [
    [server, 1, /ids\.backup cannot be written \(EFBIG/],
    [interrupts, 'unlimited', /interrupted/],
  ]) {
    const command = ['-c', `ulimit -f ${limit} && exec "$@"`, 'sh', process.execPath, CLI, 'backup', file, '--final'];
    child = spawn('sh', command, { env: shellEnvironment(target) });
    const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'close')]);
    assert.match(stderr, cause);
    assert.match(stderr, /no backup was written, and the sources serve again/);
    assert.deepEqual([status, readdirSync(dirname(file))], [1, []]);
    for (const name of 'abcde') await server.ids(name);
    assert.equal((await stateOf(server, 'stopped')).paused, true);
  }
});

test('a file that is cut short, edited or newer changes nothing, and a good one is not lost to an empty server', async (t) => {
  const [[old, fresh], file] = [await startTwo(t), newFile()];
  for (const name of ['a', 'b']) await old.define(name, { kind: 'sequence', maxPerDay: '100' });
  await succeeds(old, 'backup', file);
  const whole = readFileSync(file, 'utf8');
  assert.match(await fails(fresh, 'backup', file), /is kept, since it has the source a/);
  assert.equal(readFileSync(file, 'utf8'), whole);

  for (const [text, cause] of [
    [whole.slice(0, whole.length / 2), /cut short/],
    [whole.replace(/.*\n$/, ''), /cut short/],
    [whole.replace('"100"', '"101"'), /edited/],
    [whole.replace('"version":2', '"version":3'), /format 3.*upgrade/],
    ['{"a":{"kind":"sequence"}}', /not a file that mintid backup wrote/],
  ]) {
    writeFileSync(file, text);
    assert.match(await fails(fresh, 'restore', file), cause);
  }
  assert.deepEqual(await fresh.ok('GET', '/v1/sources'), { sources: [] });
  writeFileSync(file, `\uFEFF${whole.replaceAll('\n', '\r\n')}\r\n`);
  await succeeds(fresh, 'restore', file, '--skip', '100');
});
