// Backup, restore and a scrape, on `mintid serve` with a low limit on open files, while a caller mints.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { mapFew } from '../pkg/src/admin/batches.ts';
import { figure, type Row, type Suite } from './report.ts';
import { type Served, serve } from './serve.ts';
import { scratchFolder } from './workers.ts';

const [FEW, MANY] = [200, 2_000];
const LIVE = 'live';

interface Timing {
  ms: number;
  /** The caller's requests meanwhile. */
  minted: number;
  failed: number;
}

/** The caller asks for tickets, so that each of its requests needs a coordinator. */
async function whileMinting(server: Served, source: string, work: () => Promise<unknown>): Promise<Timing> {
  await server.admin.define(source, { kind: 'sequence', order: 'strict' });
  const timing = { ms: 0, minted: 0, failed: 0 };
  const caller = (async () => {
    while (timing.ms === 0) {
      const isOk = await server.send('POST', `/v1/sources/${source}/ids`).then(
        async (answer) => (await answer.text()) && answer.ok,
        () => false,
      );
      timing[isOk ? 'minted' : 'failed']++;
      await sleep(10);
    }
  })();
  const start = performance.now();
  await work().finally(() => (timing.ms = performance.now() - start));
  await caller;
  return timing;
}

async function measureAt(count: number): Promise<Record<string, Timing>> {
  await using old = await serve();
  await using fresh = await serve();
  const file = join(scratchFolder(), 'ids.backup');
  const names = Array.from({ length: count }, (_, index) => `source-${index}`);
  await mapFew(names, (name) => old.admin.define(name, { kind: 'sequence' }));
  const scrape = async () => {
    const reported = (await (await old.send('GET', '/metrics')).text()).match(/^mintid_source_up.* 1$/gm)?.length;
    if (reported !== count + 1) throw new Error(`a scrape has ${reported} sources that are up`);
  };
  const restore = () => fresh.mintid('restore', file, '--skip', '1000000');
  return {
    '`mintid backup`': await whileMinting(old, LIVE, () => old.mintid('backup', file)),
    '`mintid restore` to a new server': await whileMinting(fresh, `${LIVE}-too`, restore),
    'A metrics scrape': await whileMinting(old, LIVE, scrape),
  };
}

export const operations: Suite = {
  title: 'Operations',
  async measure() {
    const [few, many] = [await measureAt(FEW), await measureAt(MANY)];
    return Object.entries(many).map(([what, { ms, minted, failed }]): Row => {
      const { ms: fewMs, failed: fewFailed } = few[what] as Timing;
      return {
        what: `${what}, ${figure(MANY)} sources`,
        ours: `${figure(ms)} ms; ${figure(failed)} of ${figure(minted + failed)} tickets failed meanwhile`,
        peer: `${figure(FEW)} sources: ${figure(fewMs)} ms; ${figure(fewFailed)} failed`,
      };
    });
  },
};
