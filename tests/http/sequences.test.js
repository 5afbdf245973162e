// Tickets, segments and stripes.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { assertProblem, assertRising, assertUnique, eventually } from '../support/checks.js';
import { allAdvance, drawer, holderProcess, stopAll } from '../support/holders.js';
import { numbersOf, tinyidSegment } from '../support/sequences.js';
import { startServer } from '../support/server.js';

const server = await startServer({ after });
const sequence = (definition) => server.newSource({ kind: 'sequence', ...definition });

const post = (name, route, body) => server.request('POST', `/v1/sources/${name}/${route}`, { body });
const counting = (first, count, step = 1n) => Array.from({ length: count }, (_, index) => first + BigInt(index) * step);

test('tickets follow start and step with no gap, end at max, and are never leased', async () => {
  const name = await sequence({ order: 'strict', start: '10', step: 5, max: '34' });
  assertProblem(await post(name, 'leases'), 409, 'strict_source');
  const ids = await server.open(name);
  assert.throws(() => ids.nextSync(), { code: 'not_ready' });
  assert.deepEqual([await ids.next(), ...(await server.ids(name)), ...(await ids.take(2))], [10n, 15n, 20n, 25n]);
  await assert.rejects(ids.take(2), { code: 'exhausted' });
  assert.equal(await ids.next(), 30n);
  assertProblem(await post(name, 'ids'), 409, 'exhausted', /34/);
  await server.define(name, { kind: 'sequence', order: 'strict', step: 5, max: '35' });
  assert.equal(await ids.next(), 35n);
  ids.close();
  await assert.rejects(ids.next(), { code: 'closed' });
});

test('a take of tickets may span requests', async () => {
  const ids = await server.open(await sequence({ order: 'strict' }));
  assert.deepEqual([...(await ids.take(25_000))], counting(1n, 25_000));
});

test("a strict source's history is linearizable and has no gap", async () => {
  const name = await sequence({ order: 'strict' });
  const history = [];
  let clock = 0;
  const caller = async (_, index) => {
    const ids = await server.open(name);
    for (let call = 0; call < 50; call++) {
      const startedAt = clock++;
      const id = index % 2 ? await ids.next() : (await server.ids(name))[0];
      history.push({ id, startedAt, endedAt: clock++ });
    }
  };
  await Promise.all(Array.from({ length: 16 }, caller));
  history.sort((a, b) => Number(a.id - b.id));
  assert.deepEqual(
    history.map(({ id }) => id),
    counting(1n, 800),
  );
  // A counter's only possible order is that of its numbers, so no call may end before a lower number's call starts.
  history.reduce((latestStart, { startedAt, endedAt }) => {
    assert.ok(endedAt > latestStart);
    return Math.max(latestStart, startedAt);
  }, -1);
});

for (const order of ['strict', 'cached']) {
  test(`a ${order} source counts exactly across 2^53, and ends cleanly at 2^63 - 1`, async () => {
    const draws = [
      (name) => (count) => server.ids(name, count),
      async (name) => server.open(name).then((ids) => (count) => ids.take(count)),
    ];
    for (const open of draws) {
      const across = await open(await sequence({ order, start: String(2n ** 53n - 5n) }));
      assert.deepEqual([...(await across(10))], counting(2n ** 53n - 5n, 10));
      const last = await open(await sequence({ order, start: String(2n ** 63n - 5n) }));
      await assert.rejects(last(6), /max, 9223372036854775807/);
      assert.deepEqual([...(await last(5))], counting(2n ** 63n - 5n, 5));
      await assert.rejects(last(1), /max, 9223372036854775807/);
    }
  });
}

test('a holder starts with a small run, fetches the next by 70% used, and follows the load up and down', async (t) => {
  const counts = [];
  const watched = (url, init) => counts.push(JSON.parse(init.body).count) && fetch(url, init);
  const ids = await server.open(await sequence(), {}, { fetch: watched });
  assert.deepEqual(counts, [32]);
  for (let used = 0; used < Math.floor(32 * 0.7); used++) ids.nextSync();
  await eventually(() => counts.length === 2);
  for (let call = 0; call < 200; call++) await ids.take(1000);
  const busy = counts.at(-1);
  assert.ok(busy > 100_000, `${counts}`);

  const [trueNow, requests] = [Date.now, counts.length];
  let idleMs = 0;
  t.mock.method(Date, 'now', () => trueNow() + idleMs);
  for (; counts.length < requests + 2; idleMs += 3_600_000) await ids.take(1000);
  assert.ok(counts.at(-1) < busy / 3, `${counts}`);
});

test('a repeated reply, or one that comes after its request was given up, never makes numbers fall', async () => {
  let [calls, previous] = [0];
  const unruly = async (url, init) => {
    if (++calls % 3 === 0) return new Response(previous);
    const isLate = calls === 2;
    const body = await (await fetch(url, { ...init, signal: undefined })).text();
    if (isLate) await sleep(3500);
    else previous = body;
    return new Response(body);
  };
  const ids = await server.open(await sequence(), { timeoutMs: 30_000 }, { fetch: unruly });
  const minted = [];
  while (calls < 7) minted.push(...(await ids.take(500)));
  await sleep(600);
  assertRising([...minted, ...(await ids.take(500))]);
});

test('two stripes of a strict source hand out odd and even', async () => {
  const name = await sequence({ order: 'strict', stripes: 2 });
  const ids = await server.open(name);
  assert.equal(await ids.next(), 1n);
  const runs = [await ids.take(3), await ids.take(3)].map(String);
  assert.deepEqual(runs.sort(), ['2,4,6', '3,5,7']);
});

test('a striped source is exhausted only when every stripe is', async () => {
  const name = await sequence({ stripes: 3, max: '10' });
  const leases = [await server.lease(name), await server.lease(name), await server.lease(name)];
  assert.deepEqual(leases.map(numbersOf), [
    [1n, 4n, 7n, 10n],
    [2n, 5n, 8n],
    [3n, 6n, 9n],
  ]);
  assertProblem(await post(name, 'leases'), 409, 'exhausted');
  const { state } = await server.ok('GET', `/v1/sources/${name}`);
  assert.deepEqual([state.spent, state.next], [1, null]);
});

for (const order of ['cached', 'strict']) {
  test(`restriping a ${order} source 1, 2, 3, 2 under load fails no request and repeats no number`, async (t) => {
    const name = await sequence({ order });
    const draw =
      order === 'strict' ? () => server.ids(name, 3) : () => server.lease(name, { count: 7 }).then(numbersOf);
    const ids = await server.open(name);
    const minters = [
      ...Array.from({ length: 8 }, () => drawer(t, draw)),
      drawer(t, () => server.ids(name, 50)),
      drawer(t, () => ids.take(50)),
    ];
    for (const count of [2, 3, 2]) {
      await allAdvance(minters);
      const { stripes, state } = (await post(name, 'stripes', { count })).json;
      assert.deepEqual([stripes, state.stripes.map(({ serving }) => serving)], [count, Array(count).fill(true)]);
      const marks = async () => (await server.ok('GET', `/v1/sources/${name}`)).state.stripes.map(({ mark }) => mark);
      await eventually(async () => (await marks()).every((mark, stripe) => mark !== state.stripes[stripe].mark));
    }
    assertUnique(await stopAll(minters));
    assert.equal((await post(name, 'stripes', { count: 2 })).json.state.generation, 3);
  });
}

test('advance raises every stripe, keeps the step, and never lowers', async () => {
  const name = await sequence({ start: '1', step: 10, stripes: 2 });
  await server.ids(name);
  for (const past of ['100000', '5']) assert.equal((await post(name, 'advance', { past })).json.state.next, '100001');
  const firsts = [await server.lease(name, { count: 1 }), await server.lease(name, { count: 1 })].map(
    ({ first }) => first,
  );
  assert.deepEqual(firsts.sort(), ['100001', '100011']);
  assert.ok((await server.ids(name))[0] > 100_011n);
  for (const body of [{}, { past: 0.5 }, { past: '-1' }, { past: '1', more: 1 }]) {
    assertProblem(await post(name, 'advance', body), 400, 'invalid_argument');
  }
  await post(name, 'advance', { past: '9223372036854775807' });
  assertProblem(await post(name, 'ids'), 409, 'exhausted');
});

test('start and stripes count at creation only, and what gives numbers their meaning cannot change', async () => {
  const name = await sequence({ start: '5', stripes: 2, max: '1000' });
  const put = (change) =>
    server.request('PUT', `/v1/sources/${name}`, { body: { kind: 'sequence', max: '1000', ...change } });
  const { status, json } = await put({ start: '1', stripes: 4 });
  assert.deepEqual([status, json.start, json.stripes], [200, '5', 2]);
  for (const change of [{ step: 2 }, { order: 'strict' }]) assertProblem(await put(change), 409, 'conflict');
  assertProblem(await post(name, 'stripes', { count: 0 }), 400, 'invalid_argument');
  await server.define('flakes', { kind: 'snowflake' });
  assertProblem(await post('flakes', 'stripes', { count: 2 }), 409, 'conflict', /snowflake/);
  assertProblem(await post('flakes', 'advance', { past: '1' }), 409, 'conflict', /snowflake/);
});

for (const definition of [{}, { step: 2 }, { step: 3, stripes: 4 }]) {
  test(`the client, the ids route, Leaf and Tinyid share ${JSON.stringify(definition)} through SIGKILL`, async (t) => {
    const own = await startServer(t);
    await own.define('mixed', { kind: 'sequence', public: true, ...definition });
    const leaf = async () => [BigInt((await own.request('GET', '/api/segment/get/mixed', { token: null })).text)];
    const tinyid = async () => (await sleep(20)) ?? tinyidSegment(own, 'mixed');
    const minters = [
      holderProcess(t, own.url, 'mixed'),
      ...[() => own.ids('mixed', 10), leaf, tinyid].map((draw) => drawer(t, draw, { tolerant: true })),
    ];
    for (let kills = 0; kills < 2; kills++) {
      await allAdvance(minters);
      await own.restart();
    }
    await allAdvance(minters);
    const lists = await stopAll(minters);
    assertUnique(lists);
    for (const list of lists) assert.ok(list.every((id) => (id - 1n) % BigInt(definition.step ?? 1) === 0n));
  });
}
