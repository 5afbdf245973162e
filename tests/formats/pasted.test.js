// IDs from other systems, in the forms that people find them in.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { beforeEach, test } from 'node:test';
import { convert, createSnowflake, inspect, timeOf, typeid, ulid, uuidv7 } from 'mintid';
import { parse, stringify } from 'mintid/uuid';

const NOW = Date.parse('2026-12-26T09:00:00Z');
const TWEET = '1585841080431321088';
const V7 = '01890a5d-ac96-774b-bcce-b302099a8057';
const V7_TIME = new Date(0x01890a5dac96);

const fails = (call, code, message = /./) => assert.throws(call, { name: 'MintError', code, message });
const warnings = (id, options) => inspect(id, options)[0].warnings.join('\n');

/** The same bytes on every run. */
const bytesOf = (seed) => createHash('md5').update(`${seed}`).digest();
function uuidOf(seed, version, unixMs) {
  const bytes = bytesOf(seed);
  if (unixMs) bytes.writeUIntBE(unixMs, 0, 6);
  [bytes[6], bytes[8]] = [(version << 4) | (bytes[6] & 15), 0x80 | (bytes[8] & 63)];
  return stringify(bytes);
}
const seeds = Array.from({ length: 1_000 }, (_, seed) => seed);

beforeEach(({ mock }) => mock.timers.enable({ apis: ['Date'], now: NOW }));

test('a link, a mention or a media pair tells the layout', () => {
  const tweet = ['twitter', TWEET, '2022-10-28T03:49:11.734Z'];
  // The example in Discord's API reference.
  const discord = ['discord', '175928847299117063', '2016-04-30T11:18:25.796Z'];
  const instagram = ['instagram', '908540701891980503', '2015-01-29T10:15:13.321Z'];
  for (const [text, [layout, canonical, time]] of [
    [`https://x.com/someone/status/${TWEET}`, tweet],
    [` <HTTPS://Mobile.Twitter.com/12345/status/${TWEET}/photo/1?s=20&t=a/b#c> `, tweet],
    [`x.com/i/web/status/${TWEET}/`, tweet],
    [`https://ptb.discord.com/channels/1/2/${discord[1]}`, discord],
    ...['@', '@!', '@&', '#', ':wave:', 'a:wave_2:', '/ping me:'].map((start) => [`<${start}${discord[1]}>`, discord]),
    [`${instagram[1]}_1639186`, instagram],
    ['https://www.instagram.com/p/ybyPRoQWzX/?igsh=abc', instagram],
    [`https://instagram.com/someone/reel/ybyPRoQWzX${'a'.repeat(28)}`, instagram],
    [
      'https://www.tiktok.com/@someone/video/6703712940684385219',
      ['tiktok', '6703712940684385219', '2019-06-18T03:49:58.000Z'],
    ],
    [
      'https://example.social/@someone/103270115826048975',
      ['mastodon', '103270115826048975', '2019-12-08T03:48:33.849Z'],
    ],
  ]) {
    const readings = inspect(text).map((reading) => [reading.layout, reading.canonical, reading.time.toISOString()]);
    assert.deepEqual(readings, [[layout, canonical, time]], text);
    assert.equal(timeOf(text).toISOString(), time);
  }
});

test('another host tells nothing, and a link with no ID is refused', () => {
  assert.deepEqual(inspect(`https://example.com/orders/${V7}?page=2`), inspect(V7));
  assert.deepEqual(inspect(`https://notx.com/a/status/${TWEET}`), inspect(TWEET));
  assert.equal(inspect(`https://x.com/a/status/${TWEET}`, { layout: 'discord' })[0].layout, 'discord');
  for (const url of ['https://x.com/12345', 'https://x.com/a/status/', 'https://vm.tiktok.com/ZMabc/', 'https://a.b']) {
    fails(() => inspect(url), 'invalid_id', /holds no ID/);
  }
  fails(() => inspect('https://instagram.com/p/a.b'), 'invalid_id', /holds no ID/);
});

test('a bare ID that fits several layouts says that it is a guess', () => {
  assert.match(warnings(TWEET), /about as likely/);
  assert.equal(warnings(TWEET, { layout: 'twitter' }), '');
  assert.doesNotMatch(warnings(createSnowflake({ worker: 3 }).nextSync()), /about as likely/);
  assert.equal(inspect('6703712940684385219')[0].layout, 'tiktok');
});

test('a small number is not passed off as a Snowflake', () => {
  for (const id of ['20', '13179370605', '29700859247']) {
    assert.match(warnings(id, { layout: 'twitter' }), /counting up .* carries no time/);
    fails(() => timeOf(`https://x.com/a/status/${id}`), 'invalid_id', /carries no time/);
  }
  for (const id of ['1001', NOW]) assert.match(warnings(id), /may be a plain number/);
});

test('intact IDs are rarely taken for rounded ones', () => {
  assert.doesNotMatch(JSON.stringify(inspect('130205081541838336')), /rounded/);
  for (const unixMs of [NOW, Date.UTC(2035, 0, 1)]) {
    const ids = seeds.map(
      (seed) => (BigInt(unixMs - Date.UTC(2026, 0, 1) - seed) << 22n) | BigInt(bytesOf(seed).readUInt32BE() >>> 10),
    );
    for (const options of [undefined, { layout: 'standard' }, { layout: 'devices' }]) {
      assert.ok(ids.filter((id) => /rounded/.test(warnings(id, options))).length < 20);
    }
  }
  assert.match(warnings('130205081541838000'), /may have been rounded/);
});

test('an ObjectId has its second', () => {
  const id = '507f191e810c19729de860ea';
  const time = new Date('2012-10-17T20:46:22Z');
  const fields = { timestamp: 1350506782, random: '810c19729d', counter: 0xe860ea };
  for (const text of [id, id.toUpperCase(), `ObjectId("${id}")`, `ObjectId('${id}'),`]) {
    assert.deepEqual(inspect(text), [{ format: 'objectid', canonical: id, time, fields, warnings: [] }]);
  }
  assert.equal(inspect('507119118101197291186011')[0].format, 'objectid');
  assert.deepEqual(inspect('4194304'.padStart(24, '0')), inspect('4194304'));
  fails(() => convert(id, 'uuid'), 'invalid_id', /ObjectId 96/);
});

test('a negative long is a Snowflake whose top bit is set', () => {
  const unsigned = BigInt(Date.UTC(2090, 0, 1) - 1420070400000) << 22n;
  const [reading] = inspect(BigInt.asIntN(64, unsigned), { layout: 'discord' });
  assert.deepEqual([reading.canonical, reading.time], [String(unsigned), new Date(Date.UTC(2090, 0, 1))]);
  assert.match(reading.warnings.join(), /negative/);
  // Baidu's default layout ran out in 2024, and its time has gone on into the sign.
  const spilled = String(BigInt.asIntN(64, (BigInt((NOW - 1463673600000) / 1000) << 35n) | (7n << 13n)));
  const [{ layout, time, canonical }] = inspect(spilled);
  assert.deepEqual([layout, time, canonical], ['baidu', new Date(NOW), spilled]);
  fails(() => inspect('-9223372036854775809'), 'invalid_id');
  fails(() => inspect(spilled, { layout: 'js53' }), 'invalid_id', /64 bits/);
});

test('22 characters are read in both bases, with a valid version first', () => {
  let ambiguous = 0;
  for (const id of seeds.flatMap((seed) => [uuidOf(seed, 4), uuidOf(seed, 7, NOW - seed * 1e8)])) {
    const base64url = Buffer.from(parse(id)).toString('base64url');
    assert.equal(convert(id, 'base64url'), base64url);
    assert.equal(convert(base64url, 'uuid', { from: 'base64url' }), id);
    assert.equal(convert(Buffer.from(parse(id)).toString('base64'), 'uuid', { from: 'base64url' }), id);
    for (const [from, text] of [
      ['base64url', base64url],
      ['base62', convert(id, 'base62')],
    ]) {
      const readings = inspect(text);
      const [first] = readings;
      assert.ok(
        readings.some((reading) => reading.canonical === id && reading.from === from),
        text,
      );
      assert.ok(first.canonical === id || (first.version && /a guess/.test(first.warnings)), text);
      ambiguous += readings.length > 1;
    }
  }
  assert.ok(ambiguous > 100, `${ambiguous}`);
  assert.deepEqual(timeOf(convert(V7, 'base62')), V7_TIME);
  fails(() => timeOf(convert('01ARYZ6S41TSV4RRFFQ69G5FAV', 'base62')), 'invalid_id', /name it in from/);
});

test('22 characters convert only with `from`, and every reading of them is called a guess', () => {
  const base58 = '1cHw6qzjn7PZswHiUuNGG8';
  const texts = seeds.flatMap((seed) => ['base62', 'base64url'].map((form) => convert(uuidOf(seed, 4), form)));
  for (const text of [base58, 'AYkKXayWd0u8zrMCCZqAVw==', ...texts]) {
    fails(() => convert(text, 'uuid'), 'invalid_id', /set from to base62 or base64url/);
    fails(() => convert(text, 'uuid', { from: 'hex' }), 'invalid_id', /set from/);
    for (const reading of inspect(text)) assert.match(reading.warnings.join(), /is a guess/);
  }
  fails(() => timeOf(base58), 'invalid_id', /alphabet/);
  for (const hex of seeds.map((seed) => bytesOf(seed).toString('hex')))
    assert.equal(convert(convert(hex, 'base62'), 'hex', { from: 'base62' }), hex);
  fails(() => convert('AYkKXayWd0u8zrMCCZqAVx', 'uuid', { from: 'base64url' }), 'invalid_id', /A, Q, g or w/);
});

test("a UUIDv7 in .NET's byte order has its time", () => {
  assert.equal(convert('00112233-4455-6677-8899-aabbccddeeff', 'guid-bytes'), '33221100554477668899aabbccddeeff');
  for (const id of seeds.map((seed) => uuidOf(seed, 7, NOW - seed * 1e8))) {
    const bytes = convert(id, 'guid-bytes');
    assert.equal(convert(`0x${bytes.toUpperCase()}`, 'uuid', { from: 'guid-bytes' }), id);
    const [{ canonical, time, from }] = inspect(bytes);
    // About once in 500, the bytes as they stand are a recent UUID too.
    if (from) assert.deepEqual([canonical, time], [id, timeOf(id)]);
    else assert.ok(time > Date.UTC(2016, 0) && time < NOW, bytes);
    assert.equal(inspect(id).length, 1);
  }
  const v4 = '5d0a8901-96ac-4b77-bcce-b302099a8057';
  assert.deepEqual(
    inspect(v4).map(({ canonical }) => canonical),
    [v4, V7],
  );
  fails(() => timeOf(v4), 'invalid_id', /version 4/);
});

test('convert writes a TypeID, and refuses options that make no sense', () => {
  assert.equal(convert(V7, 'typeid', { prefix: 'user' }), 'user_01h455vb4pex5vsknk084sn02q');
  assert.equal(convert('user_01h455vb4pex5vsknk084sn02q', 'typeid'), '01h455vb4pex5vsknk084sn02q');
  fails(() => convert(V7, 'typeid', { prefix: 'User\x1b' }), 'invalid_argument', /not 'User\?'$/);
  fails(() => convert(V7, 'ulid', { prefix: 'user' }), 'invalid_argument', /only a typeid/);
  fails(() => convert(V7, 'ulid', { from: 'guid' }), 'invalid_argument', /not 'guid'/);
});

test('timeOf reads each format that has a time', () => {
  for (const [id, unixMs, options] of [
    [V7, +V7_TIME],
    [` {${V7.toUpperCase()}}\n`, +V7_TIME],
    ['user_01h455vb4pex5vsknk084sn02q', +V7_TIME],
    ['c232ab00-9414-11ec-b3c8-9f6bdeced846', 1645557742000],
    ['1ec9414c-232a-6b00-b3c8-9f6bdeced846', 1645557742000],
    ['01aryz6s41tsv4rrffq69g5fav', 1469918176385],
    ['0ujtsYcgvSTl8PAuAdqWYSMnLOv', 1507608047000],
    [uuidv7({ at: 0 }), 0],
    [ulid({ at: 2 ** 48 - 1 }), 2 ** 48 - 1],
    [5n << 22n, Date.UTC(2026, 0, 1) + 5, { layout: 'standard' }],
    [String(5n << 22n), Date.UTC(2026, 0, 1) + 5, { layout: 'standard' }],
    [175928847299117063n, 1462015105796, { layout: 'discord' }],
  ]) {
    assert.deepEqual(timeOf(id, options), new Date(unixMs), String(id));
  }
  assert.deepEqual([V7, V7].map(timeOf), [V7_TIME, V7_TIME]);
  const timeless = [
    uuidOf(1, 4),
    convert(uuidOf(1, 5), 'typeid', { prefix: 'a' }),
    '0'.repeat(32),
    'V1StGXR8_Z5jdHi6B-myT',
  ];
  for (const id of [...timeless, '', -1n, `${V7.slice(0, -1)}g`, '01ARYZ6S41TSV4RRFFQ69G5FAU'])
    fails(() => timeOf(id), 'invalid_id');
  fails(() => timeOf(1n << 63n, { layout: 'standard' }), 'invalid_id');
  fails(() => timeOf(V7, { layout: 'discord' }), 'invalid_id');
});

test('a message quotes the wrong value', (t) => {
  const layout = { epochMs: 0, tickMs: 20_000, fields: [] };
  fails(() => inspect('1', { layout }), 'invalid_argument', /from 1 to 10000, not 20000/);
  fails(() => inspect('1', { layout: 'tweet' }), 'invalid_argument', /named 'tweet'/);
  fails(() => ulid.many(1.5), 'invalid_argument', /not 1\.5/);
  fails(() => ulid({ at: '2024' }), 'invalid_argument', /not "2024"/);
  fails(() => ulid({ at: 2 ** 48 }), 'invalid_argument', /not 281474976710656$/);
  fails(() => typeid('User'), 'invalid_argument', /not "User"$/);
  fails(() => inspect('1', 'a-secret'), 'invalid_argument', /not a string$/);
  fails(() => inspect(1n << 30_000_000n), 'invalid_id', /too large/);
  t.mock.timers.setTime(Date.UTC(2024, 5, 12));
  fails(() => createSnowflake({ worker: 9 }), 'invalid_argument', /epoch, 2026-01-01.*clock reads 2024-06-12/);
});
