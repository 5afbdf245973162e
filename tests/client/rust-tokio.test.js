// The crate's async client and the axum example, against a real server.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { assertUnique } from '../support/checks.js';
import { startServer } from '../support/server.js';

const ROOT = resolve(import.meta.dirname, '../..');
const binary = (name) => resolve(ROOT, process.env.CARGO_TARGET_DIR ?? 'target', 'debug', name);
const run = promisify(execFile);
await run('cargo', ['build', '-q', '--locked', '-p', 'axum-orders', '-p', 'consumer', '--features', 'consumer/tokio'], {
  cwd: ROOT,
});

const SOURCES = {
  orders: { kind: 'sequence' },
  events: { kind: 'snowflake' },
  tickets: { kind: 'sequence', order: 'strict' },
  invoices: { kind: 'series', format: 'INV-{n}' },
};

/** A server behind a proxy that delays each answer, counts requests, and lets `proxy.meddle` answer in its place. */
async function setUp(t, delayMs = 0) {
  const server = await startServer(t);
  for (const [name, definition] of Object.entries(SOURCES)) await server.define(name, definition);
  const token = await server.token('service', Object.keys(SOURCES));
  const proxy = { requests: 0, meddle: () => false };
  const listener = createServer(async (request, response) => {
    proxy.requests++;
    const headers = { authorization: request.headers.authorization ?? '' };
    const answer = await fetch(server.url + request.url, { method: 'POST', headers, body: await buffer(request) });
    const body = await answer.text();
    await sleep(delayMs);
    if (!proxy.meddle(response)) response.writeHead(answer.status).end(body);
  }).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  t.after(() => listener.close().closeAllConnections());
  const url = `http://127.0.0.1:${listener.address().port}`;
  const env = { MINTID_URL: url, MINTID_TOKEN: token };
  const play = async (scenario, SOURCE, settings) =>
    (await run(binary('tasks'), [scenario], { env: { ...env, SOURCE, ...settings } })).stdout.trim().split('\n');
  return { server, proxy, env, play };
}

test('1,000 tasks that start together share a few requests, on every kind of source', async (t) => {
  const { proxy, play } = await setUp(t, 20);
  for (const source of ['orders', 'events', 'tickets', 'invoices']) {
    proxy.requests = 0;
    assert.equal(assertUnique([(await play(source === 'invoices' ? source : 'crowd', source)).map(BigInt)]), 1_000);
    assert.ok(proxy.requests <= 5, `${source}: ${proxy.requests} requests`);
  }
});

test('with a slow server, other tasks run, a dropped call takes nothing, and a lease comes ahead of need', async (t) => {
  const { play } = await setUp(t, 300);
  assert.deepEqual(await play('renew', 'orders'), ['60']);
  assert.ok((await play('turns', 'events')) > 10);
  const [next, firstOfBatch] = (await play('cancel', 'orders')).map(Number);
  assert.ok(next < 1_000 && firstOfBatch === next + 1, `${next}, ${firstOfBatch}`);
});

test('a token function is called again after it fails or its token is refused, and not otherwise', async (t) => {
  const { play } = await setUp(t);
  const [refused, ...calls] = await play('refresh', 'orders');
  assert.match(refused, /^unauthorized/);
  assert.deepEqual(calls, ['3', '3']);
});

test('a series’ lost answer is asked for again, and spends one number', async (t) => {
  const { proxy, play } = await setUp(t);
  proxy.meddle = (response) => proxy.requests === 1 && response.destroy();
  assert.deepEqual(await play('issue', 'invoices'), ['INV-1', 'INV-2', 'INV-2']);
});

test('each failure names its cause', async (t) => {
  const { proxy, env, play } = await setUp(t);
  for (const [meddle, cause] of [
    [(response) => response.destroy(), /^unavailable: .*cannot be reached.*has a source: true/],
    [() => true, /^unavailable: no ID came within 1000 ms/],
    [(response) => response.writeHead(308, { location: '/elsewhere' }).end(), /^invalid_argument: .*redirect/],
    [(response) => response.writeHead(413).end(), /^too_large: the server answered 413/],
    [(response) => response.writeHead(429, { 'retry-after': '60' }).end(), /^unavailable: the server answered 429/],
    [(response) => response.end('x'.repeat(2 ** 21)), /^too_large/],
  ]) {
    proxy.meddle = meddle;
    assert.match((await play('open', 'orders'))[0], cause);
  }
  proxy.meddle = () => false;
  assert.match((await play('hang', 'orders'))[0], /token function gave no answer/);
  assert.match((await play('open', 'other'))[0], /^forbidden/);
  assert.match((await play('open', '../orders'))[0], /^invalid_argument/);
  const typed = { MINTID_URL: `${env.MINTID_URL}/`, MINTID_TOKEN: ` ${env.MINTID_TOKEN}\r\n` };
  assert.deepEqual(await play('open', 'orders', typed), ['open']);
  await assert.rejects(play('open', 'orders', { MINTID_URL: 'ids.example.com' }), /url must be/);
  await assert.rejects(play('open', 'orders', { MINTID_TOKEN: 'a\nb' }), /token must be/);
});

test('the axum example gives each order an ID, and one invoice number', async (t) => {
  const { server, env } = await setUp(t);
  const service = spawn(binary('axum-orders'), { env: { ...env, MINTID_URL: server.url, PORT: '0' } });
  t.after(() => service.kill());
  const [address] = /http\S+/.exec((await once(service.stdout, 'data'))[0]);
  const post = async (path) => (await fetch(address + path, { method: 'POST' })).text();
  const orders = await Promise.all(Array.from({ length: 100 }, () => post('/orders')));
  assert.equal(assertUnique([orders.map(BigInt)]), 100);
  const invoices = [];
  for (const index of [0, 1, 0]) invoices.push(await post(`/orders/${orders[index]}/invoice`));
  assert.deepEqual(invoices, ['INV-1', 'INV-2', 'INV-1']);
});
