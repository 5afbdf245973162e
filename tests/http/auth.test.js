// Who may call what.
import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { after, test } from 'node:test';
import { jwtVerify, SignJWT, UnsecuredJWT } from 'jose';
import { assertProblem, eventually } from '../support/checks.js';
import { ADMIN_TOKEN, startServer, TOKEN_KEY } from '../support/server.js';
import { startWorker } from '../support/worker.js';

const server = await startServer({ after });
const DEFINITION = { kind: 'sequence', maxPerDay: '1000000' };
await server.define('mine', DEFINITION);
await server.define('spare', DEFINITION);
await server.define('invoices', { kind: 'series' });

const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;
const claims = (change) => ({
  sub: 'app',
  exp: inSeconds(3600),
  sources: ['mine'],
  scopes: ['mint', 'lease'],
  ...change,
});
const sign = (change, { key = TOKEN_KEY, alg = 'HS256' } = {}) =>
  new SignJWT(claims(change)).setProtectedHeader({ alg }).sign(Buffer.from(key));
const mint = (token, on = server) => on.request('POST', '/v1/sources/mine/ids', { token });

/** Method, path as OpenAPI has it, what it needs, a body or query that makes it succeed, and a source that does. */
const ROUTES = [
  ['GET', '/healthz', 'nothing'],
  ['GET', '/readyz', 'nothing'],
  ['GET', '/openapi.json', 'nothing'],
  ['GET', '/v1/ids/{format}', 'nothing'],
  ['GET', '/v1/inspect/{id}', 'nothing'],
  ['GET', '/decodeSnowflakeId', 'nothing', '?snowflakeId=1'],
  ['POST', '/v1/sources/{name}/ids', 'mint'],
  ['POST', '/v1/sources/{name}/leases', 'lease'],
  ['GET', '/v1/sources', 'admin'],
  ['GET', '/v1/sources/{name}', 'admin'],
  ['PUT', '/v1/sources/{name}', 'admin', DEFINITION],
  ['GET', '/v1/sources/{name}/leases', 'admin'],
  ['GET', '/v1/sources/{name}/workers', 'admin'],
  ['POST', '/v1/sources/{name}/advance', 'admin', { past: '1' }],
  ['POST', '/v1/sources/{name}/stripes', 'admin', { count: 1 }],
  ['PATCH', '/v1/sources/{name}', 'admin', {}],
  ['POST', '/v1/sources/{name}/plan', 'admin', { retire: {} }],
  ['POST', '/v1/sources/{name}/pause', 'admin'],
  ['POST', '/v1/sources/{name}/resume', 'admin'],
  ['GET', '/v1/sources/{name}/backup', 'admin'],
  ['GET', '/v1/sources/{name}/rows', 'admin', '', 'snowflake'],
  ['POST', '/v1/sources/{name}/rows', 'admin', { rows: [] }, 'restoring'],
  ['POST', '/v1/sources/{name}/restore', 'admin', {}],
  ['POST', '/v1/sources/{name}/release', 'admin', {}],
  ['DELETE', '/v1/sources/{name}', 'admin', '', 'spare'],
  ['GET', '/v1/sources/{name}/numbers', 'admin', '', 'invoices'],
  ['GET', '/v1/sources/{name}/keys', 'admin', '', 'invoices'],
  ['GET', '/v1/journal', 'admin'],
  ['GET', '/v1/journal/sources', 'admin'],
  ['POST', '/v1/journal/attach', 'admin'],
  ['POST', '/v1/journal/sweep', 'admin'],
  ['POST', '/v1/journal/close', 'admin', { keys: [] }],
  ['POST', '/v1/journal/stop', 'admin'],
  ['POST', '/v1/journal/start', 'admin'],
  ['GET', '/v1/restore', 'admin'],
  ['PUT', '/v1/restore', 'admin', {}],
  ['DELETE', '/v1/restore', 'admin'],
  ['POST', '/v1/tokens', 'admin', { subject: 'a', sources: ['mine'], scopes: ['mint'], ttlMs: 1000 }],
  ['GET', '/metrics', 'admin'],
  ['GET', '/api/segment/get/{key}', 'mint'],
  ['GET', '/api/snowflake/get/{key}', 'mint'],
  ['GET', '/tinyid/id/nextId', 'mint'],
  ['GET', '/tinyid/id/nextIdSimple', 'mint'],
  ['GET', '/tinyid/id/nextSegmentId', 'lease'],
  ['GET', '/tinyid/id/nextSegmentIdSimple', 'lease'],
];

/** 200, 401 or 403. Leaf and Tinyid do not tell the two refusals apart, so theirs are 'refused'. */
async function outcome(on, [method, template, , extra, name = 'mine'], token) {
  const values = { format: 'uuidv7', id: '1', name, key: 'mine' };
  const path = template.replace(/\{(\w+)\}/, (_, name) => values[name]);
  if (path.startsWith('/tinyid')) {
    const { text } = await on.request(method, `${path}?bizType=mine&token=${token ?? ''}`, { token: null });
    return text === '' || text.includes('"code":5,') ? 'refused' : text.includes('"code":6,') ? text : 200;
  }
  const [query, body] = typeof extra === 'string' ? [extra] : ['', extra];
  const { status, json } = await on.request(method, path + query, { token, body });
  return status === 500 && ['unauthorized', 'forbidden'].includes(json.code) ? 'refused' : status;
}

const refusal = (path, status) => (/^\/(api|tinyid)/.test(path) ? 'refused' : status);

test('the table below has every route in /openapi.json', async () => {
  const { paths } = await server.ok('GET', '/openapi.json');
  assert.deepEqual(new Set(ROUTES.map(([, path]) => path)), new Set(Object.keys(paths)));
  for (const [method, path] of ROUTES) assert.ok(paths[path][method.toLowerCase()], `${method} ${path}`);
});

test('every route answers every kind of credential as it should', async () => {
  for (const name of ['snowflake', 'restoring']) await server.define(name, { kind: 'snowflake' });
  await server.ok('POST', '/v1/sources/restoring/restore', { words: { skip: '1' } });
  const sources = ['mine', 'snowflake'];
  const credentials = [
    ['none', null, 401],
    ['wrong', `${ADMIN_TOKEN}x`, 401],
    ['the start of the admin token', ADMIN_TOKEN.slice(0, -1), 401],
    ['expired', await sign({ sources, exp: inSeconds(-1) }), 401],
    ['another source', await sign({ sources: ['min', 'mine2', 'Mine'] }), 403],
    ['mint only', await sign({ sources, scopes: ['mint', 'admin'] }), 403, ['mint']],
    ['lease only', await sign({ sources, scopes: ['lease'] }), 403, ['lease']],
    ['every source', await sign({ sources: ['*'] }), 403, ['mint', 'lease']],
    ['admin', ADMIN_TOKEN, 403, ['mint', 'lease', 'admin']],
  ];
  for (const route of ROUTES) {
    const [method, path, needs] = route;
    for (const [kind, token, status, grants = []] of credentials) {
      const expected = needs === 'nothing' || grants.includes(needs) ? 200 : refusal(path, status);
      assert.equal(await outcome(server, route, token), expected, `${method} ${path} with ${kind}`);
    }
  }
});

for (const [what, adminToken] of [
  ['no admin token', undefined],
  ['an empty one', ''],
  ['a short one', 'too-short'],
]) {
  test(`with ${what}, every protected route refuses`, async (t) => {
    const variables = {
      MINTID_TOKEN_KEY: TOKEN_KEY,
      ...(adminToken !== undefined && { MINTID_ADMIN_TOKEN: adminToken }),
    };
    const bare = await startWorker(t, { variables });
    for (const route of ROUTES.filter(([, , needs]) => needs !== 'nothing')) {
      for (const token of [null, 'undefined', 'too-short', await sign({ sources: ['*'] })]) {
        assert.equal(await outcome(bare, route, token), refusal(route[1], 401), route[1]);
      }
    }
  });
}

test('a missing or short key signs nothing and verifies nothing', async (t) => {
  for (const key of ['', 'x'.repeat(31)]) {
    const weak = await startWorker(t, { variables: { MINTID_ADMIN_TOKEN: ADMIN_TOKEN, MINTID_TOKEN_KEY: key } });
    const signed = (await sign()).replace(/\.[^.]*$/, '');
    assertProblem(
      await mint(`${signed}.${createHmac('sha256', key).update(signed).digest('base64url')}`, weak),
      401,
      'unauthorized',
    );
    const body = { subject: 'a', sources: ['mine'], scopes: ['mint'], ttlMs: 1 };
    assertProblem(await weak.request('POST', '/v1/tokens', { body }), 503, 'unavailable', /MINTID_TOKEN_KEY/);
  }
});

test('our tokens pass jose, and its tokens pass here with no coordinator call', async () => {
  const { payload } = await jwtVerify(
    await server.token('till 7', ['mine'], ['lease'], 60_000),
    Buffer.from(TOKEN_KEY),
  );
  assert.deepEqual(payload, { sub: 'till 7', exp: payload.exp, sources: ['mine'], scopes: ['lease'] });
  assert.ok(Math.abs(payload.exp - inSeconds(60)) < 10);

  const token = await sign({ iss: 'shop', iat: inSeconds(0), nbf: inSeconds(-5) });
  await server.ids('mine');
  const calls = () => server.metric('isolate_coordinator_calls_total');
  const [first, second] = [await calls(), await calls()];
  assert.equal(
    (
      await server.request('POST', '/v1/sources/mine/ids', {
        token: null,
        headers: { authorization: `bearer  ${token}` },
      })
    ).status,
    200,
  );
  assert.equal((await calls()) - second, second - first);
});

test('other algorithms, missing claims, a wrong key and a changed payload are refused', async () => {
  const [header, , signature] = (await sign()).split('.');
  const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
  const mislabelled = `${encode({ alg: 'none' })}.${encode(claims())}`;
  for (const token of [
    new UnsecuredJWT(claims()).encode(),
    await sign({}, { alg: 'HS512' }),
    `${mislabelled}.${createHmac('sha256', TOKEN_KEY).update(mislabelled).digest('base64url')}`,
    await sign({}, { key: `${TOKEN_KEY}2` }),
    await sign({}, { key: ADMIN_TOKEN }),
    `${header}.${encode(claims({ sub: 'other' }))}.${signature}`,
    ...(await Promise.all(
      [{ exp: undefined }, { sub: undefined }, { sub: '' }, { sources: 'mine' }, { nbf: inSeconds(600) }].map(
        (change) => sign(change),
      ),
    )),
    '..',
  ]) {
    const answer = await mint(token);
    assertProblem(answer, 401, 'unauthorized');
    assert.equal(answer.headers.get('www-authenticate'), 'Bearer');
  }
});

test('a token that has passed is still refused with another signature, and once it expires', async () => {
  const token = await sign({ exp: inSeconds(3) });
  assert.equal((await mint(token)).status, 200);
  assertProblem(await mint(token.replace(/[^.]*$/, 'A'.repeat(43))), 401, 'unauthorized', /wrong/);
  await eventually(async () => /expired/.test((await mint(token)).text));
});

test('a bad request for a token names its cause', async () => {
  const good = { subject: 'a', sources: ['mine'], scopes: ['mint'], ttlMs: 1000 };
  for (const [change, detail] of [
    [{ subject: '' }, /subject/],
    [{ sources: [] }, /one source/],
    [{ sources: ['a b'] }, /name/],
    [{ scopes: ['admin'] }, /scopes/],
    [{ ttlMs: 0 }, /ttlMs/],
    [{ ttlMs: undefined }, /ttlMs/],
  ]) {
    assertProblem(
      await server.request('POST', '/v1/tokens', { body: { ...good, ...change } }),
      400,
      'invalid_argument',
      detail,
    );
  }
});

test('the key rotates with no outage', async (t) => {
  const own = await startServer(t);
  await own.define('mine', DEFINITION);
  const [oldToken, newKey] = [await own.token('app', ['mine']), `new-${TOKEN_KEY}`];
  await own.restart({ MINTID_TOKEN_KEY: newKey, MINTID_TOKEN_KEY_SECONDARY: TOKEN_KEY });
  const newToken = await own.token('app', ['mine']);
  assert.deepEqual([(await mint(oldToken, own)).status, (await mint(newToken, own)).status], [200, 200]);
  await own.restart({ MINTID_TOKEN_KEY: newKey });
  assert.deepEqual([(await mint(oldToken, own)).status, (await mint(newToken, own)).status], [401, 200]);
});

test('a public source lets anyone mint and no one lease, from the PUT that says so', async () => {
  for (const isPublic of [true, false, true]) {
    await server.define('open', { kind: 'sequence', public: isPublic });
    assert.equal((await server.request('POST', '/v1/sources/open/ids', { token: null })).status, isPublic ? 200 : 401);
    assertProblem(await server.request('POST', '/v1/sources/open/leases', { token: null }), 401, 'unauthorized');
  }
});

test('the client opens a strict source with only the right to mint', async () => {
  await server.define('tickets', { kind: 'sequence', order: 'strict', public: true });
  assert.equal(await (await server.open('tickets', {}, { token: undefined })).next(), 1n);
  await server.define('tickets', { kind: 'sequence', order: 'strict' });
  assert.equal(
    await (await server.open('tickets', {}, { token: await sign({ sources: ['tickets'], scopes: ['mint'] }) })).next(),
    2n,
  );
  await assert.rejects(server.open('tickets', {}, { token: await sign() }), { code: 'forbidden' });
});

test('the client keeps a token until it expires, and then asks its function once more', async () => {
  await server.define('renewed', { kind: 'sequence' });
  const [expired, good] = [await sign({ exp: inSeconds(-1) }), await sign({ sources: ['renewed'] })];
  let [calls, lapsed] = [0, false];
  const token = async () => (++calls === 1 ? 'first' : good);
  // The first token stands for a good one until it lapses.
  const timePasses = (url, { headers, ...init }) =>
    fetch(url, {
      ...init,
      headers: { authorization: headers.authorization.replace('first', lapsed ? expired : good) },
    });
  const ids = await server.open('renewed', {}, { token, fetch: timePasses });
  await ids.take(1000);
  assert.equal(calls, 1);
  lapsed = true;
  await ids.take(100_000);
  assert.equal(calls, 2);

  calls = 0;
  await assert.rejects(server.open('renewed', {}, { token: async () => ++calls && expired }), {
    code: 'unauthorized',
    message: /expired/,
  });
  assert.equal(calls, 1);
});
