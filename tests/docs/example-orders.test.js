import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { uuidv7 } from 'mintid';
import { Client } from 'pg';
import { createTable, ordersBetween, placeOrder } from '../../examples/orders/orders.ts';
import { startPostgres } from '../../scripts/postgres.ts';

const postgres = await startPostgres();
const db = new Client(postgres.url);
await db.connect();
await createTable(db);
after(() => db.end().then(postgres.stop));

test('the example prints the orders of April, to the millisecond', () => {
  const main = fileURLToPath(new URL('../../examples/orders/main.ts', import.meta.url));
  const output = execFileSync('node', [main], {
    env: { ...process.env, DATABASE_URL: postgres.url },
    encoding: 'utf8',
  });
  assert.equal(
    output.replace(/^[0-9a-f-]{36} /gm, ''),
    'Orders of April 2026:\n2026-04-01T00:00:00.000Z cups\n2026-04-30T23:59:59.999Z kettle\n',
  );
});

test('orders come back as they were placed', async () => {
  const items = Array.from({ length: 200 }, (_, index) => `item ${index}`);
  const from = new Date();
  for (const item of items) await placeOrder(db, item);
  const orders = await ordersBetween(db, from, new Date(Date.now() + 1));
  assert.deepEqual(
    orders.map((order) => order.item),
    items,
  );
});

test("a query by time reads the primary key's index", async () => {
  const ids = Array.from({ length: 20_000 }, (_, minute) => uuidv7({ at: new Date(minute * 60_000) }));
  await db.query("INSERT INTO orders SELECT unnest($1::uuid[]), 'tea'", [ids]);
  await db.query('ANALYZE orders');
  let plan;
  const explaining = {
    async query(text, values) {
      plan = JSON.stringify((await db.query(`EXPLAIN ${text}`, values)).rows);
      return db.query(text, values);
    },
  };
  const orders = await ordersBetween(explaining, new Date(3_600_000), new Date(7_200_000));
  assert.deepEqual(
    orders.map((order) => order.id),
    ids.slice(60, 120),
  );
  assert.match(plan, /Index Scan (using|on) orders_pkey/);
});
