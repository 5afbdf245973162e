// Copies of a process, and copies of the package within one.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { connect, createSnowflake, reseed } from 'mintid';
import { assertRising } from '../support/checks.js';
import { startServer } from '../support/server.js';

const node = async (...args) => (await promisify(execFile)(process.execPath, args)).stdout;

test('reseed() drops leases and the reply that is on its way, and calls go on rising', async (t) => {
  const server = await startServer(t);
  await server.define('orders', { kind: 'sequence' });
  await server.define('events', { kind: 'snowflake' });
  const connection = { url: server.url, token: await server.token('copies', ['orders', 'events']) };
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
