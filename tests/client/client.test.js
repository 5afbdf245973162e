// The leased client against a real server: clocks, crowds and outages.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { connect } from 'mintid';
import { assertRising, assertUnique, eventually, timeOf } from '../support/checks.js';
import { allAdvance, drawer, holderProcess, stopAll } from '../support/holders.js';
import { ADMIN_TOKEN, startServer } from '../support/server.js';

const HOUR_MS = 3_600_000;
const trueNow = Date.now;
const server = await startServer({ after });
const snowflakeSource = (definition) => server.newSource({ kind: 'snowflake', ...definition });

/** A `fetch` that keeps each request with its lease. */
function recording() {
  const exchanges = [];
  const record = async (url, init) => {
    const response = await fetch(url, init);
    exchanges.push({ request: JSON.parse(init.body), lease: await response.clone().json() });
    return response;
  };
  return { exchanges, fetch: record };
}

/** The next ID, which must be stamped within 2 s of the truth. */
async function nextOnTime(ids) {
  const before = trueNow();
  const id = await ids.next();
  assert.ok(timeOf(id) >= before - 2000 && timeOf(id) <= trueNow() + 2000, `off by ${timeOf(id) - before} ms`);
  return id;
}

async function mintFor(durationMs, next) {
  const minted = [];
  for (const end = performance.now() + durationMs; performance.now() < end; await sleep(10)) minted.push(await next());
  return minted;
}

test('8 processes and 32 HTTP callers share a source while the server is killed and restarted', async (t) => {
  const own = await startServer(t);
  await own.define('shared', { kind: 'snowflake' });
  const processes = Array.from({ length: 8 }, () => holderProcess(t, own.url, 'shared'));
  const callers = Array.from({ length: 32 }, () => drawer(t, () => own.ids('shared', 20), { tolerant: true }));
  for (let kills = 0; kills < 3; kills++) {
    await allAdvance([...processes, ...callers]);
    await own.restart();
  }
  await allAdvance([...processes, ...callers]);
  const [held, fetched] = await Promise.all([stopAll(processes), stopAll(callers)]);
  for (const ids of held) assertRising(ids);
  assertUnique([...held, ...fetched]);
});

test('windows start short, grow, follow one another on one worker, and hold every ID', async () => {
  const { exchanges, fetch } = recording();
  const ids = await server.open(await snowflakeSource(), {}, { fetch });
  const minted = [];
  await eventually(async () => minted.push(await ids.next()) && exchanges.length >= 3);
  ids.close();
  const leases = exchanges.map(({ lease }) => lease);
  assert.equal(leases[0].until - leases[0].from, 1000);
  assert.ok(leases[2].until - leases[2].from >= 4000);
  assert.deepEqual(new Set(leases.map(({ worker }) => worker)), new Set([0]));
  for (const id of minted) assert.ok(leases.some(({ from, until }) => from <= timeOf(id) && timeOf(id) < until));
});

for (const [what, offsetMs] of [
  ['an hour fast', HOUR_MS],
  ['an hour slow', -HOUR_MS],
  ['set to 2001', Date.UTC(2001, 0) - trueNow()],
]) {
  test(`a holder whose clock is ${what} stamps the true time, also when it goes wrong midway`, async (t) => {
    const name = await snowflakeSource();
    const early = await server.open(name);
    const minted = [await early.next()];
    t.mock.method(Date, 'now', () => trueNow() + offsetMs);
    const late = await server.open(name);
    const pairs = await mintFor(1500, async () => [await nextOnTime(early), await nextOnTime(late)]);
    const lists = [[...minted, ...pairs.map(([id]) => id)], pairs.map(([, id]) => id)];
    for (const list of lists) assertRising(list);
    assertUnique(lists);
  });
}

test('a holder whose clock is frozen mints past its lead and its window without hanging', async (t) => {
  const name = await snowflakeSource({ layout: 'devices' });
  const frozenAt = trueNow();
  t.mock.method(Date, 'now', () => frozenAt);
  const ids = await server.open(name, { timeoutMs: 30_000 });
  const minted = await ids.take(16 * 1500);
  assertRising(minted);
  assertUnique([minted, await server.ids(name, 10_000)]);
});

test('a holder that is paused past its window, while another takes its worker ID, wakes to a new lease', async (t) => {
  const name = await snowflakeSource({ workers: [7, 7] });
  const paused = holderProcess(t, server.url, name);
  await allAdvance([paused]);
  paused.child.kill('SIGSTOP');
  const successor = await server.open(name);
  const meanwhile = await mintFor(4000, () => nextOnTime(successor));
  successor.close();
  const [countBefore, resumedAt] = [paused.minted().length, trueNow()];
  paused.child.kill('SIGCONT');
  await eventually(() => paused.minted().length > countBefore + 500);
  const minted = await paused.stop();
  assertRising(minted);
  assertUnique([minted, meanwhile]);
  // The batch that it was in the middle of is exempt.
  for (const id of minted.subarray(countBefore + 102)) assert.ok(timeOf(id) >= resumedAt - 2000);
});

test('a reply that waits out a pause is not taken for the present', async () => {
  let delayMs = 2500;
  const late = async (url, init) => {
    const response = await fetch(url, init);
    await sleep(delayMs);
    delayMs = 0;
    return response;
  };
  await nextOnTime(await server.open(await snowflakeSource(), {}, { fetch: late }));
});

test('5,000 short-lived holders, 32 at a time, all get one of 1,024 workers', async () => {
  const name = await snowflakeSource();
  const statuses = new Set();
  const watched = (url, init) => fetch(url, init).then((response) => statuses.add(response.status) && response);
  const minted = [];
  let started = 0;
  const lane = async () => {
    while (started++ < 5000) {
      const ids = await server.open(name, {}, { fetch: watched });
      minted.push(await ids.next());
      ids.close();
    }
  };
  await Promise.all(Array.from({ length: 32 }, lane));
  assert.deepEqual([assertUnique([minted]), statuses], [5000, new Set([200])]);
});

test('a crowd on 4 workers is slowed and never refused', async () => {
  const name = await snowflakeSource({ workers: [0, 3] });
  const holders = await Promise.all(Array.from({ length: 100 }, () => server.open(name)));
  assert.equal(assertUnique([await Promise.all(holders.map(nextOnTime))]), 100);
});

test('with the server down, a holder mints to the end of its window, rejects in time, and recovers', async (t) => {
  const own = await startServer(t);
  await own.define('outage', { kind: 'snowflake' });
  const { exchanges, fetch } = recording();
  const ids = await own.open('outage', { timeoutMs: 1000 }, { fetch });
  await eventually(async () => (await ids.next()) && exchanges.length >= 3);
  await own.kill();
  const minted = [];
  let askedAt;
  const mintOne = async () => {
    askedAt = trueNow();
    minted.push(await ids.next());
  };
  await assert.rejects(mintFor(60_000, mintOne), { code: 'unavailable', message: /cannot be reached/ });
  const { until } = exchanges.at(-1).lease;
  assert.ok(askedAt >= until - 500 && timeOf(minted.at(-1)) < until, 'it stopped at the end of its window');
  assert.ok(trueNow() - askedAt < 5000);
  assert.throws(() => ids.nextSync(), { code: 'not_ready' });
  await own.start();
  minted.push(await eventually(() => ids.next().catch(() => {})));
  assertRising(minted);
});

test('a request that is never answered is given up and sent again', async () => {
  let calls = 0;
  const lossy = (url, init) => (calls++ === 0 ? new Promise(() => {}) : fetch(url, init));
  await nextOnTime(await server.open(await snowflakeSource(), {}, { fetch: lossy }));
  await assert.rejects(server.open('any', { timeoutMs: 50 }, { fetch: () => new Promise(() => {}) }), {
    code: 'unavailable',
    message: /within 50 ms/,
  });
});

test('what is not a lease is an outage, and installs nothing', async () => {
  const name = await snowflakeSource();
  const lease = await server.lease(name);
  const bodies = [
    '<html>',
    'null',
    '{}',
    ...[{ worker: 1024 }, { until: lease.from }, { now: -1 }].map((change) => JSON.stringify({ ...lease, ...change })),
  ];
  for (const body of bodies) {
    await assert.rejects(server.open(name, { timeoutMs: 100 }, { fetch: async () => new Response(body) }), {
      code: 'unavailable',
    });
  }
});

test('concurrent calls are served in order, with one request in flight', async () => {
  let [inFlight, most] = [0, 0];
  const counting = async (url, init) => {
    most = Math.max(most, ++inFlight);
    return fetch(url, init).finally(() => inFlight--);
  };
  const ids = await server.open(await snowflakeSource({ layout: 'devices' }), {}, { fetch: counting });
  const calls = Array.from({ length: 200 }, (_, index) =>
    index % 10 ? ids.next().then((id) => [id]) : ids.take(1200),
  );
  assertRising((await Promise.all(calls)).flatMap((batch) => [...batch]));
  assert.equal(most, 1);
});

test('keepWarm keeps nextSync ready while idle, and without it nextSync starts a renewal', async () => {
  const name = await snowflakeSource();
  const [warm, cold] = [await server.open(name, { keepWarm: true }), await server.open(name)];
  await sleep(2200);
  assert.equal(typeof warm.nextSync(), 'bigint');
  warm.close();
  assert.throws(() => cold.nextSync(), { code: 'not_ready' });
  await eventually(() => Promise.try(() => cold.nextSync()).catch(() => {}));
});

test('close ends waiting calls', async () => {
  const ids = await server.open(await snowflakeSource({ layout: 'devices' }));
  const waiting = [ids.take(100_000), ids.next()];
  ids.close();
  for (const call of [...waiting, ids.next()]) await assert.rejects(call, { code: 'closed' });
});

test('no idle timer keeps Node alive', async () => {
  const source = `require('mintid').connect({ url: '${server.url}', token: '${ADMIN_TOKEN}' })
    .open('${await snowflakeSource()}', { keepWarm: true }).then((ids) => ids.next()).then(console.log)`;
  const { stdout } = await promisify(execFile)(process.execPath, ['-e', source], { timeout: 20_000 });
  assert.match(stdout, /^\d+n\n$/);
});

test('bad arguments and refusals are reported by cause, and no token is quoted', async () => {
  const url = server.url;
  for (const options of [
    undefined,
    {},
    { url: 'nope' },
    { url: 'ftp://x' },
    { url: 'http://u:secret@x' },
    { url, token: 7 },
    { url, token: 'secret\nx' },
    { url, fetch: 1 },
  ]) {
    assert.throws(
      () => connect(options),
      (error) => error.code === 'invalid_argument' && !/secret/.test(error.message),
    );
  }
  const name = await snowflakeSource();
  for (const [source, options] of [
    ['../x'],
    [''],
    [7],
    [name, null],
    [name, { timeoutMs: 0 }],
    [name, { keepWarm: 1 }],
    [name, { offline: {} }],
    [name, { ofline: { count: 5 } }],
    [name, { offline: { count: 5, ower: 'ann' } }],
  ]) {
    await assert.rejects(server.open(source, options), { code: 'invalid_argument' });
  }
  await assert.rejects(server.open('absent'), { code: 'unknown_source' });
  await assert.rejects(server.open(name, {}, { token: 'wrong' }), { code: 'unauthorized' });
  await assert.rejects(server.open(name, { offline: { ms: 1000 } }), { code: 'conflict' });
  await nextOnTime(await server.open(name, {}, { url: ` ${url}/ `, token: ` ${ADMIN_TOKEN}\r\n` }));
});
