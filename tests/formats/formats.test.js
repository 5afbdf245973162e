import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { convert, inspect, ksuid, MintError, nanoid, reseed, typeid, ulid, uuidv4, uuidv7 } from 'mintid';
import { decodeTime } from 'ulid';
import { assertRising } from '../support/checks.js';

/** These tests run on `mintid/js` too. */
const IS_PLAIN = import.meta.resolve('mintid') === import.meta.resolve('mintid/js');
const JUNE_12 = 1718150400000;
const user = Object.assign((options) => typeid('user', options), {
  many: (count, options) => typeid.many(count, 'user', options),
});
const RISING = { uuidv7, ulid, typeid: user };
const TIMED = { ...RISING, ksuid };
const ALL = { ...TIMED, uuidv4, nanoid };
const SHAPES = {
  uuidv4: /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/,
  uuidv7: /^[\da-f]{8}-[\da-f]{4}-7[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/,
  ulid: /^[0-7][\dA-HJKMNP-TV-Z]{25}$/,
  ksuid: /^[\dA-Za-z]{27}$/,
  typeid: /^user_[0-7][\da-hjkmnp-tv-z]{25}$/,
  nanoid: /^[\w-]{21}$/,
};

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const timeOf = (id) => inspect(id)[0].time.getTime();
const refuses = (call) =>
  assert.throws(call, (error) => error instanceof MintError && error.code === 'invalid_argument');

/** Runs `prelude` and then `body` in a new process, with the package as `mintid`, and gives what `body` returns. */
function inNewProcess(prelude, body) {
  const source = `${prelude}; const mintid = await import('mintid'); console.log(JSON.stringify((() => { ${body} })()))`;
  return JSON.parse(execFileSync(process.execPath, ['--input-type=module', '-e', source], { encoding: 'utf8' }));
}

/** Entropy that a seed replays. */
const seededEntropy = (seed) => `
  import { createCipheriv } from 'node:crypto';
  globalThis.seed = (n) => {
    const stream = createCipheriv('aes-128-ctr', Buffer.alloc(16, n), Buffer.alloc(16));
    crypto.getRandomValues = (bytes) => bytes.set(stream.update(Buffer.alloc(bytes.length)));
  };
  seed(${seed})`;

for (const [name, mint] of Object.entries(ALL)) {
  test(`${name} gives distinct, well-formed IDs, singly and past one draw of entropy`, () => {
    const ids = [...times(5000, () => mint()), ...mint.many(10_000)];
    assert.equal(new Set(ids).size, 15_000);
    for (const id of ids) assert.match(id, SHAPES[name]);
    assert.deepEqual(mint.many(0), []);
  });

  test(`${name} refuses a bad count, and goes on`, () => {
    for (const count of [-1, 1.5, Number.NaN, Infinity, 1_000_001, '3', 3n, null, undefined]) {
      refuses(() => mint.many(count));
    }
    assert.match(mint(), SHAPES[name]);
  });
}

test('many gives up to a million', () => {
  assert.equal(uuidv7.many(1_000_000).length, 1_000_000);
});

for (const [name, mint] of Object.entries(RISING)) {
  test(`${name} rises strictly, however it is called`, () => {
    const calls = [() => mint(), () => mint({}), () => mint({ at: undefined }), () => mint.many(3)];
    assertRising(times(20_000, () => mint()));
    assertRising(times(20_000, () => mint({})));
    assertRising(times(4000, (index) => calls[index % 4]()).flat());
  });

  test(`${name} keeps rising around a backfill and a reseed`, () => {
    const ids = times(300, (index) => {
      mint({ at: index % 2 ? 0 : 4e12 });
      if (index % 7 === 0) reseed();
      return mint();
    });
    assertRising(ids);
    assert.ok(timeOf(ids.at(-1)) <= Date.now());
  });

  test(`${name} rises when the clock steps back`, () => {
    const call = `mintid.${name}(${name === 'typeid' ? "'user'" : ''})`;
    const ids = inNewProcess('', `return [1000, 1005, 1000].map((now) => { Date.now = () => now; return ${call}; })`);
    assertRising(ids);
    assert.deepEqual(ids.map(timeOf), [1000, 1005, 1005]);
  });
}

for (const [name, mint] of Object.entries(TIMED)) {
  const tickMs = name === 'ksuid' ? 1000 : 1;

  test(`${name} carries the time of its own call, not that of its batch`, () => {
    const call = `mintid.${name}(${name === 'typeid' ? "'user'" : ''})`;
    const clock = times(40, (index) => JUNE_12 + (index >> 1) * tickMs);
    const ids = inNewProcess('', `return [${clock}].map((now) => { Date.now = () => now; return ${call}; })`);
    assert.deepEqual(ids.map(timeOf), clock);
  });

  test(`${name} backfills any time, in any order`, () => {
    for (const at of [JUNE_12, JUNE_12 + 5000, JUNE_12 - 5000]) {
      const foreignDate = runInNewContext(`new Date(${at})`);
      const ids = [mint({ at }), mint({ at: new Date(at) }), mint({ at: foreignDate }), ...mint.many(600, { at })];
      assert.deepEqual(new Set(ids.map(timeOf)), new Set([at]));
      assert.equal(new Set(ids).size, ids.length);
    }
  });

  test(`${name} refuses a bad time or options, and goes on`, () => {
    for (const at of [-1, Number.NaN, Infinity, 2 ** 48, 1e300, '2024', 5n, null, new Date(Number.NaN)]) {
      refuses(() => mint({ at }));
      refuses(() => mint.many(2, { at }));
      refuses(() => mint.many(0, { at }));
    }
    for (const options of [-5, 'now', new Date(Number.NaN), [], { at: JUNE_12, msecs: 5 }])
      refuses(() => mint(options));
    if (mint !== ulid && mint !== ksuid) for (const time of [JUNE_12, new Date()]) refuses(() => mint(time));
    assert.ok(Date.now() - timeOf(mint()) < 60_000);
  });
}

test('a time keeps all of its bits', () => {
  assert.match(uuidv7({ at: JUNE_12 }), /^019009be-8800-7/);
  assert.match(uuidv7({ at: 2 ** 48 - 1 }), /^ffffffff-ffff-7/);
  assert.match(uuidv7({ at: 0 }), /^00000000-0000-7/);
  assert.equal(decodeTime(ulid({ at: JUNE_12 })), JUNE_12);
});

test('a KSUID holds the seconds from 2014 to 2150', () => {
  assert.equal(timeOf(ksuid({ at: 1_400_000_000_999 })), 1_400_000_000_000);
  assert.equal(timeOf(ksuid({ at: 5_694_967_295_999 })), 5_694_967_295_000);
  for (const at of [1_399_999_999_999, 5_694_967_296_000]) refuses(() => ksuid({ at }));
});

test('fill packs binary IDs, in order with those around them', () => {
  for (const [mint, notation] of [
    [uuidv7, 'uuid'],
    [ulid, 'ulid'],
    [uuidv4, 'uuid'],
  ]) {
    const whole = Buffer.alloc(16 * 1502);
    const [before, bytes, after] = [mint(), mint.fill(whole.subarray(16, -16)), mint()];
    const ids = times(1500, (index) => convert(bytes.toString('hex', index * 16, index * 16 + 16), notation));
    assert.deepEqual([...whole.subarray(0, 16), ...whole.subarray(-16)], Array(32).fill(0));
    assert.equal(new Set(ids).size, 1500);
    if (mint === uuidv4) assert.ok(ids.every((id) => SHAPES.uuidv4.test(id)));
    else assertRising([before, ...ids, after]);
  }
  const last = ksuid.fill(Buffer.alloc(20 * 600)).readUInt32BE(20 * 599);
  assert.ok(Math.abs(last + 1_400_000_000 - Date.now() / 1000) < 60);
});

test('fill refuses anything but whole IDs of bytes', () => {
  for (const bytes of [new Uint8Array(17), new Uint16Array(16), new ArrayBuffer(16), Array(16), null]) {
    refuses(() => uuidv7.fill(bytes));
  }
  refuses(() => ksuid.fill(new Uint8Array(16)));
});

test('a TypeID is a prefix and a UUIDv7', () => {
  for (const prefix of ['', 'a', 'line_item', 'a__b', 'z'.repeat(63)]) {
    const [{ format, version, fields }] = inspect(typeid(prefix));
    assert.deepEqual([format, version, fields.prefix], ['typeid', 7, prefix]);
  }
  const tooLong = ['z'.repeat(64), 'z'.repeat(1e7)];
  for (const prefix of ['User', '_a', 'a_', '_', 'a1', 'a b', 'é', '\ud800', ...tooLong, 5, null, undefined]) {
    refuses(() => typeid(prefix));
    refuses(() => typeid.many(0, prefix));
  }
});

test('TypeIDs of different prefixes share one order', () => {
  const prefixes = times(3000, (index) => ['user', 'user', '', 'z'.repeat(63), 'order'][index % 5]);
  const ids = [...prefixes.map((prefix) => typeid(prefix)), ...typeid.many(600, prefixes[3])];
  assertRising(ids.map((id) => id.slice(-26)));
  assert.deepEqual(
    ids.map((id) => inspect(id)[0].fields.prefix),
    [...prefixes, ...Array(600).fill(prefixes[3])],
  );
});

test('a prefix of any length is whole, alone and in a batch, and a reseed drops the batch', () => {
  for (let length = 1; length <= 63; length++) {
    const prefix = 'abcdefg'.repeat(9).slice(0, length);
    const ids = [...times(100, () => typeid(prefix)), ...typeid.many(3, prefix), typeid(prefix)];
    for (const id of ids) assert.match(id, new RegExp(`^${prefix}_[0-7][\\da-z]{25}$`));
    assertRising(ids);
  }
  const next = "mintid.typeid('subscription')";
  const body = (seed) => `${next}; ${next}; seed(${seed}); mintid.reseed(); return ${next}`;
  const [first, second] = [2, 3].map((seed) =>
    inNewProcess(`${seededEntropy(1)}; Date.now = () => ${JUNE_12}`, body(seed)),
  );
  assert.notEqual(first, second);
});

test("IDs are whole after the module's memory has grown", () => {
  // The first text that is passed to the module makes it grow.
  const ids = inNewProcess('', "return [mintid.uuidv7(), mintid.typeid('user'), mintid.uuidv7(), mintid.uuidv7()]");
  const uuids = ids.toSpliced(1, 1);
  for (const id of uuids) assert.match(id, SHAPES.uuidv7);
  assertRising(uuids);
});

test('a Nano ID takes any length and alphabet', () => {
  for (const alphabet of ['01', '0123456789', 'äöüß', 'абвгд', '😀😁', 'a😀я', '\ufeffx']) {
    for (const length of [1, 21, 500, 1024]) {
      const ids = [nanoid({ alphabet, length }), ...nanoid.many(200, { alphabet, length })];
      assert.deepEqual(new Set(ids.map((id) => [...id].length)), new Set([length]));
      assert.deepEqual(new Set(ids.join('')), new Set(alphabet));
    }
  }
  assert.match(nanoid({ length: 10 }), /^[\w-]{10}$/);
  assert.match(nanoid({ alphabet: 'xy' }), /^[xy]{21}$/);
});

test('a Nano ID refuses a bad length or alphabet', () => {
  const tooMany = String.fromCodePoint(...times(257, (index) => 0x400 + index));
  for (const length of [0, -1, 1.5, Number.NaN, 1025, '5', null]) refuses(() => nanoid({ length }));
  for (const alphabet of ['', 'a', 'aba', 'a\ud800', tooMany, 'ab'.repeat(1e7), ['a', 'b'], 5, null]) {
    refuses(() => nanoid({ alphabet }));
    refuses(() => nanoid.many(0, { alphabet }));
  }
  for (const shape of [0, 1.5, 1025, '10', { size: 0 }, { size: 5, length: 6 }]) refuses(() => nanoid(shape));
});

test("a Nano ID's characters are uniform", () => {
  const alphabets = [undefined, '0123456789', String.fromCodePoint(...times(129, (index) => 0x400 + index))];
  for (const alphabet of alphabets) {
    const options = alphabet ? JSON.stringify({ alphabet }) : '';
    const text = inNewProcess(seededEntropy(1), `return mintid.nanoid.many(10000, ${options}).join('')`);
    const counts = new Map();
    for (const character of text) counts.set(character, (counts.get(character) ?? 0) + 1);
    const expected = text.length / counts.size;
    const chiSquared = [...counts.values()].reduce((sum, count) => sum + (count - expected) ** 2 / expected, 0);
    assert.equal(counts.size, alphabet?.length ?? 64);
    assert.ok(chiSquared < counts.size + 4 * Math.sqrt(2 * counts.size), `${chiSquared} for ${counts.size}`);
  }
});

test('importing draws no entropy and compiles nothing', () => {
  const prelude = `const used = [];
    const draw = crypto.getRandomValues.bind(crypto);
    crypto.getRandomValues = (bytes) => used.push('entropy') && draw(bytes);
    WebAssembly.Module = new Proxy(WebAssembly.Module, { construct: (Real, args) => used.push('wasm') && new Real(...args) });
    await import('mintid/uuid')`;
  const used = inNewProcess(prelude, 'const atImport = [...used]; mintid.uuidv7(); return [atImport, used]');
  assert.deepEqual(used, [[], IS_PLAIN ? ['entropy'] : ['wasm', 'entropy']]);
});

test('copies of a process part ways after reseed', () => {
  const each = `() => [mintid.uuidv4(), mintid.uuidv7(), mintid.ulid(), mintid.ksuid(), mintid.typeid('a'),
    mintid.nanoid(), mintid.nanoid({ length: 30 }), mintid.ulid({ at: 5 }), compat.v1(), compat.v6(), compat.v7({})]`;
  const copy = (seed, afterCopying) =>
    inNewProcess(
      `import * as compat from 'mintid/uuid'; ${seededEntropy(1)}; Date.now = () => ${JUNE_12}`,
      `const each = ${each}; each(); seed(${seed}); ${afterCopying}; return each()`,
    );
  assert.deepEqual(copy(2, ''), copy(3, ''));
  const [first, second] = [2, 3].map((seed) => copy(seed, 'mintid.reseed()'));
  assert.equal(new Set([...first, ...second]).size, 2 * first.length);
});

test('a runtime with no entropy or no wasm gets unsupported_runtime, and may recover', () => {
  const attempt =
    'try { mintid.uuidv4(); } catch (error) { restore(); return [error.code, error.message, mintid.uuidv4()]; }';
  for (const [target, cause] of [
    ['crypto.getRandomValues', /getRandomValues/],
    ...(IS_PLAIN ? [] : [['WebAssembly.Module', /'wasm-unsafe-eval'/]]),
  ]) {
    const prelude = `const real = ${target}, restore = () => { ${target} = real; };
      ${target} = function () { throw new Error('blocked'); }`;
    const [code, message, id] = inNewProcess(prelude, attempt);
    assert.equal(code, 'unsupported_runtime');
    assert.match(message, cause);
    assert.match(id, SHAPES.uuidv4);
  }
});
