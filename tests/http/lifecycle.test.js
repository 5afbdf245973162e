// A source's life, through `mintid/admin`.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, test } from 'node:test';
import { SignJWT } from 'jose';
import { connectAdmin } from 'mintid/admin';
import { assertProblem, eventually } from '../support/checks.js';
import { ADMIN_TOKEN, TOKEN_KEY } from '../support/server.js';
import { startWorker } from '../support/worker.js';

const variables = { MINTID_ADMIN_TOKEN: ADMIN_TOKEN, MINTID_TOKEN_KEY: TOKEN_KEY };
const server = await startWorker({ after }, { wrapper: 'faulty-link.js', variables });
const admin = connectAdmin({ url: server.url, token: ADMIN_TOKEN });

const mint = (name, options) => server.request('POST', `/v1/sources/${name}/ids`, options);

async function withFaults(method, path, faults, body) {
  const answer = await server.request(method, path, { body, headers: { 'x-faults': JSON.stringify(faults) } });
  return { ...answer, calls: JSON.parse(answer.headers.get('x-calls')) };
}

test('a patch keeps what a definition resets, and 64-bit values are bigints', async () => {
  const max = 2n ** 60n + 1n;
  await admin.define('kept', { kind: 'sequence', max, maxPerDay: 500n });
  const patched = await admin.set('kept', { public: true });
  assert.deepEqual([patched.max, patched.maxPerDay, patched.public, patched.state.next], [max, 500n, true, 1n]);
  const replaced = await admin.define('kept', { kind: 'sequence', public: true, stripes: 3 });
  assert.deepEqual(replaced.resetKeys, ['max', 'maxPerDay']);
  assert.match(replaced.warnings.join(), /stripes stays 1 and not 3.*mintid source stripes/);
  await server.lease('kept', { count: 40 });
  await assert.rejects(admin.set('kept', { max: 39n }), { code: 'conflict', message: /only to 40/ });
  assert.equal((await admin.set('kept', { max: 40n })).state.next, null);
  assert.equal((await admin.leases('kept', 7n))[0].first, 1n);
});

test('a plan gives the figures of a step, and takes none', async () => {
  await admin.define('planned', { kind: 'sequence', max: 9999n, maxPerDay: 100n });
  const { before, after, skipped } = await admin.plan('planned', { advance: { past: 5_000_000n } });
  assert.deepEqual([before, after, skipped], [{ spent: 0, next: 1n }, { spent: 1, next: null }, 9999n]);
  assert.deepEqual((await admin.plan('planned', { set: { maxPerDay: null } })).changes, [
    { key: 'maxPerDay', from: '100', to: null },
    { key: 'quota.numbers', from: '25', to: '500' },
  ]);
  assert.equal((await admin.plan('unborn', { define: { kind: 'snowflake' } })).before, null);
  await assert.rejects(admin.get('unborn'), { code: 'unknown_source' });
  assert.deepEqual(await server.ids('planned'), [1n]);

  await admin.define('invoices', { kind: 'series' });
  assert.equal((await admin.plan('invoices', { advance: { past: 41n, key: 'a' } })).after.next, 42n);
});

test("a pause, a block and a retirement stop an isolate's lease, though it did not make the change", async () => {
  const token = await server.token('eve', ['*']);
  const changes = [
    ['paused', 'POST', '/pause', undefined, 503],
    ['blocked', 'PATCH', '', { blocked: ['eve'] }, 403],
    ['retired', 'DELETE', '', undefined, 404],
  ];
  const stopped = changes.map(async ([name, method, action, body, status]) => {
    await admin.define(name, { kind: 'sequence' });
    assert.equal((await mint(name, { token })).status, 200);
    // The reply to the write is lost, so this isolate learns of it as any other would.
    const reads = Array(method === 'PATCH' ? 3 : 1).fill('none');
    const change = await withFaults(method, `/v1/sources/${name}${action}`, { [name]: [...reads, 'lostReply'] }, body);
    assert.equal(change.status, 503);
    assert.equal((await server.request('POST', `/v1/sources/${name}/leases`, { token })).status, status);
    await new Promise((resolve) => setTimeout(resolve, 3_100));
    assert.equal((await mint(name, { token })).status, status, name);
  });
  await Promise.all(stopped);
  assert.equal((await mint('blocked')).status, 200);
  assert.equal((await admin.get('paused')).state.paused, true);
  await admin.resume('paused');
  assert.equal((await mint('paused', { token })).status, 200);
});

test('a pause that is cut off shows as stripes that disagree, until it is made again', async () => {
  await admin.define('halted', { kind: 'series', stripes: 4 });
  const cut = await withFaults('POST', '/v1/sources/halted/pause', { 'halted#2': Array(9).fill('broken') });
  assert.equal(cut.status, 503);
  assert.deepEqual((await admin.get('halted')).state.outOfStep, [2]);
  const { paused, outOfStep } = (await admin.pause('halted')).state;
  assert.deepEqual([paused, outOfStep], [true, undefined]);
});

test('a retired source is unlisted, and the same definition resumes above its marks', async () => {
  await admin.define('old', { kind: 'sequence', stripes: 2 });
  await admin.advance('old', 500n);
  await admin.retire('old');
  const names = async (options) => (await admin.listAll(options)).map(({ name }) => name);
  assert.deepEqual([(await names()).includes('old'), (await names({ retired: true })).includes('old')], [false, true]);
  await assert.rejects(admin.get('old'), { code: 'unknown_source' });
  await assert.rejects(admin.define('old', { kind: 'snowflake' }), { code: 'conflict' });
  assert.equal((await admin.define('old', { kind: 'sequence' })).state.next, 501n);
  assert.ok((await names()).includes('old'));
});

test('the list comes in pages', async () => {
  const paged = [];
  for (let page = { next: undefined }; page.next !== null; paged.push(...page.sources)) {
    page = await admin.list({ limit: 2, after: page.next });
  }
  assert.ok(paged.length > 4);
  assert.deepEqual({ sources: paged }, await server.ok('GET', '/v1/sources'));
  await assert.rejects(admin.list({ limit: 0 }), { code: 'invalid_argument', message: /limit is 0/ });
});

test('every stripe is first called with the location that the source was created with', async () => {
  const hints = async (...request) => {
    const { calls, json } = await withFaults(...request);
    const first = new Map(calls.toReversed().map(({ name, locationHint }) => [name, locationHint]));
    return { first, json };
  };
  const created = await hints('PUT', '/v1/sources/near', {}, { kind: 'sequence', stripes: 2, location: ' WEUR' });
  assert.deepEqual(
    ['near', 'near#1', '#catalog'].map((name) => created.first.get(name)),
    ['weur', 'weur', undefined],
  );
  const again = await hints('PUT', '/v1/sources/near', {}, { kind: 'sequence', location: 'oc' });
  assert.deepEqual([again.json.location, again.json.warnings.length], ['weur', 1]);
  assert.equal((await hints('POST', '/v1/sources/near/stripes', {}, { count: 3 })).first.get('near#2'), 'weur');
});

test('the widest advance calls its stripes side by side, and within 1,000 subrequests', async () => {
  await admin.define('wide', { kind: 'sequence', stripes: 64 });
  const { status, calls, headers } = await withFaults('POST', '/v1/sources/wide/advance', {}, { past: '9' });
  assert.equal(status, 200);
  assert.ok(Number(headers.get('x-call-count')) < 500, headers.get('x-call-count'));
  assert.equal(Math.max(...calls.map(({ inFlight }) => inFlight)), 16);
});

test('a scrape asks only the sources that have granted', async (t) => {
  const own = await startWorker(t, { wrapper: 'faulty-link.js' });
  for (const name of ['idle', 'busy']) await own.define(name, { kind: 'sequence', max: '100' });
  await own.ok('POST', '/v1/sources/idle/advance', { past: '25' });
  await own.lease('busy', { count: 50 });
  const { text, headers } = await eventually(async () => {
    const scrape = await own.request('GET', '/metrics');
    return scrape.text.includes('spent_ratio{source="busy"} 0.5\n') && scrape;
  });
  assert.ok(text.includes('spent_ratio{source="idle"} 0.25\n'));
  const called = new Set(JSON.parse(headers.get('x-calls')).map(({ name }) => name));
  assert.deepEqual(called, new Set(['#catalog', 'busy']));
});

test('storage that reads but cannot write shows in the metrics and in /readyz', async () => {
  await admin.define('full', { kind: 'sequence' });
  await server.lease('full');
  await admin.ready();
  const isUp = async () => /source_up\{source="full"\} (.)/.exec((await server.request('GET', '/metrics')).text)[1];
  for (let turn = 0; turn < 3; turn++) await withFaults('POST', '/v1/sources/full/leases', { full: ['broken'] });
  await assert.rejects(admin.ready(), { code: 'unavailable', message: /storage/ });
  assert.equal(await isUp(), '0');
  await server.lease('full');
  await admin.ready();
  assert.equal(await isUp(), '1');
  await eventually(async () => (await withFaults('GET', '/readyz', { '#catalog': ['broken'] })).status === 503);
});

test('a count may come in the body', async () => {
  await admin.define('counted', { kind: 'sequence' });
  for (const [body, count] of [
    [{ count: 5 }, 5],
    ['\uFEFF{"count":"2"}\r\n', 2],
    ['count=3', 3],
    [{}, 1],
    ['hello', 1],
  ]) {
    assert.equal((await mint('counted', { body })).json.ids.length, count);
  }
  for (const body of [{ count: 0 }, { count: 1.5 }, '{count: 5}'])
    assertProblem(await mint('counted', { body }), 400, 'invalid_argument');
});

test('a refusal of a token names the way out', async () => {
  await admin.define('fleet', { kind: 'snowflake', quota: { workers: 1 } });
  const token = await admin.token({ subject: 'servers', sources: ['fleet'], scopes: ['lease'], ttlMs: 60_000 });
  assertProblem(
    await mint('fleet', { token }),
    403,
    'forbidden',
    /mint scope.*mintid token .*--source fleet --scope mint/,
  );
  await server.lease('fleet', { ms: 60_000 }, token);
  const second = await server.request('POST', '/v1/sources/fleet/leases', { token });
  assertProblem(second, 429, 'quota_exceeded', /subject of its own, or raise the source's quota\.workers/);
});

test("with an audience, another service's token is refused", async (t) => {
  const own = await startWorker(t, { variables: { ...variables, MINTID_TOKEN_AUDIENCE: 'ids' } });
  await own.define('guarded', { kind: 'sequence' });
  const sign = (aud) =>
    new SignJWT({ sub: 'app', sources: ['*'], scopes: ['mint'], aud })
      .setProtectedHeader({ alg: 'HS256' })
      .setExpirationTime('1h')
      .sign(Buffer.from(TOKEN_KEY));
  const tokens = await Promise.all([own.token('app', ['*']), ...['ids', ['shop', 'ids'], 'shop', undefined].map(sign)]);
  const answers = await Promise.all(tokens.map((token) => own.request('POST', '/v1/sources/guarded/ids', { token })));
  assert.deepEqual(
    answers.map(({ status }) => status),
    [200, 200, 200, 401, 401],
  );
});

test('a server that hangs ends a call at its timeout', async (t) => {
  const silent = createServer(() => {}).listen(0, '127.0.0.1');
  t.after(() => silent.close().closeAllConnections());
  await once(silent, 'listening');
  const impatient = connectAdmin({ url: `http://127.0.0.1:${silent.address().port}`, timeoutMs: 50 });
  await assert.rejects(impatient.list(), { code: 'unavailable', message: /within 50 ms/ });
  await assert.rejects(impatient.retire('..'), { code: 'invalid_argument' });
});
