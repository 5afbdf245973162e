import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { connect } from 'mintid';
import { freeze, reset } from 'mintid/testing';
import { ADMIN_TOKEN, startServer } from '../support/server.js';

const server = await startServer({ after });

async function newSeries(connection, options) {
  const name = await server.newSource({ kind: 'series', format: 'INV-{yyyy}-{n:5}', reset: 'year' });
  const client = connect({ url: server.url, token: ADMIN_TOKEN, ...connection });
  const register = async () => (await server.ok('GET', `/v1/sources/${name}/numbers`)).numbers;
  return { name, client, series: client.series(name, options), register };
}

/** A `fetch` whose first requests reach the server, and whose replies to those are lost. */
function losingReplies(count) {
  return async (url, init) => {
    const response = await fetch(url, init);
    if (count-- > 0) throw new TypeError('fetch failed');
    return response;
  };
}

test('issue gives a number, and the same one again for the same ref', async () => {
  const { series } = await newSeries();
  const request = { key: 'acme', ref: 'order-1', date: '2026-05-01' };
  const { at, ...first } = await series.issue(request);
  const expected = { text: 'INV-2026-00001', n: 1n, key: 'acme', period: '2026', ref: 'order-1' };
  assert.deepEqual(first, { ...expected, repeated: false });
  assert.ok(Math.abs(at.getTime() - Date.now()) < 60_000);
  assert.deepEqual(await series.issue(request), { ...expected, at, repeated: true });
});

test('a call with no ref spends one number, however many of its replies are lost', async () => {
  const { series, register } = await newSeries({ fetch: losingReplies(2) });
  const issued = [await series.issue(), await series.issue({})];
  assert.deepEqual(
    issued.map(({ n, repeated }) => [n, repeated]),
    [
      [1n, false],
      [2n, false],
    ],
  );
  assert.deepEqual(
    (await register()).map(({ ref }) => ref),
    issued.map(({ ref }) => ref),
  );
});

test('a call that runs out of time can be made again with its ref', async () => {
  const { name, series } = await newSeries({ fetch: losingReplies(Number.POSITIVE_INFINITY) }, { timeoutMs: 500 });
  await assert.rejects(series.issue({ ref: 'a' }), { code: 'unavailable' });
  const { n } = await connect({ url: server.url, token: ADMIN_TOKEN }).series(name).issue({ ref: 'a' });
  assert.equal(n, 1n);
});

test("frozen IDs do not make two calls share the client's own ref", async (t) => {
  const { series } = await newSeries();
  t.after(reset);
  for (const expected of [1n, 2n]) {
    freeze({ seed: 1 });
    assert.equal((await series.issue()).n, expected);
  }
});

test('bad input is refused at once with its cause, and spends nothing', async () => {
  let requests = 0;
  const counting = (url, init) => ++requests && fetch(url, init);
  const { name, client, series, register } = await newSeries({ fetch: counting });
  const cases = [
    [{ ref: 17n }, /ref must be a string, not bigint/],
    [{ date: new Date() }, /date must be a string/],
    ['acme', /object/],
    [{ date: '2026-02-30' }, /2026-02-30/],
    [{ reference: 'a' }, /unknown field `reference`/],
  ];
  for (const [request, message] of cases) {
    await assert.rejects(series.issue(request), { code: 'invalid_argument', message });
  }
  assert.equal(requests, 2);
  await assert.rejects(client.open(name), { code: 'conflict', message: /series\(\)\.issue\(\)/ });
  await assert.rejects(client.series('missing').issue(), { code: 'unknown_source' });
  assert.throws(() => client.series('a/b'), { code: 'invalid_argument' });
  assert.deepEqual(await register(), []);
});
