import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { beforeEach, test } from 'node:test';
import { bounds, convert, inspect, ksuid, typeid, ulid, uuidv7 } from 'mintid';
import { reference } from '../support/reference.js';

const NOW = Date.parse('2026-12-01T00:00:00Z');
const JUNE_12 = new Date('2024-06-12T00:00:00Z');
const JUNE_13 = new Date('2024-06-13T00:00:00Z');
const GUID = 'de42f6ff-210c-da9c-a30e-1a4ac2743656';
const CUSTOM = {
  epochMs: 1000,
  tickMs: 10,
  fields: [
    ['time', 20],
    ['rack', 4],
    ['sequence', 4],
  ],
};

const fails = (call, code, message = /./) => assert.throws(call, { name: 'MintError', code, message });
const warnings = (id, options) => inspect(id, options)[0].warnings.join('\n');

beforeEach(({ mock }) => mock.timers.enable({ apis: ['Date'], now: NOW }));

test('reads each format', () => {
  assert.deepEqual(inspect('c232ab00-9414-11ec-b3c8-9f6bdeced846'), [
    {
      format: 'uuid',
      canonical: 'c232ab00-9414-11ec-b3c8-9f6bdeced846',
      version: 1,
      time: new Date(1645557742000),
      fields: { timestamp: '138648505420000000', clockSequence: 13256, node: '9f6bdeced846' },
      warnings: [],
    },
  ]);
  assert.deepEqual(inspect('0ujtsYcgvSTl8PAuAdqWYSMnLOv')[0].fields, {
    timestamp: 107608047,
    payload: 'b5a1cd34b5f99d1154fb6853345c9735',
  });
  const [user] = inspect('user_01h455vb4pex5vsknk084sn02q');
  assert.deepEqual(user.fields, { prefix: 'user', uuid: '01890a5d-ac96-774b-bcce-b302099a8057' });
  assert.equal(user.time.getTime(), 0x01890a5dac96);
  assert.deepEqual(inspect('000003e8-9414-21ec-b301-9f6bdeced846')[0].fields, {
    localId: 1000,
    domain: 1,
    node: '9f6bdeced846',
  });
});

test('26 characters in lower case are a ULID or a TypeID, as the version bits suggest', () => {
  const formats = (id) => inspect(id).map(({ format }) => format);
  const [reading] = inspect('01gzg7pcspvhf0s44w7g5re071');
  assert.deepEqual([reading.canonical, reading.time], ['01GZG7PCSPVHF0S44W7G5RE071', new Date(1683098383158)]);
  assert.deepEqual(formats('01gzg7pcspvhf0s44w7g5re071'), ['ulid', 'typeid']);
  assert.deepEqual(formats('01h455vb4pex5vsknk084sn02q'), ['typeid', 'ulid']);
  assert.deepEqual(formats('01H455VB4PEX5VSKNK084SN02Q'), ['ulid']);
});

test('reads IDs as people paste them', () => {
  const bare = GUID.replaceAll('-', '');
  for (const text of [GUID.toUpperCase(), bare, `0x${bare}`, `urn:uuid:${GUID}`, `<URN:UUID:${GUID}>`]) {
    assert.deepEqual(inspect(text), inspect(GUID), text);
  }
  for (const id of [GUID, ulid(), ksuid(), typeid('user'), '738529527931269425']) {
    const pasted = [` ${id}\r\n`, `\ufeff${id}`, `\u00a0${id}\t`, `"${id}",`, `'{${id}}'`, `“${id}”`, `[ \`${id}\` ];`];
    for (const text of pasted) assert.deepEqual(inspect(text), inspect(id), text);
  }
  for (const id of [4194304, 4194304n, '4194304n', '004194304']) assert.deepEqual(inspect(id), inspect('4194304'));
});

test('an integer gets several readings, with impossible dates last', () => {
  const readings = inspect('738529527931269425');
  const day = (name) => readings.find(({ layout }) => layout === name).time.toISOString();
  assert.deepEqual([readings[0].layout, readings[1].layout], ['discord', 'twitter']);
  assert.match(`${day('discord')} ${day('twitter')}`, /^2020-07-30\S+ 2016-06-03/);
  const impossible = readings.map(({ time }) => time > NOW || time.getFullYear() < 2010);
  assert.deepEqual(impossible, impossible.toSorted());
  assert.deepEqual(
    readings.map(({ warnings }) => /future|before Snowflakes/.test(warnings.join())),
    impossible,
  );
});

test('a recent ID is taken for the layout that minted it', () => {
  for (const layout of ['standard', 'js53', 'twitter', 'discord', 'sonyflake', 'instagram', 'baidu29', 'unix']) {
    const [id] = bounds({ layout }, NOW - 60_000, NOW);
    assert.equal(inspect(id + 1n)[0].layout, layout);
  }
});

test('with a layout there is one reading, under its own names', () => {
  assert.deepEqual(inspect(0x5_3_2, { layout: CUSTOM }), [
    {
      format: 'snowflake',
      canonical: '1330',
      time: new Date(1050),
      fields: { time: 5, rack: 3, sequence: 2 },
      warnings: ['its time is before Snowflakes existed'],
    },
  ]);
  fails(() => inspect(2 ** 28, { layout: CUSTOM }), 'invalid_id', /29 bits, and the layout 28/);
  fails(() => inspect(GUID, { layout: 'twitter' }), 'invalid_id', /character 1, 'd'/);
});

test('dates far from now are exact, or left out where no Date holds them', () => {
  assert.equal(inspect('00000000-0000-1000-8000-010000000000')[0].time.toISOString(), '1582-10-15T00:00:00.000Z');
  assert.equal(inspect('7ZZZZZZZZZZZZZZZZZZZZZZZZZ')[0].time.getTime(), 2 ** 48 - 1);
  const layout = { ...CUSTOM, fields: CUSTOM.fields.with(0, ['time', 53]) };
  assert.equal(inspect(2n ** 61n - 1n, { layout })[0].time, undefined);
});

test('warns of a MAC address, a missing version and a future date', () => {
  assert.match(warnings('c232ab00-9414-11ec-b3c8-001b638445e6'), /MAC address/);
  assert.match(warnings('1ec9414c-232a-6b00-b3c8-001b638445e6'), /MAC address/);
  assert.match(warnings(GUID), /no RFC 9562 version/);
  assert.equal(inspect(GUID)[0].version, undefined);
  assert.match(warnings(uuidv7({ at: NOW + 2 * 86_400_000 })), /future/);
  assert.equal(warnings(uuidv7()), '');
});

test('warns of an integer that has been through a double', () => {
  const discord = { layout: 'discord' };
  for (const id of ['738529527931269425', '1256557484213448722', '175928847299117163']) {
    assert.equal(warnings(id, discord), '');
    for (const rounded of [String(Number(id)), BigInt(Number(id)), id.slice(0, 15).padEnd(id.length, '0')]) {
      if (BigInt(rounded) % 4096n > 0n) assert.match(warnings(rounded, discord), /rounded/, String(rounded));
    }
  }
  assert.match(warnings('738529527931269400'), /rounded/);
  assert.equal(warnings('1250238136320004096', discord), '', 'a first ID of its tick is an exact double too');
});

test('a rejection names the character or the length', () => {
  for (const [text, message] of [
    [' "" ', /empty/],
    ['017f22e2-79b0-7cc3-98c4-dc0c0c07398', /36 characters, not 35/],
    ['017f22e2-79b0-7cc3-98c4-dc0c0c07398g', /character 36, 'g', .* a UUID/],
    ['017f22e279b0-7cc3-98c4-dc0c0c07398f', /character 9, '7'/],
    ['01ARYZ6S41TSV4RRFFQ69G5FAU', /character 26, 'U', .* a ULID/],
    ['01ARYZ6S41TSV4RRFFQ69G5FA', /no format has 25 characters/],
    ['80000000000000000000000000', /128 bits of a ULID/],
    ['aWgEPTl1tmebfsQzFP4bxwgy80!', /character 27, '!'/],
    ['aWgEPTl1tmebfsQzFP4bxwgy80W', /160 bits of a KSUID/],
    ['User_01h455vb4pex5vsknk084sn02q', /character 1, 'U', .* a TypeID/],
    ['user_01h455vb4pex5vsknk084sn02', /suffix has 26 characters, not 25/],
    ['V1StGXR8_Z5jdHi6B-myT', /Nano ID/],
    ['12a', /character 3, 'a'/],
    ['-1', /character 1, '-'/],
    ['738,529,527,931,269,425', /character 4, ','/],
    ['18446744073709551616', /64 bits/],
    ['7.3853E+17', /scientific notation/],
    ['abc\x1b[31m', /character 4, U\+001B/],
    ['a'.repeat(1e8), /over 1024 bytes/],
  ]) {
    fails(() => inspect(text), 'invalid_id', message);
  }
});

test('refuses arguments of the wrong kind, and goes on', () => {
  fails(() => inspect(2 ** 53), 'invalid_argument', /string or a bigint/);
  for (const id of [1.5, Number.NaN, null, undefined, {}, [GUID]]) fails(() => inspect(id), 'invalid_argument');
  for (const options of [null, 'twitter', { layout: 'nope' }, { layout: 5 }, { layout: null }, { layout: {} }]) {
    fails(() => inspect('1', options), 'invalid_argument');
  }
  assert.equal(inspect(2 ** 53 - 1)[0].canonical, '9007199254740991');
});

test('bounds gives the first ID of each end', () => {
  assert.deepEqual(bounds('uuidv7', JUNE_12, JUNE_13), [
    '019009be-8800-7000-8000-000000000000',
    '01900ee4-e400-7000-8000-000000000000',
  ]);
  assert.equal(bounds('ulid', JUNE_12, JUNE_13)[0], `01J04VX200${'0'.repeat(16)}`);
  assert.equal(bounds({ layout: 'discord' }, JUNE_12, JUNE_13)[0], 1250238136320000000n);
});

test('bounds rounds coarse ticks outward, and starts no earlier than the epoch', () => {
  assert.deepEqual(bounds({ layout: CUSTOM }, 1019, 1021), [0x100n, 0x300n]);
  assert.deepEqual(bounds({ layout: CUSTOM }, 0, 1010), [0n, 0x100n]);
  const seconds = bounds('ksuid', JUNE_12.getTime() + 999, JUNE_12.getTime() + 1001).map((id) => inspect(id)[0]);
  assert.deepEqual(
    seconds.map(({ time, fields }) => [time - JUNE_12, fields.payload]),
    [0, 2000].map((ms) => [ms, '0'.repeat(32)]),
  );
  assert.deepEqual(bounds('ksuid', 0, 1), Array(2).fill('0'.repeat(27)));
});

test('bounds refuses a bad format or span', () => {
  for (const format of ['uuidv4', 'twitter', '', 5, null, undefined, {}, { layout: 'nope' }]) {
    fails(() => bounds(format, JUNE_12, JUNE_13), 'invalid_argument');
  }
  for (const format of ['uuidv7', 'ulid', 'ksuid', { layout: 'twitter' }]) {
    fails(() => bounds(format, JUNE_13, JUNE_12), 'invalid_argument', /from must not be after to/);
    for (const time of [-1, 2 ** 48, 1e300, '2024-06-12', new Date(Number.NaN), undefined]) {
      fails(() => bounds(format, time, time), 'invalid_argument');
    }
  }
});

test('convert goes between all four notations', () => {
  const forms = {
    uuid: 'ffffffff-ffff-ffff-ffff-ffffffffffff',
    ulid: '7ZZZZZZZZZZZZZZZZZZZZZZZZZ',
    hex: 'f'.repeat(32),
    base62: '7n42DGM5Tflk9n8mt7Fhc7',
  };
  for (const id of [...Object.values(forms), 'user_7zzzzzzzzzzzzzzzzzzzzzzzzz']) {
    const from = id === forms.base62 ? 'base62' : undefined;
    for (const [to, expected] of Object.entries(forms)) assert.equal(convert(` "${id}" `, to, { from }), expected);
  }
  for (const id of [ksuid(), '42', 'nope']) fails(() => convert(id, 'hex'), 'invalid_id');
  fails(() => convert('7n42DGM5Tflk9n8mt7Fhc8', 'hex', { from: 'base62' }), 'invalid_id', /too large/);
  for (const to of ['base64', '', 5, undefined]) fails(() => convert(GUID, to), 'invalid_argument');
  fails(() => convert(5n, 'hex'), 'invalid_argument');
});

const knownAnswers = readFileSync(new URL('known-answers.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n');

test('the known answers', () => {
  const FORMATS = ['uuid', 'ulid', 'ksuid'];
  const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  const OUR_NAMES = { timestamp_100ns: 'timestamp', clock_seq: 'clockSequence' };
  const LEAF = { epochMs: 1288834974657, tickMs: 1, fields: Object.entries({ time: 41, worker: 10, sequence: 12 }) };
  for (const { system, id, fields, invalid } of knownAnswers.map((line) => JSON.parse(line))) {
    const layout = FORMATS.includes(system) ? undefined : system === 'leaf-snowflake' ? LEAF : system;
    if (invalid && /RFC syntax allows/.test(fields.reason)) {
      assert.match(warnings(id), /no RFC/);
    } else if (invalid && id !== '123') {
      fails(() => inspect(id, { layout }), 'invalid_id');
    } else if (invalid) {
      assert.ok(inspect(id).every(({ format }) => format !== system));
    } else {
      const [reading] = inspect(id, { layout });
      const expected = new Map(
        Object.entries(fields).map(([name, value]) => [OUR_NAMES[name] ?? camelCase(name), value]),
      );
      assert.deepEqual([reading.format, reading.canonical], [layout ? 'snowflake' : system, id]);
      assert.equal(reading.version, fields.version);
      assert.equal(reading.time?.getTime(), fields.unix_ms ?? (fields.unix_s && fields.unix_s * 1000));
      for (const [name, value] of fields.hash === 'sha256' ? [] : Object.entries(reading.fields)) {
        assert.equal(value, name === 'payload' ? fields.payload.toLowerCase() : expected.get(name), `${name} of ${id}`);
      }
    }
  }
});

const [validTypeIds, withSpecification] = reference('typeid-spec/valid.json');
const [invalidTypeIds] = reference('typeid-spec/invalid.json');

test('the TypeID conformance files', withSpecification, () => {
  for (const { typeid: id, prefix, uuid } of validTypeIds) {
    const { canonical, fields } = inspect(id).find(({ format }) => format === 'typeid');
    assert.deepEqual([canonical, fields], [id, { prefix, uuid }]);
  }
  for (const { name, typeid: id } of invalidTypeIds) {
    // Spaces around a pasted ID are no part of it. As a prefix they are refused.
    if (name === 'prefix-spaces') fails(() => typeid(id.split('_')[0]), 'invalid_argument');
    else fails(() => inspect(id), 'invalid_id');
  }
});
