// The server's guide, and then each section on recovery as it is written, with the guide's shop minting in between.
import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { freePort } from '../../scripts/postgres.ts';
import { codeBlocks } from '../support/docs.js';
import { scratchFolder } from '../support/server.js';
import { Reader } from './reader.js';

const PAGE = 'docs/recovery.md';
const COUNT = 100_000n;
/** How many numbers a run of the shop leases. */
const LEASE = 32n;

test('running a server, and recovering it', async (t) => {
  const env = { JOURNAL: scratchFolder(), COUNT: String(COUNT) };
  const reader = new Reader(t, { ports: { 8787: await freePort() }, env });
  const shell = (code) => reader.take({ language: 'sh', code });
  const taken = [];
  async function follow(heading) {
    const blocks = codeBlocks(PAGE, heading);
    taken.push(...blocks);
    for (const block of blocks) await reader.take(block);
  }
  await reader.follow('docs/guides/server.md');
  Object.assign(reader.env, JSON.parse(readFileSync(join(reader.folder, 'ids/secrets.json'), 'utf8')));

  let next = 1_000n + 2n * LEASE;
  /** Mints, and gives how many numbers have been skipped since the last time. */
  async function gap() {
    const first = BigInt(/^\d+/.exec(await shell('node shop.mjs'))[0]);
    const skipped = first - next;
    next = first + LEASE;
    return skipped;
  }
  const assertWithin = (skipped, least, most) => assert.ok(skipped >= least && skipped <= most, `skipped ${skipped}`);

  await follow('Keep the journal elsewhere');
  assert.equal(await gap(), 0n);

  await reader.stopServer();
  rmSync(join(reader.folder, 'ids'), { recursive: true });
  await follow('Take the journal over');
  assertWithin(await gap(), 0n, 1_024n + LEASE);

  await follow('Move to another server');
  assert.equal(await gap(), 0n);

  await follow('Back up');
  assert.equal(await gap(), 0n);
  await shell('mintid serve --data ids-empty --port 8787');
  await follow('Restore a backup');
  assert.equal(await gap(), COUNT - LEASE);

  await follow('If the storage has gone back');
  assert.equal(await gap(), COUNT);

  await reader.stopServer();
  await shell('cp -R ids-empty ids-copy');
  await shell('mintid serve --data ids-copy --port 8787');
  await assert.rejects(shell('mintid restore'), /--skip COUNT.*--moved/s);
  await shell('mintid restore --moved');
  assert.equal(await gap(), 0n);

  assert.equal(taken.length, codeBlocks(PAGE).length, 'every block has run');
});
