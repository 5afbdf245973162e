import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { compare, rates } from './http.ts';
import { figure, median, type Row, type Suite } from './report.ts';
import { timeOf } from './rounds.ts';
import { BenchServer } from './server.ts';
import { bundleWorker, EMPTY_WORKER, scratchFolder } from './workers.ts';

const DELAY_MS = 100;
const STARTS = 7;

const embedded = (namespace: string) => `import { env } from 'cloudflare:workers';
  import { embed } from 'mintid/worker';
  export { Coordinator } from 'mintid/worker';
  const ids = embed(${namespace}, { sources: { orders: { kind: 'snowflake' } }, journal: false });
  export default { fetch: async () => new Response(String(await (await ids.open('orders')).next())) };`;

const FAR_AWAY = `{ getByName: (name) => ({
  fetch: (...call) => scheduler.wait(${DELAY_MS}).then(() => env.COORDINATOR.getByName(name).fetch(...call)) }) }`;

const STANDALONE = `import worker from 'mintid/worker';
  export { Coordinator } from 'mintid/worker';
  export default { fetch: (request, env, context) => worker.fetch(request, { ...env, COORDINATOR: ${FAR_AWAY} }, context) };`;

/** Each sample is a new workerd on the same storage, so the object is cold too. */
async function firstId(what: string, source: string, prepare: (server: BenchServer) => Promise<unknown>): Promise<Row> {
  const [folder, data, samples] = [bundleWorker(source), scratchFolder(), [] as number[]];
  for (let start = 0; start <= STARTS; start++) {
    await using server = await BenchServer.start(folder, data);
    if (start === 0) await prepare(server);
    else samples.push(await timeOf(() => server.send('POST', '/v1/sources/orders/ids')));
  }
  const ours = `${figure(median(samples))} ms, or ${figure(median(samples) / DELAY_MS)} round trips`;
  return { what: `A cold isolate's first ID, ${what}`, ours };
}

async function startUpMs(folder: string): Promise<number> {
  const start = performance.now();
  await using _server = await BenchServer.start(folder);
  return performance.now() - start;
}

function uploadBytes(folder: string): number {
  return gzipSync(Buffer.concat(readdirSync(folder).map((file) => readFileSync(join(folder, file))))).length;
}

export const embed: Suite = {
  title: 'Embedded in a Worker',
  async measure() {
    const [ours, empty] = [bundleWorker(embedded('env.COORDINATOR')), bundleWorker(EMPTY_WORKER)];
    const added: number[] = [];
    while (added.length < 2 * STARTS + 1) added.push((await startUpMs(ours)) - (await startUpMs(empty)));
    await using server = await BenchServer.start(ours);
    await using baseline = await BenchServer.start(empty);
    const load = { method: 'GET', path: '/', token: '' };
    const rate = await rates({ ours: { ...load, port: server.port }, empty: { ...load, port: baseline.port } });
    return [
      compare('One Snowflake a request', rate.ours, 'empty JavaScript Worker', rate.empty),
      await firstId('embedded', embedded(FAR_AWAY), (cold) => cold.send('POST', '/')),
      await firstId('standalone', STANDALONE, (cold) => cold.define('orders', { kind: 'snowflake' })),
      { what: 'Added to the upload, gzipped', ours: `${figure(uploadBytes(ours) - uploadBytes(empty))} bytes` },
      { what: "Added to workerd's start-up", ours: `${figure(median(added))} ms` },
    ];
  },
};
