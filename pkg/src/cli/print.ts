import { once } from 'node:events';

/** Prints a line, and waits while the reader is behind, so that a long output takes constant memory. */
export async function print(line: string): Promise<void> {
  if (!process.stdout.write(`${line}\n`)) await once(process.stdout, 'drain');
}
