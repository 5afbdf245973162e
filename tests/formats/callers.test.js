// The generators as ORMs, test set-ups and people used to other packages call them.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { inspect, ksuid, nanoid, typeid, ulid, uuidv4, uuidv7 } from 'mintid';
import { assertRising, assertUnguessable } from '../support/checks.js';

const JUNE_12 = 1718150400000;
const user = Object.assign((options) => typeid('user', options), {
  many: (count, options) => typeid.many(count, 'user', options),
});
const TIMED = { uuidv7, ulid, ksuid, typeid: user };
const timeOf = (id) => inspect(id)[0].time.getTime();

/** Runs a module that has `mintid` and `compat`, and gives what it returns. `prelude` runs before they load. */
function inNewProcess(body, prelude = '') {
  const source = `${prelude}; const [mintid, compat] = [await import('mintid'), await import('mintid/uuid')];
    import { randomBytes } from 'node:crypto'; console.log(JSON.stringify((() => { ${body} })()))`;
  return JSON.parse(execFileSync(process.execPath, ['--input-type=module', '-e', source], { encoding: 'utf8' }));
}

const MOCKS = {
  'returns new bytes': '(bytes) => randomBytes(bytes.length)',
  'does nothing': '() => {}',
  'fills with one value': '(bytes) => bytes.fill(7)',
  'counts up': '(bytes) => bytes.forEach((_, index) => { bytes[index] = index; })',
  "fills one UUID's worth": '(bytes) => bytes.set(randomBytes(16))',
};

for (const [name, mock] of Object.entries(MOCKS)) {
  test(`a getRandomValues that ${name} gives no ID, until it is restored`, () => {
    const { errors, restored } = inNewProcess(`
      const { uuidv4, uuidv7, ulid, ksuid, typeid, nanoid } = mintid;
      const calls = [uuidv4, uuidv7, ulid, ksuid, nanoid, () => typeid('a'), () => nanoid(5), () => uuidv4.many(2)[0],
        () => String(ulid.fill(new Uint8Array(16))), compat.v1, compat.v6, compat.v7, () => compat.v4({}), () => compat.v7({})];
      crypto.getRandomValues = ${mock};
      const errors = calls.map((call) => { try { return call(); } catch (error) { return error.code + ': ' + error.message; } });
      delete crypto.getRandomValues;
      return { errors, restored: calls.flatMap((call) => [call(), call()]) }`);
    for (const error of errors) assert.match(error, /^unsupported_runtime: crypto.getRandomValues did not fill/);
    assert.equal(new Set(restored).size, 2 * errors.length);
  });
}

for (const [name, mock] of [
  ['stops filling', MOCKS['returns new bytes']],
  ['gives the same bytes each time', '((same) => (bytes) => bytes.set(same))(randomBytes(65536))'],
]) {
  test(`a getRandomValues that ${name} later on repeats no ID`, () => {
    const { count, distinct, code } = inNewProcess(`
      const ids = [mintid.uuidv4()];
      crypto.getRandomValues = ${mock};
      let code;
      try { while (ids.length < 20000) ids.push(mintid.uuidv4()); } catch (error) { code = error.code; }
      return { count: ids.length, distinct: new Set(ids).size, code }`);
    assert.deepEqual([distinct, code], [count, 'unsupported_runtime']);
  });
}

test("null and a row's inherited properties are no options", () => {
  const getters = { length: 2, size: 2, alphabet: 'ab', at: JUNE_12, msecs: JUNE_12 };
  for (const given of [null, Object.create(getters)]) {
    for (const mint of Object.values(TIMED)) {
      for (const id of [mint(given), ...mint.many(2, given)]) assert.ok(Date.now() - timeOf(id) < 60_000, id);
    }
    for (const id of [nanoid(given), ...nanoid.many(2, given)]) assert.match(id, /^(?![ab]+$)[\w-]{21}$/);
    assert.equal(uuidv4(given).length, 36);
  }
});

test("the peers' spellings are honoured", () => {
  for (const mint of Object.values(TIMED)) {
    for (const msecs of [JUNE_12, JUNE_12 + 0.7, new Date(JUNE_12)]) {
      assert.deepEqual([mint({ msecs }), ...mint.many(1, { msecs })].map(timeOf), [JUNE_12, JUNE_12]);
    }
  }
  for (const mint of [ulid, ksuid]) {
    const ids = [mint(JUNE_12), mint(new Date(JUNE_12)), ...mint.many(1, JUNE_12)];
    assert.deepEqual(ids.map(timeOf), Array(3).fill(JUNE_12));
  }
  for (const id of [nanoid(10), nanoid({ size: 10 }), ...nanoid.many(2, 10)]) assert.match(id, /^[\w-]{10}$/);
  assert.match(nanoid({ size: 4, alphabet: 'xy' }), /^[xy]{4}$/);
});

test('IDs rise and carry their own time, however many calls each millisecond has', () => {
  const clock = Array.from({ length: 70 }, (_, calls) => Array(calls).fill(JUNE_12 + calls)).flat();
  for (const call of ['uuidv7()', 'ulid()', "typeid('user')"]) {
    const ids = inNewProcess(`return [${clock}].map((now) => { Date.now = () => now; return mintid.${call}; })`);
    assertRising(ids);
    assert.deepEqual(ids.map(timeOf), clock);
  }
});

const ODD_RUNTIMES = {
  'a frozen global object': 'Object.freeze(globalThis)',
  'a Date.now with a fraction': 'const { now } = Date; Date.now = () => now() + 0.25',
  'a getRandomValues that gives at most 1,024 bytes': `const draw = crypto.getRandomValues.bind(crypto);
    crypto.getRandomValues = (bytes) => { if (bytes.length > 1024) throw new TypeError('too many'); return draw(bytes); }`,
};

for (const [name, prelude] of Object.entries(ODD_RUNTIMES)) {
  test(`every format mints with ${name}`, () => {
    const ids = inNewProcess(
      `const { uuidv4, uuidv7, ulid, ksuid, typeid, nanoid, bounds, timeOf, createSnowflake } = mintid;
      const snowflakes = [createSnowflake({ worker: 1 }), createSnowflake({ worker: 1 })];
      const calls = [uuidv4, uuidv7, ulid, ksuid, nanoid, () => typeid('a'), () => ulid(Date.now()), compat.v1, compat.v6,
        () => compat.v1({}), () => compat.v4({}), () => compat.v7({}), ...snowflakes.map((ids) => () => String(ids.nextSync()))];
      timeOf(bounds('uuidv7', Date.now(), Date.now())[0]);
      return calls.flatMap((call) => Array.from({ length: 1500 }, () => call()))`,
      prelude,
    );
    assert.equal(new Set(ids).size, 14 * 1500);
  });
}

test('freeze reaches the generators though the global object is frozen', () => {
  const prelude = "Object.freeze(globalThis); const { freeze } = await import('mintid/testing')";
  const [first, second] = inNewProcess('return [0, 0].map(() => { freeze(); return mintid.uuidv7(); })', prelude);
  assert.equal(first, second);
});

test('a ULID does not give away the next', () => {
  for (const ids of [ulid.many(2000), ulid.many(2000, { at: JUNE_12 }), Array.from({ length: 2000 }, () => ulid())]) {
    assertUnguessable(ids);
  }
});
