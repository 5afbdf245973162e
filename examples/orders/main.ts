import { Client } from 'pg';
import { createTable, ordersBetween, placeOrder } from './orders.ts';

const db = new Client(process.env.DATABASE_URL);
await db.connect();
await createTable(db);

await placeOrder(db, 'teapot', new Date('2026-03-31T23:59:59.999Z'));
await placeOrder(db, 'kettle', new Date('2026-04-30T23:59:59.999Z'));
await placeOrder(db, 'cups', new Date('2026-04-01T00:00:00.000Z'));
await placeOrder(db, 'tray', new Date('2026-05-01T00:00:00.000Z'));
await placeOrder(db, 'tea');

console.log('Orders of April 2026:');
for (const { id, item, placedAt } of await ordersBetween(db, new Date('2026-04-01'), new Date('2026-05-01'))) {
  console.log(id, placedAt?.toISOString(), item);
}
await db.end();
