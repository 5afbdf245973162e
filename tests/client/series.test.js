import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { connect } from 'mintid';
import { connectAdmin } from 'mintid/admin';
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
    [{ reference: 'a' }, /no option "reference"; use key or ref or date/],
    [{ dryRun: true }, /no option "dryRun"/],
    [{ key: '😀'.slice(0, 1) }, /key .* half of a surrogate pair/],
  ];
  for (const [request, message] of cases) {
    await assert.rejects(series.issue(request), { code: 'invalid_argument', message });
  }
  assert.equal(requests, 1);
  await assert.rejects(client.open(name), { code: 'conflict', message: /series\(\)\.issue\(\)/ });
  await assert.rejects(client.series('missing').issue(), { code: 'unknown_source' });
  assert.throws(() => client.series('a/b'), { code: 'invalid_argument' });
  assert.deepEqual(await register(), []);
});

test('a request may have getters', async () => {
  const { series } = await newSeries();
  class Order {
    get key() {
      return 'acme';
    }
  }
  assert.equal((await series.issue(new Order())).key, 'acme');
});

test("half of a surrogate pair is named by the admin's client too", async () => {
  const [{ name }, admin] = [await newSeries(), connectAdmin({ url: server.url, token: ADMIN_TOKEN })];
  const half = '😀'.slice(0, 1);
  for (const call of [() => admin.get(half), () => admin.numbers(name, { key: half })]) {
    await assert.rejects(async () => call(), { code: 'invalid_argument', message: /surrogate/ });
  }
});

test('4,000 calls at once share a few requests and one token, and a bad one fails alone', async () => {
  let [requests, tokens] = [0, 0];
  const token = async () => ++tokens && ADMIN_TOKEN;
  const { name, client } = await newSeries({ token, fetch: (url, init) => ++requests && fetch(url, init) });
  const other = await server.newSource({ kind: 'series', stripes: 3 });
  const issue = (index) =>
    client
      .series(index % 2 ? name : other, { timeoutMs: 60_000 })
      .issue({ key: index === 7 ? 'bad ' : `cafe\u0301 ${index % 10}`, ref: `${index}` });
  const outcomes = await Promise.allSettled(Array.from({ length: 4000 }, (_, index) => issue(index)));
  for (const [index, { value, reason }] of outcomes.entries()) {
    const n = BigInt(Math.floor(index / 10) + (index % 10 === 7 ? 0 : 1));
    if (index === 7) assert.match(reason.message, /space or a control/);
    else assert.deepEqual([value?.key, value?.ref, value?.n], [`caf\u00e9 ${index % 10}`, `${index}`, n], reason);
  }
  assert.ok(requests <= 12, `${requests} requests`);
  assert.equal(tokens, 1);
});

test('two calls with one ref in one request get one number', async () => {
  const { series } = await newSeries();
  const [first, second] = await Promise.all([series.issue({ ref: 'a' }), series.issue({ ref: 'a' })]);
  assert.deepEqual(second, { ...first, repeated: true });
});

test('an earlier answer that a proxy replays is refused, and the request sent again', async () => {
  let [earlier, replays] = [undefined, 2];
  const replaying = async (url, init) => {
    if (earlier && replays-- > 0) return new Response(earlier);
    const response = await fetch(url, init);
    earlier = await response.clone().text();
    return response;
  };
  const { series } = await newSeries({ fetch: replaying });
  await series.issue({ key: 'acme', ref: 'a' });
  const { key, n } = await series.issue({ key: 'globex', ref: 'a' });
  assert.deepEqual([key, n, replays], ['globex', 1n, -1]);
});

test('a batch that is too large for a proxy is split, and a call that is too large by itself fails alone', async () => {
  const limited = async (url, init) => (init.body.length > 300 ? new Response('', { status: 413 }) : fetch(url, init));
  const { series } = await newSeries({ fetch: limited });
  const refs = Array.from({ length: 40 }, (_, index) => (index === 20 ? 'x'.repeat(1000) : `order-${index}`));
  const outcomes = await Promise.allSettled(refs.map((ref) => series.issue({ ref })));
  assert.deepEqual(
    outcomes.map(({ value, reason }) => value?.ref ?? reason.code),
    refs.with(20, 'too_large'),
  );
});

test('a batch of very long texts is stored in several writes', async () => {
  const name = await server.newSource({ kind: 'series', format: `${'{key}'.repeat(40)}-{n}` });
  const series = connect({ url: server.url, token: ADMIN_TOKEN }).series(name, { timeoutMs: 60_000 });
  const issued = await Promise.all(Array.from({ length: 100 }, () => series.issue({ key: 'k'.repeat(256) })));
  assert.equal(new Set(issued.map(({ n }) => n)).size, 100);
});
