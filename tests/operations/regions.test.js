// Regions on workerd, with simulated distances and outages.
import assert from 'node:assert/strict';
import { after, before, beforeEach, describe, test } from 'node:test';
import { connect } from 'mintid';
import { connectAdmin, REGIONS } from 'mintid/admin';
import { BenchServer } from '../../bench/server.ts';
import { bundleWorker } from '../../bench/workers.ts';
import { assertUnique } from '../support/checks.js';
import { mintid } from '../support/cli.js';
import { Api, scratchFolder, startServer } from '../support/server.js';
import { fails, newFile, STRICT, stateOf, succeeds } from './support.js';

const THREE = ['enam', 'weur', 'apac'];

describe('a Worker whose regions are 5, 80 and 200 ms away', () => {
  let server;
  let api;
  let admin;
  const control = async (name, body = null) => JSON.parse(await server.send('POST', `/${name}`, body)).value;
  const mint = async (name, token = server.token) =>
    BigInt((await api.ok('POST', `/v1/sources/${name}/ids`, undefined, token)).ids[0]);
  const leasesByRegion = async (name) =>
    Object.fromEntries((await admin.get(name)).state.regions.map(({ region, leases }) => [region, leases]));
  /** Of 1,024 worker IDs in three parts, the first region has the highest. */
  const regionOf = (id) => THREE[[682n, 341n, 0n].findIndex((first) => ((id >> 12n) & 1023n) >= first)];

  before(async () => {
    server = await BenchServer.start(
      bundleWorker("export { Coordinator, default } from '../tests/support/regions-worker.js';"),
    );
    api = new Api(server.url);
    admin = connectAdmin({ url: server.url, token: server.token });
    await admin.define('orders', { kind: 'snowflake', regions: THREE, public: true });
    await admin.define('striped', { kind: 'sequence', stripes: 3 });
    await control('next', 'snowflakes');
  });
  beforeEach(() => control('hang', []).then(() => control('chill')));
  after(() => server[Symbol.asyncDispose]());

  test('each region has an object there, and a holder is served by the nearest', async () => {
    const places = await control('places');
    assert.deepEqual([places.orders, places['orders@weur'], places['orders@apac']], THREE);
    await mint('orders');
    const before = await leasesByRegion('orders');
    for (let lease = 0; lease < 3; lease++)
      await api.ok('POST', '/v1/sources/orders/leases', { ms: 5000 }, server.token);
    assert.deepEqual(await leasesByRegion('orders'), { ...before, weur: before.weur + 3 });
  });

  test('a cold isolate mints with any one region, the first stripe or the catalog hung', async () => {
    const ids = [];
    for (const hung of [...THREE, '#catalog']) {
      await control('hang', [hung, 'striped']);
      for (const next of [() => mint('orders'), () => mint('orders', null), () => control('next', 'snowflakes')]) {
        await control('chill');
        assert.notEqual(regionOf(BigInt(await next())), hung);
      }
      ids.push(await mint('striped'));
    }
    assert.equal(new Set(ids).size, 4);
  });

  test("one holder's Snowflakes rise when its region hangs", async () => {
    await mint('orders');
    const ids = await connect({ url: server.url, token: server.token }).open('orders');
    const minted = [await ids.next()];
    await control('hang', [regionOf(minted[0])]);
    while (regionOf(minted.at(-1)) === regionOf(minted[0])) {
      await new Promise((resolve) => setTimeout(resolve, 20));
      minted.push(await ids.next());
    }
    assert.ok(minted.every((id, index) => index === 0 || minted[index - 1] < id));
  });

  test('an operator is told which region is down, and a scrape with the metrics scope shows it', async () => {
    const token = await admin.token({ subject: 'prom', sources: ['orders'], scopes: ['metrics'], ttlMs: 60_000 });
    await control('hang', ['enam']);
    const [{ state, warnings }, { text }] = await Promise.all([
      admin.get('orders'),
      api.request('GET', '/metrics', { token }),
      assert.rejects(admin.pause('orders'), { code: 'unavailable', message: /region enam cannot be reached/ }),
    ]);
    assert.deepEqual(
      state.regions.map(({ up }) => up),
      [false, true, true],
    );
    assert.match(warnings[0], /region enam does not serve/);
    assert.match(text, /^mintid_region_up\{source="orders",region="enam"\} 0$/m);
    assert.match(text, /^mintid_region_up\{source="orders",region="weur"\} 1$/m);
    assert.doesNotMatch(text, /striped/);
    assert.equal((await api.request('GET', '/v1/sources/orders', { token })).status, 403);
  });

  test('a region that is down fails a change before any other is sealed', async () => {
    await admin.define('moving', { kind: 'sequence', regions: ['enam', 'weur'] });
    await control('hang', ['apac']);
    await assert.rejects(admin.regions('moving', THREE), { message: /region apac cannot be reached/ });
    await control('hang', []);
    assert.deepEqual(
      (await admin.get('moving')).state.regions.map(({ region, up }) => up && region),
      ['enam', 'weur'],
    );
  });

  test('a declaration gains and loses regions while it serves', async () => {
    const ids = [];
    for (const regions of [undefined, ['weur', 'apac'], undefined]) {
      await control('declare', { late: { kind: 'sequence', regions, step: 1, max: 1_000_000 + ids.length } });
      do ids.push(await control('next', 'late'));
      while (String((await admin.get('late')).regions) !== String(regions));
    }
    assert.equal(new Set(ids).size, ids.length);
  });

  test('a location counts for a source that was asked for before it was defined', async () => {
    assert.equal((await api.request('POST', '/v1/sources/early/ids', { token: server.token })).status, 404);
    await admin.define('early', { kind: 'sequence', order: 'strict', location: 'enam' });
    await control('chill');
    assert.equal(await mint('early'), 1n);
    assert.equal((await control('places'))['early#0@enam'], 'enam');
    await control('hang', ['early']);
    assert.equal(await mint('early'), 2n);
  });

  test('callers with no token cause one write for readiness, however many isolates there are', async () => {
    const written = async () => {
      const { text } = await api.request('GET', '/metrics', { token: server.token });
      return Number(/^mintid_isolate_catalog_rows_written_total (\d+)/m.exec(text)[1]);
    };
    await api.ok('GET', '/readyz', undefined, null);
    const [first, before] = [await written(), await written()];
    await new Promise((resolve) => setTimeout(resolve, 2_100));
    await api.ok('GET', '/readyz', undefined, null);
    assert.ok((await written()) - before <= before - first);
  });

  test('every name in REGIONS is a region', async () => {
    const { changes } = await admin.plan('everywhere', { define: { kind: 'snowflake', regions: [...REGIONS] } });
    assert.deepEqual(changes.find(({ key }) => key === 'regions').to, REGIONS);
  });
});

test('mintid source regions plans a change, makes it, and undoes it', async (t) => {
  const server = await startServer(t);
  await server.define('orders', { kind: 'sequence', maxPerDay: 1000 });
  await server.define('tickets', STRICT);
  await server.lease('orders', { count: 250 });
  const plan = await succeeds(server, 'source', 'regions', 'orders', 'enam', 'WEUR,apac', '--dry-run');
  assert.match(plan, /regions: none -> \["enam","weur","apac"\]/);
  assert.equal((await stateOf(server, 'orders')).regions, undefined);

  const { stdout, stderr } = await mintid(server, ['source', 'regions', 'orders', ...THREE]);
  assert.deepEqual(JSON.parse(stdout).regions, THREE);
  assert.match(stderr, /take a new backup/);
  assert.ok(Number((await server.lease('orders', { count: 100 })).first) > 250);
  assert.match((await server.request('GET', '/metrics')).text, /^mintid_day_used_ratio\{source="orders"\} 0.35$/m);
  assert.equal(JSON.parse(await succeeds(server, 'source', 'regions', 'orders', 'none')).stripes, 1);
  assert.match(await fails(server, 'source', 'regions', 'orders', 'mars'), /"mars" is no region/);
  assert.match(await fails(server, 'source', 'regions', 'tickets', 'weur'), /strict sequence cannot have regions/);
});

test('a takeover and a move each bring every region back, above all that it had granted', async (t) => {
  const journal = scratchFolder();
  const [numbers, windows] = [[], []];
  async function draw(server) {
    for (let round = 0; round < 3; round++) {
      numbers.push(await server.ids('orders', 40));
      windows.push(await server.lease('events', { ms: 60_000 }));
    }
  }
  const lost = await startServer(t, { args: ['--journal', journal] });
  await lost.define('orders', { kind: 'sequence', regions: THREE });
  await lost.define('events', { kind: 'snowflake' });
  await draw(lost);
  await lost.ok('PATCH', '/v1/sources/events', { regions: THREE });
  await draw(lost);
  await lost.kill();

  const heir = await startServer(t, { args: ['--journal', journal] });
  await succeeds(heir, 'restore', '--take-over');
  await draw(heir);
  const [file, next] = [newFile(), await startServer(t)];
  await succeeds(heir, 'backup', file, '--final');
  await succeeds(next, 'restore', file, '--moved');
  await draw(next);

  assertUnique(numbers);
  const overlap = (one, other) =>
    one !== other && one.worker === other.worker && one.from < other.until && other.from < one.until;
  assert.ok(!windows.some((one) => windows.some((other) => overlap(one, other))));
  assert.ok((await stateOf(next, 'events')).regions.every(({ up }) => up));
});
