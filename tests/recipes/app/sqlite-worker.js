// Writes the IDs that it is sent by the manual's recipes, and answers with what each way of reading gives.
import { DurableObject, env } from 'cloudflare:workers';
import { eq } from 'drizzle-orm';
import { drizzle as onD1 } from 'drizzle-orm/d1';
import { drizzle as onObject } from 'drizzle-orm/durable-sqlite';
import { addEvent, events } from './sqlite-drizzle.js';
import { addRow, listRows } from './sqlite-integer.js';

async function throughDrizzle(db, ids) {
  await db.run('CREATE TABLE events (id text PRIMARY KEY, name text)');
  const [returned, found] = [[], []];
  for (const id of ids.toReversed()) returned.unshift(...(await addEvent(db, { next: () => id }, 'name')));
  for (const id of ids) found.push(...(await db.select().from(events).where(eq(events.id, id))));
  const selected = await db.select().from(events).orderBy(events.id);
  const queried = await db.query.events.findMany({ orderBy: events.id });
  return [returned, found, selected, queried].map((rows) => rows.map(({ id }) => id));
}

export class Store extends DurableObject {
  roundTrip(ids) {
    return throughDrizzle(onObject(this.ctx.storage, { schema: { events } }), ids);
  }
}

const WAYS = {
  d1: (ids) => throughDrizzle(onD1(env.DB, { schema: { events } }), ids),
  object: (ids) => env.STORE.getByName('one').roundTrip(ids),
  async integer(ids) {
    await env.DB.exec('CREATE TABLE rows (id INTEGER PRIMARY KEY)');
    for (const id of ids.toReversed()) await addRow(env.DB, id);
    return [await listRows(env.DB)];
  },
};

export default {
  async fetch(request) {
    const lists = await WAYS[new URL(request.url).pathname.slice(1)]((await request.json()).map(BigInt));
    return Response.json(lists.map((ids) => ids.map((id) => typeof id === 'bigint' && String(id))));
  },
};
