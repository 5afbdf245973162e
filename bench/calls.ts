// Times a call that returns an ID. Each contender gets a process of its own, so that none shapes another's JIT or heap.
import { execFileSync } from 'node:child_process';
import type { Browser } from 'playwright-core';
import { bundle } from '../scripts/bundle-size.ts';
import { figure, type Row } from './report.ts';
import { interleave } from './rounds.ts';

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

/** How often the calls come. It makes an expression that gives nanoseconds a call, or a promise of them. */
export type Pace = (call: string) => string;

/** Reading a character makes the engine flatten a string built in parts. */
export const inALoop: Pace = (call) => `(() => {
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

/** The real clock is still read, so that a contender which calls `Date.now` pays as much as one that bypasses it. */
export const eachInANewMillisecond: Pace = (call) => `(() => {
  const real = Date.now;
  let aheadMs = 0;
  Date.now = () => real() + ++aheadMs;
  return ${inALoop(call)};
})()`;

/** The code and the caches are as cold as in an application. The mean counts refills, and the readings of the clock. */
export const afterTimers =
  (count: number): Pace =>
  (call) =>
    `(async () => {
  let sink = 0;
  const time = async (calls) => {
    let ms = 0;
    for (let i = 0; i < calls; i++) {
      await new Promise((resolve) => setTimeout(resolve, 1));
      const start = performance.now();
      sink ^= (${call}).charCodeAt(9);
      ms += performance.now() - start;
    }
    return (ms * 1e6) / calls;
  };
  await time(50);
  const ns = await time(${count});
  globalThis.sink = sink;
  return ns;
})()`;

export type Timer = (contender: Contender) => Promise<number> | number;

export function inNode(pace: Pace, ...flags: string[]): Timer {
  return ({ setup, call }) => inOwnProcess<number>(`${setup}; console.log(await ${pace(call)})`, ...flags);
}

/** An isolated page gets a clock that steps by 5 microseconds, and not by 100. */
const ISOLATED = { 'cross-origin-opener-policy': 'same-origin', 'cross-origin-embedder-policy': 'require-corp' };

/** Times a contender in a context of its own. The page is `localhost`, a secure context, but no request leaves it. */
export function inBrowser(pace: Pace, browser: Browser): Timer {
  return async ({ setup, call }) => {
    const page = await browser.newPage();
    try {
      await page.route('**', (route) => route.fulfill({ contentType: 'text/html', headers: ISOLATED, body: '' }));
      await page.goto('http://localhost/');
      await page.addScriptTag({ type: 'module', content: bundle(`${setup}; globalThis.time = () => ${pace(call)}`) });
      await page.waitForFunction('!!globalThis.time');
      return await page.evaluate<number>('time()');
    } finally {
      await page.close();
    }
  };
}

/** One row for each peer. */
export async function race(
  ours: Contender,
  peers: Contender[],
  time = inNode(inALoop),
  rounds = ROUNDS,
): Promise<Row[]> {
  const ns = await interleave([ours, ...peers], time, rounds);
  const alone = { what: ours.name, ours: `${figure(ns(ours))} ns` };
  if (peers.length === 0) return [alone];
  return peers.map((peer) => ({
    ...alone,
    peer: `${peer.name}: ${figure(ns(peer))} ns`,
    ratio: ns(peer) / ns(ours),
  }));
}
