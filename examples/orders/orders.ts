import { bounds, inspect, uuidv7 } from 'mintid';
import type { Client } from 'pg';

export interface Order {
  id: string;
  item: string;
  placedAt: Date | undefined;
}

/** The primary key holds the time, so there is no `created_at` column and no second index. */
export async function createTable(db: Client): Promise<void> {
  await db.query('CREATE TEMPORARY TABLE orders (id uuid PRIMARY KEY, item text NOT NULL)');
}

/** `at` is for importing an order from the past. */
export async function placeOrder(db: Client, item: string, at?: Date): Promise<void> {
  await db.query('INSERT INTO orders VALUES ($1, $2)', [uuidv7({ at }), item]);
}

/** The orders of `from <= time < to`, oldest first. */
export async function ordersBetween(db: Client, from: Date, to: Date): Promise<Order[]> {
  const { rows } = await db.query<{ id: string; item: string }>(
    'SELECT id, item FROM orders WHERE id >= $1 AND id < $2 ORDER BY id',
    bounds('uuidv7', from, to),
  );
  return rows.map((row) => ({ ...row, placedAt: inspect(row.id)[0].time }));
}
