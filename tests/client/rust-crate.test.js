// The crate as its users get it: from git, and packaged.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { inspect } from 'mintid';
import { assertRising, assertUnique, timeOf } from '../support/checks.js';
import { scratchFolder, startServer } from '../support/server.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const TARGET = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? 'target', 'consumer');
const run = (command, args, cwd, env) =>
  promisify(execFile)(command, args, {
    cwd,
    env: { ...process.env, CARGO_TARGET_DIR: TARGET, ...env },
    maxBuffer: 1e8,
  });

/** A repository of the workspace as it stands, committed or not. */
async function snapshot() {
  const folder = scratchFolder();
  const { stdout } = await run('git', ['ls-files', '--cached', '--others', '--exclude-standard'], ROOT);
  for (const path of stdout.split('\n').filter((path) => path && existsSync(join(ROOT, path)))) {
    cpSync(join(ROOT, path), join(folder, path), { recursive: true, verbatimSymlinks: true });
  }
  const settings = ['-c', 'user.name=test', '-c', 'user.email=test@localhost', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Snapshot']])
    await run('git', [...settings, ...args], folder);
  return folder;
}

const repository = await snapshot();

test('a native program mints every format, and leased IDs, and repeats none after a fork or a restart', async (context) => {
  const project = scratchFolder();
  cpSync(join(ROOT, 'tests/native'), project, { recursive: true });
  const manifest = join(project, 'Cargo.toml');
  writeFileSync(
    manifest,
    readFileSync(manifest, 'utf8').replace(/path = ".*"/, `git = "${pathToFileURL(repository)}"`),
  );
  await run('cargo', ['build', '-q'], project);

  const server = await startServer(context);
  await server.define('events', { kind: 'snowflake' });
  await server.define('orders', { kind: 'sequence' });
  await server.define('tickets', { kind: 'sequence', order: 'strict' });
  const token = await server.token('native', ['events', 'orders', 'tickets', 'missing']);
  const env = { MINTID_URL: server.url, MINTID_TOKEN: token, NO_PROXY: '127.0.0.1' };
  const sources = ['events', 'orders', 'tickets', 'missing', 'other'];
  const outputs = await Promise.all([1, 2].map(() => run(join(TARGET, 'debug/consumer'), sources, project, env)));
  const printed = (name) => outputs.map(({ stdout }) => stdout.match(new RegExp(`(?<=^${name} ).*`, 'gm')));
  const first = (name) => printed(name)[0][0];

  const formats = ['uuidv4', 'uuidv7', 'ulid', 'ksuid', 'typeid'].map((name) => inspect(first(name))[0]);
  assert.deepEqual(
    formats.map(({ format, version = '' }) => format + version),
    ['uuid4', 'uuid7', 'ulid', 'ksuid', 'typeid7'],
  );
  assert.match(first('nanoid'), /^[\w-]{21}$/);
  assert.equal(inspect(first('fixed'), { layout: 'standard' })[0].fields.worker, 7);
  for (const source of ['events', 'orders', 'tickets']) {
    const lists = printed(source).map((ids) => ids.map(BigInt));
    for (const ids of lists) assertRising(ids);
    assert.equal(assertUnique([...lists, await server.ids(source, 100)]), 20_100);
  }
  assert.ok(Math.abs(Date.now() - timeOf(BigInt(first('events')))) < 60_000);
  assert.deepEqual(['missing', 'other'].map(first), ['unknown_source', 'forbidden']);

  const forked = await run(join(TARGET, 'debug/forked'), [], project, env);
  const lines = forked.stdout.trim().split('\n');
  assert.equal(new Set(lines).size, 22, forked.stdout);
  assert.deepEqual(
    lines.filter((line) => /^\w+ [a-z_]+$/.test(line)),
    ['fixed conflict'],
  );
  const workers = lines
    .filter((line) => line.startsWith('events'))
    .map((line) => (BigInt(line.slice(7)) >> 12n) & 1023n);
  assert.notEqual(...workers);

  const runFixed = async () => (await run(join(TARGET, 'debug/fixed'), [], project)).stdout.split(' ').map(BigInt);
  assertRising([...(await runFixed()), ...(await runFixed())]);

  await server.define('invoices', { kind: 'series', format: '{key}-{n:3}' });
  env.MINTID_TOKEN = await server.token('native', ['invoices']);
  const invoices = await run(join(TARGET, 'debug/invoice'), [], project, env);
  assert.equal(invoices.stdout, 'acme-001 1\nacme-002 2\nacme-001 1\ninvalid_argument\n');
});

test('the manual shows the transport that is tested', () => {
  const [open] = /^fn open.*?^}/ms.exec(readFileSync(join(ROOT, 'tests/native/src/main.rs'), 'utf8'));
  assert.ok(readFileSync(join(ROOT, 'docs/rust.md'), 'utf8').includes(open));
});

test('the crate packages without a warning, with its README and licence', async () => {
  const { stderr } = await run('cargo', ['package', '--locked', '-p', 'mintid'], repository);
  assert.doesNotMatch(stderr, /warning/);
  const { stdout } = await run('cargo', ['package', '--list', '-p', 'mintid'], repository);
  assert.match(stdout, /^LICENSE\nREADME.md$/m);
});
