import { once } from 'node:events';
import { parseInteger } from './command.ts';
import { clearProgress } from './progress.ts';

/** Prints a line, and waits while the reader is behind, so that a long output takes constant memory. */
export async function print(line: string): Promise<void> {
  clearProgress();
  if (!process.stdout.write(`${line}\n`)) await once(process.stdout, 'drain');
}

export const COUNT = { count: { type: 'string', short: 'n', default: '1' } } as const;

/** Prints as many IDs as `-n` says, asking `many` for at most `chunkCount` at a time. */
export async function printIds(
  count: string,
  chunkCount: number,
  many: (count: number) => string[] | Promise<string[]>,
): Promise<undefined> {
  for (let left = parseInteger('-n', count, 0, Number.MAX_SAFE_INTEGER); left > 0; left -= chunkCount) {
    await print((await many(Math.min(left, chunkCount))).join('\n'));
  }
}
