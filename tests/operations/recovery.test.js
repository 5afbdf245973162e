// Restoring a coordinator from an older copy of its folder.
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertProblem, assertUnique, eventually, timeOf } from '../support/checks.js';
import { codeBlocks, shellEnvironment } from '../support/docs.js';
import { allAdvance, drawer, stopAll } from '../support/holders.js';
import { numbersOf } from '../support/sequences.js';
import { ADMIN_TOKEN, scratchFolder, startServer } from '../support/server.js';

/** Copies the folder, and returns a function that stops the server and puts the copy back. */
async function backUp(server) {
  const copy = scratchFolder();
  await server.kill();
  cpSync(server.data, copy, { recursive: true });
  await server.start();
  return async () => {
    await server.kill();
    rmSync(server.data, { recursive: true });
    cpSync(copy, server.data, { recursive: true });
  };
}

test('without the runbook, a running client fails with rewound from then on', async (t) => {
  const server = await startServer(t);
  const orders = ['cached', 'strict'];
  for (const order of orders) await server.define(order, { kind: 'sequence', order });
  const restore = await backUp(server);
  const clients = await Promise.all(orders.map((order) => server.open(order)));
  await Promise.all(clients.map((ids) => ids.take(5)));
  await restore();
  // As after a rollback that nothing can notice.
  rmSync(join(server.data, 'stamp.json'));
  await server.start();
  for (const [index, ids] of clients.entries()) {
    await assert.rejects(ids.take(1000), { code: 'rewound' });
    await server.ok('POST', `/v1/sources/${orders[index]}/advance`, { past: '1000000' });
    await assert.rejects(ids.next(), { code: 'rewound' });
  }
  assert.throws(() => clients[0].nextSync(), { code: 'rewound' });
});

test('while paused, whatever draws on a source answers 503, and the rest works', async (t) => {
  const server = await startServer(t, { env: { MINTID_PAUSED: '1' } });
  await server.define('snowflake', { kind: 'sequence', public: true });
  const tinyid = ['nextId', 'nextIdSimple', 'nextSegmentId', 'nextSegmentIdSimple'].map(
    (action) => `/tinyid/id/${action}?bizType=snowflake&token=${ADMIN_TOKEN}`,
  );
  for (const path of [
    '/v1/sources/snowflake/ids',
    '/v1/sources/snowflake/leases',
    '/api/segment/get/snowflake',
    '/api/snowflake/get/x',
    ...tinyid,
  ]) {
    assertProblem(await server.request('POST', path), 503, 'unavailable', /paused/);
  }
  await server.ok('GET', '/v1/ids/uuidv7');
  const fence = (body) => server.request('POST', '/v1/sources/snowflake/fence', { body });
  assertProblem(await fence({ since: Date.now() - 1 }), 409, 'conflict', /maxPerDay/);
  assertProblem(await fence({ since: Date.now() + 60_000 }), 400, 'invalid_argument', /future/);
});

test("the manual's runbook restores every kind of source with holders running, and nothing is issued twice", async (t) => {
  const server = await startServer(t);
  const definitions = {
    events: { kind: 'snowflake', workers: [0, 7], offline: { workers: 1, maxMs: 86_400_000 } },
    invoices: { kind: 'sequence', stripes: 2, maxPerDay: '100000000' },
    orders: { kind: 'sequence' },
    tickets: { kind: 'sequence', order: 'strict' },
  };
  const minters = {};
  for (const [name, definition] of Object.entries(definitions)) {
    await server.define(name, definition);
    const ids = await server.open(name, { timeoutMs: 500 });
    const rewinds = [];
    const take = () =>
      ids.take(20).catch((error) => (error.code === 'rewound' ? rewinds.push(error) && [] : Promise.reject(error)));
    t.after(() => assert.deepEqual(rewinds, []));
    minters[name] = [take, () => server.ids(name, 20)].map((draw) => drawer(t, draw, { tolerant: true }));
  }
  const everyone = Object.values(minters).flat();
  await allAdvance(everyone);
  const BACKUP_TIME = new Date().toISOString();
  const restore = await backUp(server);

  // What the backup knows nothing of: more minting, another stripe, and large leases that nobody has used yet.
  await allAdvance(everyone);
  await server.ok('POST', '/v1/sources/invoices/stripes', { count: 3 });
  const unused = {};
  for (const name of ['invoices', 'orders']) unused[name] = numbersOf(await server.lease(name, { count: 1_000_000 }));
  const unusedWindow = await server.lease('events', { ms: 60_000 });
  await server.lease('events', { ms: 86_400_000, offline: true });
  await allAdvance(everyone);

  await restore();
  await server.start({ MINTID_PAUSED: '1' });
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'mintid.log'), server.log.join('\n'));
  const [fence, advance] = codeBlocks('docs/recovery.md', 'Restore by hand').filter(({ code }) =>
    code.includes('$SOURCE'),
  );
  for (const [SOURCE, { code }] of Object.entries({
    events: fence,
    invoices: fence,
    orders: advance,
    tickets: advance,
  })) {
    execSync(code, { cwd, env: { ...shellEnvironment(server), SOURCE, BACKUP_TIME } });
  }
  await server.restart();

  const offline = await server.request('POST', '/v1/sources/events/leases', { body: { offline: true } });
  assertProblem(offline, 503, 'unavailable', /fenced/);
  async function assertNoRepeat(name) {
    await allAdvance(minters[name]);
    const fresh = await (await server.open(name)).take(10_000);
    assertUnique([...(await stopAll(minters[name])), unused[name] ?? [], fresh]);
  }
  // These first, or they would keep a core busy for the minute that the fence lasts.
  for (const name of ['invoices', 'orders', 'tickets']) await assertNoRepeat(name);
  const [firstAfter] = await eventually(() => server.ids('events').catch(() => {}), 75_000);
  assert.ok(timeOf(firstAfter) >= unusedWindow.until);
  await assertNoRepeat('events');
});
