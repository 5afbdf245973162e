import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { eventually } from '../support/checks.js';
import { minioFor, NEEDS_MINIO } from '../support/minio.js';
import { scratchFolder } from '../support/server.js';
import { FaultRun } from './run.js';
import { SeriesRun } from './series-run.js';
import { Site } from './site.js';
import { SOURCES } from './sources.js';

async function startRun(t, site) {
  const run = new FaultRun(site);
  t.after(() => Promise.all([run.stop(), site.stop()]));
  await site.start();
  await run.start();
  await eventually(() => Object.values(run.report().sources).every(({ ids }) => ids > 0), 60_000);
  return run;
}

async function assertSound(t, run, names) {
  await run.heal(names);
  const { sources, duplicates } = run.report();
  t.diagnostic(`${run.ids} IDs`);
  assert.deepEqual(run.problems, []);
  assert.equal(duplicates, 0, JSON.stringify(sources));
}

test('no ID repeats while the server, the network, clients and clocks fail', async (t) => {
  const site = new Site();
  const run = await startRun(t, site);
  while (site.kills < 5 || Object.values(run.report().faults).includes(0)) {
    await run.round();
    await site.kill();
  }
  await assertSound(t, run);
});

test('no ID repeats and a series stays whole when the folder is lost again and again', NEEDS_MINIO, async (t) => {
  const site = Site.onS3(await minioFor(t));
  const [run, series] = [await startRun(t, site), new SeriesRun(site)];
  t.after(() => series.stop());
  await series.start();
  while (site.losses < 3) {
    await Promise.all([run.round(), series.advance()]);
    await site.loseAllAndRestore('--take-over');
  }
  await series.advance();
  assert.deepEqual(await series.audit(), []);
  await assertSound(t, run);
});

test('no ID repeats when the journal is lost too, and a backup is restored under live holders', async (t) => {
  const [site, file] = [new Site(), join(scratchFolder(), 'ids.backup')];
  const run = await startRun(t, site);
  await site.command('backup', file);
  await run.round();
  await site.loseAllAndRestore(file, '--skip', '1,000,000,000,000');
  // With no journal, a Snowflake source waits for a minute.
  const sequences = Object.keys(SOURCES).filter((name) => SOURCES[name].definition.kind === 'sequence');
  await assertSound(t, run, sequences);
});

test('the run finds duplicates when all is lost, and the sources are defined anew', async (t) => {
  const site = new Site();
  const run = await startRun(t, site);
  await site.loseAll();
  await run.define();
  await eventually(() => run.report().duplicates > 0, 60_000);
});
