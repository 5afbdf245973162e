// Quotas, history and metrics.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { assertProblem } from '../support/checks.js';
import { numbersOf } from '../support/sequences.js';
import { startServer } from '../support/server.js';

const server = await startServer({ after });
const [greedy, modest] = [await server.token('greedy', ['*']), await server.token('modest', ['*'])];
const lease = (name, token, body) => server.request('POST', `/v1/sources/${name}/leases`, { token, body });
/** So long that no test meets the end of a period. */
const YEAR_MS = 366 * 86_400_000;

async function leaseUntilRefused(name, token, body) {
  const leases = [];
  for (let answer; leases.length < 300; leases.push(answer.json)) {
    answer = await lease(name, token, body);
    if (answer.status === 200) continue;
    assertProblem(answer, 429, 'quota_exceeded');
    assert.ok(Number(answer.headers.get('retry-after')) >= 1);
    return leases;
  }
  assert.fail('no quota applied');
}

test('by default a subject that leases in a loop holds a quarter of the pool, and others go on', async () => {
  await server.define('wide', { kind: 'snowflake' });
  await server.define('small', { kind: 'snowflake', workers: [0, 11], offline: { workers: 4, maxMs: 86_400_000 } });
  for (const [name, request, held] of [
    ['wide', { ms: 60_000 }, 256],
    ['small', { ms: 60_000 }, 2],
    ['small', { ms: 10 ** 7, offline: true }, 1],
  ]) {
    assert.equal((await leaseUntilRefused(name, greedy, request)).length, held);
    const { from, now } = await server.lease(name, request, modest);
    assert.equal(from, now);
  }
  await Promise.all([
    server.ids('wide'),
    server.lease('wide'),
    server.ok('POST', '/v1/sources/wide/ids', undefined, greedy),
  ]);
});

test('windows far ahead count too, and a subject at its quota still renews', async () => {
  await server.define('ahead', { kind: 'snowflake', quota: { workers: 2 } });
  const leases = await leaseUntilRefused('ahead', greedy, { ms: 1, after: Date.now() + 30_000 });
  assert.equal(leases.length, 2);
  await server.lease('ahead', { worker: leases[0].worker, after: leases[0].until }, greedy);
  await server.define('ahead', { kind: 'snowflake', quota: { workers: 3 } });
  assert.equal((await leaseUntilRefused('ahead', greedy, { ms: 60_000 })).length, 1);
});

for (const stripes of [1, 3]) {
  test(`on ${stripes} stripes a subject leases exactly its numbers, and more once the quota is raised`, async () => {
    const name = `numbers-${stripes}`;
    const define = (numbers) =>
      server.define(name, { kind: 'sequence', stripes, quota: { numbers, periodMs: YEAR_MS } });
    const total = async () => (await leaseUntilRefused(name, greedy, { count: 30 })).flatMap(numbersOf).length;
    await define('100');
    assert.equal(await total(), 100);
    await Promise.all([server.lease(name, {}, modest), server.lease(name, { count: 500 }), server.ids(name, 500)]);
    await assert.rejects(
      server.open(name, {}, { token: greedy }),
      (error) => error.code === 'quota_exceeded' && error.retryAfterMs > 0,
    );
    await define('150');
    assert.equal(await total(), 50);
  });
}

test('a quota comes back with the next period, which the client waits for', async () => {
  await server.define('periodic', { kind: 'sequence', quota: { numbers: '10', periodMs: 1000 } });
  assert.equal((await (await server.open('periodic', {}, { token: greedy })).take(25)).at(-1), 25n);
});

test('by default no subject can drain a small sequence', async () => {
  await server.define('short', { kind: 'sequence', max: '9999' });
  assert.equal((await server.lease('short', { count: 1_000_000 }, greedy)).count, 500);
});

test('maxPerDay bounds the whole source on every route, the admin too, and across restriping', async () => {
  await server.define('daily', { kind: 'sequence', maxPerDay: '100', stripes: 2 });
  const before = [await server.lease('daily', { count: 20 }), await server.lease('daily', { count: 20 })];
  await server.ok('POST', '/v1/sources/daily/stripes', { count: 4 });
  assert.equal([...before, ...(await leaseUntilRefused('daily'))].flatMap(numbersOf).length, 100);
  assertProblem(await server.request('POST', '/v1/sources/daily/ids'), 429, 'quota_exceeded', /maxPerDay/);
  await server.define('tickets', { kind: 'sequence', order: 'strict', maxPerDay: '3' });
  assertProblem(await server.request('POST', '/v1/sources/tickets/ids?count=4'), 429, 'quota_exceeded');
  assert.deepEqual(await server.ids('tickets', 3), [1n, 2n, 3n]);
});

test('one request tells which subject minted an ID', async () => {
  await server.define('flakes', { kind: 'snowflake', layout: 'twitter' });
  await server.define('runs', { kind: 'sequence', start: '9007199254740990', stripes: 3 });
  for (const name of ['flakes', 'runs']) {
    const minted = { isolate: (await server.ids(name))[0] };
    for (const [subject, token] of Object.entries({ greedy, modest }))
      minted[subject] = await (await server.open(name, {}, { token })).next();
    // The stripes that granted them are retired.
    if (name === 'runs') await server.ok('POST', '/v1/sources/runs/stripes', { count: 1 });
    const subjects = async (query) =>
      (await server.ok('GET', `/v1/sources/${name}/leases${query}`)).leases.map(({ subject }) => subject);
    for (const [subject, id] of Object.entries(minted)) assert.deepEqual(await subjects(`?id=${id}`), [subject]);
    assert.deepEqual(await subjects('?id=1'), []);
    assert.deepEqual(new Set(await subjects('')), new Set(Object.keys(minted)));
  }
  assertProblem(await server.request('GET', '/v1/sources/runs/leases?id=x'), 400, 'invalid_argument', /^id/);
});

test('state and metrics show workers in use and the share that is spent', async () => {
  await server.define('half', { kind: 'sequence', max: '1000' });
  await server.lease('half', { count: 500 });
  await server.define('busy', { kind: 'snowflake', layout: 'unix' });
  await Promise.all([1, 2, 3].map(() => server.lease('busy', { ms: 60_000 })));
  const { state } = await server.ok('GET', '/v1/sources/busy');
  assert.deepEqual([state.workers.online.inUse, state.endsAt], [3, '2039-09-07T15:47:35.552Z']);
  assert.ok(Math.abs(state.spent - Date.now() / 2 ** 41) < 1e-6);

  const lines = (await server.request('GET', '/metrics')).text.trimEnd().split('\n');
  for (const line of lines)
    assert.match(line, /^(# (HELP|TYPE) mintid_\w+ .+|mintid_\w+(\{(\w+="[^"]*",?)+\})? [\d.]+)$/);
  for (const sample of [
    'source_spent_ratio{source="half"} 0.5',
    'workers_in_use{source="busy",pool="online"} 3',
    'layout_end_timestamp_seconds{source="busy"} 2199023255',
  ]) {
    assert.ok(lines.includes(`mintid_${sample}`), sample);
  }
});
