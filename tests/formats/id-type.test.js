import assert from 'node:assert/strict';
import { test } from 'node:test';
import { idType } from 'mintid';
import { reference } from '../support/reference.js';

const V4 = '919108f7-52d1-4320-9bac-f847db4148a8';
const V7 = '017f22e2-79b0-7cc3-98c4-dc0c0c07398f';
const SUFFIX = '01h455vb4pex5vsknk084sn02q';

/** Each type, a canonical ID, other ways to type that, and IDs that are not of the type. */
const TYPES = [
  [['uuid'], V4, [V4.toUpperCase(), `{${V4}}`, `urn:uuid:${V4}`, V4.replaceAll('-', '')], [SUFFIX, `${V4}0`]],
  [['uuid'], 'de42f6ff-210c-da9c-a30e-1a4ac2743656', [], []],
  [['uuidv4'], V4, [], [V7, V4.replace('9bac', 'cbac')]],
  [['uuidv7'], V7, [], [V4, '00000000-0000-0000-0000-000000000000']],
  [['ulid'], SUFFIX.toUpperCase(), [SUFFIX], [`8${'0'.repeat(25)}`, V7]],
  [['ksuid'], 'aWgEPTl1tmebfsQzFP4bxwgy80V', [], ['aWgEPTl1tmebfsQzFP4bxwgy80W']],
  [['typeid', { prefix: 'user' }], `user_${SUFFIX}`, [`USER_${SUFFIX.toUpperCase()}`], [SUFFIX, `a_user_${SUFFIX}`]],
  [['typeid', { prefix: '' }], SUFFIX, [], [`user_${SUFFIX}`, `_${SUFFIX}`]],
  [['typeid'], `${'a_'.repeat(31)}a_${SUFFIX}`, [], [`${'a'.repeat(64)}_${SUFFIX}`, `a__${SUFFIX}`]],
  [
    ['snowflake'],
    2n ** 63n - 1n,
    ['9223372036854775807', '9223372036854775807n'],
    [2n ** 63n, -1n, '-5000000000', '1e3'],
  ],
  [['snowflake', { layout: 'js53' }], 42n, [42, '042'], [2n ** 53n, 2 ** 53, 0.5]],
];
const NO_IDS = [undefined, null, '', true, {}, [V4], Symbol(), Object.create(null), 'a'.repeat(1e7), 1n << 1_000_000n];

for (const [type, id, typed, wrong] of TYPES) {
  test(`${JSON.stringify(type)} knows ${id}`, () => {
    const { is, parse, '~standard': standard } = idType(...type);
    assert.deepEqual([is(id), parse(id)], [true, id]);
    for (const text of [...typed, `${id}\n`, `\ufeff "${id}",`]) {
      assert.deepEqual([is(text), parse(text), standard.validate(text)], [false, id, { value: id }]);
    }
    for (const value of [...wrong, ...NO_IDS]) {
      assert.equal(is(value), false);
      assert.throws(() => parse(value), { code: 'invalid_id', message: standard.validate(value).issues[0].message });
    }
  });
}

test('`is` agrees with the parser on every change of one character', () => {
  for (const [type, id] of TYPES.filter(([, id]) => typeof id === 'string')) {
    const { is, '~standard': standard } = idType(...type);
    for (let index = 0; index <= id.length; index++) {
      for (const character of ['', ...'04789abcfgiluzAFGILUVWZ_-é']) {
        const text = id.slice(0, index) + character + id.slice(index + 1);
        // The space keeps `parse` from relying on `is`.
        assert.equal(is(text), standard.validate(` ${text}`).value === text, text);
      }
    }
  }
});

test('a wrong prefix or version is named beside the right one', () => {
  const message = "the prefix must be 'user', not 'order'";
  assert.throws(() => idType('typeid', { prefix: 'user' }).parse(`order_${SUFFIX}`), { message });
  assert.throws(() => idType('uuidv7').parse(V4), { message: /must be 7, but is 4/ });
});

test('the pattern and the JSON Schema describe the canonical text', () => {
  for (const [type, id] of [
    [['uuid'], V4],
    [['uuidv4'], V4],
    [['ulid'], SUFFIX.toUpperCase()],
    [['ksuid'], '0ujtsYcgvSTl8PAuAdqWYSMnLOv'],
    [['typeid'], `a_b_${SUFFIX}`],
    [['typeid', { prefix: 'user' }], `user_${SUFFIX}`],
    [['snowflake'], '9223372036854775807'],
  ]) {
    const { pattern, jsonSchema, '~standard': standard } = idType(...type);
    assert.deepEqual(
      [id, `0${id}`, `${id}a`].map((text) => pattern.test(text)),
      [true, false, false],
      id,
    );
    assert.deepEqual(jsonSchema, { type: 'string', pattern: pattern.source });
    assert.deepEqual(standard.jsonSchema.input({ target: 'draft-07' }), jsonSchema);
  }
  assert.equal(idType('ulid').pattern.source, '^[0-7][0-9A-HJKMNP-TV-Z]{25}$');
});

test('a type that makes no sense is refused when it is made', () => {
  for (const type of [
    [],
    ['nanoid'],
    ['typeid', { prefix: '.*' }],
    ['typeid', 'user'],
    ['ulid', { prefix: 'a' }],
    ['uuid', { layout: 'twitter' }],
    ['snowflake', { layout: 'nope' }],
  ]) {
    assert.throws(() => idType(...type), { code: 'invalid_argument' });
  }
});

const [valid, withSpecification] = reference('typeid-spec/valid.json');
const [invalid] = reference('typeid-spec/invalid.json');

test('`is` follows the TypeID conformance files', withSpecification, () => {
  for (const { typeid, prefix } of valid) assert.ok(idType('typeid', { prefix }).is(typeid), typeid);
  for (const { typeid } of invalid) assert.ok(!idType('typeid').is(typeid), typeid);
});
