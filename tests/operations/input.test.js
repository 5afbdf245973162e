// What the command line is given is refused with its cause, before anything changes.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { mintid } from '../support/cli.js';
import { shellEnvironment } from '../support/docs.js';
import { scratchFolder, startServer } from '../support/server.js';

const server = await startServer({ after });
await server.define('invoices', { kind: 'series' });
const cwd = scratchFolder();
const env = shellEnvironment(server);
const shell = (line) => spawnSync('sh', ['-c', line], { cwd, env, encoding: 'utf8' });

async function assertRefused({ status, stdout, stderr }, cause) {
  assert.match(stderr, cause);
  assert.deepEqual([status, stdout], [2, '']);
  assert.deepEqual((await server.ok('GET', '/v1/sources')).sources, [{ name: 'invoices', kind: 'series' }]);
}

const blocked = Array.from({ length: 100 }, (_, index) => `${index}`.padEnd(200, '.'));

for (const [what, definition, cause] of [
  ['in Latin-1', '{"kind":"series","format":"Nº {n}"}', /is not UTF-8/],
  ['over 16 KiB', JSON.stringify({ kind: 'series', blocked }), /over the server's limit of 16 KiB/],
  ['with a key twice', '{"kind":"series","start":"500","st\\u0061rt" :"1"}', /has "start" twice/],
  ['that is deeply nested', `{"kind":${'['.repeat(30_000)}${']'.repeat(30_000)}}`, /nested over 32 deep/],
]) {
  test(`a definition ${what}`, async () => {
    const [input, file] = [Buffer.from(definition, 'latin1'), join(scratchFolder(), 'sources.json')];
    const sources = Buffer.from(`{"first":{"kind":"sequence"},"second":${definition}}`, 'latin1');
    writeFileSync(file, sources);
    await assertRefused(await mintid(server, ['apply', file]), cause);
    await assertRefused(await mintid(server, ['apply', '-'], { input: sources }), cause);
    await assertRefused(await mintid(server, ['source', 'define', 'second', '--dry-run'], { input }), cause);
    await assertRefused(await mintid(server, ['source', 'set', 'invoices'], { input }), cause);
  });
}

test('a name twice in a file, or a key twice in an argument', async () => {
  const input = '{"orders":{"kind":"sequence","start":"5000"},"orders":{"kind":"sequence"}}';
  await assertRefused(await mintid(server, ['apply', '-'], { input }), /has "orders" twice/);
  const layout = '{"epochMs":0,"epochMs":1}';
  await assertRefused(await mintid(server, ['inspect', '1', '--layout', layout]), /--layout has "epochMs" twice/);
});

test('brackets and quotes in a text, and one key in two objects, are no mistake', async () => {
  const odd = { kind: 'sequence', blocked: [`${'['.repeat(40)}"kind":\\`, 'kind'] };
  const { status, stderr } = await mintid(server, ['apply', '-', '--dry-run'], {
    input: JSON.stringify({ a: odd, b: odd }),
  });
  assert.deepEqual([status, stderr], [0, '']);
});

test('an argument in Latin-1', async () => {
  for (const command of [
    'issue invoices --ref="$M"',
    'issue invoices --key "$M"',
    'register invoices --key "$M"',
    'source advance invoices 9 --key "$M"',
    `source define other '{"kind":"series","format":"'"$M"' {n}"}'`,
    'token --source invoices --subject "$M"',
    'nanoid --alphabet "$M"',
    'backup "$M"',
    'init "$M"',
  ]) {
    await assertRefused(shell(`M=$(printf 'M\\374ler'); mintid ${command}`), /argument \d is not UTF-8/);
  }
  assert.deepEqual(readdirSync(cwd), []);
});

test('a ref in UTF-8, or one that starts with a hyphen, gets its own number', () => {
  const refs = ['Müller-1', 'Möller-1', '-Xk3_9aQ', 'Müller-1'];
  assert.equal(shell(refs.map((ref) => `mintid issue invoices --ref=${ref}`).join(';')).stdout, '1\n2\n3\n1\n');
  assert.match(shell('mintid issue invoices --ref -Xk3_9aQ').stderr, /--ref=-/);
});
