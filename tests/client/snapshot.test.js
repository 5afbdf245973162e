// Node's startup snapshots, in which only mintid/js can mint.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { build } from 'esbuild';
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
