// The manual's recipes as they are written, in an application that has installed the tarball.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { convert, idType, timeOf } from 'mintid';
import { testClient } from 'mintid/testing';
import { startPostgres } from '../../scripts/postgres.ts';
import { rootTool, tool } from '../packaging/support.js';
import { wranglerDev } from '../packaging/wrangler.js';
import { assertRising } from '../support/checks.js';
import { codeBlocks } from '../support/docs.js';
import { ADMIN_TOKEN, startServer } from '../support/server.js';
import { application } from './support.js';

const [app, postgres, server] = await Promise.all([application(), startPostgres(), startServer({ after })]);
const { drizzle, eq, Kysely, PostgresDialect, pg, prisma } = await import(app.path('libraries.js'));
const pool = new pg.Pool({ connectionString: postgres.url });
after(() => pool.end().then(postgres.stop));

await server.define('events', { kind: 'snowflake' });
Object.assign(process.env, { MINTID_URL: server.url, MINTID_TOKEN: ADMIN_TOKEN });

const ROWS = Array.from({ length: 5_000 }, (_, index) => ({ name: `${index}` }));
const userId = idType('typeid', { prefix: 'user' });
const stored = async (table) =>
  (await pool.query(`SELECT id FROM ${table} ORDER BY name::int`)).rows.map(({ id }) => id);

function recipe(heading) {
  const file = `${heading.replace(/\W/g, '')}.js`;
  app.write(file, codeBlocks('docs/recipes.md', heading)[0].code);
  return import(app.path(file));
}

async function createTables() {
  for (const [table, type] of Object.entries({ orders: 'uuid', users: 'uuid', events: 'bigint' })) {
    await pool.query(`DROP TABLE IF EXISTS ${table}; CREATE TABLE ${table} (id ${type} PRIMARY KEY, name text)`);
  }
}

test('Drizzle', async () => {
  await createTables();
  const [{ orders, users, events }, db] = [await recipe('Drizzle'), drizzle(pool)];
  // Longer than a first lease lasts.
  await sleep(2_500);
  for (const table of [events, orders, users]) await db.insert(table).values(ROWS);
  assert.ok((await stored('orders')).every(idType('uuidv7').is));
  const snowflakes = (await stored('events')).map(BigInt);
  assert.equal(snowflakes.length, ROWS.length);
  assertRising(snowflakes);

  const id = convert((await stored('users'))[7], 'typeid', { prefix: 'user' });
  assert.deepEqual(await db.select().from(users).where(eq(users.id, id)), [{ id, name: '7' }]);
  assert.deepEqual(await db.select().from(events).where(eq(events.name, '7')), [{ id: snowflakes[7], name: '7' }]);
});

test("Drizzle on D1 and in a Durable Object, and D1's INTEGER", async (t) => {
  const [drizzled, integer] = codeBlocks('docs/recipes.md', 'Drizzle on D1');
  app.write('sqlite-drizzle.js', drizzled.code);
  app.write('sqlite-integer.js', integer.code);
  const worker = await wranglerDev(t, app, {});
  const ids = [9n, 10n, 2n ** 53n + 1n, ...(await server.ids('events', 200)), 2n ** 63n - 1n].map(String);
  for (const [way, readings] of Object.entries({ d1: 4, object: 4, integer: 1 })) {
    const response = await fetch(`${worker.url}/${way}`, { method: 'POST', body: JSON.stringify(ids) });
    assert.equal(response.status, 200, worker.output);
    assert.deepEqual(await response.json(), Array(readings).fill(ids), way);
  }
});

test('Prisma', async (t) => {
  await createTables();
  const { contract, addOrder, addEvents } = await recipe('Prisma');
  const [db, ids] = [prisma({ contract, url: postgres.url }), await server.open('events')];
  t.after(() => Promise.all([ids.close(), db.close()]));
  assert.deepEqual([(await addOrder(db, '1')).id], (await stored('orders')).filter(idType('uuidv7').is));
  await addEvents(db, ids, ROWS);
  const snowflakes = (await stored('events')).map(BigInt);
  assert.equal(snowflakes.length, ROWS.length);
  assertRising(snowflakes);
  assert.deepEqual(await db.orm.public.Event.where({ id: snowflakes[7] }).first(), { id: snowflakes[7], name: '7' });
});

test('Kysely', async (t) => {
  await createTables();
  const { addOrder, addUser, listUsers, addEvents } = await recipe('Kysely');
  const [db, ids] = [new Kysely({ dialect: new PostgresDialect({ pool }) }), await server.open('events')];
  t.after(() => ids.close());
  await addOrder(db, '1');
  assert.deepEqual((await stored('orders')).map(idType('uuidv7').is), [true]);
  const id = await addUser(db, '1');
  assert.deepEqual([userId.is(id), await listUsers(db)], [true, [{ id, name: '1' }]]);
  await addEvents(db, ids, ROWS);
  const snowflakes = (await stored('events')).map(BigInt);
  assert.equal(snowflakes.length, ROWS.length);
  assertRising(snowflakes);
});

test('Mongoose', async () => {
  const { Video } = await recipe('Mongoose');
  const video = new Video({ at: new Date(0), length: 2 });
  await video.validate();
  assert.equal(video.slug.length, 21);
  assert.ok(Math.abs(timeOf(video._id) - Date.now()) < 60_000);
  assert.notEqual(new Video()._id, video._id);
});

test('a 64-bit ID through JSON', async () => {
  const { send, receive, newIds } = await recipe('A 64-bit ID through JSON');
  const event = { id: 2n ** 63n - 1n, name: 'last' };
  assert.deepEqual(receive(send(event)), event);
  assert.throws(() => receive('{"id":9007199254740993}'), { code: 'invalid_id', message: /lost digits/ });
  assert.deepEqual(await newIds(await testClient({ a: { kind: 'sequence' } }).open('a'), 3), ['1', '2', '3']);
});

test('validating a request', async () => {
  const { router, app: hono } = await recipe('Validating a request');
  const [user, order] = [' USER', 'order'].map((prefix) => `${prefix}_01h455vb4pex5vsknk084sn02q`);
  const message = /must be 'user', not 'order'/;
  assert.deepEqual(await router.createCaller({}).joined(user), timeOf(order));
  await assert.rejects(router.createCaller({}).joined(order), { code: 'BAD_REQUEST', message });

  const headers = { 'content-type': 'application/json' };
  const post = (id) => hono.request('/joined', { method: 'POST', headers, body: JSON.stringify(id) });
  assert.equal(await (await post(user)).json(), timeOf(order).toISOString());
  const refusal = await post(order);
  assert.equal(refusal.status, 400);
  assert.match(await refusal.text(), message);

  await app.run(rootTool('tsc'), ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', 'types.ts']);
});

test('Zod and OpenAPI', async () => {
  const { app: hono } = await recipe('Zod and OpenAPI');
  const user = 'user_01h455vb4pex5vsknk084sn02q';
  const get = (user, event) => hono.request(`/users/${user}/events/${event}`);
  assert.deepEqual(await (await get(user.toUpperCase(), 2n ** 62n)).json(), { user, event: String(2n ** 62n + 1n) });
  const refusals = [await get(user.replace('user', 'order'), 1), await get(user, 2n ** 64n), await get(user, 'x')];
  assert.deepEqual(
    refusals.map(({ status }) => status),
    [400, 400, 400],
  );
  assert.match(await refusals[0].text(), /must be 'user', not 'order'/);

  const { paths } = await (await hono.request('/openapi.json')).json();
  assert.deepEqual(
    paths['/users/{user}/events/{event}'].get.parameters.map(({ schema }) => schema),
    [userId.jsonSchema, idType('snowflake').jsonSchema],
  );
});

test('an alias stands in for uuid, which is not installed', async () => {
  app.write('alias.config.js', codeBlocks('docs/recipes.md', 'Swapping `uuid` by an alias')[0].code);
  await app.run(tool('vite'), ['build', '--config', 'alias.config.js', '--ssr', 'uses-uuid.js', '--outDir', 'vite']);
  await app.run(rootTool('esbuild'), ['uses-uuid.js', '--bundle', '--alias:uuid=mintid/uuid', '--outdir=esbuild']);
  for (const folder of ['vite', 'esbuild']) {
    const { stdout } = await app.run(process.execPath, [`${folder}/uses-uuid.js`]);
    assert.equal(stdout, '2ed6657d-e927-568b-95e1-2665a8aea6a2 7\n');
  }
});

const FROZEN_ID = /'([\w-]{36})'/.exec(codeBlocks('docs/testing.md', 'Repeatable IDs')[0].code)[1];

for (const [runner, command, args] of [
  ['node:test', () => process.execPath, ['--test', 'node.spec.js']],
  ['Jest', () => tool('jest'), ['--testMatch', '**/jest.spec.cjs']],
  ['Vitest', () => app.path('node_modules/vitest/vitest.mjs'), ['run', 'vitest.spec.js']],
]) {
  test(`mintid/testing under ${runner}`, async () => {
    assert.match((await app.run(command(), args, { FROZEN_ID })).output, /pass 6|6 passed/);
  });
}
