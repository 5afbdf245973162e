import { execFileSync } from 'node:child_process';
import { buildWorker } from '../scripts/build-worker.ts';
import { postgresCounterRate } from './databases.ts';
import { beside, compare, rates } from './http.ts';
import { applyLoad, type Load } from './load.ts';
import { figure, type Row, type Suite } from './report.ts';
import { interleave } from './rounds.ts';
import { BenchServer } from './server.ts';

const [FEW_KEYS, MANY_KEYS] = [100, 100_000];
const DEFINITION = { kind: 'series', format: 'INV-{yyyy}-{n:5}', reset: 'year', timeZone: 'Europe/Berlin' };

/** Requests with a new ref each. They visit all the keys in a scattered order, and then start again. */
async function numbering(server: BenchServer, keys: number): Promise<Load & { sent(): number }> {
  const path = `${await server.define(`keys-${keys}`, DEFINITION)}/numbers`;
  let sent = 0;
  const body = () => `{"key":"tenant-${(++sent * 7919) % keys}","ref":"order-${sent}"}`;
  return { port: server.port, method: 'POST', path, token: server.token, body, sent: () => sent };
}

function residentMb(server: BenchServer): number {
  return Number(execFileSync('ps', ['-o', 'rss=', '-p', String(server.pid)])) / 1024;
}

async function throughput(few: Load): Promise<Row[]> {
  await buildWorker('bench/baseline', 'release');
  await using baseline = await BenchServer.start('bench/baseline/build');
  const rate = await rates({ few, increment: { ...few, port: baseline.port, method: 'PUT', body: '' } });
  const what = `Numbers, over ${FEW_KEYS} keys`;
  return [
    compare(what, rate.few, 'bare Durable Object increment', rate.increment),
    await beside(what, rate.few, 'Postgres counter row', () => postgresCounterRate(FEW_KEYS)),
  ];
}

async function growth(server: BenchServer, few: Load): Promise<Row[]> {
  const many = await numbering(server, MANY_KEYS);
  const peakUntil = async (sent: number) => {
    let peakMb = 0;
    do {
      await applyLoad(many, 500);
      peakMb = Math.max(peakMb, residentMb(server));
    } while (many.sent() < sent);
    return peakMb;
  };
  // Memory swings with garbage collection, so the peaks of two equal stretches are compared.
  const [earlyMb, lateMb] = [await peakUntil(MANY_KEYS / 2), await peakUntil(MANY_KEYS)];

  const time = async (load: Load) => 1000 / (await applyLoad({ ...load, connections: 1 }, 200)).perSecond;
  const ms = await interleave([many, few], time, 9);
  const [manyMs, fewMs] = [ms(many), ms(few)];
  return [
    {
      what: `One number with ${figure(MANY_KEYS)} keys`,
      ours: `${figure(manyMs)} ms`,
      peer: `with ${FEW_KEYS}: ${figure(fewMs)} ms`,
      ratio: fewMs / manyMs,
    },
    {
      what: `The server's peak memory, from ${figure(MANY_KEYS / 2)} to ${figure(MANY_KEYS)} keys`,
      ours: `${figure(lateMb)} MB`,
      peer: `up to ${figure(MANY_KEYS / 2)} keys: ${figure(earlyMb)} MB`,
    },
  ];
}

async function costs(server: BenchServer, { path }: Load): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [who, token] of Object.entries({ admin: server.token, scoped: await server.scopedToken() })) {
    const cost = await server.costOf(async () => {
      for (let sent = 0; sent < 100; sent++) await server.send('POST', path, { key: `${who}-${sent % 10}` }, token);
    });
    rows.push({ what: `One number, ${who} token`, ours: `calls: ${cost.calls / 100}; rows: ${cost.rows / 100}` });
  }
  return rows;
}

export const series: Suite = {
  title: 'Series',
  async measure() {
    await using server = await BenchServer.start();
    const few = await numbering(server, FEW_KEYS);
    return [...(await throughput(few)), ...(await growth(server, few)), ...(await costs(server, few))];
  },
};
