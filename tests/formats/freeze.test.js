import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { afterEach, test } from 'node:test';
import * as mintid from 'mintid';
import { freeze, reset } from 'mintid/testing';
import * as uuid from 'mintid/uuid';
import { bundle } from '../../scripts/bundle-size.ts';
import { assertRising } from '../support/checks.js';

const require = createRequire(import.meta.url);
const { timeOf, uuidv4, uuidv7 } = mintid;
const JUNE_12 = new Date('2024-06-12T00:00:00Z');

/** Every way to get a self-contained ID, past the size of a batch and of a block of entropy. */
function mintAll({ ksuid, nanoid, typeid, ulid, uuidv4, uuidv7 }, { v1, v4, v6, v7 }) {
  const calls = [uuidv4, uuidv7, ulid, ksuid, nanoid, v1, v4, v6, v7, () => v7({}), () => typeid('user')];
  calls.push(
    () => nanoid({ alphabet: 'abcdef', length: 30 }),
    () => ulid({ at: 5 }),
    () => uuidv7.fill(new Uint8Array(16)).join(),
  );
  return [...Array.from({ length: 100 }, () => calls.map((call) => call())).flat(), ...uuidv4.many(5_000)];
}

afterEach(reset);

test('frozen IDs depend on the seed, and not on earlier calls, the clock or the process', (t) => {
  freeze({ seed: 1 });
  const ids = mintAll(mintid, uuid);
  assert.equal(new Set(ids).size, ids.length);

  reset();
  let clock = Date.UTC(2099, 0);
  t.mock.method(Date, 'now', () => clock++);
  mintAll(mintid, uuid);
  freeze({ seed: 1 });
  assert.deepEqual(mintAll(mintid, uuid), ids);

  const script = `require('mintid/testing').freeze({ seed: 1 });
    JSON.stringify((${mintAll})(require('mintid'), require('mintid/uuid')))`;
  assert.deepEqual(JSON.parse(execFileSync(process.execPath, ['-p', script], { cwd: import.meta.dirname })), ids);

  for (const seed of [0, 2, 1.5, 'one']) {
    freeze({ seed });
    assert.equal(new Set([...ids, ...mintAll(mintid, uuid)]).size, 2 * ids.length, `seed ${seed}`);
  }
});

test('frozen IDs carry the time given, in order, and the clock and crypto are left alone', () => {
  const before = [Date.now, crypto.getRandomValues, crypto.randomUUID];
  freeze({ now: JUNE_12 });
  for (const mint of [uuidv7, mintid.ulid, mintid.ksuid, uuid.v1, uuid.v6, uuid.v7])
    assert.deepEqual(timeOf(mint()), JUNE_12);
  assertRising(Array.from({ length: 1_000 }, () => uuidv7()));
  assert.deepEqual([Date.now, crypto.getRandomValues, crypto.randomUUID], before);
});

test('every copy of the package is frozen, and they repeat none of each other', () => {
  const mint = () => [mintid, require('mintid')].map((copy) => copy.uuidv4());
  freeze();
  const ids = mint();
  freeze();
  assert.deepEqual([mint(), new Set(ids).size], [ids, 2]);
});

test('after reset, nothing that was frozen is handed out', () => {
  const afterFreezing = () => {
    freeze();
    mintAll(mintid, uuid);
    reset();
    return mintAll(mintid, uuid);
  };
  const ids = [...afterFreezing(), ...afterFreezing()];
  assert.equal(new Set(ids).size, ids.length);
  assert.ok(Math.abs(timeOf(uuidv7()) - Date.now()) < 60_000);
});

test('reset forgets a later time that a fake clock has shown', (t) => {
  const years = () => [uuidv7(), mintid.ulid(), mintid.typeid('a'), uuid.v7()].map((id) => timeOf(id).getUTCFullYear());
  t.mock.timers.enable({ apis: ['Date'], now: Date.UTC(2099, 0) });
  years();
  t.mock.timers.setTime(+JUNE_12);
  assert.deepEqual(years(), Array(4).fill(2099));
  reset();
  assert.deepEqual(years(), Array(4).fill(2024));
});

test('bad options are refused, and freeze nothing', () => {
  for (const options of [5, { seed: Number.NaN }, { seed: {} }, { now: '2024-06-12' }]) {
    assert.throws(() => freeze(options), mintid.MintError);
    assert.throws(() => require('mintid/testing').freeze(options), require('mintid').MintError);
  }
  assert.ok(Math.abs(timeOf(uuidv7()) - Date.now()) < 60_000);
  assert.notEqual(uuidv4(), uuidv4());
});

test('none of it reaches a program that does not import it', () => {
  const mark = /seed must be|wasm:ledger/;
  assert.match(bundle("export * from 'mintid/testing'"), mark);
  assert.doesNotMatch(bundle("export * from 'mintid'; export * from 'mintid/uuid'"), mark);
  assert.doesNotMatch(readFileSync(new URL('../../pkg/dist/node/entries.cjs', import.meta.url), 'utf8'), mark);
});

test('freeze is refused in production', (t) => {
  t.mock.property(process, 'env', { ...process.env, NODE_ENV: 'production' });
  assert.throws(() => freeze(), { code: 'invalid_argument', message: /NODE_ENV is production/ });
  assert.ok(Math.abs(timeOf(uuidv7()) - Date.now()) < 60_000);
});
