import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

export const STANDARD_EPOCH_MS = 1_767_225_600_000;

/** The time in an ID of the `standard` or the `devices` layout. */
export const timeOf = (id) => Number(id >> 22n) + STANDARD_EPOCH_MS;

export function assertRising(ids, what = 'IDs') {
  for (let index = 1; index < ids.length; index++) {
    if (ids[index] <= ids[index - 1]) assert.fail(`${what}: ${ids[index]} follows ${ids[index - 1]}`);
  }
}

/** Checks that rising ULIDs are apart by steps of about 32 bits, which seldom repeat. */
export function assertUnguessable(ulids) {
  const digit = (character) => BigInt('0123456789ABCDEFGHJKMNPQRSTVWXYZ'.indexOf(character));
  const numbers = ulids.map((id) => [...id].reduce((sum, character) => sum * 32n + digit(character), 0n));
  const steps = numbers.slice(1).map((number, index) => number - numbers[index]);
  assertRising(ulids);
  assert.ok(new Set(steps).size > 0.99 * steps.length, 'steps repeat');
  assert.ok(steps.filter((step) => step > 2n ** 30n).length > steps.length / 2, 'steps are small');
}

/** Checks that no ID is in two lists or twice in one, and returns how many there are. */
export function assertUnique(lists) {
  const all = new BigInt64Array(lists.reduce((total, list) => total + list.length, 0));
  lists.reduce((offset, list) => {
    all.set(list, offset);
    return offset + list.length;
  }, 0);
  assertRising(all.sort(), 'a duplicate');
  return all.length;
}

export function assertProblem({ status, json, headers }, expectedStatus, code, detail = /./) {
  assert.deepEqual([status, json?.code], [expectedStatus, code], json?.detail);
  assert.equal(headers.get('content-type'), 'application/problem+json');
  assert.match(json.detail, detail);
}

/** Polls until `condition` gives something truthy, and returns that. */
export async function eventually(condition, timeoutMs = 15_000) {
  for (const end = performance.now() + timeoutMs; performance.now() < end; await sleep(20)) {
    const result = await condition();
    if (result) return result;
  }
  assert.fail(`never came true: ${condition}`);
}
