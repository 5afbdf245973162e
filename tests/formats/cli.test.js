import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { inspect } from 'mintid';

const CLI = fileURLToPath(new URL('../../pkg/dist/cli.js', import.meta.url));
const FORMATS = ['uuidv4', 'uuidv7', 'ulid', 'ksuid', 'typeid', 'nanoid'];
const UUID = '017f22e2-79b0-7cc3-98c4-dc0c0c07398f';
const ULID = '01ARYZ6S41TSV4RRFFQ69G5FAV';

function mintid(args, input = '') {
  const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], { input, encoding: 'utf8' });
  return { status, stdout, stderr, lines: stdout.split('\n').slice(0, -1) };
}

test('each format prints one ID, or as many as asked', () => {
  for (const format of FORMATS) {
    assert.equal(mintid([format]).lines.length, 1);
    assert.equal(new Set(mintid([format, '-n', '5000']).lines).size, 5000);
  }
  assert.equal(mintid(['ulid', '-n', '0']).stdout, '');
});

test('each command has help', () => {
  for (const name of [...FORMATS, 'inspect', 'convert', 'bounds']) {
    const { status, stdout } = mintid([name, '--help']);
    assert.ok(status === 0 && stdout.startsWith(`Usage: mintid ${name} `), name);
  }
});

test('options shape the IDs', () => {
  for (const at of ['2024-06-12', '2024-06-12T08:00+08:00', '2024-06-12 00:00:00z', '1718150400000']) {
    assert.match(mintid(['uuidv7', '--at', at]).stdout, /^019009be-8800-7/, at);
  }
  assert.match(mintid(['uuidv7', '--at', '1970-01-21']).stdout, /^000066ff-3000-7/);
  assert.match(mintid(['typeid', 'user']).stdout, /^user_\w{26}\n$/);
  assert.match(mintid(['typeid', '--prefix', 'user']).stdout, /^user_\w{26}\n$/);
  assert.match(mintid(['nanoid', '--length', '6', '--alphabet', '01']).stdout, /^[01]{6}\n$/);
});

test('a wrong call prints only its cause, and exits with 2', () => {
  for (const [args, cause] of [
    [['ulid', '-n', '1.5'], /-n must be an integer/],
    [['ulid', '--at', '2024-06-12T00:00'], /its zone/],
    [['ulid', '--at', '2024-02-30'], /must be a date/],
    [['ksuid', '--at', '2001-01-01'], /from 2014/],
    [['uuidv4', '--at', '0'], /--at/],
    [['uuidv7', '--at', '1750956561'], /looks like seconds/],
    [['bounds', 'ulid', '1750956561', '1750956600'], /looks like seconds/],
    [
      ['inspect', '1', '--layout', '{"epochMs":1767225600,"tickMs":1,"fields":[["time",41],["sequence",9]]}'],
      /seconds/,
    ],
    [['convert', UUID, '--to', 'bytes'], /--to hex/],
    [['typeid', 'User'], /prefix/],
    [['nanoid', '--alphabet', 'aa'], /repeated/],
    [['inspect', '1', '--layout', 'nope'], /presets/],
    [['inspect', '1', '--layout', '{'], /not valid JSON/],
    [['convert', UUID], /--to/],
    [['bounds', 'ulid', '2024-06-13', '2024-06-12'], /after/],
  ]) {
    const { status, stdout, stderr } = mintid(args);
    assert.deepEqual([status, stdout], [2, ''], args.join(' '));
    assert.match(stderr, cause);
  }
});

test('ten million IDs pass through a small heap to a slow reader', async () => {
  const child = spawn(process.execPath, ['--max-old-space-size=32', CLI, 'uuidv7', '-n', '10000000']);
  const exit = once(child, 'exit');
  await sleep(1000);
  let bytes = 0;
  for await (const chunk of child.stdout) bytes += chunk.length;
  assert.deepEqual([await exit, bytes], [[0, null], 37 * 10_000_000]);
});

test('it ends quietly when the pipe closes', async () => {
  const child = spawn(process.execPath, [CLI, 'ulid', '-n', '1000000000000']);
  child.stdout.once('data', () => child.stdout.destroy());
  assert.deepEqual(await Promise.all([once(child, 'exit'), text(child.stderr)]), [[0, null], '']);
});

test('inspect explains each ID', () => {
  assert.deepEqual(mintid(['inspect', `{${UUID}}`]).lines, [
    UUID,
    '  uuid v7               2022-02-22T19:22:22.000Z  randA=cc3 randB=18c4dc0c0c07398f',
  ]);
  assert.match(mintid(['inspect', '738529527931269400', '--layout', 'Discord']).stdout, /2020-07-30.*\n +warning: /);
  const layout = JSON.stringify({
    epochMs: 0,
    tickMs: 1,
    fields: Object.entries({ time: 8, '\x1b[1m': 4, sequence: 4 }),
  });
  assert.match(mintid(['inspect', '291', '--layout', layout]).stdout, /time=1 \?\[1m=2 sequence=3/);
});

test('inspect and convert take links, IDs that start with a hyphen, and the other encodings', () => {
  assert.match(mintid(['inspect', 'https://x.com/a/status/1585841080431321088']).stdout, /twitter +2022-10-28/);
  assert.match(mintid(['inspect', '-8000000000000000000', '--layout', 'discord']).stdout, /warning: it is negative/);
  assert.match(mintid(['inspect', 'AYkKXayWd0u8zrMCCZqAVw']).stdout, /uuid v7 from base64url +2023-06-30/);
  const args = ['convert', `-${'A'.repeat(21)}`, '--from', 'base64url', '--to', 'typeid', '--prefix', 'user'];
  assert.deepEqual(mintid(args).lines, [`user_7r${'0'.repeat(24)}`]);
  const { status, stdout, stderr } = mintid(['convert', '1cHw6qzjn7PZswHiUuNGG8', '--to', 'uuid']);
  assert.deepEqual([status, stdout], [1, '']);
  assert.match(stderr, /set from to base62 or base64url/);
});

test('inspect reads a file however it was saved', () => {
  const expected = [UUID, ULID].map((id) => JSON.stringify(inspect(id)));
  for (const file of [`${UUID}\n${ULID}`, `\ufeff${UUID}\r\n\r\n ${ULID} \r\n`, `"${UUID}",\r,,\r'${ULID}'\r`]) {
    const { status, lines } = mintid(['inspect', '--json'], file);
    assert.deepEqual([status, lines], [0, expected]);
  }
  assert.match(mintid(['inspect'], Buffer.from(`\ufeff${UUID}`, 'utf16le')).stderr, /save it as UTF-8/);
});

test('inspect reports a bad line by its number, and goes on', () => {
  const { status, lines, stderr } = mintid(['inspect', '--json'], `${UUID}\n\n12\x1b\n${'7'.repeat(5e7)}\n${ULID}\n`);
  assert.deepEqual([status, lines.length], [1, 2]);
  assert.match(stderr, /^mintid: line 3: character 3, U\+001B.*\nmintid: line 4: .*over 1024 bytes.*\n$/);
});

test('convert and bounds print IDs', () => {
  assert.deepEqual(mintid(['convert', '--to', 'uuid'], ULID).lines, ['01563df3-6481-d676-4c61-efb99302bd5b']);
  assert.equal(mintid(['bounds', 'ulid', '2024-06-12', '2024-06-13']).lines[0], '01J04VX2000000000000000000');
  assert.deepEqual(mintid(['bounds', '--layout', 'discord', '2024-06-12', '1718150400001']).lines, [
    '1250238136320000000',
    '1250238136324194304',
  ]);
});
