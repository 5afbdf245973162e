// Times a call that returns an ID. Each contender gets a process of its own, so that none shapes another's JIT or heap.
import { execFileSync } from 'node:child_process';
import type { Browser } from 'playwright-core';
import { bundle } from '../scripts/bundle-size.ts';
import { figure, median, type Row, versus } from './report.ts';

/** On a shared machine, a whole round can run at half speed. With fewer rounds, such ones often set the median. */
const ROUNDS = 15;

/** Code that sets up, and an expression that gives one ID. */
export interface Contender {
  name: string;
  setup: string;
  call: string;
}

/** Runs a module in a new Node process and returns the JSON that it prints. */
export function inOwnProcess<Result>(source: string, ...flags: string[]): Result {
  return JSON.parse(execFileSync('node', [...flags, '--input-type=module', '-e', source], { encoding: 'utf8' }));
}

/** An expression that gives nanoseconds a call. Reading a character makes the engine flatten a string built in parts. */
export function timingLoop(call: string): string {
  return `(() => {
    let sink = 0;
    const spin = () => { for (let i = 0; i < 2000; i++) sink ^= (${call}).charCodeAt(9); };
    const time = (ms) => {
      const start = performance.now();
      let calls = 0;
      for (; performance.now() - start < ms; calls += 2000) spin();
      return ((performance.now() - start) * 1e6) / calls;
    };
    time(200);
    const ns = time(400);
    globalThis.sink = sink;
    return ns;
  })()`;
}

const timeInNode = ({ setup, call }: Contender) => inOwnProcess<number>(`${setup}; console.log(${timingLoop(call)})`);

/** Times a contender in a context of its own. The page is `localhost`, a secure context, but no request leaves it. */
export async function timeInBrowser(browser: Browser, { setup, call }: Contender): Promise<number> {
  const page = await browser.newPage();
  try {
    await page.route('**', (route) => route.fulfill({ contentType: 'text/html', body: '' }));
    await page.goto('http://localhost/');
    await page.addScriptTag({
      type: 'module',
      content: bundle(`${setup}; globalThis.time = () => ${timingLoop(call)}`),
    });
    await page.waitForFunction('!!globalThis.time');
    return await page.evaluate<number>('time()');
  } finally {
    await page.close();
  }
}

/** One row for each peer. The rounds are interleaved, so that a busy moment hits both sides. */
export async function race(
  ours: Contender,
  peers: [peer: Contender, target?: number][],
  time: (contender: Contender) => Promise<number> | number = timeInNode,
): Promise<Row[]> {
  const samples = new Map([ours, ...peers.map(([peer]) => peer)].map((contender) => [contender, [] as number[]]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [contender, times] of samples) times.push(await time(contender));
  }
  const ns = (contender: Contender) => median(samples.get(contender) ?? []);
  const alone = { what: ours.name, ours: `${figure(ns(ours))} ns` };
  if (peers.length === 0) return [alone];
  return peers.map(([peer, target]) => ({
    ...alone,
    peer: `${peer.name}: ${figure(ns(peer))} ns`,
    ...versus(ns(peer) / ns(ours), target),
  }));
}
