import { buildWorker } from '../scripts/build-worker.ts';
import { postgresRate, redisRate } from './databases.ts';
import { applyLoad, type Load } from './load.ts';
import { figure, type Row, type Suite } from './report.ts';
import { interleave } from './rounds.ts';
import { BenchServer } from './server.ts';
import { bundleWorker, EMPTY_WORKER } from './workers.ts';

const ROUNDS = 5;
const ROUND_MS = 2_000;

const perSecond = (rate: number) => `${figure(rate)}/s`;

export function compare(what: string, ours: number, peerName: string, peer: number): Row {
  return { what, ours: perSecond(ours), peer: `${peerName}: ${perSecond(peer)}`, ratio: ours / peer };
}

/** Median rates, where `run` keeps a side busy for a time. */
export function ratesOf<Side>(sides: Side[], run: (side: Side, durationMs: number) => Promise<number>) {
  return interleave(sides, (side) => run(side, ROUND_MS), ROUNDS, 1);
}

export async function rates<Name extends string>(loads: Record<Name, Load>): Promise<Record<Name, number>> {
  const names = Object.keys(loads) as Name[];
  const rate = await ratesOf(names, async (name, ms) => (await applyLoad(loads[name], ms)).perSecond);
  return Object.fromEntries(names.map((name) => [name, rate(name)])) as Record<Name, number>;
}

export async function beside(what: string, ours: number, name: string, measure: () => Promise<number>): Promise<Row> {
  try {
    return compare(what, ours, name, await measure());
  } catch (error) {
    return { what, ours: perSecond(ours), peer: `${name}: not measured (${(error as Error).message})` };
  }
}

async function coldBurst(server: BenchServer): Promise<Row> {
  const path = await server.define('burst', { kind: 'snowflake', layout: 'js53' });
  await Promise.all(Array.from({ length: 200 }, () => server.send('POST', `${path}/ids`)));
  const { leases }: { leases: { worker: number }[] } = JSON.parse(await server.send('GET', `${path}/leases`));
  const ours = `leases: ${leases.length}; worker IDs: ${new Set(leases.map(({ worker }) => worker)).size}`;
  return { what: '200 requests at once, to an isolate that has not used the source', ours };
}

export const http: Suite = {
  title: 'One ID a request, over HTTP',
  async measure() {
    await buildWorker('bench/baseline', 'release');
    await using baseline = await BenchServer.start('bench/baseline/build');
    await using plain = await BenchServer.start(bundleWorker(EMPTY_WORKER));
    await using server = await BenchServer.serve();
    const minting = async (name: string, definition: object): Promise<Load> => {
      return {
        port: server.port,
        method: 'POST',
        path: `${await server.define(name, definition)}/ids`,
        token: server.token,
      };
    };
    const snowflake = await minting('snowflake', { kind: 'snowflake' });
    let requests = 0;
    const { calls } = await server.costOf(async () => ({ requests } = await applyLoad(snowflake, 10_000)));
    const rate = await rates({
      empty: { ...snowflake, port: baseline.port },
      plain: { ...snowflake, port: plain.port },
      snowflake,
      scoped: { ...snowflake, token: await server.scopedToken() },
      cached: await minting('cached', { kind: 'sequence' }),
      strict: await minting('strict', { kind: 'sequence', order: 'strict' }),
      increment: { ...snowflake, port: baseline.port, method: 'PUT' },
    });
    const callsPerThousand = (1000 * calls) / requests;
    return [
      compare('Snowflake, admin token', rate.snowflake, 'empty Rust Worker', rate.empty),
      compare('Snowflake, admin token', rate.snowflake, 'empty JavaScript Worker', rate.plain),
      await coldBurst(server),
      {
        what: 'Coordinator calls in 1,000 Snowflake requests, from a cold start',
        ours: figure(callsPerThousand),
      },
      compare('Snowflake, scoped token', rate.scoped, 'admin token', rate.snowflake),
      compare('Cached sequence', rate.cached, 'strict sequence', rate.strict),
      compare('Strict sequence', rate.strict, 'bare Durable Object increment', rate.increment),
      await beside('Strict sequence', rate.strict, 'Postgres `nextval`', postgresRate),
      await beside('Strict sequence', rate.strict, 'Redis `INCR`', redisRate),
    ];
  },
};
