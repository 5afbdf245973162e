// `mintid/codes` as JavaScript calls it. The crate's tests have the properties of the mapping.
import assert from 'node:assert/strict';
import { createCipheriv, createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { inspect } from 'node:util';
import { MintError } from 'mintid';
import { publicCodes } from 'mintid/codes';

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
const KNOWN = read('src/core/tests/codes.jsonl').trim().split('\n').map(JSON.parse);
const secret = 'a secret for the tests, and for nothing else';

function assertRefused(call, code, cause) {
  assert.throws(call, (error) => {
    assert.ok(error instanceof MintError, error.stack);
    assert.equal(error.code, code);
    assert.match(error.message, cause);
    assert.doesNotMatch(inspect(error), /hunter2|a secret for|2222/);
    return true;
  });
}

test('gives the frozen answers', () => {
  for (const { codes: answers, ...options } of KNOWN) {
    const codes = publicCodes(options);
    for (const [number, code] of Object.entries(answers)) {
      assert.equal(codes.encode(BigInt(number)), code);
      assert.equal(codes.decode(code), BigInt(number));
    }
  }
});

/** FF1 with an empty tweak, on a number of `count` numerals, by OpenSSL's AES. */
function ff1(key, radix, count, number) {
  const bytes = (value, length) => Buffer.from(value.toString(16).padStart(2 * length, '0'), 'hex');
  const ranges = [count >> 1, count - (count >> 1)].map((half) => BigInt(radix) ** BigInt(half));
  const width = Math.ceil((ranges[1] - 1n).toString(2).length / 8);
  const head = Buffer.from([1, 2, 1, 0, 0, radix, 10, count >> 1, 0, 0, 0, count, 0, 0, 0, 0]);
  let [a, b] = [number / ranges[1], number % ranges[1]];
  for (let round = 0; round < 10; round++) {
    const input = Buffer.concat([head, bytes(round, 16 - width), bytes(b, width)]);
    const mac = createCipheriv('aes-128-cbc', key, Buffer.alloc(16)).update(input).subarray(16);
    [a, b] = [b, (a + BigInt(`0x${mac.toString('hex', 0, 4 * Math.ceil(width / 4) + 4)}`)) % ranges[round % 2]];
  }
  return a * ranges[1] + b;
}

test("the manual's steps give the same codes", () => {
  assert.equal(ff1(Buffer.from('2b7e151628aed2a6abf7158809cf4f3c', 'hex'), 10, 10, 123456789n), 2433477484n);
  const manual = read('docs/codes.md');
  const [characters] = /0123456789[A-Z]{22}/.exec(manual);
  const table = /```text\n([\d\s]{110})```/.exec(manual)[1].trim().split(/\s+/);
  for (const { secret, name = '', alphabet, length = alphabet === 'digits' ? 10 : 8, codes } of KNOWN) {
    const radix = alphabet === 'digits' ? 10 : 32;
    const key = createHmac('sha256', secret).update(`mintid/codes:${name}`).digest().subarray(0, 16);
    const doubled = (value) => (2 * value > 31 ? (2 * value) ^ 37 : 2 * value);
    const step = (check, value) => (radix === 10 ? Number(table[check][value]) : doubled(check ^ value));
    for (const [number, code] of Object.entries(codes)) {
      const count = Math.max(length - 1, BigInt(number).toString(radix).length);
      const hidden = ff1(key, radix, count, BigInt(number)).toString(radix).padStart(count, '0');
      const values = Array.from(hidden, (digit) => Number.parseInt(digit, radix));
      values.push(values.reduce(step, count % radix));
      assert.equal(values.map((value) => characters[value]).join(''), code);
    }
  }
  const example = publicCodes({ secret: /the secret `(.+?)`/.exec(manual)[1], name: 'orders' });
  assert.ok(manual.includes(`codes.encode(1042n); // '${example.encode(1042n)}'`));
});

test('takes a bigint, a safe integer or a decimal string', () => {
  const { encode, decode } = publicCodes({ secret });
  assert.deepEqual([1042n, 1042, '1042', '001042'].map(encode).map(decode), Array(4).fill(1042n));
  assert.equal(decode(encode('9223372036854775807')), 2n ** 63n - 1n);
  for (const id of [-1n, -1, 2n ** 63n, 2n ** 64n + 5n, '9223372036854775808', '', '0x10', '1e3', '1.0']) {
    assertRefused(() => encode(id), 'invalid_argument', /from 0 to 9223372036854775807/);
  }
  for (const id of [2 ** 53, 1.5, Number.NaN])
    assertRefused(() => encode(id), 'invalid_argument', /integer below 2\^53/);
  for (const id of [undefined, null, [1], true]) assertRefused(() => encode(id), 'invalid_argument', /or a bigint/);
});

test('reads a code as people type it', () => {
  const codes = publicCodes({ secret });
  const code = Array.from({ length: 200 }, (_, id) => codes.encode(id)).find((code) => /0.*1/.test(code));
  const typed = [
    code.toLowerCase(),
    ...['-', ' ', '\u00a0', '\u2013', ' - '].map((gap) => ` ${code.slice(0, 4)}${gap}${code.slice(4)}\r\n`),
    ...['OI', 'ol', 'oi', 'OL'].map(([zero, one]) => code.replaceAll('0', zero).replaceAll('1', one)),
  ];
  for (const text of typed) assert.equal(codes.decode(text), codes.decode(code));
});

test('says what is wrong with a code', () => {
  const [codes, digits] = [publicCodes({ secret }), publicCodes({ secret, alphabet: 'digits' })];
  const code = codes.encode(1042n);
  for (const [text, cause] of [
    ['', /at least 8 characters, not 0/],
    [code.slice(1), /at least 8 characters, not 7/],
    [code.repeat(3), /at most 14 characters, not 24/],
    [`${code}${' '.repeat(1e6)}X`, /too long/],
    [`U${code.slice(1)}`, /character 1, 'U'/],
    [`${code}\u0130`, /character 9, U\+0130/],
    [`${code}\ud800`, /character 9/],
    [code[1] + code[0] + code.slice(2), /mistyped/],
    [publicCodes({ secret, length: 9 }).encode(1042n), /no number has this code/],
    [undefined, /a string, not undefined/],
    [1042, /a string, not 1042/],
  ]) {
    assertRefused(() => codes.decode(text), 'invalid_id', cause);
  }
  assertRefused(() => digits.decode('O123456789'), 'invalid_id', /character 1, 'O', .* of digits/);
});

test('says what is wrong with the options, and never shows the secret', () => {
  for (const [options, cause] of [
    [{ secret: 'hunter2'.padEnd(31, '!') }, /at least 32 characters/],
    [{ secret: 'hunter2'.padEnd(31, 'é') }, /at least 32 characters/],
    [{ secret: `${secret}\ud800` }, /surrogate/],
    [{ secret: 2222 }, /secret must be a string/],
    [{ secret: Buffer.from(secret) }, /secret must be a string/],
    [{}, /secret must be a string, but its type is undefined/],
    [undefined, /secret must be a string/],
    [secret, /must be an object/],
    [{ secret, name: 7 }, /name must be a string/],
    [{ secret, alphabet: secret }, /'base32' or 'digits'/],
    [{ secret, minLength: 9 }, /no option "minLength"/],
    [{ secret, alphabet: 'digits', length: 6 }, /from 7 to 20/],
    ...[4, 21, 0, -8, 8.5, 2 ** 32 + 8, '8', 8n, null].map((length) => [{ secret, length }, /from 5 to 20/]),
  ]) {
    assertRefused(() => publicCodes(options), 'invalid_argument', cause);
  }
  assert.doesNotMatch(inspect(publicCodes({ secret }), { showHidden: true, depth: 9 }), /a secret for/);
});

test('all of a long secret or name counts', () => {
  const long = 'x'.repeat(10_000);
  const all = ['a', 'b'].flatMap((end) => [{ secret: long + end }, { secret, name: long + end }]);
  assert.equal(new Set(all.map((options) => publicCodes(options).encode(1))).size, 4);
});

test('each of many names keeps its own codes, whatever is made or refused in between', () => {
  const made = Array.from({ length: 600 }, (_, tenant) => {
    assert.throws(() => publicCodes({ secret: 'short' }));
    const codes = publicCodes({ secret, name: `tenant ${tenant}` });
    return { codes, code: codes.encode(1) };
  });
  assert.equal(new Set(made.map(({ code }) => code)).size, made.length);
  for (const { codes, code } of made.toReversed()) assert.deepEqual([codes.decode(code), codes.encode(1)], [1n, code]);
});
