import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Api, scratchFolder } from '../support/server.js';
import { startWorker } from '../support/worker.js';
import { SeriesRun } from './series-run.js';
import { Site } from './site.js';

async function problemsOf(t, kills, server) {
  const site = new Site(server);
  const run = new SeriesRun(site);
  t.after(() => Promise.all([run.stop(), site.stop()]));
  await site.start();
  await run.start();
  while (site.kills < kills) {
    await run.advance();
    await site.kill();
  }
  t.diagnostic(`${run.documents.length} documents`);
  return run.audit();
}

test('a series has no gap and no repeat while the server and the network fail', async (t) => {
  assert.deepEqual(await problemsOf(t, 4), []);
});

test('the run finds a gap when the counter and the entry are stored apart', async (t) => {
  const options = { wrapper: '../faults/counter-apart-worker.js', data: scratchFolder() };
  const server = Object.assign(new Api(), {
    async start() {
      this.url = (await startWorker({ after: (kill) => Object.assign(this, { kill }) }, options)).url;
    },
  });
  assert.match((await problemsOf(t, 3, server)).join('\n'), /a gap before/);
});
