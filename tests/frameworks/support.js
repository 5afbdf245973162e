import assert from 'node:assert/strict';
import { copyFileSync, linkSync, mkdirSync, readdirSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ensurePackages } from '../../scripts/toolchain.mjs';
import { assertMinted, consumer } from '../packaging/support.js';
import { assertUnique, eventually } from '../support/checks.js';

const PACKAGES = join(import.meta.dirname, 'packages');

/** Turbopack follows no symbolic link out of a project, and the packages take a gigabyte. */
function linkTree(from, to) {
  mkdirSync(to, { recursive: true });
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory()) linkTree(source, target);
    else if (entry.isSymbolicLink()) symlinkSync(readlinkSync(source), target);
    else if (entry.name !== '.package-lock.json') {
      try {
        linkSync(source, target);
      } catch {
        copyFileSync(source, target);
      }
    }
  }
}

/** The application in `apps/NAME`, with the packed tarball and the frameworks. */
export async function application(name) {
  ensurePackages(PACKAGES);
  const project = await consumer('common', ...['common', name].map((app) => join(import.meta.dirname, 'apps', app)));
  linkTree(join(PACKAGES, 'node_modules'), project.path('node_modules'));
  return project;
}

/** Checks `apps/common/answer.js`, which `worker` serves under `/ids` with leases from `server`. */
export async function assertWorksAsAWorker(t, worker, server) {
  await server.define('numbers', { kind: 'sequence' });
  const token = await server.token('app', ['numbers']);
  async function get(action, more) {
    const response = await fetch(
      `${worker.url}/ids?${new URLSearchParams({ action, url: server.url, token, ...more })}`,
    );
    assert.equal(response.status, 200, worker.output.slice(-2_000));
    return response.json();
  }
  const take = async (count) => (await get('take', { count })).map(BigInt);

  await t.test('it mints every format', async () => assertMinted(await get('mint'), { isWorker: true }));

  await t.test('requests share a lease, and its renewal outlives the one that started it', async () => {
    const ids = await take(1);
    const before = await get('counts');
    await eventually(async () => ids.push(...(await take(1))) && (await get('counts')).sent > before.sent, 60_000);
    await eventually(async () => (await get('counts')).answered > before.answered);
    ids.push(...(await take(100)));
    assert.deepEqual(
      ids,
      ids.map((_, index) => BigInt(index + 1)),
    );
  });

  await t.test('no call waits for a request that has ended in mid-refill', async () => {
    await get('abandon', { count: 50_000 });
    assert.equal(assertUnique(await Promise.all([1, 5_000, 1, 5_000].map(take))), 10_002);
  });
}
