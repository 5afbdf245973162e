// The client against a server that is away, slow, behind a proxy or at a limit.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'mintid';
import { testClient } from 'mintid/testing';
import { assertUnique, eventually } from '../support/checks.js';
import { ADMIN_TOKEN, startServer } from '../support/server.js';

const HOUR_MS = 3_600_000;
const server = await startServer({ after });
const sequence = (definition) => server.newSource({ kind: 'sequence', ...definition });

test('onError hears of the first failed renewal; later, calls fail at once and the client goes on asking', async () => {
  let [isAway, leases] = [false, 0];
  const fallible = (url, init) =>
    isAway ? Promise.reject(new TypeError('fetch failed')) : fetch(url, init).finally(() => leases++);
  const errors = [];
  const options = { timeoutMs: 1000, onError: (error) => errors.push(error) };
  const ids = await server.open(await sequence(), options, { fetch: fallible });
  isAway = true;
  await ids.take(30);
  await eventually(() => errors.length > 0);
  assert.match(errors[0].message, /cannot be reached/);
  await ids.take(2);

  await assert.rejects(ids.next(), { code: 'unavailable' });
  await sleep(1000);
  const outcome = await Promise.race([ids.next().catch((error) => error), sleep(0, 'waits')]);
  assert.match(outcome.message, /calls fail at once/);

  isAway = false;
  await eventually(() => leases === 2);
  await sleep(200);
  assert.equal(await ids.next(), 33n);
  await assert.rejects(server.open('any', { onError: true }), { message: /onError must be a function/ });
});

test('a server that answers in 4 s is waited for under a timeout of 8 s', async () => {
  const slow = (url, init) => sleep(4000).then(() => fetch(url, init));
  const ids = await server.open(await sequence(), { timeoutMs: 8000 }, { fetch: slow });
  assert.equal(await ids.next(), 1n);
});

test('a token function that hangs is named, and called again', async () => {
  const [name, never] = [await sequence(), new Promise(() => {})];
  await assert.rejects(server.open(name, { timeoutMs: 100 }, { token: () => never }), {
    code: 'unavailable',
    message: /token function gave no answer/,
  });
  const [tokens, errors] = [[never, ADMIN_TOKEN], []];
  await server.open(name, { onError: ({ message }) => errors.push(message) }, { token: () => tokens.shift() });
  assert.deepEqual(errors, ['the token function gave no answer within 3000 ms']);
});

test("a proxy's Retry-After is waited for, and its 413 is final", async () => {
  const name = await sequence();
  const times = [];
  const busy = () => new Response('slow down', { status: 429, headers: { 'retry-after': '1' } });
  await server.open(name, {}, { fetch: async (url, init) => (times.push(Date.now()) > 1 ? fetch(url, init) : busy()) });
  assert.ok(times[1] - times[0] >= 990, `${times}`);

  const headers = { 'retry-after': new Date(Date.now() + HOUR_MS).toUTCString() };
  await assert.rejects(
    server.open(name, {}, { fetch: async () => new Response('', { status: 503, headers }) }),
    ({ retryAfterMs }) => Math.abs(retryAfterMs - HOUR_MS) < 60_000,
  );
  await assert.rejects(server.open(name, {}, { fetch: async () => new Response('', { status: 413 }) }), {
    code: 'too_large',
  });
});

test('a redirect that drops the token is named', async (t) => {
  const proxy = createServer(({ url }, response) => response.writeHead(308, { location: server.url + url }).end());
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  t.after(() => proxy.close().closeAllConnections());
  await assert.rejects(server.open(await sequence(), {}, { url: `http://127.0.0.1:${proxy.address().port}` }), {
    message: new RegExp(`redirect to ${server.url}`),
  });
});

for (const where of ['memory', 'a store']) {
  test(`a process with a reserve in ${where} that is refused mints from online leases, and is low`, async (t) => {
    const offline = { workers: 100, maxMs: 24 * HOUR_MS };
    const name = await server.newSource({ kind: 'snowflake', offline, quota: { offlineWorkers: 2 } });
    const token = await server.token('process', [name]);
    const minted = [];
    for (let start = 0; start < 4; start++) {
      const stored = new Map();
      const store = { update: async (key, change) => stored.set(key, change(stored.get(key)) ?? stored.get(key)) };
      const options = { offline: { ms: HOUR_MS, store: where === 'memory' ? undefined : store } };
      const ids = await server.open(name, options, { token });
      t.after(() => ids.close());
      minted.push(await ids.take(10));
      assert.equal((await ids.stock()).low, start >= 2);
    }
    assertUnique(minted);
  });
}

test('a strict take that cannot be met spends nothing, and gives the true figures', async () => {
  const definition = { kind: 'sequence', order: 'strict', max: 15_000 };
  for (const ids of [
    await server.open(await sequence(definition)),
    await testClient({ definition }).open('definition'),
  ]) {
    await assert.rejects(ids.take(20_000), { code: 'exhausted', message: /count is 20000, .* only 15000 left/ });
    assert.equal((await ids.take(15_000)).at(-1), 15_000n);
  }
  const striped = await server.open(await sequence({ ...definition, max: 24_000, stripes: 2 }));
  await assert.rejects(striped.take(30_000), { message: /call was for 30000 numbers, and the 20000 that it had/ });
});

test('an offline take that is too large says what is left', async (t) => {
  let isAway = false;
  const fallible = (url, init) => (isAway ? Promise.reject(new TypeError('fetch failed')) : fetch(url, init));
  const ids = await server.open(await sequence(), { offline: { count: 500 } }, { fetch: fallible });
  t.after(() => ids.close());
  isAway = true;
  await assert.rejects(ids.take(501), { message: /501 IDs are needed, but the offline reserve has 500/ });
  assert.equal((await ids.take(500)).length, 500);
});

test('a quota that ready has used up names it', async () => {
  const name = await sequence({ max: 999_999 });
  const client = connect({ url: server.url, token: await server.token('service', [name]) });
  const restart = async () => {
    for (let starts = 0; starts < 100; starts++) (await client.open(name, { ready: 5000 })).close();
  };
  await assert.rejects(restart(), { code: 'quota_exceeded', message: /ready is 5000/ });
});
