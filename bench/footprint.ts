// What mintid costs besides time per ID: download, start-up and memory.
import { BUDGETS, gzippedBytes } from '../scripts/bundle-size.ts';
import { inOwnProcess } from './calls.ts';
import { figure, type Row, type Suite } from './report.ts';
import { interleave } from './rounds.ts';

const START_ROUNDS = 21;
const RETAINED_CALLS = [
  'uuidv4()',
  'uuidv7()',
  'ulid()',
  'ksuid()',
  "typeid('user')",
  'nanoid()',
  'nanoid({ length: 16 })',
];

function sizes(): Row[] {
  return BUDGETS.map(({ what, source }) => {
    const bytes = gzippedBytes(source);
    return {
      what: `A bundle of ${what}, gzipped`,
      ours: `${figure(bytes)} bytes`,
    };
  });
}

async function startUp(): Promise<Row> {
  const [mintid, uuid] = ["(await import('mintid')).uuidv7()", "(await import('uuid')).v7()"];
  const timeMs = (firstId: string) =>
    inOwnProcess<number>(`const start = performance.now(); ${firstId};
      const ms = performance.now() - start; console.log(ms)`);
  const ms = await interleave([mintid, uuid], timeMs, START_ROUNDS);
  const [ours, peer] = [ms(mintid), ms(uuid)];
  return {
    what: 'Import and the first `uuidv7()`',
    ours: `${figure(ours)} ms`,
    peer: `\`uuid\`: ${figure(peer)} ms`,
    ratio: peer / ours,
  };
}

/** Keeps one ID in a hundred, so that no two share a batch. */
function retainedBytes(call: string, setup = ''): number {
  return inOwnProcess<number>(
    `import * as mintid from 'mintid';
    ${setup};
    const kept = new Array(20_000).fill('');
    const keep = () => { for (let i = 0; i < 100 * kept.length; i++) kept[i / 100 | 0] = mintid.${call}; };
    const used = () => { gc(); gc(); const { heapUsed, external } = process.memoryUsage(); return heapUsed + external; };
    keep();
    const before = used();
    kept.fill('');
    console.log((before - used()) / kept.length)`,
    '--expose-gc',
  );
}

function retained(call: string): Row {
  const bytes = retainedBytes(call);
  const what = `Memory kept alive by one \`${call}\``;
  return { what, ours: `${figure(bytes)} bytes` };
}

function retainedAlone(): Row {
  const bytes = retainedBytes('uuidv7()', 'let now = Date.now(); Date.now = () => ++now');
  const what = 'Memory kept alive by a `uuidv7()` that is alone in its millisecond';
  return { what, ours: `${figure(bytes)} bytes` };
}

export const footprint: Suite = {
  title: 'Download, start-up and memory',
  measure: async () => [...sizes(), await startUp(), retainedAlone(), ...RETAINED_CALLS.map(retained)],
};
