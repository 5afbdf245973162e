// What a user gets who reads no warning.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { connect } from 'mintid';
import { connectAdmin } from 'mintid/admin';
import { ADMIN_TOKEN, startServer } from '../support/server.js';

const server = await startServer({ after });
const options = { url: server.url, token: ADMIN_TOKEN };
const [admin, client] = [connectAdmin(options), connect(options)];
const post = (name, route, body, token) => server.request('POST', `/v1/sources/${name}/${route}`, { body, token });
const invalid = (message) => ({ code: 'invalid_argument', message });

test('a block stays until a definition names blocked', async () => {
  const definition = { kind: 'sequence' };
  const name = await server.newSource(definition);
  const token = await server.token('thief', [name]);
  const status = async () => (await post(name, 'leases', {}, token)).status;
  for (const lift of [
    () => admin.define(name, { ...definition, blocked: [] }),
    () => admin.set(name, { blocked: null }),
  ]) {
    await admin.set(name, { blocked: ['thief'] });
    assert.deepEqual((await admin.plan(name, { define: definition })).changes, []);
    await admin.define(name, definition);
    assert.equal(await status(), 403);
    await lift();
    assert.equal(await status(), 200);
  }
});

test('a start above the next number is a conflict, until the source is advanced', async () => {
  for (const stripes of [1, 3]) {
    const name = await server.newSource({ kind: 'sequence', start: '1000', stripes });
    const higher = { kind: 'sequence', start: '50000', stripes };
    const refusal = { code: 'conflict', message: /next number is 1000.*advance with 49999/ };
    await assert.rejects(admin.define(name, higher), refusal);
    await assert.rejects(admin.set(name, { start: '50000' }), refusal);
    await assert.rejects(admin.plan(name, { define: higher }), refusal);
    await admin.advance(name, 49_999n);
    assert.equal((await admin.define(name, higher)).warnings, undefined);
    const [first] = await server.ids(name);
    assert.ok(first >= 50_000n && first < 50_000 + stripes, String(first));
  }
});

test('64 processes on one token can all restart, and one subject cannot take half of the pool', async () => {
  const name = await server.newSource({ kind: 'snowflake' });
  const token = await server.token('fleet', [name]);
  let held = 0;
  while (held < 512 && (await post(name, 'leases', { ms: 60_000 }, token)).status === 200) held++;
  assert.ok(held >= 128 && held < 512, `${held} worker IDs`);
});

test('one subject gets a part of the day, also when the cap is set later', async () => {
  const capped = await server.newSource({ kind: 'sequence', maxPerDay: '100000' });
  const later = await server.newSource({ kind: 'sequence' });
  await admin.set(later, { maxPerDay: '100000' });
  for (const name of [capped, later]) {
    const [greedy, other] = [await server.token('greedy', [name]), await server.token('other', [name])];
    assert.equal((await server.lease(name, { count: 1_000_000 }, greedy)).count, 25_000);
    assert.equal((await post(name, 'leases', {}, greedy)).status, 429);
    assert.equal((await post(name, 'leases', {}, other)).status, 200);
  }
});

test('strangers get a twentieth of a public sequence in a day, unless maxPerDay says otherwise', async () => {
  for (const [keys, most] of [
    [{}, 49_999],
    [{ order: 'strict' }, 49_999],
    [{ maxPerDay: '80000' }, 80_000],
  ]) {
    const name = await server.newSource({ kind: 'sequence', max: '999999', ...keys });
    assert.equal((await admin.set(name, { public: true })).maxPerDay, BigInt(most));
    let taken = 0;
    while (taken <= most && (await post(name, 'ids?count=10000', undefined, null)).status === 200) taken += 10_000;
    assert.ok(taken >= most - 10_000 && taken <= most, `${taken} numbers`);
  }
});

test('a key or a ref that is given and empty is refused, and so is a new key with an unseen edge', async () => {
  const name = await server.newSource({ kind: 'series' });
  const series = client.series(name);
  for (const field of ['key', 'ref']) {
    const refusal = new RegExp(`${field} is given, but`);
    for (const value of [undefined, null, '']) await assert.rejects(series.issue({ [field]: value }), invalid(refusal));
    for (const value of [null, ''])
      assert.match((await post(name, 'numbers', { [field]: value })).json.detail, refusal);
  }
  for (const key of [undefined, '']) await assert.rejects(admin.advance(name, 9, { key }), invalid(/key is given/));
  for (const key of ['acme ', ' acme', 'acme\r', '\ufeffacme', 'acme\u00a0']) {
    await assert.rejects(series.issue({ key }), invalid(/space or a control character/));
    await assert.rejects(admin.advance(name, 4100, { key }), invalid(/space or a control character/));
  }
  assert.deepEqual((await admin.keys(name)).keys, []);
  assert.equal((await series.issue({ key: 'acme inc' })).n, 1n);
});

test('a plan for a series names its counter', async () => {
  const name = await server.newSource({ kind: 'series', format: '{yyyy}-{n}', reset: 'year' });
  const { counter } = await admin.plan(name, { advance: { past: 4100, key: 'acme', period: '2026' } });
  assert.deepEqual(counter, { key: 'acme', period: '2026' });
});

test('a new series needs a separator after its key, and an IANA zone', async () => {
  for (const format of ['{key}{n}', '{n:5}{key}', 'A-{key}{yyyy}0{n}']) {
    await assert.rejects(admin.define('refused', { kind: 'series', format }), invalid(/separator/));
  }
  for (const timeZone of ['BST', 'ist', 'EST', '+01:00']) {
    await assert.rejects(admin.define('refused', { kind: 'series', timeZone }), invalid(/IANA name/));
  }
  for (const timeZone of ['Europe/London', 'utc', 'Japan']) await server.newSource({ kind: 'series', timeZone });
});

test('a date over a year ahead or before 1970 is refused, and keys shows each period', async () => {
  const name = await server.newSource({ kind: 'series', format: '{yyyy}-{n}', reset: 'year' });
  const year = new Date().getUTCFullYear();
  for (const period of [`${year + 36}`, '0026']) {
    await assert.rejects(client.series(name).issue({ date: `${period}-01-01` }), invalid(/a year from now/));
    await assert.rejects(admin.advance(name, 5, { period }), invalid(/a year from now/));
  }
  const periods = [year - 1, year, year + 1].map(String);
  for (const period of periods) await client.series(name).issue({ key: 'acme', date: `${period}-01-01` });
  assert.deepEqual(
    (await admin.keys(name)).keys.map(({ period }) => period),
    periods,
  );
});

test('a safe integer is taken wherever a decimal string is, and a key that is there twice is not', async () => {
  const name = await server.newSource({
    kind: 'sequence',
    start: 5,
    max: 9e6,
    maxPerDay: 8e5,
    quota: { numbers: 6e4 },
  });
  const { start, max, maxPerDay, quota } = await admin.get(name);
  assert.deepEqual([start, max, maxPerDay, quota.numbers], [5n, 9_000_000n, 800_000n, 60_000n]);
  assert.equal((await admin.advance(name, 99)).state.next, 100n);
  for (const past of [2 ** 53, -1, 0.5]) await assert.rejects(admin.advance(name, past), invalid(/past.*whole number/));
  const twice = await server.request('PUT', '/v1/sources/twice', { body: '{"kind":"sequence","start":9,"start":1}' });
  assert.match(twice.json.detail, /"start" is there twice/);
});
