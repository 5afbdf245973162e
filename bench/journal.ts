// What a journal that is far away costs, beside the same Worker with none.
import { setTimeout as sleep } from 'node:timers/promises';
import { serveJournal } from '../pkg/src/cli/serve/journal.ts';
import { s3Store } from '../pkg/src/journal/s3.ts';
import type { JournalStore } from '../pkg/src/journal/store.ts';
import { type Endpoint, type Minio, startMinio } from '../scripts/minio.ts';
import { compare, rates } from './http.ts';
import { applyLoad, CONNECTIONS } from './load.ts';
import { figure, type Row, type Suite } from './report.ts';
import { restores } from './restore.ts';
import { interleave, timeOf } from './rounds.ts';
import { BenchServer } from './server.ts';
import { bundleWorker, scratchFolder } from './workers.ts';

const DELAY_MS = 50;
const PEER = 'no journal';
const [WARM_UP_MS, STEADY_MS] = [5_000, 25_000];
const [STEP_MS, MINUTE_MS] = [10_000, 60_000];
const SNOWFLAKE_HOLDERS = 4;

/** A request for /step moves its clock on. */
const STEPPED = `import worker from 'mintid/worker';
  export { Coordinator } from 'mintid/worker';
  let nowMs;
  const realNow = Date.now;
  Date.now = () => (nowMs ??= realNow());
  export default { fetch: (request, env, context) => request.url.endsWith('/step')
    ? new Response(nowMs += ${STEP_MS}) : worker.fetch(request, env, context) };`;

/** An empty journal, which counts what it is asked. */
async function newJournal(minio: Minio, { env }: Endpoint) {
  const [store, calls] = [s3Store(minio.newAddress(), env), [] as Promise<unknown>[]];
  const counts = { get: 0, put: 0, list: 0 };
  const counted =
    (method: keyof JournalStore) =>
    (...args: unknown[]) => {
      const call = Reflect.apply(store[method], store, args);
      calls.push(call);
      counts[method]++;
      return call;
    };
  return {
    ...(await serveJournal({ get: counted('get'), put: counted('put'), list: counted('list') })),
    /** The reads and writes during `work`. */
    async costOf(work: () => Promise<unknown>) {
      Object.assign(counts, { get: 0, put: 0, list: 0 });
      await work();
      return { writes: counts.put, reads: counts.get + counts.list };
    },
    async whenIdle() {
      while (calls.length > 0) await Promise.all(calls.splice(0));
    },
  };
}

type Journal = Awaited<ReturnType<typeof newJournal>>;

/** Calls that each renew one holder's lease. */
async function holders(server: BenchServer, kind: string, count: number, request: object) {
  const path = await server.define(kind, { kind });
  return Array.from({ length: count }, () => {
    let lease: { worker?: number; until?: number } = {};
    return async () => {
      const body = { ...request, worker: lease.worker, after: lease.until };
      lease = JSON.parse(await server.send('POST', `${path}/leases`, body));
    };
  });
}

async function leaseTimes(server: BenchServer): Promise<(forMs: number) => Promise<number[]>> {
  const paced = [
    ...(await holders(server, 'sequence', 1, { count: 1_000 })).map((renew) => ({ renew, everyMs: 20 })),
    ...(await holders(server, 'snowflake', SNOWFLAKE_HOLDERS, { ms: 1_000 })).map((renew) => ({
      renew,
      everyMs: 1_000,
    })),
  ];
  return async (forMs) => {
    const [times, end] = [[] as number[], performance.now() + forMs];
    const hold = async ({ renew, everyMs }: (typeof paced)[number]) => {
      while (performance.now() < end) times.push((await Promise.all([timeOf(renew), sleep(everyMs)]))[0]);
    };
    await Promise.all(paced.map(hold));
    return times;
  };
}

async function steadyLeases(server: BenchServer, bare: BenchServer, journal: Journal): Promise<Row> {
  const sides = [await leaseTimes(server), await leaseTimes(bare)];
  const run = (forMs: number) => Promise.all(sides.map((side) => side(forMs)));
  await run(WARM_UP_MS);
  const running = run(STEADY_MS);
  const { writes } = await journal.costOf(() => running);
  const [ours, peer] = (await running).map((times) => {
    const slow = times.filter((ms) => ms > DELAY_MS).length;
    return `${figure(slow)} of ${figure(times.length)}, the slowest ${figure(Math.max(...times))} ms`;
  });
  const what = `Steady leases that take over ${DELAY_MS} ms`;
  return { what, ours: `${ours}; writes meanwhile: ${writes}`, peer: `${PEER}: ${peer}` };
}

async function tickets(server: BenchServer, bare: BenchServer): Promise<Row> {
  const loadOf = async (on: BenchServer) => {
    const path = `${await on.define('tickets', { kind: 'sequence', order: 'strict' })}/ids`;
    return { port: on.port, method: 'POST', path, token: on.token };
  };
  const rate = await rates({ ours: await loadOf(server), peer: await loadOf(bare) });
  return compare('Strict tickets', rate.ours, PEER, rate.peer);
}

async function seriesBatches(server: BenchServer, journal: Journal): Promise<Row> {
  const path = `${await server.define('invoices', { kind: 'series', format: '{n}' })}/numbers`;
  const running = applyLoad({ port: server.port, method: 'POST', path, token: server.token }, 3_000);
  const [{ writes }, { requests, perSecond }] = [await journal.costOf(() => running), await running];
  const ours = `${figure(perSecond)}/s; writes for 1,000 numbers: ${figure((1000 * writes) / requests)}`;
  return { what: `A series, from ${CONNECTIONS} connections`, ours };
}

async function underLoad(journal: Journal): Promise<Row[]> {
  await using server = await BenchServer.start(undefined, undefined, journal);
  await using bare = await BenchServer.start();
  return [await steadyLeases(server, bare, journal), await tickets(server, bare), await seriesBatches(server, journal)];
}

async function firstId(kind: string, journal: Journal): Promise<Row> {
  const [ours, peer] = [{ data: scratchFolder(), journal }, { data: scratchFolder() }];
  const defined = new Set<string>();
  const measure = async (side: { data: string; journal?: Journal }) => {
    await using server = await BenchServer.start(undefined, side.data, side.journal);
    if (!defined.has(side.data)) await server.define('orders', { kind });
    defined.add(side.data);
    const ms = await timeOf(() => server.send('POST', '/v1/sources/orders/ids'));
    // An object on Cloudflare finishes its work in the background, and is not killed at once.
    await sleep(4 * DELAY_MS);
    await journal.whenIdle();
    return ms;
  };
  const ms = await interleave([ours, peer], measure, 9, 1);
  const [oursMs, peerMs] = [ms(ours), ms(peer)];
  const what = `A cold isolate's first ID, of a ${kind}`;
  return { what, ours: `${figure(oursMs)} ms`, peer: `${PEER}: ${figure(peerMs)} ms`, ratio: peerMs / oursMs };
}

async function anHour(journal: Journal, kind: string, count: number, request: object, use: string): Promise<Row> {
  await using server = await BenchServer.start(bundleWorker(STEPPED), undefined, journal);
  const renewals = await holders(server, kind, count, request);
  const run = async (minutes: number) => {
    for (let ms = 0; ms < minutes * MINUTE_MS; ms += STEP_MS) {
      for (const renew of renewals) await renew();
      await journal.whenIdle();
      await server.send('POST', '/step');
    }
  };
  await run(20);
  const { writes, reads } = await journal.costOf(() => run(60));
  return { what: `An hour of a ${kind}, ${use}`, ours: `writes: ${figure(writes)}; reads: ${figure(reads)}` };
}

export const journal: Suite = {
  title: `With a journal ${DELAY_MS} ms away`,
  async measure() {
    const minio = await startMinio();
    const far = await minio.behind(() => sleep(DELAY_MS));
    const [distant, near] = [() => newJournal(minio, far), () => newJournal(minio, minio)];
    try {
      return [
        ...(await underLoad(await distant())),
        await firstId('snowflake', await distant()),
        await firstId('sequence', await distant()),
        await anHour(await near(), 'sequence', 1, { count: STEP_MS }, 'at 1,000 IDs/s'),
        await anHour(
          await near(),
          'snowflake',
          SNOWFLAKE_HOLDERS,
          { ms: STEP_MS },
          `with ${SNOWFLAKE_HOLDERS} holders`,
        ),
        ...(await restores(minio, far, DELAY_MS)),
      ];
    } finally {
      await Promise.all([far.stop(), minio.stop()]);
    }
  },
};
