// A reserve's proofs and its owner, in memory and in a store.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { verifyProof } from 'mintid/admin';
import { testClient } from 'mintid/testing';
import { assertUnique, eventually } from '../support/checks.js';
import { startServer, TOKEN_KEY } from '../support/server.js';

const HOUR_MS = 3_600_000;
const SEQUENCE = { kind: 'sequence' };
const SNOWFLAKES = { kind: 'snowflake', layout: 'devices', offline: { workers: 100, maxMs: 720 * HOUR_MS } };

const server = await startServer({ after });

/** Each call gives another object, as each process that shares a database has. */
const storeOn = (records) => ({
  async update(key, change) {
    records[key] = change(records[key]) ?? records[key];
  },
});
const recordIn = (records) => JSON.parse(Object.values(records)[0]);

async function open(t, source, subject, offline, fetch) {
  const ids = await server.open(
    source,
    { offline },
    { token: await server.token(subject, [source], ['lease']), fetch },
  );
  t.after(() => ids.close());
  return ids;
}

async function assertProved(ids, minted, subject) {
  for (const id of minted) {
    const lease = await verifyProof(await ids.proof(id), { key: TOKEN_KEY });
    assert.deepEqual([lease.subject, lease.has(id)], [subject, true]);
  }
}

for (const [definition, size] of [
  [SEQUENCE, { count: 2_000 }],
  [SNOWFLAKES, { ms: HOUR_MS }],
]) {
  for (const isStored of [false, true]) {
    test(`500 IDs of a ${definition.kind}, ${isStored ? 'stored' : 'in memory'}, are proved with no request`, async (t) => {
      const source = await server.newSource(definition);
      let requests = 0;
      const counted = (...call) => (++requests > 1 ? Promise.reject(new TypeError('fetch failed')) : fetch(...call));
      const ana = await open(t, source, 'ana', { ...size, store: isStored ? storeOn({}) : undefined }, counted);
      const minted = await ana.take(500);
      await assertProved(ana, minted, 'ana');
      assert.equal(requests, 1);

      const bens = await (await open(t, source, 'ben', size)).next();
      assert.equal((await verifyProof(await ana.proof(String(minted[0])), { key: TOKEN_KEY })).has(bens), false);
      await assert.rejects(ana.proof(bens), { code: 'not_found' });
      await assert.rejects(ana.proof('one'), { code: 'invalid_id' });
    });
  }
}

test('a month of hourly top-ups leaves one proof', async (t) => {
  t.mock.timers.enable({ apis: ['Date'], now: Date.now() });
  const records = {};
  const client = testClient({ notes: SNOWFLAKES }, { key: TOKEN_KEY, subject: 'ana' });
  const ids = await client.open('notes', { offline: { ms: 720 * HOUR_MS, store: storeOn(records) } });
  t.after(() => ids.close());
  const minted = [await ids.next()];
  for (let hour = 0; hour < 720; hour++) {
    t.mock.timers.tick(HOUR_MS + 1_000);
    minted.push(await ids.next());
    await new Promise(setImmediate);
  }
  await assertProved(ids, minted, 'ana');
  assert.ok((await ids.stock()).left > 718 * HOUR_MS);
  assert.equal(recordIn(records).proofs.length, 1);
});

test('leases that never adjoin leave few proofs, and a tab that slept has the one for its slice', async (t) => {
  const source = await server.newSource({ ...SEQUENCE, stripes: 3 });
  const records = {};
  const start = () => open(t, source, 'ana', { count: 20, store: storeOn(records) });
  const [idle, busy, inMemory] = [await start(), await start(), await open(t, source, 'ana', { count: 20 })];
  const first = await inMemory.next();
  for (let round = 0; round < 60; round++) {
    for (const ids of [busy, inMemory]) await assertProved(ids, await ids.take(11), 'ana');
    await server.lease(source, { count: 1 });
    await idle.stock();
    assert.ok(recordIn(records).proofs.length <= 12);
  }
  const id = await idle.next();
  assert.ok(id < 100n, `${id}`);
  await assertProved(idle, [id], 'ana');
  await assert.rejects(inMemory.proof(first), { code: 'not_found', message: /just after it mints/ });
});

test('a server that signs nothing still tops up, and its leases are proved once it does', async (t) => {
  for (const store of [undefined, storeOn({})]) {
    const source = await server.newSource(SEQUENCE);
    let signs = false;
    const old = (url, init) => fetch(signs ? url : url.replace(/&proof=.*/, ''), init);
    const ids = await open(t, source, 'ana', { count: 100, store }, old);
    const id = await ids.next();
    await assert.rejects(ids.proof(id), { code: 'unavailable', message: /MINTID_TOKEN_KEY.*next top-up/ });
    await server.lease(source, { count: 5 });
    signs = true;
    const more = await ids.take(150);
    await assertProved(ids, [id, ...more], 'ana');
    await assert.rejects(ids.proof(103), { code: 'not_found' });
  }
});

test('damaged proofs cost a reserve none of its IDs', async (t) => {
  const [source, records] = [await server.newSource(SEQUENCE), {}];
  const start = () => open(t, source, 'ana', { count: 100, store: storeOn(records) });
  (await start()).close();
  for (const proofs of ['text', [7, null, 'mintid-proof-1.1.9.0.0.9.a.b']]) {
    records[Object.keys(records)[0]] = JSON.stringify({ ...recordIn(records), proofs });
    const ids = await start();
    await assert.rejects(ids.proof(await ids.next()), { code: 'not_found' });
  }
});

test('each owner has a reserve, and an owner that is unset is refused', async (t) => {
  const [source, store] = [await server.newSource(SEQUENCE), storeOn({})];
  const first = async (more) => (await open(t, source, 'ana', { count: 100, slice: 1, store, ...more })).next();
  const minted = [];
  for (const more of [{ owner: 'ana' }, { owner: 'Ana' }, {}, { owner: 'ana' }]) minted.push(await first(more));
  assert.deepEqual(minted, [1n, 101n, 201n, 2n]);
  for (const owner of [undefined, null, '', 7, 'x'.repeat(257)]) {
    await assert.rejects(first({ owner }), { code: 'invalid_argument', message: /offline\.owner/ });
  }
});

test('forget closes the reserve here at once, and in another process at its next transaction', async (t) => {
  const [source, records] = [await server.newSource(SEQUENCE), {}];
  const store = storeOn(records);
  const start = (owner, store) => open(t, source, owner, { count: 100, owner, store });
  const [ana, twin, far] = [await start('ana', store), await start('ana', store), await start('ana', storeOn(records))];
  const ben = await start('ben', store);
  const id = await ana.next();
  await ana.forget();
  assert.doesNotMatch(Object.values(records)[0], /first|proof/);
  for (const call of [() => ana.next(), () => twin.next(), () => twin.proof(id), () => ana.stock()]) {
    await assert.rejects(call, { code: 'closed' });
  }
  assert.equal(await ben.next(), 101n);

  const again = await start('ana', store);
  await assert.rejects(far.take(11), { code: 'closed' });
  assert.deepEqual([await again.next(), (await again.stock()).left], [201n, 99]);
  again.close();
  await again.forget();
  assert.equal(await (await start('ana', store)).next(), 301n);
});

test('a top-up that is in flight during forget is not stored', async (t) => {
  const [source, records] = [await server.newSource(SEQUENCE), {}];
  const start = (fetch) => open(t, source, 'ana', { count: 100, owner: 'ana', store: storeOn(records) }, fetch);
  const here = await start();
  let release;
  const far = await start((...call) =>
    fetch(...call).then((reply) => new Promise((go) => (release = () => go(reply)))),
  );
  const waiting = far.take(500);
  await eventually(() => release);
  await here.forget();
  const tombstone = recordIn(records);
  release();
  await assert.rejects(waiting, { code: 'closed' });
  assert.deepEqual(recordIn(records), tombstone);
});

test('a wipe after a forget closes nothing, and hides no later forget', async (t) => {
  const [source, records] = [await server.newSource(SEQUENCE), {}];
  const start = () => open(t, source, 'ana', { count: 100, store: storeOn(records) });
  await (await start()).forget();
  const survivor = await start();
  delete records[Object.keys(records)[0]];
  const newcomer = await start();
  assertUnique([await survivor.take(30), await newcomer.take(30)]);
  await newcomer.forget();
  await assert.rejects(survivor.take(30), { code: 'closed' });
});

test('forget says so when the store fails or hangs, and may be called again', async () => {
  const [source, records] = [await server.newSource(SEQUENCE), {}];
  const store = storeOn(records);
  const ids = await server.open(source, { offline: { count: 100, store }, timeoutMs: 2_000 });
  for (const update of [() => Promise.reject('disk full'), () => new Promise(() => {})]) {
    store.update = update;
    await assert.rejects(ids.forget(), { code: 'storage_failed' });
    await assert.rejects(ids.next(), { code: 'closed' });
  }
  store.update = storeOn(records).update;
  await ids.forget();
  assert.deepEqual(recordIn(records).runs.queue, []);
});

test("a test client's reserve in memory has proofs, and can be forgotten", async () => {
  const client = testClient({ orders: SEQUENCE });
  const start = (owner) => client.open('orders', { offline: { count: 10, owner } });
  const [ana, twin, ben] = [await start('ana'), await start('ana'), await start('ben')];
  await assert.rejects(verifyProof(await ana.proof(await ana.next()), { key: TOKEN_KEY }), { code: 'unauthorized' });
  await ana.forget();
  await assert.rejects(twin.next(), { code: 'closed' });
  assert.equal(await ben.next(), 21n);
  assert.throws(() => testClient({}, { key: 'short' }), { code: 'invalid_argument', message: /32 bytes/ });
});
