// How a restore from the journal grows with what the journal holds.
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { mapFew } from '../pkg/src/admin/batches.ts';
import type { Endpoint, Minio } from '../scripts/minio.ts';
import { applyLoad } from './load.ts';
import { figure, type Row } from './report.ts';
import { timeOf } from './rounds.ts';
import { type Served, serve } from './serve.ts';

const CONNECTIONS = 64;

interface Content {
  noun: string;
  most: number;
  fill(server: Served, count: number): Promise<void>;
  count(server: Served): Promise<number>;
}

const SOURCES: Content = {
  noun: 'sources',
  most: 2_000,
  async fill({ admin }, count) {
    const names = Array.from({ length: count }, (_, index) => `source-${index}`);
    await mapFew(names, (name) => admin.define(name, { kind: 'sequence' }));
  },
  count: async ({ admin }) => (await admin.listAll()).length,
};

const NUMBERS = '/v1/sources/invoices/numbers';

const ENTRIES: Content = {
  noun: 'entries of a series',
  most: 100_000,
  async fill({ admin, port, token }, count) {
    await admin.define('invoices', { kind: 'series', format: '{n}' });
    let sent = 0;
    const load = { port, method: 'POST', path: NUMBERS, token, body: () => `{"ref":"order-${++sent}"}` };
    await applyLoad({ ...load, connections: CONNECTIONS, most: count }, Number.POSITIVE_INFINITY);
  },
  count: async ({ send }) => Number((await (await send('POST', NUMBERS)).json()).n) - 1,
};

/** Of these processes and their children. */
async function residentMb(pids: (number | undefined)[]): Promise<number> {
  const { stdout } = await promisify(execFile)('ps', ['-A', '-o', 'pid=,ppid=,rss=']);
  const rows = stdout.split('\n').map((line) => line.trim().split(/\s+/).map(Number));
  return rows.reduce(
    (mb, [pid, parent, kb = 0]) => (pids.includes(pid) || pids.includes(parent ?? 0) ? mb + kb / 1024 : mb),
    0,
  );
}

async function restoreOf(content: Content, count: number, minio: Minio, { env }: Endpoint = minio) {
  const args = ['--journal', minio.newAddress()];
  {
    await using lost = await serve(args, minio.env);
    await content.fill(lost, count);
  }
  await using heir = await serve(args, env);
  const command = heir.mintid('restore', '--take-over');
  let peakMb = 0;
  const watch = async () => {
    for (; command.child.exitCode === null && !command.child.signalCode; await sleep(250)) {
      peakMb = Math.max(peakMb, await residentMb([heir.pid, command.child.pid]));
    }
  };
  const [ms] = await Promise.all([timeOf(() => command), watch()]);
  const restored = await content.count(heir);
  if (restored !== count) throw new Error(`${restored} of ${count} ${content.noun} were restored`);
  return `${figure(ms / 1000)} s; peak ${figure(peakMb)} MB`;
}

export async function restores(minio: Minio, far: Endpoint, delayMs: number): Promise<Row[]> {
  const rows: Row[] = [];
  for (const content of [SOURCES, ENTRIES]) {
    const [many, tenth, few] = [content.most, content.most / 10, content.most / 50];
    const what = (count: number) => `Restoring ${figure(count)} ${content.noun}`;
    const peer = `${figure(tenth)}: ${await restoreOf(content, tenth, minio)}`;
    rows.push({ what: `${what(many)}, with no delay`, ours: await restoreOf(content, many, minio), peer });
    rows.push({ what: `${what(few)}, ${delayMs} ms away`, ours: await restoreOf(content, few, minio, far) });
  }
  return rows;
}
