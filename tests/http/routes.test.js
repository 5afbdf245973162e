// Defining sources, leasing and minting over HTTP.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { after, test } from 'node:test';
import { inspect } from 'mintid';
import { assertProblem, assertRising, assertUnique, eventually } from '../support/checks.js';
import { ADMIN_TOKEN, startServer } from '../support/server.js';

const server = await startServer({ after });
const put = (name, body) => server.request('PUT', `/v1/sources/${name}`, { body });
const leaseOn = (name, body) => server.request('POST', `/v1/sources/${name}/leases`, { body });
const STANDARD = {
  epochMs: 1_767_225_600_000,
  tickMs: 1,
  fields: Object.entries({ time: 41, worker: 10, sequence: 12 }),
};

test('a source is created once, reads back with its defaults, and keeps its meaning', async () => {
  assert.equal((await put('orders', { kind: 'snowflake' })).status, 201);
  assert.equal((await put('orders', { kind: 'snowflake', layout: STANDARD, workers: [0, 1023] })).status, 200);
  const { state, ...definition } = await server.ok('GET', '/v1/sources/orders');
  assert.deepEqual(definition, {
    name: 'orders',
    kind: 'snowflake',
    layout: 'standard',
    workers: [0, 1023],
    public: false,
    quota: { workers: 256 },
  });
  assert.deepEqual([state.layout, state.endsAt], [STANDARD, '2095-09-07T15:47:35.552Z']);
  const narrower = { kind: 'snowflake', workers: [0, 9], offline: { workers: 2, maxMs: 1000 } };
  assert.equal((await put('orders', narrower)).status, 200);
  for (const [change, detail] of [
    [{ layout: { ...STANDARD, epochMs: 0 } }, /layout/],
    [{ workers: [0, 10] }, /workers/],
    [{ offline: { workers: 1, maxMs: 1000 } }, /offline/],
    [{ kind: 'sequence', workers: undefined, offline: undefined }, /kind/],
  ]) {
    assertProblem(await put('orders', { ...narrower, ...change }), 409, 'conflict', detail);
  }
  assert.deepEqual((await server.ok('GET', '/v1/sources')).sources, [{ name: 'orders', kind: 'snowflake' }]);
});

test('a bad definition names its cause and creates nothing', async () => {
  const snowflake = (keys) => ({ kind: 'snowflake', ...keys });
  const sequence = (keys) => ({ kind: 'sequence', ...keys });
  for (const [body, detail] of [
    ['{', /not valid JSON/],
    ['[]', /JSON object/],
    ['', /kind/],
    [{ kind: 'ticket' }, /kind/],
    [snowflake({ worker: 1 }), /unknown field `worker`/],
    [snowflake({ layout: 'nope' }), /layout: no layout/],
    [snowflake({ layout: 'mastodon' }), /only decodes/],
    [snowflake({ layout: { ...STANDARD, epochMs: Date.now() + 60_000 } }), /future/],
    [snowflake({ layout: { ...STANDARD, tickMs: 1.5 } }), /tickMs/],
    [snowflake({ workers: [0, 1024] }), /0 to 1023/],
    [snowflake({ workers: [-1, 5] }), /workers/],
    [snowflake({ workers: [5, 4] }), /workers/],
    [snowflake({ offline: { workers: 1024, maxMs: 1000 } }), /at least one worker online/],
    [snowflake({ public: 'yes' }), /public/],
    [sequence({ start: 2 ** 53 }), /start: /],
    [sequence({ start: '-1' }), /start/],
    [sequence({ max: '9223372036854775808' }), /max/],
    [sequence({ start: '10', max: '9' }), /start/],
    [sequence({ step: 0 }), /step/],
    [sequence({ stripes: 65 }), /64 stripes/],
    [sequence({ order: 'loose' }), /order/],
    [sequence({ maxPerDay: '0' }), /maxPerDay/],
  ]) {
    assertProblem(await put('bad', body), 400, 'invalid_argument', detail);
  }
  assertProblem(await put('bad', snowflake({ layout: 'baidu' })), 400, 'layout_expired', /2024-11-20/);
  assertProblem(await server.request('GET', '/v1/sources/bad'), 404, 'unknown_source');
  assert.equal(
    (await put('bad', '\uFEFF{\r\n"kind": "snowflake", "layout": " Twitter "}\r\n\r\n')).json.layout,
    'twitter',
  );
});

test('a bad name is refused', async () => {
  for (const name of ['-a', 'a%20b', 'a%2Fb', 'a%231', '%23catalog', '%C3%A9', '%FF', 'a'.repeat(129)]) {
    assertProblem(await put(name, { kind: 'snowflake' }), 400, 'invalid_argument', /name/);
    assertProblem(await server.request('POST', `/v1/sources/${name}/ids`), 400, 'invalid_argument', /name/);
  }
  assert.equal((await put(`A.b_c-${'d'.repeat(122)}`, { kind: 'snowflake' })).status, 201);
});

test('a lease starts at or after `after`, on the worker asked for where that is free, and inside the horizon', async () => {
  await server.define('windows', { kind: 'snowflake' });
  const first = await server.lease('windows', { ms: 5000, worker: 7, count: 9 });
  assert.deepEqual(first, {
    kind: 'snowflake',
    layout: STANDARD,
    worker: 7,
    from: first.now,
    until: first.now + 5000,
    now: first.now,
  });
  assert.notEqual((await server.lease('windows', { worker: 7 })).worker, 7);
  const renewal = await server.lease('windows', { ms: 10 ** 12, after: first.until, worker: 7 });
  assert.deepEqual([renewal.worker, renewal.from, renewal.until], [7, first.until, renewal.now + 60_000]);
  const tooFar = await leaseOn('windows', { after: Date.now() + 120_000 });
  assertProblem(tooFar, 503, 'unavailable', /horizon/);
  assert.ok(Number(tooFar.headers.get('retry-after')) > 50);
  assertProblem(await leaseOn('windows', { offline: true }), 409, 'conflict', /offline/);
  for (const body of [
    { ms: 0 },
    { ms: -1 },
    { ms: '5' },
    { worker: 1024 },
    { worker: -1 },
    { after: 0.5 },
    { until: 1 },
    '[',
    '7',
  ]) {
    assertProblem(await leaseOn('windows', body), 400, 'invalid_argument');
  }
});

test('long windows come from the offline range alone, and a full range holds nobody up online', async () => {
  await server.define('tills', { kind: 'snowflake', workers: [10, 13], offline: { workers: 2, maxMs: 86_400_000 } });
  const offline = [
    await server.lease('tills', { offline: true, ms: 10 ** 9, worker: 10 }),
    await server.lease('tills', { offline: true, ms: 10 ** 9 }),
  ];
  assert.deepEqual(
    offline.map(({ worker, until, now }) => [worker, until - now]),
    [
      [12, 86_400_000],
      [13, 86_400_000],
    ],
  );
  assertProblem(await leaseOn('tills', { offline: true }), 503, 'unavailable', /every worker/);
  assert.equal((await server.lease('tills', { worker: 12 })).worker, 10);
  const { workers } = (await server.ok('GET', '/v1/sources/tills')).state;
  assert.deepEqual(workers.offline, { total: 2, inUse: 2, fencedUntil: 0 });
});

test('the largest batch rises, in the layout and on the workers of its source', async () => {
  await server.define('narrow', { kind: 'snowflake', layout: 'sonyflake2', workers: [40, 41] });
  const ids = await server.ids('narrow', 10_000);
  assertRising(ids);
  const [{ time, fields }] = inspect(ids[0], { layout: 'sonyflake2' });
  assert.ok(fields.machine === 40 && Math.abs(time - Date.now()) < 10_000);
});

test('an isolate mints locally', async () => {
  await server.define('local', { kind: 'snowflake' });
  const lists = [];
  for (let request = 0; request < 300; request++) lists.push(await server.ids('local'));
  assertUnique(lists);
  assert.ok((await server.ok('GET', '/v1/sources/local/leases')).leases.length < 15);
});

test('IDs come as JSON strings or as lines, and are never cached', async () => {
  await server.define('forms', { kind: 'snowflake' });
  const mint = (accept) => server.request('POST', '/v1/sources/forms/ids?count=2', { headers: { accept } });
  const [lines, json] = [await mint('Text/Plain'), await mint('application/json, text/plain, */*')];
  assert.match(lines.text, /^\d+\n\d+\n$/);
  assert.match(json.text, /^\{"ids":\["\d+","\d+"\]\}$/);
  for (const { headers } of [lines, json, await leaseOn('forms')])
    assert.equal(headers.get('cache-control'), 'no-store');
  for (const count of ['0', '-1', '1.5', 'x', '10001', '1e3', '9'.repeat(40)]) {
    assertProblem(
      await server.request('POST', `/v1/sources/forms/ids?count=${count}`),
      400,
      'invalid_argument',
      /count/,
    );
  }
});

test('any origin may call, and may read why it was refused', async () => {
  const preflight = await server.request('OPTIONS', '/v1/sources/x/leases', { token: null });
  assert.equal(preflight.status, 204);
  assert.match(preflight.headers.get('access-control-allow-headers'), /authorization, content-type/);
  for (const { headers } of [preflight, await server.request('GET', '/healthz'), await leaseOn('absent')]) {
    assert.equal(headers.get('access-control-allow-origin'), '*');
  }
});

test('other routes and methods are not found', async () => {
  for (const [method, path] of [
    ['GET', '/v1/nope'],
    ['GET', '/nope.js'],
    ['POST', '/v1/sources/orders'],
    ['GET', '/v1/sources/orders/ids'],
    ['POST', '/v1/sources/orders/ids/x'],
    ['GET', '/..%2F..%2Fcli.js'],
  ]) {
    assertProblem(await server.request(method, path), 404, 'not_found');
  }
});

test('an oversized body, announced or streamed, and deep JSON are refused', async () => {
  const padded = (bytes) => '{"kind":"snowflake"}'.padEnd(bytes);
  assertProblem(await put('big', padded(16_385)), 413, 'too_large');
  const body = new Blob([padded(40_000)]).stream();
  const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
  assert.equal(
    (await fetch(`${server.url}/v1/sources/big`, { method: 'PUT', body, headers, duplex: 'half' })).status,
    413,
  );
  assertProblem(
    await put('big', `{"kind":${'['.repeat(8000)}${']'.repeat(8000)}}`),
    400,
    'invalid_argument',
    /recursion/,
  );
  assert.equal((await put('big', padded(16_384))).status, 201);
});

test('1,000 unknown names wake no object and leave nothing behind', async () => {
  const snapshot = async () => [
    readdirSync(server.data, { recursive: true }).filter((file) => file.endsWith('.sqlite')),
    await server.ok('GET', '/v1/sources'),
  ];
  const before = await snapshot();
  const routes = ['ids', 'leases', 'advance', 'stripes'];
  const bodies = { advance: { past: '1' }, stripes: { count: 2 } };
  for (let batch = 0; batch < 1000; batch += 50) {
    const ask = async (_, index) => {
      const [route, token] = [routes[index % 4], index % 5 ? ADMIN_TOKEN : null];
      const answer = await server.request('POST', `/v1/sources/unknown-${batch + index}/${route}`, {
        token,
        body: bodies[route],
      });
      assertProblem(answer, ...(token ? [404, 'unknown_source'] : [401, 'unauthorized']));
    };
    await Promise.all(Array.from({ length: 50 }, ask));
  }
  assert.deepEqual(await snapshot(), before);
});

test('each failure is one structured log line, with no token in it', async () => {
  await server.request('POST', '/v1/sources/logged/ids?token=query-secret', { token: 'header-secret' });
  const line = await eventually(() => server.events('failure').find(({ path }) => path.includes('logged')));
  assert.deepEqual(line, {
    event: 'failure',
    method: 'POST',
    path: '/v1/sources/logged/ids',
    status: 401,
    code: 'unauthorized',
    message: 'the token is wrong',
  });
  assert.doesNotMatch(server.log.join('\n'), new RegExp(`-secret|${ADMIN_TOKEN}`));
});
