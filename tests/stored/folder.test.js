// A release's data folder opens whole, and minting goes on above it.
import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertProblem } from '../support/checks.js';
import { mintid } from '../support/cli.js';
import { scratchFolder, startServer } from '../support/server.js';
import { assertGoesOn, draw, reopen } from './checks.js';
import {
  assertCovers,
  releasesWith,
  startEmbedding,
  startWorkerAt,
  stored,
  storedPath,
  unpack,
  unpackInPlace,
} from './support.js';

const DIST = join(import.meta.dirname, '../../pkg/dist');

async function assertOpens(server, recorded) {
  const { name, state, history } = recorded;
  await reopen(server, recorded);
  const { paused: _, retired: __, ...marks } = state;
  assertCovers((await server.ok('GET', `/v1/sources/${name}`)).state, marks, name);
  if (history) assertCovers((await server.ok('GET', `/v1/sources/${name}/leases`)).leases, history, name);
  await assertGoesOn(server, recorded, { isExact: true });
}

async function assertHeld(server, recorded) {
  assertProblem(await draw(server, recorded), 503, 'unavailable');
  assertProblem(await server.request('POST', `/v1/sources/${recorded.name}/resume`), 409, 'conflict');
}

async function assertFolderOpens(t, server, sources) {
  const listed = (await server.ok('GET', '/v1/sources?retired=true')).sources.map(({ name }) => name);
  assert.deepEqual(listed, sources.map(({ name }) => name).sort());
  for (const recorded of sources) {
    await t.test(recorded.name, () => (recorded.state.restoring ? assertHeld : assertOpens)(server, recorded));
  }
}

for (const release of releasesWith('data.tar.gz')) {
  const sources = stored(release, 'sources');

  // Only then are its leases and fences still running.
  test(`${release}: a Worker opens the objects a moment after the release wrote them`, async (t) => {
    const at = Math.max(...sources.map(({ at }) => at));
    await assertFolderOpens(t, await startWorkerAt(t, at, { data: unpack(release) }), sources);
  });

  test(`${release}: mintid serve opens the folder today`, async (t) => {
    await assertFolderOpens(t, await startServer(t, { data: unpackInPlace(release) }), sources);
  });
}

for (const release of releasesWith('ordinary.backup')) {
  const sources = stored(release, 'sources');

  test(`${release}: a copy of the folder grants nothing`, async (t) => {
    const server = await startServer(t, { data: unpack(release) });
    assertProblem(await draw(server, sources[0]), 503, 'unavailable');
  });

  test(`${release}: restores that were cut off can be finished`, async (t) => {
    const server = await startServer(t, { data: unpackInPlace(release) });
    const held = sources.filter(({ state }) => state.restoring);
    for (const [name, group] of Map.groupBy(held, ({ restoringFrom }) => restoringFrom)) {
      const file = join(scratchFolder(), name);
      cpSync(storedPath(release, name), file);
      const only = group.map(({ name }) => `--source=${name}`);
      const { status, stdout, stderr } = await mintid(server, ['restore', file, '--skip', '1000', ...only]);
      assert.equal(status, 0, stdout + stderr);
    }
    for (const recorded of held) await t.test(recorded.name, () => assertGoesOn(server, recorded, { mayWait: true }));
  });

  test(`${release}: an application goes on with the sources that it declared`, async (t) => {
    const declared = sources.filter(({ isDeclared }) => isDeclared);
    const definitions = Object.fromEntries(declared.map(({ name, definition }) => [name, definition]));
    const app = await startEmbedding(t, { dist: DIST, data: unpack(release), sources: definitions });
    for (const recorded of declared) await t.test(recorded.name, () => assertOpens(app, recorded));
  });
}
