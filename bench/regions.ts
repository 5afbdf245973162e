import { setTimeout as sleep } from 'node:timers/promises';
import { figure, median, type Row, type Suite } from './report.ts';
import { timeOf } from './rounds.ts';
import { BenchServer } from './server.ts';
import { bundleWorker } from './workers.ts';

const REGIONS = ['enam', 'weur', 'apac'];
const NEAREST_MS = 5;
const COLD_STARTS = 41;
const OUTAGE_MS = 120_000;
const CALL_EVERY_MS = 100;
const WORKER = "export { Coordinator, default } from '../tests/support/regions-worker.js';";

type Mint = (server: BenchServer) => Promise<unknown>;

const MINTS: Record<string, Mint> = {
  'a Snowflake, embedded': (server) => server.send('POST', '/next', 'snowflakes'),
  'a number, embedded': (server) => server.send('POST', '/next', 'numbers'),
  'a Snowflake, standalone': (server) => server.send('POST', '/v1/sources/served-snowflakes/ids'),
  'a number, standalone': (server) => server.send('POST', '/v1/sources/served-numbers/ids'),
};

const chill = (server: BenchServer) => server.send('POST', '/chill', null);

async function start(folder: string): Promise<BenchServer> {
  const server = await BenchServer.start(folder);
  await server.define('served-snowflakes', { kind: 'snowflake', regions: REGIONS });
  await server.define('served-numbers', { kind: 'sequence', regions: REGIONS });
  for (const mint of Object.values(MINTS)) await mint(server);
  return server;
}

/** Against one bare call to the nearest region, timed in the same way, since HTTP and workerd's timers add to both. */
async function coldFirstIds(folder: string): Promise<Row[]> {
  await using server = await start(folder);
  const rows: Row[] = [];
  for (const [what, mint] of Object.entries(MINTS)) {
    const [ours, bare] = [[] as number[], [] as number[]];
    while (ours.length < COLD_STARTS) {
      await chill(server);
      // The other regions' answers to the last start are in by then.
      await sleep(220);
      ours.push(await timeOf(() => mint(server)));
      await sleep(220);
      bare.push(await timeOf(() => server.send('POST', '/ping', 'weur')));
    }
    rows.push({
      what: `A cold isolate's first ID: ${what}`,
      ours: `${figure(median(ours))} ms, or ${figure(median(ours) / median(bare))} round trips`,
      peer: `a call to an object ${NEAREST_MS} ms away: ${figure(median(bare))} ms`,
    });
  }
  return rows;
}

async function outage(folder: string, region: string, isCold: boolean): Promise<Row> {
  await using server = await start(folder);
  await server.send('POST', '/hang', [region]);
  let [calls, failures, longestMs] = [0, 0, 0];
  for (const end = Date.now() + OUTAGE_MS; Date.now() < end; ) {
    if (isCold) await chill(server);
    for (const mint of Object.values(MINTS)) {
      longestMs = Math.max(longestMs, await timeOf(() => mint(server).catch(() => failures++)));
      calls++;
      await sleep(CALL_EVERY_MS);
    }
  }
  return {
    what: `${region} hung for two minutes, ${isCold ? 'cold isolates' : 'a warm isolate'}`,
    ours: `${failures} of ${figure(calls)} calls failed; the longest took ${figure(longestMs)} ms`,
  };
}

export const regions: Suite = {
  title: 'Regions, at simulated distances',
  async measure() {
    const folder = bundleWorker(WORKER);
    const firstIds = await coldFirstIds(folder);
    const outages = REGIONS.flatMap((region) => [false, true].map((isCold) => outage(folder, region, isCold)));
    return [...firstIds, ...(await Promise.all(outages))];
  },
};
