// The coordinator inside an application's own Worker, under wrangler.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { linkedConsumer, Project, ROOT } from '../packaging/support.js';
import { SECRETS, wranglerDev } from '../packaging/wrangler.js';
import { assertUnique, eventually, timeOf } from '../support/checks.js';
import { codeBlocks, shellEnvironment } from '../support/docs.js';
import { Api, scratchFolder } from '../support/server.js';

const project = linkedConsumer('embedded');
const app = await wranglerDev({ after }, project, SECRETS);
const mounted = new Api(`${app.url}/my/ids`);

const call = async (route, body = {}) =>
  (await fetch(`${app.url}/${route}`, { method: 'POST', body: JSON.stringify(body) })).json();
const take = (source, definition, more) => call('take', { source, definition, ...more });
const describe = (source) => mounted.ok('GET', `/v1/sources/${source}`);

test('one client serves handlers, Durable Objects and queues', async () => {
  assert.deepEqual([await call('order'), await call('isSame')], ['1', true]);
  await call('enqueue');
  const [queued] = await eventually(() => call('queued').then((ids) => ids.length > 0 && ids));
  assert.equal(assertUnique([['1', queued, await call('cart'), await call('order')].map(BigInt)]), 4);
});

for (const [source, definition] of Object.entries({
  flakes: { kind: 'snowflake', location: 'weur' },
  runs: { kind: 'sequence', stripes: 3 },
  tickets: { kind: 'sequence', order: 'strict' },
})) {
  test(`a new isolate makes one call for its first ID of ${source}, which also creates the source`, async () => {
    const answers = [await take(source, definition), await take(source, definition)];
    const placed = definition.location && { locationHint: definition.location };
    for (const { calls } of answers) assert.deepEqual(calls, [{ name: source, ...placed }], JSON.stringify(answers));
    assertUnique(answers.map(({ ids }) => ids.map(BigInt)));
    assert.equal((await describe(source)).kind, definition.kind);
  });
}

test('isolates that create a source at the same time, each with a crowd, repeat nothing', async () => {
  const answers = await Promise.all(
    [1, 2, 3, 4].map(() => take('race', { kind: 'sequence', stripes: 2 }, { crowd: 50 })),
  );
  assert.equal(assertUnique(answers.map(({ ids }) => ids.map(BigInt))), 200);
  for (const { calls } of answers) assert.ok(calls.length <= 5, JSON.stringify(calls));
});

test('a series is declared in the same way', async () => {
  const issue = (ref) => call('issue', { source: 'bills', definition: { kind: 'series', format: 'B-{n:3}' }, ref });
  assert.deepEqual([await issue('a'), await issue('b'), await issue('a')], ['B-001', 'B-002', 'B-001']);
});

for (const [source, definition] of [
  ['many-flakes', { kind: 'snowflake', layout: 'js53' }],
  ['many-runs', { kind: 'sequence' }],
  ['many-tickets', { kind: 'sequence', order: 'strict' }],
  ['many-bills', { kind: 'series' }],
]) {
  test(`more calls in one request than a Worker has timers all resolve: ${source}`, async () => {
    const { distinct, calls, message } = await call('burst', { source, definition, count: 11_000 });
    assert.ok(distinct === 11_000 && calls <= 30, message ?? `${distinct} IDs in ${calls} calls`);
  });
}

test("Cloudflare's limit on subrequests is named, and not retried", async () => {
  for (const thrown of ['Too many subrequests.', 'Too many API requests by single worker invocation.']) {
    const { code, message, calls } = await call('overLimit', { message: thrown });
    assert.deepEqual([code, calls], ['too_large', 1]);
    assert.match(message, /Cloudflare's limit on subrequests/);
  }
});

test('two namespaces keep their sources apart', async () => {
  const strict = { kind: 'sequence', order: 'strict' };
  const answers = [await take('twin', strict), await take('twin', strict, { binding: 'OTHER_NUMBERS' })];
  assert.deepEqual([answers[0].ids, answers[1].ids], [['1'], ['1']]);
});

for (const namespace of ['exports', 'jurisdiction', 'prefix', 'suffix']) {
  test(`a namespace by ${namespace} has its own sources and catalog, and its requests share a lease`, async () => {
    const [first, second] = [await call('through', { namespace }), await call('through', { namespace })];
    assert.deepEqual([first.plain, second.plain], ['1', '2'], JSON.stringify([first, second]));
    assert.notEqual(first.striped, second.striped);
    assert.deepEqual([second.stripes, second.listed], [4, ['plain', 'striped']]);
  });
}

test('a namespace that is missing, or that scrambles names, is refused with the cause', async () => {
  assert.match((await call('through', { namespace: 'missing' })).message, /env\.staging.*Preview inherit no bindings/);
  assert.match((await call('through', { namespace: 'scrambled' })).message, /may add to a name/);
});

test('the application is its own admin', async () => {
  const { token, id, message } = await call('administer');
  assert.equal(id, '9007199254740993', message);
  assert.equal(await (await mounted.open('managed', {}, { token })).next(), 9007199254740994n);
});

test('requests that each open an offline reserve share one', async () => {
  await mounted.define('reserved', { kind: 'sequence' });
  assert.deepEqual([await call('reserve'), await call('reserve'), await call('reserve')], ['1', '2', '3']);
});

test("each owner's requests share a reserve with proofs, until one forgets it", async () => {
  await mounted.define('owned', { kind: 'sequence' });
  assert.deepEqual(await call('owned', { owner: 'ana' }), ['1', 'admin', '2']);
  assert.deepEqual(await call('owned', { owner: 'ben' }), ['501', 'admin', '502']);
  assert.deepEqual(await call('owned', { owner: 'ana', forgets: true }), ['3', 'admin', 'closed']);
  assert.deepEqual(await call('owned', { owner: 'ana' }), ['1001', 'admin', '1002']);
  assert.deepEqual(await call('owned', { owner: 'ben' }), ['503', 'admin', '504']);
});

test('a name that is not declared, a bad declaration and one that changes the meaning of IDs are refused', async () => {
  assert.equal((await take('undeclared')).code, 'unknown_source');
  assert.match((await take('typo', { kind: 'sequence', maxPerDya: '5' })).message, /maxPerDya/);
  await take('fixed', { kind: 'sequence', step: 2 });
  for (const definition of [
    { kind: 'sequence' },
    { kind: 'snowflake' },
    { kind: 'sequence', step: 2, order: 'strict' },
  ]) {
    assert.equal((await take('fixed', definition)).code, 'conflict');
  }
  assert.equal((await take('fixed', { kind: 'sequence', step: 2 })).ids.length, 1);
});

test("old and new code do not undo each other's changes, nor an operator's", async () => {
  const old = { kind: 'sequence', max: '100000', maxPerDay: '5000' };
  const standing = () => describe('deployed').then(({ max, maxPerDay }) => [max, maxPerDay]);
  await take('deployed', old);
  await mounted.ok('PATCH', '/v1/sources/deployed', { maxPerDay: '7000' });
  for (const definition of [{ ...old, max: '200000' }, old, { ...old, max: '200000' }, old]) {
    await take('deployed', definition);
    assert.deepEqual(await standing(), ['200000', '7000']);
  }
  await mounted.ok('DELETE', '/v1/sources/deployed');
  assert.equal((await take('deployed', { ...old, max: '300000' })).code, 'unknown_source');
});

test('the mounted routes need a token, and serve browsers and the command line', async () => {
  for (const path of ['/v1/sources/till/leases', '/v1/tokens']) {
    assert.equal((await mounted.request('POST', path, { token: null })).status, 401);
  }
  const token = await mounted.token('browser', ['till'], ['lease']);
  assert.equal(await (await mounted.open('till', {}, { token })).next(), 500n);
  const shell = new Project(scratchFolder());
  assert.match((await shell.run('sh', ['-c', 'mintid source list'], shellEnvironment(mounted))).stdout, /till/);
});

test("a request that is killed inside the package's wasm leaves a generator that works", async () => {
  const { wasKilled, id, message } = await call('kill');
  assert.ok(wasKilled && BigInt(id) > 100_000n, message);
});

for (const format of ['uuidv4', 'uuidv7', 'v1', 'typeid', 'nanoid']) {
  test(`after a request is killed inside ${format}, it mints and reseeds`, async () => {
    assert.deepEqual(await call('killFormat', { format }), { wasKilled: true, distinct: 101 });
  });
}

test('a rollback takes effect once the newer version has fallen silent, as far as it can', async () => {
  const old = { kind: 'sequence', max: '1000000' };
  const opened = { kind: 'sequence', max: '9000000', public: true };
  const isPublicAfter = async (minutes, ...definitions) => {
    await call('wait', { ms: minutes * 60_000 });
    for (const definition of definitions) assert.ok((await take('rolled', definition)).ids);
    return (await describe('rolled')).public;
  };
  assert.equal(await isPublicAfter(0, old, opened), true);
  for (let turn = 0; turn < 3; turn++) assert.equal(await isPublicAfter(2, old, opened), true);
  assert.equal(await isPublicAfter(4, old), false);
  assert.equal((await describe('rolled')).max, '9000000');
  assert.equal(await isPublicAfter(1, opened, old), false);
});

test('the Worker in the guide', async (t) => {
  const [binding, worker] = codeBlocks('docs/guides/worker.md', 'Set it up');
  const guide = linkedConsumer();
  guide.write(
    'wrangler.toml',
    `name = "guide"\nmain = "worker.js"\ncompatibility_date = "2026-01-01"\n${binding.code}`,
  );
  guide.write('worker.js', worker.code);
  const { url } = await wranglerDev(t, guide, {});
  const [first, second] = [BigInt(await (await fetch(url)).text()), BigInt(await (await fetch(url)).text())];
  assert.ok(second > first && Math.abs(timeOf(first) - Date.now()) < 60_000);
  assert.equal((await new Api(`${url}/mintid`).request('GET', '/v1/sources')).status, 401);
});

test("the guide's staging environment has sources of its own", async (t) => {
  const [binding, worker] = codeBlocks('docs/guides/worker.md', 'Set it up');
  const [staging] = codeBlocks('docs/guides/worker.md', 'Staging, and renaming the Worker');
  const guide = linkedConsumer();
  const head = 'name = "guide"\nmain = "worker.js"\ncompatibility_date = "2026-01-01"';
  guide.write('wrangler.toml', [head, binding.code, staging.code].join('\n'));
  guide.write('worker.js', worker.code);
  const { url, output } = await wranglerDev(t, guide, {}, { flags: ['--env', 'staging'] });
  assert.match(output, /mintid-journal-2/);
  assert.doesNotMatch(output, /WARNING/);
  assert.match(await (await fetch(url)).text(), /^\d+$/);
});

test('the ad impressions example, through a restart', async () => {
  const [example, state] = [linkedConsumer(join(ROOT, 'examples/ad-impressions')), scratchFolder()];
  const lists = [];
  for (let start = 0; start < 2; start++) {
    const stops = [];
    const { url } = await wranglerDev({ after: (stop) => stops.push(stop) }, example, SECRETS, { state });
    try {
      const json = async (address) => (await fetch(new URL(address, url))).json();
      const ads = await Promise.all(Array.from({ length: 100 }, () => json('/ad')));
      lists.push(ads.map((ad) => BigInt(ad.impression)));
      const [{ impression, click }] = ads;
      const shownAt = new Date(timeOf(BigInt(impression))).toISOString();
      assert.deepEqual(await json(click), { impression, shownAt, isAttributed: true });
      assert.equal((await json('/click?impression=1')).isAttributed, false);
      assert.equal((await fetch(`${url}/click?impression=nonsense`)).status, 400);

      const admin = new Api(`${url}/mintid`);
      const { leases } = await admin.ok('GET', '/v1/sources/impressions/leases');
      assert.ok(leases.length <= 5 * lists.length, `${leases.length} leases`);
      assert.equal((await admin.ok('GET', `/v1/sources/impressions/leases?id=${lists[0][0]}`)).leases.length, 1);
    } finally {
      await Promise.all(stops.map((stop) => stop()));
    }
  }
  assert.equal(assertUnique(lists), 200);
});

test("the example's own test passes", async () => {
  await new Project(ROOT).run(process.execPath, ['examples/ad-impressions/check.ts']);
});
