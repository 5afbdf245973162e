import { median } from './report.ts';

/**
 * Measures the sides in turns, so that a busy moment hits every one, and gives each side's median. `warmUps` rounds
 * come first, and do not count.
 */
export async function interleave<Side>(
  sides: Side[],
  measure: (side: Side) => number | Promise<number>,
  rounds: number,
  warmUps = 0,
): Promise<(side: Side) => number> {
  const samples = new Map(sides.map((side) => [side, [] as number[]]));
  for (let round = 0; round < warmUps + rounds; round++) {
    for (const [side, values] of samples) values.push(await measure(side));
  }
  return (side) => median(samples.get(side)?.slice(warmUps) ?? []);
}

export async function timeOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
