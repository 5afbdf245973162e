// A time that goes into an ID, or comes out of one, is the right one or an error.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { test } from 'node:test';
import { bounds, convert, createSnowflake, idType, inspect, ksuid, timeOf, typeid, ulid, uuidv7 } from 'mintid';
import { freeze } from 'mintid/testing';
import { v1, v6, v7 } from 'mintid/uuid';
import { v7 as theirV7 } from 'uuid';

const JUNE_12 = 1718150400000;
const SECONDS = 1750956561;
const TWEET = '1585841080431321088';
const DRAFT = '067cd518-8400-7123-8000-5d1c9a3e44b0';
const user = Object.assign((options) => typeid('user', options), {
  many: (count, options) => typeid.many(count, 'user', options),
});
const TIMED = [uuidv7, ulid, ksuid, user];
const FIELDS = Object.entries({ time: 41, worker: 10, sequence: 12 });
const IN_SECONDS = { epochMs: 1767225600, tickMs: 1, fields: FIELDS };

const fails = (call, code, message) => assert.throws(call, { name: 'MintError', code, message });
const bytesOf = (seed) => createHash('md5').update(String(seed)).digest();

test('an integer has no time without its layout', () => {
  for (const id of [TWEET, BigInt(TWEET), ` "${TWEET}" `, 103_079_215_104_000, '-8000000000000000000']) {
    fails(() => timeOf(id), 'invalid_argument', /give its layout/);
  }
  assert.equal(timeOf(TWEET, { layout: 'twitter' }).getUTCFullYear(), 2022);
  assert.equal(timeOf(`https://x.com/a/status/${TWEET}`).getUTCFullYear(), 2022);
  fails(() => timeOf(`https://example.com/orders/${TWEET}`), 'invalid_argument', /give its layout/);
});

test('a ULID that was stored as a UUID gives its own time or none, and inspect finds it', () => {
  let impossible = 0;
  for (let seed = 0; seed < 4000; seed++) {
    const bytes = bytesOf(seed);
    bytes.writeUIntBE(JUNE_12 + seed * 1000, 0, 6);
    const [id, time] = [convert(bytes.toString('hex'), 'uuid'), new Date(JUNE_12 + seed * 1000)];
    const readings = inspect(id);
    const right = readings.find((reading) => +reading.time === +time);
    assert.ok(right, id);
    for (const text of [id, convert(id, 'typeid', { prefix: 'a' })]) {
      try {
        // A version 1 time that could be true is given, and then inspect doubts it.
        if (+timeOf(text) !== +time) assert.match(readings[0].warnings.join(), /may also be a ULID/, id);
      } catch (error) {
        assert.match(error.message, /If it holds a ULID/);
        if (!/cannot have been minted/.test(error.message)) continue;
        assert.equal(readings[0], right);
        impossible++;
      }
    }
  }
  assert.ok(impossible > 200, `${impossible}`);
});

test('every true UUID of versions 1, 6 and 7 keeps its time', () => {
  for (let seed = 0; seed < 4000; seed++) {
    const options = { msecs: bytesOf(seed).readUIntBE(0, 6) % JUNE_12, random: bytesOf(seed) };
    for (const mint of [v1, v6, v7]) assert.equal(+timeOf(mint(options)), options.msecs);
  }
  const nextYear = Date.now() + 365 * 86_400_000;
  assert.equal(+timeOf(uuidv7({ at: nextYear })), nextYear);
});

test('a UUIDv7 of the 2021 draft is not dated to 2196', () => {
  fails(() => timeOf(DRAFT), 'invalid_id', /cannot have been minted at 2196-.*2021 draft/);
  const [draft, standard] = inspect(DRAFT);
  assert.deepEqual([draft.canonical, draft.time], [DRAFT, new Date(0x67cd5188 * 1000)]);
  assert.match(draft.warnings.join(), /2021 draft/);
  assert.match(standard.warnings.join(), /in the future/);
});

test("a date library's time, or another name for `at`, is refused", () => {
  const date = new Date(JUNE_12);
  const wrapped = (method) => Object.create({ [method]: () => date });
  const meant = [...['toDate', 'toJSDate', 'toMillis'].map(wrapped), { time: JUNE_12 }, { timestamp: date }, { date }];
  for (const mint of TIMED) {
    for (const given of meant) {
      fails(() => mint(given), 'invalid_argument', /\{ at \}/);
      fails(() => mint.many(2, given), 'invalid_argument', /\{ at \}/);
    }
    const row = { name: 'tea', date, toDate: date };
    assert.ok(Date.now() - timeOf(mint(row)) < 60_000);
  }
  fails(() => uuidv7(date), 'invalid_argument', /\{ at \}/);
});

test('a misspelt option of a function that reads IDs is refused', () => {
  for (const call of [
    () => inspect(TWEET, { epoch: 1288834974657 }),
    () => timeOf(TWEET, { layout: 'standard', epoch: 1288834974657 }),
    () => idType('typeid', { type: 'user' }),
    () => convert(DRAFT, 'typeid', { type: 'user' }),
    () => freeze({ at: JUNE_12 }),
  ]) {
    fails(call, 'invalid_argument', /there is no option "(epoch|type|at)"; use/);
  }
});

test('a time in seconds is refused, and the same instant as a Date is not', () => {
  for (const call of [
    ...TIMED.flatMap((mint) => [() => mint({ at: SECONDS }), () => mint.many(1, { msecs: SECONDS + 0.5 })]),
    () => ulid(SECONDS),
    () => bounds('uuidv7', SECONDS, SECONDS + 60),
    () => bounds('ksuid', 0, SECONDS),
    () => bounds({ layout: 'standard' }, SECONDS, Date.now()),
    () => freeze({ now: SECONDS }),
  ]) {
    fails(call, 'invalid_argument', /looks like seconds/);
  }
  const date = new Date(SECONDS);
  for (const mint of [uuidv7, ulid, user]) assert.deepEqual(timeOf(mint({ at: date })), date);
  assert.deepEqual(timeOf(bounds('ulid', date, date)[0]), date);
  const options = { msecs: SECONDS, random: bytesOf(1) };
  assert.equal(v7(options), theirV7(options));
});

test('a layout whose epoch is in seconds is refused', () => {
  const layout = IN_SECONDS;
  for (const call of [
    () => createSnowflake({ worker: 1, layout }),
    () => timeOf(5n << 22n, { layout }),
    () => inspect(TWEET, { layout }),
    () => bounds({ layout }, JUNE_12, JUNE_12),
  ]) {
    fails(call, 'invalid_argument', /epochMs is 1767225600, which looks like seconds/);
  }
});

test('IDs that were minted with such an epoch can still be read', () => {
  const id = BigInt(JUNE_12 - IN_SECONDS.epochMs) << 22n;
  assert.equal(+timeOf(id, { layout: IN_SECONDS }), JUNE_12);
  assert.equal(idType('snowflake', { layout: IN_SECONDS }).parse(String(id)), id);
});
