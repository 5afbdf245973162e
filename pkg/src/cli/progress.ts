const EVERY_MS = 100;
const CLEAR_LINE = '\r\x1b[K';

let shownAt = -Infinity;

/** Says how far a long job has got, in one line that is written over. Only a terminal gets it. */
export function showProgress(text: string): void {
  if (!process.stderr.isTTY || performance.now() - shownAt < EVERY_MS) return;
  shownAt = performance.now();
  process.stderr.write(CLEAR_LINE + text.slice(0, (process.stderr.columns || 80) - 1));
}

export function clearProgress(): void {
  if (shownAt !== -Infinity) process.stderr.write(CLEAR_LINE);
  shownAt = -Infinity;
}
