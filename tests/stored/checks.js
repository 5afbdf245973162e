// What must hold of a recorded source, wherever it has been opened or restored.
import assert from 'node:assert/strict';
import { assertProblem } from '../support/checks.js';
import { numbersOf } from '../support/sequences.js';
import { assertCovers } from './support.js';

/** A date in the period that the recorded series were last used in. */
export const DOCUMENT_DATE = '2026-06-01';

export function draw(server, { name, source }, token) {
  const route = { snowflake: 'leases', sequence: 'ids', series: 'numbers' }[source.kind];
  const body = source.kind === 'series' ? { key: 'acme', date: DOCUMENT_DATE } : {};
  return server.request('POST', `/v1/sources/${name}/${route}`, { body, token });
}

export async function readRegister(server, name, keys) {
  const read = (key) => server.ok('GET', `/v1/sources/${name}/numbers?${new URLSearchParams({ key })}`);
  return (await Promise.all(keys.map(read))).flatMap(({ numbers }) => numbers);
}

/** Checks that a source that was stopped still is, and then starts it as its operator would. */
export async function reopen(server, recorded, { paused, retired } = recorded.state) {
  if (retired) {
    assertProblem(await draw(server, recorded), 404, 'unknown_source');
    await server.define(recorded.name, recorded.definition);
  } else if (paused) {
    assertProblem(await draw(server, recorded), 503, 'unavailable');
    await server.ok('POST', `/v1/sources/${recorded.name}/resume`);
  }
}

async function assertWindowsGoOn(server, { name, leases, floors = {} }, { mayWait }) {
  for (const { worker, until, offline = name === 'devices' } of leases) {
    const floor = floors[offline ? 'offline' : 'online'] ?? 0;
    const answer = await server.request('POST', `/v1/sources/${name}/leases`, { body: { worker, offline } });
    if (answer.headers.has('retry-after') && (mayWait || floor > 0)) continue;
    assert.equal(answer.status, 200, answer.text);
    assert.ok(answer.json.from >= Math.max(floor, answer.json.worker === worker ? until : 0), answer.text);
  }
}

async function assertNumbersGoOn(server, { name, issued, leases, next }, { isExact }) {
  const { state } = await server.ok('GET', `/v1/sources/${name}`);
  if (next) assert.ok(isExact ? state.next === next : BigInt(state.next) >= BigInt(next), `${state.next} for ${next}`);
  const spent = new Set([...issued.map(BigInt), ...leases.flatMap(numbersOf)]);
  for (const id of [...(await server.ids(name, 5)), ...(await server.ids(name, 5))]) {
    assert.ok(!spent.has(id), `${id} was given out before`);
  }
}

async function assertRegisterGoesOn(server, { name, register, documents, following }, { isExact }) {
  const issue = ({ key, ...rest }) =>
    server.ok('POST', `/v1/sources/${name}/numbers`, { key: key || undefined, ...rest });
  assertCovers(await readRegister(server, name, Object.keys(following)), register, name);
  for (const { request, text } of documents) assert.equal((await issue(request)).text, text);
  for (const [key, expected] of Object.entries(following)) {
    const { n } = await issue({ key, date: DOCUMENT_DATE });
    assert.ok(isExact ? n === expected : BigInt(n) >= BigInt(expected), `${key} got ${n}, and not ${expected}`);
  }
}

const GOES_ON = { snowflake: assertWindowsGoOn, sequence: assertNumbersGoOn, series: assertRegisterGoesOn };

/** With `isExact` it leaves no gap. With `mayWait`, a Snowflake source may ask its callers to come back later. */
export async function assertGoesOn(server, recorded, expectations) {
  const { name, source, definition } = recorded;
  const found = await server.ok('GET', `/v1/sources/${name}`);
  assertCovers(found, source, name);
  assertCovers(found.quota, definition?.quota ?? {}, `${name}.quota`);
  await GOES_ON[source.kind](server, recorded, expectations);
  for (const subject of source.blocked ?? []) {
    assertProblem(await draw(server, recorded, await server.token(subject, [name])), 403, 'forbidden');
  }
}
