// Times a call that returns an ID. Each contender gets a process of its own, so that none shapes another's JIT or heap.
import { execFileSync } from 'node:child_process';
import { figure, median, type Row, versus } from './report.ts';

const ROUNDS = 5;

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
  return peers.map(([peer, target]) => ({
    what: ours.name,
    ours: `${figure(ns(ours))} ns`,
    peer: `${peer.name}: ${figure(ns(peer))} ns`,
    ...versus(ns(peer) / ns(ours), target),
  }));
}
