import { execFileSync } from 'node:child_process';
import { connect } from 'mintid';
import { buildWorker } from '../scripts/build-worker.ts';
import { withCounterRow } from './databases.ts';
import { compare, rates, ratesOf } from './http.ts';
import { applyLoad, CONNECTIONS, callRate, type Load } from './load.ts';
import { figure, type Row, type Suite } from './report.ts';
import { interleave } from './rounds.ts';
import { BenchServer } from './server.ts';

const [FEW_KEYS, MANY_KEYS] = [100, 100_000];
const BURST = 10_000;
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

/** Calls a second, when each lot of `BURST` is made at once. */
async function burstRate(call: () => Promise<unknown>, durationMs: number): Promise<number> {
  return BURST * (await callRate([() => Promise.all(Array.from({ length: BURST }, call))], durationMs));
}

async function throughput(): Promise<Row[]> {
  await buildWorker('bench/baseline', 'release');
  await using baseline = await BenchServer.start('bench/baseline/build');
  await using server = await BenchServer.serve();
  const http = await numbering(server, FEW_KEYS);
  const direct = await rates({ http, increment: { ...http, port: baseline.port, method: 'PUT', body: '' } });

  await server.define('client', DEFINITION);
  const invoices = connect(server).series('client');
  let sent = 0;
  const issue = () => invoices.issue({ key: `tenant-${++sent % FEW_KEYS}`, ref: `order-${sent}` });
  return await withCounterRow(FEW_KEYS, async (connections) => {
    const postgres = (ms: number) => callRate(connections, ms);
    const callers = (ms: number) => callRate(Array(CONNECTIONS).fill(issue), ms);
    const burst = (ms: number) => burstRate(issue, ms);
    const requests = async (ms: number) => (await applyLoad(http, ms)).perSecond;
    const rate = await ratesOf([postgres, callers, burst, requests], (side, ms) => side(ms));
    const beside = (what: string, side: typeof postgres) =>
      compare(what, rate(side), 'Postgres counter row', rate(postgres));
    return [
      beside(`\`issue()\` from ${CONNECTIONS} callers, over ${FEW_KEYS} keys`, callers),
      beside(`\`issue()\`, ${figure(BURST)} calls at once`, burst),
      beside('One number a request, over HTTP', requests),
      compare('One number a request, over HTTP', direct.http, 'bare Durable Object increment', direct.increment),
    ];
  });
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
    const rows = await throughput();
    await using server = await BenchServer.start();
    const few = await numbering(server, FEW_KEYS);
    return [...rows, ...(await growth(server, few)), ...(await costs(server, few))];
  },
};
