import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { connectAdmin } from 'mintid/admin';
import { assertProblem } from '../support/checks.js';
import { shellEnvironment } from '../support/docs.js';
import { ADMIN_TOKEN, CLI, scratchFolder, startServer } from '../support/server.js';

const INVOICES = { kind: 'series', format: '{yyyy}-{n}', reset: 'year', timeZone: 'Asia/Tokyo', stripes: 2 };
const PATH = '/v1/sources/invoices';
const DATE = '2020-06-01';
const AWKWARD = '{"event":"granted","source":"orders","last":"900000"} \\" \\\\ \n é';

function mintid(server, ...args) {
  return new Promise((resolve) => {
    execFile(process.execPath, [CLI, ...args], { env: shellEnvironment(server) }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}

async function succeed(server, ...args) {
  const { status, stdout, stderr } = await mintid(server, ...args);
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

const issue = async (server, key, ref, date = DATE) =>
  (await server.ok('POST', `${PATH}/numbers`, { key, ref, date })).text;

async function registers(server) {
  const admin = connectAdmin({ url: server.url, token: ADMIN_TOKEN });
  const { keys } = await admin.keys('invoices');
  return Promise.all(keys.map(async ({ key }) => (await admin.numbers('invoices', { key })).numbers));
}

// One server issues numbers before and after its backup. Each test restores that on another.
const old = await startServer({ after });
const backup = join(scratchFolder(), 'backup.jsonl');
await old.define('invoices', INVOICES);
for (let sent = 0; sent < 620; sent += 20) {
  await Promise.all(Array.from({ length: 20 }, (_, index) => issue(old, 'acme', `order-${sent + index}`)));
}
for (const key of [undefined, 'globex', 'initech']) await issue(old, key, AWKWARD);
await succeed(old, 'backup', backup);
await issue(old, 'acme', 'late');
await issue(old, AWKWARD, AWKWARD);
await old.ok('POST', `${PATH}/advance`, { key: 'globex', period: '2020', past: '7' });
await old.ok('POST', `${PATH}/advance`, { key: 'acme', period: '2020', past: '621' });

/** A restore leaves a note beside its backup. */
function copyOfBackup() {
  const file = join(scratchFolder(), 'backup.jsonl');
  writeFileSync(file, readFileSync(backup));
  return file;
}

test('a restored series stays paused until it has a bound, and then repeats no number', async (t) => {
  const [server, file] = [await startServer(t), copyOfBackup()];
  const unbounded = await mintid(server, 'restore', file);
  assert.equal(unbounded.status, 1);
  assert.match(unbounded.stdout, /invoices:\n {2}STAYS PAUSED.*--skip COUNT/s);
  await server.request('POST', `${PATH}/resume`);
  assertProblem(await server.request('POST', `${PATH}/numbers`), 503, 'unavailable', /restore/);

  const args = ['restore', file, '--skip', '50', '--through', '2020-12-31'];
  assert.match(await succeed(server, ...args, '--dry-run'), /skips 50 numbers.*2020-12-31/s);
  await succeed(server, ...args);
  assert.equal(await issue(server, 'globex', AWKWARD), '2020-1');
  assert.equal(await issue(server, 'acme', 'new'), '2020-671');
  assert.equal(await issue(server, AWKWARD, 'new'), '2020-51');
  assert.equal(await issue(server, 'acme', 'next year', '2021-01-01'), '2021-1');
  const { numbers } = await server.ok('GET', `${PATH}/numbers?key=acme&period=2020&after=620`);
  assert.deepEqual([numbers[0].skippedFrom, numbers[0].n, numbers[0].subject], ['621', '670', 'restore']);

  // The same backup once more, on yet another server, must clear the first restore's numbers too.
  const third = await startServer(t);
  await succeed(third, ...args);
  assert.equal(await issue(third, 'acme', 'newer'), '2020-721');
});

test('from its journal, a series has every number and ref, and no gap', async (t) => {
  const journal = scratchFolder();
  cpSync(join(old.data, 'journal'), journal, { recursive: true, filter: (file) => !file.includes('stamp.') });
  const server = await startServer(t, { args: ['--journal', journal] });
  await succeed(server, 'restore', copyOfBackup(), '--take-over');
  assert.deepEqual(await registers(server), await registers(old));
  assert.deepEqual([await issue(server, 'acme', 'late'), await issue(server, 'acme', 'new')], ['2020-621', '2020-622']);
  assert.doesNotMatch([...old.log, ...server.log].join(), /acme|order-/);
});

test('issue prints a number, and a token made with --key may use only that key', async () => {
  const args = ['issue', 'invoices', '--key', 'a,b', '--ref', 'r', '--date', '2021-01-01'];
  assert.deepEqual([await succeed(old, ...args), await succeed(old, ...args)], ['2021-1\n', '2021-1\n']);
  const stray = await mintid(old, 'issue', 'invoices', '--key', 'acme\r');
  assert.deepEqual([stray.status, stray.stdout], [1, '']);
  assert.match(stray.stderr, /"acme\\r" has a space or a control character/);
  assert.match((await mintid(old, 'issue', 'invoices', '--date', '2021-02-30')).stderr, /days 01 to 28/);

  const token = (await succeed(old, 'token', '--subject', 's', '--source', 'invoices', '--key', 'a,b')).trim();
  const status = async (key) => (await old.request('POST', `${PATH}/numbers`, { body: { key }, token })).status;
  assert.deepEqual([await status('a,b'), await status('a')], [201, 403]);
});

test('register prints all pages as one CSV file', async () => {
  for (let sent = 0; sent < 400; sent += 20) {
    await Promise.all(Array.from({ length: 20 }, () => issue(old, 'acme', undefined, '2021-06-01')));
  }
  const [header, ...lines] = (await succeed(old, 'register', 'invoices', '--key', 'acme')).split('\r\n');
  assert.match(header, /^\ufeff"text",/);
  const texts = (year, length) => Array.from({ length }, (_, index) => `"${year}-${index + 1}"`);
  assert.deepEqual(
    lines.map((line) => line.split(',')[0]),
    [...texts(2020, 621), ...texts(2021, 400), ''],
  );
  assert.match((await mintid(old, 'register', 'invoices', '--period', '20')).stderr, /written YYYY/);
});

test('a final backup moves a series with its whole register and no gap', async (t) => {
  const [server, file] = [await startServer(t), join(scratchFolder(), 'final.jsonl')];
  await succeed(old, 'backup', file, '--final');
  assertProblem(await old.request('POST', `${PATH}/numbers`), 503, 'unavailable');
  await succeed(server, 'restore', file, '--moved');
  assert.deepEqual(await registers(server), await registers(old));
  assert.deepEqual([await issue(server, 'acme', 'new'), await issue(server, 'new key')], ['2020-622', '2020-1']);
});
