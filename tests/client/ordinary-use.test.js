// A small source, a burst, an ORM, a till, a mocked clock, and servers and stores that misbehave.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'mintid';
import { assertRising, assertUnique, eventually } from '../support/checks.js';
import { startServer } from '../support/server.js';

const HOUR_MS = 3_600_000;
const YEAR_MS = 366 * 24 * HOUR_MS;
const NO_NETWORK = { fetch: () => Promise.reject(new TypeError('fetch failed')) };

const server = await startServer({ after });
const sequence = (definition) => server.newSource({ kind: 'sequence', ...definition });
const leasesOf = async (name) => (await server.ok('GET', `/v1/sources/${name}/leases`)).leases;
const spentOf = async (name) => Number((await server.ok('GET', `/v1/sources/${name}`)).state.next) - 1;
const times = (count, make) => Array.from({ length: count }, make);
const counting = (count) => times(count, (_, index) => BigInt(index + 1));

function memoryStore() {
  const store = {
    async update(_key, change) {
      store.text = change(store.text) ?? store.text;
    },
  };
  return store;
}

/** A `fetch` that counts its requests, and the most that were in flight at once. */
function watched(send = fetch) {
  const seen = { requests: 0, inFlight: 0, most: 0 };
  seen.fetch = async (url, init) => {
    seen.requests++;
    seen.most = Math.max(seen.most, ++seen.inFlight);
    return send(url, init).finally(() => seen.inFlight--);
  };
  return seen;
}

test('what is fetched ahead leaves most of a small range, day or quota to others', async () => {
  const token = await server.token('shared', ['*']);
  for (const [limit, connection] of [
    [{ max: '9999' }, {}],
    [{ maxPerDay: '9999' }, {}],
    [{ quota: { numbers: '9999', periodMs: YEAR_MS } }, { token }],
  ]) {
    const name = await sequence(limit);
    await (await server.open(name, {}, connection)).take(1_200);
    await eventually(async () => (await spentOf(name)) > 1_200);
    assert.ok((await spentOf(name)) < 2_000, JSON.stringify(limit));
    assert.equal((await (await server.open(name, {}, connection)).take(5_000)).length, 5_000);
  }
});

test('so does an isolate, and holders of a tiny source get every number that they ask for', async () => {
  const daily = await sequence({ maxPerDay: '9000' });
  await server.ids(daily, 1_000);
  await eventually(async () => (await spentOf(daily)) > 1_000);
  assert.equal((await server.lease(daily, { count: 7_000 })).count, 7_000);

  const tiny = await sequence({ max: '40' });
  const holders = await Promise.all(times(8, () => server.open(tiny)));
  assert.equal(assertUnique(await Promise.all(holders.map((ids) => ids.take(3)))), 24);
});

for (const definition of [{ kind: 'sequence' }, { kind: 'snowflake', layout: 'js53' }]) {
  test(`200 requests at once on a cold isolate share a few leases of a ${definition.kind}`, async (t) => {
    const own = await startServer(t);
    await own.define('burst', definition);
    await own.restart();
    assert.equal(assertUnique(await Promise.all(times(200, () => own.ids('burst')))), 200);
    const { leases } = await own.ok('GET', '/v1/sources/burst/leases');
    assert.ok(leases.length <= 5, `${leases.length} leases`);
    assert.equal(new Set(leases.map(({ worker }) => worker)).size, 1);
  });
}

test('nextSync names the refusal that keeps it dry, and asks again within a minute', async (t) => {
  const limited = (numbers) => ({ kind: 'sequence', quota: { numbers, periodMs: YEAR_MS } });
  const name = await server.newSource(limited('1'));
  const ids = await server.open(name, {}, { token: await server.token('app', [name]) });
  const attempt = () => Promise.try(() => ids.nextSync()).catch((error) => error);
  await eventually(async () => (await attempt()).cause);
  const { code, message, cause } = await attempt();
  assert.deepEqual([code, cause.code], ['not_ready', 'quota_exceeded']);
  assert.match(message, /quota/);

  await server.define(name, limited('100'));
  const steadyNow = performance.now.bind(performance);
  t.mock.method(performance, 'now', () => steadyNow() + 60_000);
  await eventually(async () => (await attempt()) === 2n);
});

test('tickets keep coming from stripes whose header a proxy drops, and a repeated reply is still refused', async () => {
  let [last, repeats] = [undefined, false];
  const stripping = async (url, init) => {
    if (repeats) return new Response(last);
    const response = await fetch(url, init);
    last = await response.text();
    return new Response(last, { status: response.status });
  };
  const ids = await server.open(
    await sequence({ order: 'strict', stripes: 3 }),
    { timeoutMs: 500 },
    { fetch: stripping },
  );
  const lists = [];
  for (const count of [50, 1, 1, 7, 1, 1, 1]) lists.push(await ids.take(count));
  assert.equal(assertUnique(lists), 62);
  repeats = true;
  await assert.rejects(ids.next(), { code: 'unavailable', message: /repeated/ });
});

test('a reserve that is topped up every hour for a month stays small', async (t) => {
  let nowMs = Date.now();
  t.mock.method(Date, 'now', () => nowMs);
  const { layout } = await server.lease(await server.newSource({ kind: 'snowflake' }));
  const granting = watched(async (_url, { body }) => {
    const { after: from = nowMs, ms } = JSON.parse(body);
    return Response.json({ kind: 'snowflake', layout, worker: 9, from, until: from + ms, now: nowMs });
  });
  const store = memoryStore();
  for (let hour = 0; hour < 720; hour++, nowMs += HOUR_MS + 1_000) {
    const ids = await server.open('notes', { offline: { ms: 720 * HOUR_MS, store } }, granting);
    while (granting.requests <= hour || (await ids.stock()).left < 719.5 * HOUR_MS) await sleep(0);
    ids.close();
  }
  assert.ok(store.text.length < 700, store.text);
});

test('a code from a newer server is retried if it says how long to wait, and is final otherwise', async () => {
  const name = await sequence();
  const refusingOnce = (more) => {
    const answers = [Response.json({ code: 'from_the_future', detail: 'not now', ...more }, { status: 418 })];
    return { fetch: async (url, init) => answers.pop() ?? fetch(url, init) };
  };
  await assert.rejects(server.open(name, {}, refusingOnce()), { code: 'from_the_future', message: 'not now' });
  assert.equal(await (await server.open(name, {}, refusingOnce({ retryAfterMs: 5 }))).next(), 1n);
});

test('a store that never answers ends the call at its timeout, and the next call tries again', async (t) => {
  const real = memoryStore();
  let hangs = false;
  const store = { update: (key, change) => (hangs ? new Promise(() => {}) : real.update(key, change)) };
  const ids = await server.open(await sequence(), { timeoutMs: 1_000, offline: { count: 50, slice: 1, store } });
  t.after(() => ids.close());
  hangs = true;
  const calls = [ids.next(), ids.stock()];
  for (const call of calls)
    await assert.rejects(call, { code: 'unavailable', message: /1000 ms.*storage did not answer/ });
  hangs = false;
  assert.equal(await ids.next(), 1n);
});

test('a stored reserve opens and mints under fake timers', async (t) => {
  const lease = await server.lease(await sequence(), { count: 50 });
  t.mock.timers.enable({ apis: ['setTimeout', 'setInterval', 'setImmediate', 'Date'] });
  const connection = { fetch: async () => Response.json(lease) };
  const ids = await server.open('any', { offline: { count: 50, store: memoryStore() } }, connection);
  assert.deepEqual([...(await ids.take(15))], counting(15));
  ids.close();
});

for (const [what, definition, offline] of [
  ['a sequence', { kind: 'sequence' }],
  ['a Snowflake source', { kind: 'snowflake', layout: 'devices' }],
  ['a stored reserve', { kind: 'sequence' }, { count: 50_000, store: memoryStore() }],
]) {
  test(`with ready, nextSync gives ${what}'s IDs for a bulk insert, again, and after a lull`, async (t) => {
    const ids = await server.open(await server.newSource(definition), { ready: 5_000, offline });
    t.after(() => ids.close());
    const minted = times(5_000, () => ids.nextSync());
    for (const idleMs of [500, 2_500]) {
      await sleep(idleMs);
      minted.push(...times(5_000, () => ids.nextSync()));
    }
    assertRising(minted);
  });
}

test('ready and slice are refused where they cannot be kept', async () => {
  const [numbers, flakes] = [await sequence(), await server.newSource({ kind: 'snowflake', layout: 'devices' })];
  for (const [source, options, message] of [
    [numbers, { ready: -1 }, /ready/],
    [flakes, { ready: 16_001 }, /ready is 16001.*at most 16000/],
    [numbers, { ready: 51, offline: { count: 50 } }, /ready is 51/],
    [numbers, { offline: { count: 50, slice: 51 } }, /slice is 51/],
    [numbers, { offline: { count: 50, slice: 0 } }, /slice/],
    [flakes, { offline: { ms: 50, slice: 1 } }, /goes with offline.count/],
  ]) {
    await assert.rejects(server.open(source, options), { code: 'invalid_argument', message });
  }
  await assert.rejects(server.open(await sequence({ order: 'strict' }), { ready: 1 }), { code: 'strict_source' });
  await assert.rejects(server.open(await sequence({ max: '10' }), { ready: 11 }), { code: 'exhausted' });
});

test('with a slice of 1, a reload loses no number, and a call that fails takes none', async () => {
  const [name, offline] = [await sequence(), { count: 50, slice: 1, store: memoryStore() }];
  const minted = [];
  for (const [index, count] of [2, 2, 0, 0, 0, 0, 0, 3].entries()) {
    const ids = await server.open(name, { offline }, index > 0 ? NO_NETWORK : {});
    minted.push(...(await Promise.all(times(count, () => ids.next()))));
    if (index > 0) await assert.rejects(ids.take(50), { code: 'unavailable' });
    assert.equal((await ids.stock()).left, 50 - minted.length);
    ids.close();
  }
  assert.deepEqual(minted, counting(7));
});

test('1,000 waiting calls for tickets share requests, in order and with no gap', async () => {
  const [name, seen] = [await sequence({ order: 'strict' }), watched()];
  const ids = await server.open(name, { timeoutMs: 5_000 }, seen);
  assert.deepEqual(await Promise.all(times(1_000, () => ids.next())), counting(1_000));
  assert.deepEqual([seen.most, seen.requests, await spentOf(name)], [1, 2, 1_000]);
});

test('a call for tickets that has timed out sends nothing', async () => {
  const name = await sequence({ order: 'strict' });
  let gate;
  const seen = watched(async (url, init) => (await gate) ?? fetch(url, init));
  const ids = await server.open(name, { timeoutMs: 500 }, seen);
  gate = sleep(700);
  const timesOut = () => assert.rejects(ids.next(), { code: 'unavailable' });
  const first = timesOut();
  // The rest come too late to share the first one's request.
  await null;
  await Promise.all([first, ...times(99, timesOut)]);
  await eventually(() => seen.inFlight === 0);
  assert.deepEqual([seen.requests, await spentOf(name)], [2, 1]);
});

test('calls that share a request get the last tickets, over HTTP too', async () => {
  for (const open of [(name) => server.open(name), (name) => ({ next: async () => (await server.ids(name))[0] })]) {
    const ids = await open(await sequence({ order: 'strict', max: '25' }));
    const outcomes = await Promise.allSettled(times(60, () => ids.next()));
    const granted = outcomes.flatMap(({ value }) => value ?? []);
    assert.deepEqual([...BigInt64Array.from(granted).sort()], counting(25));
    for (const { reason } of outcomes) if (reason) assert.match(reason.message, /max, 25/);
  }
});

test('a server that repeats its answer gets backoff, and is named as the cause', async () => {
  const lease = await server.lease(await sequence(), { count: 32 });
  const seen = watched(async () => Response.json(lease));
  const ids = await server.open('any', { timeoutMs: 1_000 }, seen);
  await assert.rejects(ids.take(33), { code: 'unavailable', message: /repeated an earlier one/ });
  assert.ok(seen.requests < 10, `${seen.requests} requests`);
});

test('an endless answer is refused after its first megabyte', async (t) => {
  const chunk = Buffer.alloc(65_536, '7');
  let sentBytes = 0;
  const flooding = createServer((_request, response) => {
    const pour = () => {
      do sentBytes += chunk.length;
      while (response.write(chunk));
    };
    response.on('drain', pour);
    pour();
  });
  t.after(() => flooding.close().closeAllConnections());
  await once(flooding.listen(0, '127.0.0.1'), 'listening');
  await assert.rejects(connect({ url: `http://127.0.0.1:${flooding.address().port}` }).open('any'), {
    code: 'too_large',
  });
  assert.ok(sentBytes < 64 * 2 ** 20, `${sentBytes} bytes`);
});

test('a reserve that runs out while online names the true cause', async (t) => {
  const broken = new Error('the session has ended');
  const expiring = (second) => {
    const tokens = [second, () => server.token('till', ['*'])];
    const refuses = () => Response.json({ code: 'unauthorized', detail: 'the token has expired' }, { status: 401 });
    const seen = watched(async (url, init) => (seen.requests === 1 ? fetch(url, init) : refuses()));
    return { token: () => (tokens.pop() ?? second)(), fetch: seen.fetch };
  };
  for (const store of [() => undefined, memoryStore]) {
    for (const [definition, connection, expected] of [
      [{}, expiring(() => 'expired'), { code: 'unauthorized', message: /^the token has expired/ }],
      [{}, expiring(() => Promise.reject(broken)), { message: /^the token function failed/, cause: broken }],
      [
        { quota: { numbers: '20', periodMs: YEAR_MS } },
        { token: await server.token('till', ['*']) },
        { code: 'quota_exceeded', message: /^this subject/ },
      ],
    ]) {
      const ids = await server.open(await sequence(definition), { offline: { count: 20, store: store() } }, connection);
      t.after(() => ids.close());
      await ids.take(20);
      await assert.rejects(ids.next(), expected);
    }
  }
});

test('Snowflakes that come now and then spread over shards', async () => {
  const name = await server.newSource({ kind: 'snowflake' });
  const ids = await server.open(name);
  const shards = new Set();
  for (let index = 0; index < 200; index++) shards.add((await sleep(2).then(() => ids.next())) % 16n);
  assert.ok(shards.size >= 15, `${[...shards]}`);
  assert.equal((await leasesOf(name)).at(-1).worker, 0);
});
