// Showing before spending, and `mintid apply`.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { mintid } from '../support/cli.js';
import { codeBlocks, shellEnvironment } from '../support/docs.js';
import { scratchFolder, startServer } from '../support/server.js';

const server = await startServer({ after });
const get = (name) => server.ok('GET', `/v1/sources/${name}`);

test('a slip is shown, and on a terminal it takes a yes', async () => {
  await server.define('invoices', { kind: 'sequence', max: '99999' });
  const slip = ['source', 'advance', 'invoices', '4200000'];
  const dry = await mintid(server, [...slip, '--dry-run']);
  assert.match(dry.stdout, /next number: 1 -> none\n.*99,999 numbers skipped.*\n.*0% -> 100%\n.*EXHAUSTED/);
  for (const typed of ['', 'no']) {
    const { status, stdout } = await mintid(server, slip, { typed });
    assert.equal(status, 1);
    assert.match(stdout, /EXHAUSTED.*Go ahead\?.*nothing was changed/s);
  }
  assert.equal((await get('invoices')).state.next, '1');

  assert.equal((await mintid(server, ['source', 'advance', 'invoices', '4200'], { typed: ' Yes' })).status, 0);
  assert.equal((await get('invoices')).state.next, '4201');
  assert.doesNotMatch(
    (await mintid(server, ['source', 'retire', 'invoices', '--yes'], { typed: 'no' })).stdout,
    /Go ahead/,
  );
  assert.equal((await server.request('GET', '/v1/sources/invoices')).status, 404);
});

test('apply makes the sources match a file, or changes nothing if the file has a mistake', async () => {
  const file = join(scratchFolder(), 'sources.json');
  const apply = (sources, ...flags) => {
    writeFileSync(file, `\uFEFF${JSON.stringify(sources, null, 2).replaceAll('\n', '\r\n')}`);
    return mintid(server, ['apply', file, ...flags]);
  };
  await server.define('orders', { kind: 'sequence', maxPerDay: '100' });
  await server.define('spare', { kind: 'snowflake' });
  const sources = { orders: { kind: 'sequence', public: true }, events: { kind: 'snowflake' } };
  const mistaken = await apply({ ...sources, typo: { kind: 'sequence', stripe: 2 } });
  assert.match(mistaken.stderr, /typo: .*unknown field `stripe`.*nothing was changed/);
  const dry = await apply(sources, '--dry-run');
  assert.match(dry.stdout, /maxPerDay: "100" -> none \(left out.*a new snowflake.*left alone: spare/s);
  assert.equal((await get('orders')).public, false);

  assert.equal((await apply(sources)).status, 0);
  assert.deepEqual([(await get('orders')).public, (await get('events')).kind], [true, 'snowflake']);
  assert.match((await apply(sources)).stdout, /^2 sources unchanged/);
});

test('set, pause and resume work, and define warns of what it reset', async () => {
  await server.define('tuned', { kind: 'sequence', maxPerDay: '100' });
  const json = async (...args) => JSON.parse((await mintid(server, ['source', ...args])).stdout);
  assert.equal((await json('set', 'tuned', '{"blocked":["eve"]}')).maxPerDay, '100');
  assert.equal((await json('pause', 'tuned')).state.paused, true);
  assert.equal((await json('resume', 'tuned')).state.paused, undefined);
  const { stderr } = await mintid(server, ['source', 'define', 'tuned', '{"kind":"sequence"}']);
  assert.match(stderr, /back to the default: maxPerDay/);
});

test('a definition that is malformed or endless is refused with its cause alone', async () => {
  const malformed = await mintid(server, ['source', 'define', 'x', '{bad']);
  assert.match(malformed.stderr, /^mintid: the definition is not valid JSON: .*\n$/);
  const endless = await mintid(server, ['source', 'define', 'x'], { input: Buffer.alloc(20_000_000, ' ') });
  assert.deepEqual([endless.status, endless.stderr], [2, 'mintid: the definition is over the limit of 64 KiB\n']);
});

test("the admin client's example prints what it says", async () => {
  const [{ code }] = codeBlocks('docs/http.md', 'The admin client');
  const options = { env: shellEnvironment(server), encoding: 'utf8' };
  const { stdout, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', code], options);
  assert.equal(stdout, `${/\/\/ (.*)/.exec(code)[1]}\n`, stderr);
});
