// What people would pick instead of a sequence, each with its default settings.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import pg from 'pg';
import { createClient } from 'redis';
import { freePort, startPostgres } from '../scripts/postgres.ts';
import { CONNECTIONS, callRate } from './load.ts';

const DURATION_MS = 4_000;

export async function postgresRate(): Promise<number> {
  const postgres = await startPostgres();
  const clients = Array.from({ length: CONNECTIONS }, () => new pg.Client(postgres.url));
  try {
    await Promise.all(clients.map((client) => client.connect()));
    await clients[0]?.query('CREATE SEQUENCE ids');
    const query = { name: 'next', text: "SELECT nextval('ids')" };
    return await callRate(
      clients.map((client) => () => client.query(query)),
      DURATION_MS,
    );
  } finally {
    await Promise.all(clients.map((client) => client.end()));
    await postgres.stop();
  }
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
