// A server that has lost everything, and servers that are given the wrong journal.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { globSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertProblem, assertUnique, eventually, timeOf } from '../support/checks.js';
import { mintid } from '../support/cli.js';
import { numbersOf } from '../support/sequences.js';
import { scratchFolder, startServer } from '../support/server.js';
import { copyOf, cutter, DAY_MS, fails, issue, newFile, post, STRICT, stateOf, succeeds, TILLS } from './support.js';

const serveOn = (t, journal) => startServer(t, { args: ['--journal', journal] });
const filesOf = (folder) => globSync(join(folder, '**')).filter((file) => statSync(file).isFile());
const digestOf = (folder) =>
  filesOf(folder)
    .reduce((hash, file) => hash.update(file).update(readFileSync(file)), createHash('sha256'))
    .digest('hex');

async function useEveryKind(server) {
  await server.define('orders', { kind: 'sequence', stripes: 3, blocked: ['eve'] });
  await server.define('tickets', STRICT);
  await server.define('invoices', { kind: 'series', stripes: 2 });
  await server.define('tills', TILLS);
  for (const key of ['acme', 'globex']) for (const ref of ['a', 'b', 'c']) await issue(server, ref, key);
  const orders = [];
  for (const count of [10, 1_000_000, 5]) orders.push(numbersOf(await server.lease('orders', { count })));
  const reserve = await server.lease('tills', { offline: true, ms: 30 * DAY_MS });
  return {
    orders,
    tickets: await server.ids('tickets', 50),
    reserve,
    window: await server.lease('tills', { ms: 60_000 }),
  };
}

async function assertGoesOn(server, { orders, tickets, reserve, window }) {
  assertUnique([...orders, await server.ids('orders', 100), await server.ids('orders', 100)]);
  assert.ok((await server.ids('tickets'))[0] > tickets.at(-1));
  assert.deepEqual([await issue(server, 'b', 'acme'), await issue(server, 'd', 'globex')], ['2', '4']);
  assert.deepEqual((await server.ok('GET', '/v1/sources/orders')).blocked, ['eve']);
  for (const [old, offline] of [
    [reserve, true],
    [window, false],
  ]) {
    const { worker, from, now } = await server.lease('tills', { offline });
    assert.ok(from <= now && worker !== old.worker, 'a new holder is served at once');
  }
  assert.ok(Math.abs(timeOf((await server.ids('tills'))[0]) - Date.now()) < 60_000);
}

test('a server that has lost its folder comes back from its journal, with no file and no figure', async (t) => {
  const journal = scratchFolder();
  const server = await serveOn(t, journal);
  const used = await useEveryKind(server);
  await server.kill();
  rmSync(server.data, { recursive: true });
  await server.start();

  const [untouched, foreign] = [digestOf(journal), /belongs to another server.*--take-over.*such as staging/];
  assert.match(server.log.join('\n'), foreign);
  assertProblem(await server.request('PUT', '/v1/sources/tickets', { body: STRICT }), 409, 'conflict', foreign);
  assertProblem(await server.request('GET', '/readyz'), 503, 'unavailable', foreign);
  assertProblem(await post(server, 'tickets/ids'), 503, 'unavailable', foreign);
  assertProblem(await post(server, 'stranger/ids'), 404, 'unknown_source');
  assert.match(await fails(server, 'restore', '--skip', '10'), foreign);
  assert.match(await fails(server, 'backup', newFile()), foreign);
  const { stdout } = await mintid(server, ['restore', '--take-over'], { typed: 'n' });
  assert.match(
    stdout,
    new RegExp(`belongs to .*${server.data}.*last write was at 2.*Go ahead.*nothing was changed`, 's'),
  );
  assert.equal(digestOf(journal), untouched);

  assert.match((await mintid(server, ['restore', '--take-over'], { typed: 'y' })).stdout, /Restored 4 sources\./);
  await assertGoesOn(server, used);
  assert.equal((await server.ok('GET', '/readyz')).journal.status, 'ok');
});

test('a takeover that is cut off at every step ends whole, and stops the old server', async (t) => {
  const journal = scratchFolder();
  const old = await serveOn(t, journal);
  const used = await useEveryKind(old);
  const heir = await serveOn(t, journal);
  for (let [status, cuts] = [1, 0]; status !== 0; cuts++) {
    let left = 5 + 2 * cuts;
    ({ status } = await mintid(await cutter(t, heir, () => left-- > 0), ['restore', '--take-over']));
    const { json } = await post(old, 'orders/leases', { count: 5_000 });
    if (json.first) used.orders.push(numbersOf(json));
    assert.ok(cuts < 20);
  }
  await assertGoesOn(heir, used);
  assertProblem(await post(old, 'invoices/numbers', { key: 'globex' }), 503, 'unavailable', /taken over by another/);
  await eventually(async () => (await old.request('GET', '/readyz')).status === 503);
  await old.restart();
  assertProblem(await post(old, 'tickets/ids'), 503, 'unavailable', /taken over by another/);
  assert.match(await fails(old, 'journal', 'attach'), /taken over/);
});

test('a clean stop costs no gap, even when the folder is then lost', async (t) => {
  const server = await serveOn(t, scratchFolder());
  await server.define('tickets', STRICT);
  await server.ids('tickets', 50);
  assert.equal(await server.stop(), 0);
  await server.start();
  assert.deepEqual(await server.ids('tickets'), [51n]);
  await server.stop();
  rmSync(server.data, { recursive: true });
  await server.start();
  assert.match(await succeeds(server, 'restore', '--take-over', '--dry-run'), /which has stopped/);
  await succeeds(server, 'restore', '--take-over');
  assert.deepEqual(await server.ids('tickets'), [52n]);
});

test('nor does Ctrl-C under load', async (t) => {
  const server = await startServer(t);
  await server.define('tickets', STRICT);
  const drawn = [];
  const draw = async () => {
    for (;;) drawn.push(...(await server.ids('tickets')));
  };
  const callers = Promise.allSettled([draw(), draw(), draw()]);
  await eventually(() => drawn.length > 20);
  process.kill(-server.pid, 'SIGINT');
  await callers;
  await server.stop();
  await server.start();
  assert.deepEqual(await server.ids('tickets'), [BigInt(drawn.length + 1)]);
});

test('a journal that is older than a backup is not believed', async (t) => {
  const [journal, file] = [scratchFolder(), newFile()];
  const old = await serveOn(t, journal);
  await old.define('tickets', STRICT);
  const stale = copyOf(journal);
  await old.ids('tickets', 10_000);
  await succeeds(old, 'backup', file);
  const heir = await serveOn(t, stale);
  assert.match(await fails(heir, 'restore', file, '--take-over'), /STAYS PAUSED: it has been seen further on/);
  assertProblem(await post(heir, 'tickets/ids'), 503, 'unavailable');
  await succeeds(heir, 'restore', file, '--skip', '500');
  assert.deepEqual(await heir.ids('tickets'), [10_501n]);
});

test('an empty, damaged or newer journal is named, and nothing is granted or changed', async (t) => {
  const journal = scratchFolder();
  const server = await serveOn(t, journal);
  assert.match(await fails(server, 'restore', '--take-over'), /journal is empty or missing.*check where/);
  await server.define('tickets', STRICT);
  await server.ids('tickets', 50);
  await server.stop();

  const edited = (edit) => {
    const copy = copyOf(journal);
    for (const file of filesOf(copy).filter((file) => !file.endsWith('probe'))) {
      writeFileSync(file, edit(readFileSync(file, 'utf8')));
    }
    return copy;
  };
  for (const [wrong, cause] of [
    [edited((text) => text.slice(0, -9)), /journal is damaged.*empty journal/],
    [edited((text) => text.replace(' 1 ', ' 2 ')), /format 2.*upgrade mintid/],
    [scratchFolder(), /journal is empty.*own journal back.*mintid journal attach/],
  ]) {
    server.args = ['--journal', wrong];
    await server.start();
    const untouched = digestOf(wrong);
    assertProblem(await post(server, 'tickets/ids'), 503, 'unavailable', cause);
    assert.match(await fails(server, 'journal', 'status'), cause);
    await server.stop();
    assert.equal(digestOf(wrong), untouched);
  }
  server.args = ['--journal', journal];
  await server.start();
  assert.deepEqual(await server.ids('tickets'), [51n]);
});

test('attach moves a server to a new journal, which can then restore it alone', async (t) => {
  const [server, journal] = [await startServer(t), scratchFolder()];
  const used = await useEveryKind(server);
  await server.stop();
  server.args = ['--journal', journal];
  await server.start();
  assert.match(await succeeds(server, 'journal', 'attach'), /Delete the old journal/);
  assert.match(await succeeds(server, 'journal', 'status'), /^ok\n/);
  await server.kill();
  const heir = await serveOn(t, journal);
  await succeeds(heir, 'restore', '--take-over');
  await assertGoesOn(heir, used);
});

test('with its journal out of reach a server grants up to its ceilings, and shows how far those are', async (t) => {
  const journal = scratchFolder();
  const server = await serveOn(t, journal);
  await useEveryKind(server);
  const { room } = (await stateOf(server, 'tickets')).journal;
  const { journal: totals } = await server.ok('GET', '/readyz');
  assert.ok(room > 500 && totals.bytes > 0 && totals.room > 0 && totals.roomUntil > Date.now(), JSON.stringify(totals));
  assert.equal(await server.metric('journal_up'), 1);

  // Every read and write then fails.
  renameSync(journal, `${journal}.away`);
  writeFileSync(journal, '');
  const tickets = await server.ids('tickets', 500);
  assertProblem(await post(server, 'tickets/ids?count=10000'), 503, 'unavailable', /journal is out of reach/);
  assertProblem(await post(server, 'invoices/numbers', { key: 'acme', ref: 'd' }), 503, 'unavailable', /journal/);
  assert.equal(await server.metric('journal_up'), 0);
  await eventually(async () => (await server.ok('GET', '/readyz')).journal.status === 'unreachable');

  rmSync(journal);
  renameSync(`${journal}.away`, journal);
  assert.equal(await eventually(() => issue(server, 'e', 'acme').catch(() => {})), '4');
  assert.equal((await eventually(() => server.ids('tickets', 10_000).catch(() => {})))[0], tickets.at(-1) + 1n);
});
