// IDs in binary, and the manual's table of columns on the databases that the tests have.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { bounds, convert, inspect, ksuid, nanoid, timeOf, typeid, ulid, uuidv7 } from 'mintid';
import pg from 'pg';
import { startPostgres } from '../../scripts/postgres.ts';

const V7 = '01890a5d-ac96-774b-bcce-b302099a8057';
const V7_BYTES = Uint8Array.from(Buffer.from(V7.replaceAll('-', ''), 'hex'));
const fails = (call, code, message) => assert.throws(call, { name: 'MintError', code, message });

test('convert gives and takes 16 bytes', () => {
  assert.deepEqual(convert(V7, 'bytes'), V7_BYTES);
  assert.deepEqual(convert('user_01h455vb4pex5vsknk084sn02q', 'bytes'), V7_BYTES);
  const inside = Buffer.concat([Buffer.alloc(3), V7_BYTES, Buffer.alloc(3)]).subarray(3, 19);
  for (const bytes of [V7_BYTES, inside, runInNewContext(`Uint8Array.of(${V7_BYTES})`)]) {
    assert.equal(convert(bytes, 'uuid'), V7);
    assert.equal(convert(bytes, 'ulid', { from: 'bytes' }), convert(V7, 'ulid'));
  }
  assert.equal(convert(Buffer.from(convert(V7, 'guid-bytes'), 'hex'), 'uuid', { from: 'guid-bytes' }), V7);
  assert.equal(convert(new Uint8Array(16).fill(0x11), 'hex'), '1'.repeat(32));
});

test('inspect and timeOf take what fill writes', () => {
  assert.deepEqual(inspect(V7_BYTES), inspect(V7));
  assert.deepEqual(timeOf(V7_BYTES), timeOf(V7));
  const bytes = ksuid.fill(new Uint8Array(20));
  assert.equal(inspect(bytes)[0].format, 'ksuid');
  assert.ok(Date.now() - timeOf(bytes) < 60_000);
});

test('bytes of another length or type are refused', () => {
  for (const read of [inspect, timeOf, (id) => convert(id, 'uuid')]) {
    for (const bytes of [new Uint8Array(0), new Uint8Array(15), Buffer.from(V7), new Uint8Array(1e7)]) {
      fails(() => read(bytes), 'invalid_id', /16 bytes/);
    }
    fails(() => read(new Uint16Array(16)), 'invalid_argument', /Uint16Array/);
  }
});

/** Standard Snowflakes gain a digit on 3 October 2026. */
const MOMENTS = Array.from({ length: 200 }, (_, index) => new Date(Date.UTC(2026, 9, 1) + index * 3_600_000));
/** The IDs of each row of the table, in rising order. */
const IDS = {
  UUID: MOMENTS.map((at) => uuidv7({ at })),
  ULID: MOMENTS.map((at) => ulid({ at })),
  TypeID: MOMENTS.map((at) => typeid('user', { at })),
  KSUID: MOMENTS.map((at) => ksuid({ at })),
  'Nano ID': nanoid.many(200).sort(),
  'Snowflake, sequence': MOMENTS.map((at) => bounds({ layout: 'standard' }, at, at)[0] + 1n),
};

/** The types that the manual gives for each format in one database. */
function columns(database) {
  const page = readFileSync(new URL('../../docs/choosing.md', import.meta.url), 'utf8');
  const lines = page.split('## Column types')[1].split('\n\n')[2].split('\n');
  const [head, , ...rows] = lines.map((line) => line.slice(2, -2).split(' | '));
  assert.deepEqual(
    rows.map(([format]) => format),
    Object.keys(IDS),
  );
  return rows.flatMap((row) =>
    Array.from(row[head.indexOf(database)].matchAll(/`(.+?)`/g), ([, type]) => ({ ids: IDS[row[0]], type })),
  );
}

/** An ID as the manual says to write it to such a column. */
function stored(id, type) {
  if (type === 'uuid') return convert(id, 'uuid');
  if (type === 'BLOB') return convert(id, 'bytes');
  return typeof id === 'bigint' && type === 'TEXT' ? String(id).padStart(19, '0') : id;
}

test("SQLite's columns keep every value and its order, with the driver's defaults", () => {
  for (const { ids, type } of columns('SQLite, D1')) {
    const database = new DatabaseSync(':memory:');
    const values = ids.map((id) => stored(id, type));
    database.exec(`CREATE TABLE things (id ${type} PRIMARY KEY)`);
    for (const value of values.toReversed()) database.prepare('INSERT INTO things VALUES (?)').run(value);
    const rows = database.prepare('SELECT id FROM things ORDER BY id').all();
    assert.deepEqual(
      rows.map(({ id }) => id),
      values,
    );
  }
});

test("Postgres's columns keep every value and its order", async (t) => {
  const server = await startPostgres();
  const client = new pg.Client(server.url);
  t.after(() => client.end().then(server.stop));
  await client.connect();
  for (const { ids, type } of columns('Postgres')) {
    const values = ids.map((id) => String(stored(id, type)));
    await client.query(`DROP TABLE IF EXISTS things; CREATE TABLE things (id ${type} PRIMARY KEY)`);
    for (const value of values.toReversed()) await client.query('INSERT INTO things VALUES ($1)', [value]);
    const { rows } = await client.query('SELECT id FROM things ORDER BY id');
    assert.deepEqual(
      rows.map(({ id }) => id),
      values,
    );
  }
});
