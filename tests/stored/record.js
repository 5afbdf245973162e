// Records what a release stores, from a built checkout of it: node tests/stored/record.js CHECKOUT COMMIT
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ADMIN_TOKEN, scratchFolder, TestServer } from '../support/server.js';
import { DOCUMENT_DATE, readRegister } from './checks.js';
import { startEmbedding, storedPath, storeOn } from './support.js';

const [checkout, release] = process.argv.slice(2);
const dist = resolve(checkout, 'pkg/dist');
const cli = join(dist, 'cli.js');
const { connect } = await import(join(dist, 'node/index.js'));

const DAY_MS = 86_400_000;
const layout = (epochMs, tickMs, ...bits) => ({
  epochMs,
  tickMs,
  fields: ['time', 'worker', 'sequence'].map((field, index) => [field, bits[index]]),
});

const KINDS = {
  snowflake: { kind: 'snowflake', quota: { workers: 7 } },
  devices: { kind: 'snowflake', layout: 'devices', offline: { workers: 1_000, maxMs: 30 * DAY_MS } },
  cached: { kind: 'sequence', start: '9007199254740993', step: 2, maxPerDay: '1000000' },
  strict: { kind: 'sequence', order: 'strict', maxPerDay: '1000000' },
  striped: { kind: 'sequence', stripes: 3, maxPerDay: '1000000', quota: { numbers: '9000', periodMs: 3_600_000 } },
  series: { kind: 'series', format: 'INV-{yyyy}-{n:5}', reset: 'year', timeZone: 'Europe/Berlin', start: '100' },
  'striped-series': { kind: 'series', format: '{key}/{n}', stripes: 4 },
};

/** Each takes a source that has been used, and leaves it in one state. */
const STATES = {
  serving() {},
  paused: (server, { name }) => server.ok('POST', `/v1/sources/${name}/pause`),
  retired: (server, { name }) => server.ok('DELETE', `/v1/sources/${name}`),
  blocked() {},
  /** A series has no fence. It skips, and only one of its keys has jumped so far. */
  async fenced(server, recorded) {
    const [path, since] = [`/v1/sources/${recorded.name}`, Date.now() - 1_000];
    if (recorded.definition.kind !== 'series') return server.ok('POST', `${path}/fence`, { since });
    await server.ok('POST', `${path}/restore`, { run: 'earlier', since, skip: '50' });
    await server.ok('POST', `${path}/release`, { run: 'earlier' });
    await issue(server, recorded, { key: 'acme', ref: 'after-the-skip' });
    for (const key of ['', 'müller']) recorded.following[key] = String(BigInt(recorded.following[key]) + 50n);
  },
};

/** The rest, with definitions that a later release may refuse for a new source. */
const OTHERS = {
  custom: { kind: 'snowflake', layout: layout(1_700_000_000_000, 10, 39, 8, 8), workers: [4, 99], public: true },
  'epoch-in-seconds': { kind: 'snowflake', layout: layout(1_767_225_600, 1, 43, 8, 12) },
  'six-digits': { kind: 'sequence', start: '100000', max: '999999', public: true, location: 'weur' },
  restriped: { kind: 'sequence', stripes: 3 },
  'striped-strict': { kind: 'sequence', order: 'strict', stripes: 2 },
  'no-separator': { kind: 'series', format: '{key}{n}' },
  'zone-bst': { kind: 'series', format: '{yyyy}-{n}', reset: 'year', timeZone: 'BST' },
  'odd-entries': { kind: 'series', format: '{yyyy}-{n}', reset: 'year' },
};

const DECLARED = {
  'declared-snowflake': KINDS.snowflake,
  'declared-striped': KINDS.striped,
  'declared-series': KINDS.series,
};

/** Restores that stop before their rows and their release: the definition, the backup, and the bound that was given. */
const CUT_OFF = {
  'restoring-snowflake': [KINDS.devices, 'ordinary', {}],
  'restoring-capped': [KINDS.striped, 'ordinary', {}],
  'restoring-unbounded': [{ kind: 'sequence', stripes: 2 }, 'ordinary', {}],
  'restoring-logged': [{ kind: 'sequence' }, 'ordinary', { past: '100000' }],
  'restoring-skipped': [{ kind: 'sequence', order: 'strict' }, 'ordinary', { skip: '500' }],
  'restoring-series-unbounded': [KINDS.series, 'ordinary', {}],
  'restoring-series-logged': [KINDS['striped-series'], 'ordinary', { logged: true }],
  'restoring-series-skipped': [KINDS.series, 'ordinary', { skip: '500' }],
  'moving-snowflake': [KINDS.devices, 'final', {}],
  'moving-striped': [KINDS.striped, 'final', {}],
  'moving-series': [KINDS['striped-series'], 'final', {}],
};

const sources = [];

function save(name, list) {
  writeFileSync(storedPath(release, `${name}.json`), `[\n${list.map((item) => JSON.stringify(item)).join(',\n')}\n]\n`);
}

async function issue(server, recorded, { key, ref, date = DOCUMENT_DATE }) {
  const { text, n } = await server.ok('POST', `/v1/sources/${recorded.name}/numbers`, {
    key: key || undefined,
    ref,
    date,
  });
  recorded.documents.push({ request: { key, ref, date }, text });
  if (date === DOCUMENT_DATE) recorded.following[key] = String(BigInt(n) + 1n);
}

async function useSeries(server, recorded) {
  Object.assign(recorded, { documents: [], following: {} });
  await issue(server, recorded, { key: 'acme', ref: 'last-year', date: '2025-12-31' });
  for (const key of ['', 'acme', 'müller']) for (const ref of ['a', 'b']) await issue(server, recorded, { key, ref });
  const period = recorded.definition.reset ? DOCUMENT_DATE.slice(0, 4) : undefined;
  await server.ok('POST', `/v1/sources/${recorded.name}/advance`, { past: '4100', key: 'acme', period });
  await issue(server, recorded, { key: 'acme', ref: 'after-the-jump' });
}

async function useIds(server, recorded) {
  const { name, definition } = recorded;
  const token = await server.token('till-1', [name]);
  recorded.issued = [...(await server.ids(name, 3)), ...(await server.ids(name, 3))].map(String);
  const online = definition.kind === 'snowflake' ? { ms: 60_000, offline: false } : { count: 50 };
  const requests = [online, ...(definition.offline ? [{ ms: DAY_MS, offline: true }] : [])];
  recorded.leases = [];
  for (const request of definition.order === 'strict' ? [] : requests) {
    recorded.leases.push({ ...(await server.lease(name, request, token)), offline: request.offline });
  }
}

async function use(server, name, definition, more) {
  const recorded = { name, definition, ...more };
  sources.push(recorded);
  if (!recorded.isDeclared) await server.define(name, definition);
  await (definition.kind === 'series' ? useSeries : useIds)(server, recorded);
  return recorded;
}

/** Notes how a source stands, apart from what changes with the clock. */
async function note(server, recorded) {
  const path = `/v1/sources/${recorded.name}`;
  const { state, ...source } = await server.ok('GET', path);
  const { spent: _, now: __, registerBytes: ___, workers, ...lasting } = state;
  const floors = workers && { online: workers.online.fencedUntil, offline: workers.offline.fencedUntil };
  Object.assign(recorded, { at: Date.now(), source, state: lasting, next: state.next, floors });
  if (source.kind === 'series') {
    recorded.register = await readRegister(server, recorded.name, Object.keys(recorded.following));
  } else recorded.history = (await server.ok('GET', `${path}/leases`)).leases;
}

async function recordSources(server) {
  for (const [kind, definition] of Object.entries(KINDS)) {
    for (const [state, enter] of Object.entries(STATES)) {
      const blocked = state === 'blocked' ? ['stolen-till'] : undefined;
      const recorded = await use(server, `${kind}-${state}`, { ...definition, blocked });
      // A retired source cannot be read.
      await note(server, recorded);
      await enter(server, recorded);
      if (state === 'retired') recorded.state.retired = true;
      else await note(server, recorded);
    }
  }
  const others = {};
  for (const [name, definition] of Object.entries(OTHERS)) others[name] = await use(server, name, definition);
  await server.ok('POST', '/v1/sources/restriped/stripes', { count: 2 });
  await server.ok('POST', '/v1/sources/striped-strict/advance', { past: '500' });
  await issue(server, others['odd-entries'], { key: 'acme ', ref: 'a' });
  await issue(server, others['odd-entries'], { key: 'acme', ref: 'far-ahead', date: '2062-06-01' });
  for (const recorded of Object.values(others)) await note(server, recorded);
}

async function recordDeclared(data) {
  const stops = [];
  const app = await startEmbedding({ after: (stop) => stops.push(stop) }, { dist, data, sources: DECLARED });
  for (const [name, definition] of Object.entries(DECLARED)) {
    await note(app, await use(app, name, definition, { isDeclared: true }));
  }
  await stops[0]();
}

/** The backups come from a twin of the folder. It alone has the sources that the folder is then left restoring. */
async function recordBackups(data) {
  const twin = new TestServer({ cli, data: scratchFolder() });
  cpSync(data, twin.data, { recursive: true, filter: (path) => !path.endsWith('stamp.json') });
  await twin.start();
  for (const [name, [definition, backup]] of Object.entries(CUT_OFF)) {
    await note(twin, await use(twin, name, definition, { restoringFrom: `${backup}.backup` }));
  }
  const env = { ...process.env, MINTID_URL: twin.url, MINTID_TOKEN: ADMIN_TOKEN };
  execFileSync(process.execPath, [cli, 'backup', storedPath(release, 'ordinary.backup')], { env });
  execFileSync(process.execPath, [cli, 'backup', storedPath(release, 'final.backup'), '--final'], { env });
  await twin.kill();
}

async function cutRestoresOff(server) {
  for (const recorded of sources.filter(({ restoringFrom }) => restoringFrom)) {
    const { name, restoringFrom } = recorded;
    const lines = readFileSync(storedPath(release, restoringFrom), 'utf8').trim().split('\n').map(JSON.parse);
    const { snapshot } = lines.find(({ source }) => source === name);
    // The command names its runs so.
    const backup = `${lines.at(-1).sha256}/`;
    const run = snapshot.final ? backup : (await server.ok('PUT', '/v1/restore', { backup })).run;
    await server.ok('POST', `/v1/sources/${name}/restore`, { run, snapshot, ...CUT_OFF[name][2] });
    assert.ok((await server.ok('GET', `/v1/sources/${name}`)).state.restoring);
    Object.assign(recorded, { at: Date.now(), state: { restoring: true } });
  }
}

async function recordTokens(server) {
  const tokens = [];
  for (const access of [
    { subject: 'browser', sources: ['orders'], scopes: ['lease'] },
    { subject: 'back-end', sources: ['*'], scopes: ['mint', 'lease'] },
    { subject: 'tenant', sources: ['invoices'], scopes: ['mint'], keys: ['acme'] },
  ]) {
    const claims = { ...access, ttlMs: 3_650 * DAY_MS };
    const { token } = await server.ok('POST', '/v1/tokens', claims);
    tokens.push({ at: Date.now(), claims, token });
  }
  save('tokens', tokens);
}

async function recordDevices(server) {
  const url = 'https://ids.example.com';
  const client = connect({ url, token: ADMIN_TOKEN, fetch: (to, init) => fetch(to.replace(url, server.url), init) });
  const devices = [];
  for (const source of ['cached', 'striped', 'devices']) {
    await server.define(source, KINDS[source]);
    const [offline, records] = [source === 'devices' ? { ms: DAY_MS } : { count: 100 }, {}];
    const ids = await client.open(source, { offline: { ...offline, store: storeOn(records) } });
    const issued = Array.from(await ids.take(3), String);
    const stock = await ids.stock();
    ids.close();
    devices.push({ at: Date.now(), url, source, offline, issued, stock, records });
  }
  save('devices', devices);
}

rmSync(storedPath(release, ''), { recursive: true, force: true });
mkdirSync(storedPath(release, ''));

const server = await new TestServer({ cli }).start();
await recordSources(server);
await server.stop();
await recordDeclared(server.data);
await recordBackups(server.data);
await cutRestoresOff(await server.start());
// So that the latest writes are in -wal files.
await server.kill();
execFileSync('tar', ['-czf', storedPath(release, 'data.tar.gz'), '--owner=0', '--group=0', '-C', server.data, '.']);
save('sources', sources);

const other = await new TestServer({ cli }).start();
await recordTokens(other);
await recordDevices(other);
await other.kill();
