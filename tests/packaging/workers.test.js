// Users' own Workers under wrangler, minting under leases that they take through a service binding.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { assertRising, assertUnique, eventually } from '../support/checks.js';
import { codeBlocks } from '../support/docs.js';
import { Api } from '../support/server.js';
import { assertMinted, consumer, Project, rootTool } from './support.js';
import { SECRETS, wranglerDev } from './wrangler.js';

const project = await consumer('common', 'worker');
await project.run('node_modules/.bin/mintid', ['init', 'mintid']);
const serverProject = new Project(project.path('mintid'));
await serverProject.run('npm', ['install', '--omit=dev']);
const server = new Api((await wranglerDev({ after }, serverProject, SECRETS)).url);

async function startWorker(context, workerProject) {
  const worker = await wranglerDev(context, workerProject, { MINTID_TOKEN: await server.token('app', ['*']) });
  await eventually(() => /env\.MINTID .*\[connected\]/.test(worker.output), 60_000);
  return worker;
}

const app = await startWorker({ after }, project);

async function get(route, query) {
  const response = await fetch(`${app.url}/${route}?${new URLSearchParams(query)}`);
  assert.equal(response.status, 200, app.output.slice(-2_000));
  return response.json();
}

const take = async (source, count) => (await get('take', { source, count })).map(BigInt);

test('a Worker that builds a generator at its top level starts, and mints every format', async () => {
  assertMinted(await get('mint'), { isWorker: true });
});

test('it passes wrangler deploy --dry-run', async () => {
  await project.run(rootTool('wrangler'), ['deploy', '--dry-run']);
});

/** After this long, the next call needs a lease. */
const FIRST_WINDOWS_MS = 3_500;

const KINDS = {
  snowflake: { kind: 'snowflake' },
  cached: { kind: 'sequence' },
  strict: { kind: 'sequence', order: 'strict' },
};

for (const [kind, definition] of Object.entries(KINDS)) {
  test(`${kind}: concurrent requests share a generator`, async () => {
    const source = `${kind}-crowd`;
    await server.define(source, definition);
    const lists = [];
    // The first round finds no generator. In the later ones, some calls want more than is held.
    for (let round = 0; round < 4; round++) {
      const counts = Array.from({ length: 30 }, (_, index) => (index % 3 ? 1 : 10 ** round * (index % 7)));
      lists.push(...(await Promise.all(counts.map((count) => take(source, count)))));
      assert.deepEqual(
        lists.slice(-30).map((ids) => ids.length),
        counts,
      );
    }
    for (const ids of lists) assertRising(ids);
    assertUnique(lists);
  });

  for (const ending of ['finish', 'cancel']) {
    test(`${kind}: no call waits for a request that came to ${ending} in mid-refill`, async () => {
      const source = `${kind}-${ending}`;
      await server.define(source, definition);
      await take(source, 0);
      if (kind === 'snowflake') await sleep(FIRST_WINDOWS_MS);
      await get(ending, { source, count: 5_000 });
      const lists = await Promise.all([1, 5_000, 1, 5_000].map((count) => take(source, count)));
      assert.equal(assertUnique(lists), 10_002);
      assert.equal((await get('counts')).abandonedAndSettled, 0, 'the abandoned call has died with its request');
    });
  }
}

/** Sends requests at once, under the default quota, and gives the number of leases that they asked for. */
async function burst(source, requests, count, keep = 'generator') {
  const before = await get('counts');
  const lists = await get('burst', { source, requests, count, keep });
  assert.equal(assertUnique(lists.map((ids) => ids.map(BigInt))), requests * count);
  return (await get('counts')).sent - before.sent;
}

for (const keep of ['generator', 'client']) {
  test(`a burst shares leases, in a Worker that keeps the ${keep}`, async () => {
    const source = `burst-${keep}`;
    await server.define(source, KINDS.snowflake);
    assert.ok((await burst(source, 200, 1, keep)) < 16, 'in a new isolate');
    await sleep(FIRST_WINDOWS_MS);
    assert.ok((await burst(source, 200, 1, keep)) < 16, 'after a lull');
  });
}

test('a burst of batches is served within the quota', async () => {
  await server.define('batches', KINDS.cached);
  await burst('batches', 100, 5_000);
});

test('an open that dies with its request holds up no other', async () => {
  await server.define('opening', KINDS.cached);
  await get('cancel', { source: 'opening', count: 1 });
  const [id] = await take('opening', 1);
  assert.ok(id > 1n, 'the lost lease is a gap');
});

test('a renewal ahead of need outlives the request that started it', async () => {
  await server.define('ahead', KINDS.cached);
  const ids = await take('ahead', 1);
  const before = await get('counts');
  await eventually(async () => {
    ids.push(...(await take('ahead', 1)));
    return (await get('counts')).sent > before.sent;
  });
  await eventually(async () => (await get('counts')).answered > before.answered);
  ids.push(...(await take('ahead', 100)));
  assert.deepEqual(
    ids,
    ids.map((_, index) => BigInt(index + 1)),
    'no lease was lost',
  );
});

test('the Worker in the manual', async (t) => {
  await server.define('orders', KINDS.cached);
  const [binding, worker] = codeBlocks('docs/runtimes.md', 'Inside a Worker');
  const manual = await consumer();
  manual.write(
    'wrangler.toml',
    `name = "manual"\nmain = "worker.js"\ncompatibility_date = "2026-01-01"\n${binding.code}`,
  );
  manual.write('worker.js', worker.code);
  const { url } = await startWorker(t, manual);
  for (const id of ['1', '2', '3']) assert.equal(await (await fetch(url)).text(), id);
});
