// An application that embeds the server, under wrangler with its local D1, and is then deployed under another name.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { linkedConsumer } from '../packaging/support.js';
import { SECRETS, wranglerDev } from '../packaging/wrangler.js';
import { assertProblem } from '../support/checks.js';
import { Api, scratchFolder } from '../support/server.js';
import { issue, newFile, post, STRICT, stateOf, succeeds } from './support.js';

const sources = { invoices: { kind: 'series' }, tickets: STRICT, unused: STRICT, spare: STRICT };
const JOURNAL = 'd1_databases = [{ binding = "MINTID_JOURNAL", database_name = "shop-journal" }]';

/** Runs one deployment for as long as `use` takes. */
async function deploy({ name, state, binding = JOURNAL, options }, use) {
  const [project, stops] = [linkedConsumer(), []];
  project.write(
    'wrangler.toml',
    `name = "${name}"\nmain = "worker.js"\ncompatibility_date = "2026-01-01"\n${binding}
    durable_objects = { bindings = [{ name = "IDS", class_name = "Coordinator" }] }
    migrations = [{ tag = "v1", new_sqlite_classes = ["Coordinator"] }]`,
  );
  project.write(
    'worker.js',
    `import { embed } from 'mintid/worker';
    export { Coordinator } from 'mintid/worker';
    export default { fetch: (request, env) => embed(env.IDS, ${JSON.stringify({ sources, ...options })}).serve(request) };`,
  );
  try {
    await use(new Api((await wranglerDev({ after: (stop) => stops.push(stop) }, project, SECRETS, { state })).url));
  } finally {
    await Promise.all(stops.map((stop) => stop()));
  }
}

test('an application gains a journal by its binding, and once renamed starts nothing again', async () => {
  const state = scratchFolder();
  await deploy({ name: 'shop', state, binding: '', options: { journal: false } }, async (app) => {
    assert.deepEqual([await issue(app, 'a'), await app.ids('tickets')], ['1', [1n]]);
  });
  await deploy({ name: 'shop', state, binding: '' }, async (app) => {
    assert.equal(await issue(app, 'b'), '2');
    assertProblem(await post(app, 'unused/ids'), 409, 'conflict', /MINTID_JOURNAL.*mintid restore.*journal: false/);
  });
  await deploy({ name: 'shop', state }, async (app) => {
    assert.equal(await issue(app, 'c'), '3');
    assert.equal((await stateOf(app, 'unused')).next, '1');
    assert.match(await succeeds(app, 'backup', newFile()), /Wrote 4 sources/);
    assert.match(await succeeds(app, 'journal', 'status'), /^ok\n/);
  });
  await deploy({ name: 'shop-renamed', state }, async (app) => {
    for (const path of ['invoices/numbers', 'tickets/ids']) {
      assertProblem(await post(app, path, {}), 409, 'conflict', /belongs to another server.*--take-over.*staging/);
    }
    await succeeds(app, 'restore', '--take-over');
    assert.deepEqual([await issue(app, 'a'), await issue(app, 'd')], ['1', '4']);
    assert.ok((await app.ids('tickets'))[0] > 1n);

    await succeeds(app, 'backup', newFile(), '--final');
    assertProblem(await post(app, 'spare/ids'), 503, 'unavailable', /paused/);
  });
});
