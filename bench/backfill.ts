import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { figure, median, type Row, type Suite } from './report.ts';
import { BenchServer } from './server.ts';

const RUNS = 7;

/** Each run is a process of its own, so that its memory is its own. The times are spread over ten years. */
const PROGRAM = `import { connect } from 'mintid';
  const [url, token, count] = process.argv.slice(1);
  const times = Float64Array.from({ length: count }, () => Date.now() - Math.ceil(Math.random() * 315e9));
  let requests = 0;
  const client = connect({ url, token, fetch: (...call) => (requests++, fetch(...call)) });
  (await client.backfill('posts')).at(times[0]);
  requests = 0;
  const [before, start] = [process.memoryUsage.rss(), performance.now()];
  const past = await client.backfill('posts');
  for (const time of times) past.at(time);
  const ms = performance.now() - start;
  console.log(JSON.stringify({ ms, requests, bytes: process.resourceUsage().maxRSS * 1024 - before }));`;

interface Run {
  ms: number;
  requests: number;
  bytes: number;
}

export const backfill: Suite = {
  title: 'Backfill',
  async measure(): Promise<Row[]> {
    await using server = await BenchServer.start();
    await server.define('posts', { kind: 'snowflake', layout: 'twitter' });
    const run = async (count: number): Promise<Run> => {
      const args = ['--input-type=module', '--eval', PROGRAM, server.url, server.token, String(count)];
      return JSON.parse((await promisify(execFile)(process.execPath, args)).stdout);
    };
    const [small, large] = [[] as Run[], [] as Run[]];
    while (large.length < RUNS) {
      small.push(await run(100_000));
      large.push(await run(1_000_000));
    }
    const middle = (runs: Run[], key: keyof Run) => median(runs.map((run) => run[key]));
    const row = (what: string, runs: Run[]) => ({
      what,
      ours: `${figure(middle(runs, 'ms'))} ms, ${figure(middle(runs, 'bytes') / 1e6)} MB more, ${middle(runs, 'requests')} request`,
    });
    return [
      row('100,000 shuffled times', small),
      row('1,000,000 shuffled times', large),
      { what: 'Ten times the times take', ours: `${figure(middle(large, 'ms') / middle(small, 'ms'))} × as long` },
    ];
  },
};
