// Where WebAssembly is off: `mintid` says so, and `mintid/js` works. A strict policy in Chromium is in browsers.test.js.
import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { after, test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { codeBlocks } from '../support/docs.js';
import { startServer } from '../support/server.js';
import { assertMinted, consumer, leasing, TOOLS, tool } from './support.js';

const project = await consumer('common', 'react-native');
const server = await startServer({ after });
const { connection, assertLeased } = await leasing(server);

project.write('plain.js', project.read('mint.js').replaceAll("'mintid", "'mintid/js"));

const LIMITS = {
  'node --jitless': ['node --jitless', /WebAssembly is missing or turned off/],
  // Only Linux enforces this limit.
  ...(process.platform === 'linux' && {
    'a limit on address space': ['ulimit -v 2000000; node', /could not reserve its memory/],
  }),
};

for (const [name, [node, cause]] of Object.entries(LIMITS)) {
  test(`under ${name}`, async (t) => {
    const attempt = (source) => project.attempt('sh', ['-c', `${node} --input-type=module -e "$0"`, source]);

    await t.test('mintid names the cause and mintid/js', async () => {
      const { stdout } = await attempt(`import { uuidv7, inspect } from 'mintid'; import { v1 } from 'mintid/uuid';
        for (const call of [uuidv7, v1, () => inspect('1')]) try { call() } catch (error) { console.log(error.code, error.message) }`);
      const lines = stdout.trim().split('\n');
      assert.equal(lines.length, 3);
      for (const line of lines) assert.match(line, new RegExp(`^unsupported_runtime .*${cause.source}.*mintid/js`));
    });

    await t.test("mintid/js mints, and leases through the manual's fetch", async () => {
      const [{ code }] = codeBlocks('docs/runtimes.md', 'Without WebAssembly').slice(-1);
      const { stdout, output } = await attempt(`import { lease, mint } from './plain.js'; ${code}
        console.log(JSON.stringify([mint(), await lease({ ...${JSON.stringify(connection)}, fetch: plainFetch })]))`);
      assert.ok(stdout, output);
      const [minted, leased] = JSON.parse(stdout);
      assertMinted(minted);
      assertLeased(leased);
    });
  });
}

/** What the manual's store calls of `expo-sqlite`, on Node's SQLite. */
function expoDatabase(db) {
  return {
    execSync: (sql) => db.exec(sql),
    getFirstSync: (sql, ...values) => db.prepare(sql).get(...values) ?? null,
    runSync: (sql, ...values) => db.prepare(sql).run(...values),
    withTransactionSync(task) {
      db.exec('BEGIN');
      try {
        task();
        db.exec('COMMIT');
      } finally {
        if (db.isTransaction) db.exec('ROLLBACK');
      }
    },
  };
}

test('React Native, through Metro', async (t) => {
  const expo = {
    'expo-file-system': "export const Paths = { cache: { uri: 'file:///cache/' } };",
    'expo-sqlite':
      "export const openDatabaseSync = (_, __, folder) => folder === 'file:///cache/' && globalThis.SQLITE;",
  };
  for (const [name, source] of Object.entries(expo)) {
    mkdirSync(project.path('node_modules', name));
    project.write(`node_modules/${name}/index.js`, source);
  }
  const { code } = codeBlocks('docs/runtimes.md', 'React Native').find(({ code }) => code.includes('expo-sqlite'));
  project.write('store.js', code);
  const flags = ['--config', 'metro.config.cjs', '--platform', 'android', '--minify', 'false', '--out', 'bundle.js'];
  await project.run(tool('metro'), ['build', 'app.js', ...flags], { TOOLS, NODE_PATH: TOOLS });
  assert.doesNotMatch(project.read('bundle.js'), /new WebAssembly/);

  const source = await server.newSource({ kind: 'sequence' });
  const token = await server.token('phone', ['numbers', source]);
  const SETTINGS = { source, connection: { ...connection, token }, replies: {} };
  const SQLITE = expoDatabase(new DatabaseSync(project.path('leases.db')));

  /** A response has no stream there. */
  async function fetchAndRecord(url, init) {
    const response = await fetch(url, init);
    const [{ ok, status, headers }, text] = [response, await response.text()];
    SETTINGS.replies[url] = [...(SETTINGS.replies[url] ?? []), { text, headers: Object.fromEntries(headers) }];
    return { ok, status, headers, json: async () => JSON.parse(text) };
  }

  async function runInNode() {
    // Timers are plain numbers there.
    const timers = { setTimeout: (task, ms) => Number(setTimeout(task, ms).unref()), clearTimeout, queueMicrotask };
    const entropy = { getRandomValues: (bytes) => crypto.getRandomValues(bytes) };
    const provided = { ...timers, URL, AbortController, performance, crypto: entropy, fetch: fetchAndRecord };
    const printed = await new Promise((print) => {
      runInNewContext(project.read('bundle.js'), { ...provided, SETTINGS, SQLITE, print, WebAssembly: undefined });
    });
    return JSON.parse(printed);
  }

  let first;
  await t.test("with React Native's globals alone, it mints, leases and keeps a reserve in SQLite", async () => {
    first = await runInNode();
    assert.equal(first.error, undefined);
    assertMinted(first.minted);
    assertLeased(first.leased);
    assert.deepEqual(first.stored, ['1', '2']);
    const [restarted] = (await runInNode()).stored;
    assert.ok(restarted > 2 && restarted <= 500, `${restarted} is from the same reserve`);
  });

  const hermes = { 'linux x64': 'linux64-bin', 'darwin x64': 'osx-bin' }[`${process.platform} ${process.arch}`];
  await t.test('on Hermes', { skip: !hermes && 'Hermes has no build for this machine' }, async () => {
    const parts = [
      `globalThis.SETTINGS = ${JSON.stringify(SETTINGS)};`,
      ...['hermes-globals.js', 'bundle.js'].map((file) => project.read(file)),
    ];
    project.write('hermes.js', parts.join('\n'));
    const { stdout, output } = await project.attempt(join(TOOLS, 'hermes-engine-cli', hermes, 'hermes'), [
      '-w',
      'hermes.js',
    ]);
    assert.match(stdout, /^\{"minted"/, output);
    const { minted, leased, stored } = JSON.parse(stdout);
    assertMinted(minted);
    assert.deepEqual([leased, stored], [first.leased, first.stored]);
  });
});
