// What people would pick instead of a sequence, each with its default settings.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import pg from 'pg';
import { createClient } from 'redis';
import { freePort, startPostgres } from '../scripts/postgres.ts';
import { CONNECTIONS, callRate } from './load.ts';

const DURATION_MS = 4_000;

type Measure<Result> = (callers: (() => Promise<unknown>)[]) => Promise<Result>;

const oneRound: Measure<number> = (callers) => callRate(callers, DURATION_MS);

async function withQuery<Result>(
  schema: string,
  query: () => pg.QueryConfig,
  measure: Measure<Result>,
): Promise<Result> {
  const postgres = await startPostgres();
  const clients = Array.from({ length: CONNECTIONS }, () => new pg.Client(postgres.url));
  try {
    await Promise.all(clients.map((client) => client.connect()));
    await clients[0]?.query(schema);
    return await measure(clients.map((client) => () => client.query(query())));
  } finally {
    await Promise.all(clients.map((client) => client.end()));
    await postgres.stop();
  }
}

export function withNextval<Result>(measure: Measure<Result>): Promise<Result> {
  const query = { name: 'next', text: "SELECT nextval('ids')" };
  return withQuery('CREATE SEQUENCE ids', () => query, measure);
}

export const postgresRate = () => withNextval(oneRound);

/** What a series replaces: a locked counter row and a register's entry, in one statement. */
export function withCounterRow<Result>(keys: number, measure: Measure<Result>): Promise<Result> {
  const schema = `CREATE TABLE counters (key text PRIMARY KEY, n bigint NOT NULL);
    CREATE TABLE register (key text, n bigint, ref text, PRIMARY KEY (key, n), UNIQUE (key, ref))`;
  const text = `WITH next AS (
      INSERT INTO counters VALUES ($1, 1) ON CONFLICT (key) DO UPDATE SET n = counters.n + 1 RETURNING n
    ) INSERT INTO register SELECT $1, n, $2 FROM next RETURNING n`;
  let sent = 0;
  const query = () => ({ name: 'next', text, values: [`tenant-${++sent % keys}`, `order-${sent}`] });
  return withQuery(schema, query, measure);
}

export async function redisRate(): Promise<number> {
  const port = await freePort();
  const server = spawn('redis-server', ['--bind', '127.0.0.1', '--port', `${port}`], {
    cwd: tmpdir(),
    stdio: 'ignore',
  });
  await once(server, 'spawn');
  // The clients retry until the server is up.
  const clients = Array.from({ length: CONNECTIONS }, () =>
    createClient({ url: `redis://127.0.0.1:${port}` }).on('error', () => {}),
  );
  try {
    await Promise.all(clients.map((client) => client.connect()));
    return await callRate(
      clients.map((client) => () => client.incr('ids')),
      DURATION_MS,
    );
  } finally {
    for (const client of clients) client.destroy();
    server.kill('SIGKILL');
  }
}
