// Copies of a process, and copies of the package within one.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { connect, createSnowflake, reseed } from 'mintid';
import { assertRising } from '../support/checks.js';
import { scratchFolder, startServer } from '../support/server.js';

const node = async (...args) => (await promisify(execFile)(process.execPath, args)).stdout;

const SOURCES = {
  orders: { kind: 'sequence' },
  events: { kind: 'snowflake', offline: { workers: 10, maxMs: 3_600_000 }, quota: { offlineWorkers: 5 } },
};

async function serve(t) {
  const server = await startServer(t);
  for (const [name, definition] of Object.entries(SOURCES)) await server.define(name, definition);
  return { url: server.url, token: await server.token('copies', Object.keys(SOURCES)) };
}

test('two processes that start from one startup snapshot share no ID', async (t) => {
  const folder = scratchFolder();
  const [script, blob] = [join(folder, 'app.cjs'), join(folder, 'app.blob')];
  await build({
    entryPoints: [join(import.meta.dirname, 'snapshot-app.js')],
    outfile: script,
    bundle: true,
    platform: 'node',
    define: { SETTINGS: JSON.stringify({ ...(await serve(t)), reserveFile: join(folder, 'reserve.json') }) },
  });
  await node('--snapshot-blob', blob, '--build-snapshot', script);
  const first = JSON.parse(await node('--snapshot-blob', blob, '1'));
  const second = JSON.parse(await node('--snapshot-blob', blob, '2'));

  assert.deepEqual([first.fixed, second.fixed], ['conflict', 'conflict']);
  assert.equal(Object.keys(first.ids).length, 17);
  for (const [name, id] of Object.entries(first.ids)) assert.notEqual(id, second.ids[name], name);
  const workers = ({ ids }) => [ids.events, ids.eventsInReserve].map((id) => (BigInt(id) >> 12n) & 1023n);
  assert.notEqual(workers(first)[1], workers(second)[1]);
});

test('reseed() drops leases and the reply that is on its way, and calls go on rising', async (t) => {
  const connection = await serve(t);
  const granted = [];
  const fetchAndNote = async (...request) => {
    const response = await fetch(...request);
    granted.push(await response.clone().json());
    if (granted.length === 2) reseed();
    return response;
  };
  const orders = await connect({ ...connection, fetch: fetchAndNote }).open('orders');
  assert.equal(await orders.next(), 1n);
  reseed();
  assert.equal(await orders.next(), BigInt(granted[2].first));

  const generators = [await connect(connection).open('events'), createSnowflake({ worker: 1 })];
  const before = await Promise.all(generators.map((ids) => ids.next()));
  reseed();
  assert.throws(() => generators[0].nextSync(), { code: 'not_ready' });
  for (const [index, ids] of generators.entries()) assertRising([before[index], await ids.next()]);
});

test('a copy of the package that is no longer used is not kept', async () => {
  const source = `const { readFileSync } = require('node:fs');
    const code = readFileSync(require.resolve('mintid').replace('index.cjs', 'entries.cjs'), 'utf8');
    function load() {
      const module = {};
      new Function('module', 'require', code)(module, require);
      const { index: mintid, uuid } = module.exports;
      [mintid.uuidv4(), mintid.uuidv7(), mintid.nanoid(30), uuid.v1(), mintid.createSnowflake({ worker: 1 }).nextSync()];
      return new WeakRef(mintid.uuidv4);
    }
    const copies = Array.from({ length: 30 }, load);
    setTimeout(() => {
      gc();
      console.log(copies.filter((copy) => copy.deref()).length);
    });`;
  // The first holds the worker ID for them all.
  assert.equal(await node('--expose-gc', '-e', source), '1\n');
});
