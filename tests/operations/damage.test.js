// A data folder that is damaged, copied or swapped.
import assert from 'node:assert/strict';
import { globSync, readFileSync, renameSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertProblem, assertUnique, eventually } from '../support/checks.js';
import { numbersOf } from '../support/sequences.js';
import { ADMIN_TOKEN, scratchFolder, startServer } from '../support/server.js';
import { startWorker } from '../support/worker.js';
import { copyOf, fails, filesWith, issue, newFile, post, replaceWith, STRICT, succeeds, TILLS } from './support.js';

const half = (file) => Math.floor(statSync(file).size / 2);

async function useBoth(server, count) {
  await server.define('tickets', STRICT);
  await server.define('invoices', { kind: 'series' });
  for (let n = 1; n <= count; n++) await Promise.all([server.ids('tickets'), issue(server, `order-${n}`)]);
}

async function assertWhole(server, count) {
  assert.ok((await server.ids('tickets'))[0] > count);
  const { numbers } = await server.ok('GET', '/v1/sources/invoices/numbers');
  const expected = Array.from({ length: count }, (_, index) => `${index + 1} order-${index + 1}`);
  assert.deepEqual(
    numbers.map(({ n, ref }) => `${n} ${ref}`),
    expected,
  );
  assert.equal(await issue(server, 'new'), String(count + 1));
}

function flipByte(file) {
  const bytes = readFileSync(file);
  bytes[half(file)] ^= 1;
  writeFileSync(file, bytes);
}

for (const [how, harm] of Object.entries({
  'has a wrong byte': flipByte,
  'is cut short': (file) => truncateSync(file, half(file)),
})) {
  test(`after a kill, a log that ${how} loses nothing`, async (t) => {
    const server = await startServer(t);
    await useBoth(server, 40);
    await server.kill();
    for (const file of globSync(join(server.data, '*/*-wal')).filter(half)) harm(file);
    await server.start();
    await assertWhole(server, 40);
  });
}

test('files that are cut in half, empty or gone are rebuilt, and a backup has every source', async (t) => {
  for (const harm of [(file) => truncateSync(file, half(file)), truncateSync, rmSync]) {
    const server = await startServer(t);
    await useBoth(server, 5);
    await server.stop();
    for (const file of globSync(join(server.data, '*/*.sqlite'))) harm(file);
    await server.start();
    assert.match(await succeeds(server, 'backup', newFile()), /Wrote 2 sources/);
    await assertWhole(server, 5);
  }
});

test('a file that is damaged within is named, with the remedy', async (t) => {
  const server = await startServer(t);
  await server.define('tickets', STRICT);
  await server.ids('tickets', 5);
  await server.stop();
  const [file] = filesWith(server, 'state');
  writeFileSync(file, readFileSync(file).fill(0xff, 200));
  await server.start();
  const remedy = new RegExp(`remove ${file.slice(server.data.length + 1)}.*rebuilt from the journal`);
  assertProblem(await post(server, 'tickets/ids'), 503, 'unavailable', remedy);
  assert.match(await fails(server, 'backup', newFile()), /no backup was written/);
  await server.kill();
  for (const part of globSync(`${file}*`)) rmSync(part);
  await server.start();
  assert.deepEqual(await server.ids('tickets'), [6n]);
});

test('with no journal, a stripe whose file is lost is refused until it is restored', async (t) => {
  const [data, file, stops] = [scratchFolder(), newFile(), []];
  let server = await startWorker({ after: (stop) => stops.push(stop) }, { data });
  await server.define('tickets', STRICT);
  await succeeds(server, 'backup', file);
  const drawn = await server.ids('tickets', 70);
  await stops[0]();
  rmSync(filesWith({ data }, 'state')[0]);
  server = await startWorker(t, { data });

  assertProblem(
    await server.request('PUT', '/v1/sources/tickets', { body: STRICT }),
    409,
    'conflict',
    /mintid restore/,
  );
  assertProblem(await post(server, 'tickets/ids'), 503, 'unavailable', /mintid restore/);
  assert.match(await fails(server, 'backup', file), /lost the storage.*no backup was written/);
  // The catalog still has its definition.
  await succeeds(server, 'restore', '--source', 'tickets', '--skip', '70');
  assertUnique([drawn, await server.ids('tickets', 200)]);
});

test('a client notices storage that has gone back with no journal, and fails with rewound from then on', async (t) => {
  const [server, archive] = [await startServer(t), scratchFolder()];
  const orders = ['cached', 'strict'];
  for (const order of orders) await server.define(order, { kind: 'sequence', order });
  await server.stop();
  copyOf(server.data, archive);
  await server.start();
  const clients = await Promise.all(orders.map((order) => server.open(order)));
  await Promise.all(clients.map((ids) => ids.take(5)));
  await server.kill();
  replaceWith(server.data, archive);
  await server.start();
  // The operator's word is wrong.
  await succeeds(server, 'restore', '--moved');
  for (const [index, ids] of clients.entries()) {
    await assert.rejects(ids.take(1000), { code: 'rewound' });
    await server.ok('POST', `/v1/sources/${orders[index]}/advance`, { past: '1000000' });
    await assert.rejects(ids.next(), { code: 'rewound' });
  }
  assert.throws(() => clients[0].nextSync(), { code: 'rewound' });
});

test('a skip also holds back the Snowflake windows that a journal may have forgotten', async (t) => {
  const server = await startServer(t);
  await server.define('tills', TILLS);
  assert.match(await succeeds(server, 'restore', '--skip', '10'), /no new offline lease for 30 days/);
  assertProblem(await post(server, 'tills/leases', { offline: true }), 503, 'unavailable');
});

test('a copy stays paused until it has a bound, however it is put in place and started', async (t) => {
  const server = await startServer(t);
  await server.define('orders', { kind: 'sequence', maxPerDay: '1000', public: true });
  await server.define('invoices', { kind: 'series' });
  await server.kill();
  const archive = copyOf(server.data);
  await server.start();
  const forgotten = numbersOf(await server.lease('orders'));

  const withoutStamp = (folder, copy) => rmSync(join(replaceWith(folder, copy) ?? folder, 'stamp.json'));
  for (const unpack of [(folder, copy) => copyOf(copy, folder), replaceWith, withoutStamp]) {
    await server.kill();
    unpack(server.data, archive);
    await server.start({ MINTID_PAUSED: '1' });
    await server.stop();
    await server.start();
    for (const path of ['orders/ids', 'orders/leases', 'invoices/numbers']) {
      assertProblem(await post(server, path), 503, 'unavailable', /copy.*mintid restore/);
    }
    for (const path of ['/readyz', '/v1/sources/orders/backup']) {
      assert.equal((await server.request('GET', path)).status, 503, path);
    }
    assertProblem(await server.request('GET', '/api/segment/get/orders'), 500, 'unavailable', /copy/);
    assert.match(await fails(server, 'restore'), /--skip COUNT/);
    assert.match(await fails(server, 'restore', '--take-over'), /journal is a copy too/);
    assert.match(await succeeds(server, 'restore', '--skip', '1000'), /secrets\.json is as old/);
    await server.ok('GET', '/readyz');
    await server.restart();
    assertUnique([forgotten, numbersOf(await server.lease('orders'))]);
  }
});

test('a journal that came out of an archive is not taken over', async (t) => {
  const old = await startServer(t);
  await useBoth(old, 3);
  const journal = copyOf(join(old.data, 'journal'));
  const forgotten = await old.ids('tickets', 5_000);
  const heir = await startServer(t, { args: ['--journal', journal] });
  assert.match(await fails(heir, 'restore', '--take-over'), /journal is a copy too/);
  await succeeds(heir, 'restore', '--skip', '5000');
  await heir.stop();
  await heir.start();
  assertUnique([forgotten, await heir.ids('tickets', 5_000)]);
});

test('a server stops when its folder is swapped for an older copy, which its journal then brings up to date', async (t) => {
  const [data, journal] = [join(scratchFolder(), 'data'), scratchFolder()];
  const server = await startServer(t, { data, args: ['--journal', journal] });
  await useBoth(server, 10);
  const older = copyOf(data);
  for (let n = 11; n <= 20; n++) await Promise.all([server.ids('tickets'), issue(server, `order-${n}`)]);
  renameSync(data, `${data}.old`);
  renameSync(older, data);
  await eventually(() => server.log.some((line) => /no longer the folder that the server started on/.test(line)));
  await assert.rejects(server.ids('tickets'));

  await server.restart();
  assertProblem(await post(server, 'tickets/ids'), 503, 'unavailable', /copy.*--take-over/);
  await succeeds(server, 'restore', '--take-over');
  await assertWhole(server, 20);
});

test('a folder that was only moved resumes with no gap', async (t) => {
  const old = await startServer(t);
  await old.define('orders', { kind: 'sequence' });
  await old.lease('orders', { count: 10 });
  await old.stop();
  const server = await startServer(t, { data: copyOf(old.data) });
  assert.equal((await post(server, 'orders/leases')).status, 503);
  await succeeds(server, 'restore', '--moved');
  assert.equal((await server.lease('orders')).first, '11');
});

test('while paused, whatever draws on a source answers 503, and the rest works', async (t) => {
  const server = await startServer(t, { env: { MINTID_PAUSED: '1' } });
  await server.define('snowflake', { kind: 'sequence', public: true });
  const tinyid = ['nextId', 'nextIdSimple', 'nextSegmentId', 'nextSegmentIdSimple'].map(
    (action) => `/tinyid/id/${action}?bizType=snowflake&token=${ADMIN_TOKEN}`,
  );
  const own = ['/v1/sources/snowflake/ids', '/v1/sources/snowflake/leases'];
  for (const path of [...own, '/api/segment/get/snowflake', '/api/snowflake/get/x', ...tinyid]) {
    assertProblem(await server.request('POST', path), 503, 'unavailable', /paused/);
  }
  await server.ok('GET', '/v1/ids/uuidv7');
});
