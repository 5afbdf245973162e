// Passing workerd's output on. workerd stops while it cannot write, so nothing may wait for a reader.
import { writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';

/** How much may wait for a reader that is behind, before lines are dropped. */
const MAX_WAITING_BYTES = 256 * 1024;
const KEPT_LINES = 20;

/** Where workerd's log goes: to this process's own streams, nowhere, or to a file descriptor. */
export type Output = 'inherit' | 'ignore' | number;

/** A function that writes a line to `target`, or drops it while that is far behind. It says how many it dropped. */
function lossyWriter(target: Writable): (line: string) => void {
  let dropped = 0;
  if (target.listenerCount('error') === 0) target.on('error', () => {});
  return (line) => {
    if (target.writableLength > MAX_WAITING_BYTES) return void dropped++;
    if (dropped > 0) target.write(`${JSON.stringify({ event: 'dropped', lines: dropped })}\n`);
    dropped = 0;
    target.write(`${line}\n`);
  };
}

/** Returns a list that always holds the last lines, apart from the Worker's own, and tells `hear` of each. */
export function relay(lines: Readable, output: Output, inherited: Writable, hear?: (line: string) => void): string[] {
  const lastWords: string[] = [];
  const pass = output === 'inherit' ? lossyWriter(inherited) : undefined;
  createInterface(lines).on('line', (line) => {
    if (typeof output === 'number') writeSync(output, `${line}\n`);
    else pass?.(line);
    if (line.startsWith('{')) return;
    if (lastWords.push(line) > KEPT_LINES) lastWords.shift();
    hear?.(line);
  });
  return lastWords;
}
