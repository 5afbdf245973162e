import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { inspect } from 'mintid';
import { assertProblem, assertRising, assertUnguessable } from '../support/checks.js';
import { startServer } from '../support/server.js';

const server = await startServer({ after });
const get = (path, headers) => server.request('GET', path, { token: null, headers });
const ids = async (query) => (await get(`/v1/ids/${query}`)).json.ids;

test('each format gives anyone up to 10,000 IDs that are not cached', async () => {
  for (const [name, format, version] of [
    ['uuidv4', 'uuid', 4],
    ['uuidv7', 'uuid', 7],
    ['ulid', 'ulid'],
    ['ksuid', 'ksuid'],
    ['typeid', 'typeid', 7],
  ]) {
    const { json, headers } = await get(`/v1/ids/${name}`);
    const [reading] = inspect(json.ids[0]);
    assert.deepEqual([json.ids.length, headers.get('cache-control')], [1, 'no-store']);
    assert.deepEqual([reading.format, reading.version, reading.canonical], [format, version, json.ids[0]]);
    if (name !== 'uuidv4') assert.ok(Math.abs(Date.now() - reading.time) < 60_000);
    assert.equal(new Set(await ids(`${name}?count=10000`)).size, 10_000);
  }
  assert.match((await get('/v1/ids/nanoid?count=3', { accept: 'text/plain' })).text, /^([\w-]{21}\n){3}$/);
});

test('the rising formats rise from request to request', async () => {
  for (const query of ['uuidv7?count=500', 'ulid?count=500', 'typeid?count=500&prefix=user']) {
    assertRising([...(await ids(query)), ...(await ids(query)), ...(await ids(query))]);
  }
  assert.match((await ids('typeid?prefix=line_item'))[0], /^line_item_\w{26}$/);
});

test("a caller's ULID does not give away another's", async () => {
  assertUnguessable((await Promise.all(Array.from({ length: 60 }, () => ids('ulid')))).flat().sort());
});

test('a bad count, prefix or format is a problem, and the next request works', async () => {
  for (const query of [
    'ulid?count=0',
    'ksuid?count=10001',
    'nanoid?count=1.5',
    'typeid?prefix=User',
    'uuidv7?at=1718150400000',
    'typeid?prefix=a%22',
  ]) {
    assertProblem(await get(`/v1/ids/${query}`), 400, 'invalid_argument');
  }
  assertProblem(await get('/v1/ids/uuidv9'), 404, 'not_found', /uuidv7/);
  assert.equal((await ids('ulid')).length, 1);
});

test('inspect answers as the library does', async () => {
  const custom = { epochMs: 0, tickMs: 10, fields: Object.entries({ time: 40, rack: 10, sequence: 12 }) };
  for (const [id, layout] of [
    [' "{C232AB00-9414-11EC-B3C8-001B638445E6}" '],
    ['urn:uuid:00000000-0000-1000-8000-010000000000'],
    ['7zzzzzzzzzzzzzzzzzzzzzzzzz'],
    ['738529527931269425'],
    ['https://x.com/a/status/1585841080431321088?s=20'],
    ['AYkKXayWd0u8zrMCCZqAVw'],
    ['067cd518-8400-7123-8000-5d1c9a3e44b0'],
    ['019009be-8800-6123-8000-5d1c9a3e44b0'],
    ['507f191e810c19729de860ea'],
    ['18446744073709551615', 'Discord'],
    ['738529527931269425', custom],
  ]) {
    const query = new URLSearchParams(layout && { layout: layout === custom ? JSON.stringify(layout) : layout });
    const { text } = await get(`/v1/inspect/${encodeURIComponent(id)}?${query}`);
    assert.equal(text, JSON.stringify({ readings: inspect(id, { layout }) }));
  }
});

test('inspect names what is wrong', async () => {
  assertProblem(await get('/v1/inspect/01ARYZ6S41TSV4RRFFQ69G5FAU'), 400, 'invalid_id', /character 26/);
  assertProblem(await get('/v1/inspect/%ff%00'), 400, 'invalid_id', /character 1/);
  assertProblem(await get('/v1/inspect/'), 400, 'invalid_id', /empty/);
  assertProblem(await get('/v1/inspect/1?layout=nope'), 400, 'invalid_argument', /presets/);
  assertProblem(await get('/v1/inspect/1?layout={}'), 400, 'invalid_argument', /epochMs/);
  const layout = JSON.stringify({ epochMs: 1767225600, tickMs: 1, fields: Object.entries({ time: 41, sequence: 22 }) });
  assertProblem(await get(`/v1/inspect/1?layout=${layout}`), 400, 'invalid_argument', /looks like seconds/);
});

test('a new source whose epoch is in seconds is refused', async () => {
  const layout = { epochMs: 1767225600, tickMs: 1, fields: Object.entries({ time: 45, worker: 8, sequence: 8 }) };
  const answer = await server.request('PUT', '/v1/sources/seconds', { body: { kind: 'snowflake', layout } });
  assertProblem(answer, 400, 'invalid_argument', /looks like seconds/);
});
