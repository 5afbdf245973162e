import { connect } from 'mintid';
import { applyLoad, type Load } from './load.ts';
import { figure, type Row, type Suite } from './report.ts';
import { interleave } from './rounds.ts';
import { BenchServer, type Costs } from './server.ts';

const MILLION = 1_000_000;

/** Leases until `count` workers are in use. The windows are offline ones, so that none ends meanwhile. */
async function crowdedSource(server: BenchServer, count: number) {
  const offline = { workers: 260_000, maxMs: 86_400_000 };
  const path = await server.define(`crowd-${count}`, { kind: 'snowflake', layout: 'devices', offline });
  const body = JSON.stringify({ ms: offline.maxMs, offline: true });
  const load: Load = { port: server.port, method: 'POST', path: `${path}/leases`, token: server.token, body };
  const inUse = async (): Promise<number> => JSON.parse(await server.send('GET', path)).state.workers.offline.inUse;
  for (const end = performance.now() + 240_000; (await inUse()) < count && performance.now() < end; ) {
    await applyLoad(load, Math.min(count / 10, 2_000));
  }
  return {
    inUse: await inUse(),
    time: async () => 1000 / (await applyLoad({ ...load, connections: 1 }, 40)).perSecond,
  };
}

async function leaseTime(server: BenchServer): Promise<Row> {
  const [many, few] = [await crowdedSource(server, 100_000), await crowdedSource(server, 1_000)];
  const ms = await interleave([many, few], (source) => source.time(), 9);
  const [manyMs, fewMs] = [ms(many), ms(few)];
  return {
    what: `A lease with ${figure(many.inUse)} workers in use`,
    ours: `${figure(manyMs)} ms`,
    peer: `with ${figure(few.inUse)}: ${figure(fewMs)} ms`,
    ratio: fewMs / manyMs,
  };
}

function costRow(what: string, { calls, rows }: Costs, scale = 1): Row {
  return { what, ours: `calls: ${figure(calls * scale)}; rows: ${figure(rows * scale)}` };
}

async function costs(server: BenchServer): Promise<Row[]> {
  const scoped = await server.scopedToken();
  const rows: Row[] = [];
  for (const [kind, quota] of [
    ['snowflake', { workers: 1000 }],
    ['sequence', { numbers: '1000000000' }],
  ] as const) {
    const path = await server.define(kind, { kind, quota });
    await server.send('POST', `${path}/leases`, { ms: 1 });
    for (const [who, token] of Object.entries({ admin: server.token, scoped })) {
      let lease: { worker?: number; until?: number } = JSON.parse(
        await server.send('POST', `${path}/leases`, {}, token),
      );
      const renewals = await server.costOf(async () => {
        for (let done = 0; done < 100; done++) {
          const request = { ms: 10, worker: lease.worker, after: lease.until };
          lease = JSON.parse(await server.send('POST', `${path}/leases`, request, token));
        }
      });
      rows.push(costRow(`One renewal of a ${kind}, ${who} token`, renewals, 1 / 100));
    }
    const byClient = await server.costOf(async () => {
      const ids = await connect(server).open(kind);
      for (let minted = 0; minted < MILLION; minted += 100) await ids.take(100);
      ids.close();
    });
    const byRequests = await server.costOf(async () => {
      for (let minted = 0; minted < MILLION; minted += 100) await server.send('POST', `${path}/ids?count=100`);
    });
    rows.push(costRow(`A million from a ${kind}, by one client at full speed`, byClient));
    rows.push(costRow(`A million from a ${kind}, by requests for 100`, byRequests));
  }
  const strict = await server.define('strict', { kind: 'sequence', order: 'strict' });
  await server.send('POST', `${strict}/ids`);
  const tickets = await server.costOf(async () => {
    for (let minted = 0; minted < 1000; minted++) await server.send('POST', `${strict}/ids`);
  });
  return [...rows, costRow('A million tickets, one a request (from 1,000 measured)', tickets, 1000)];
}

export const coordinator: Suite = {
  title: "The coordinator's work",
  async measure() {
    await using server = await BenchServer.start();
    return [...(await costs(server)), await leaseTime(server)];
  },
};
