import { checkInteger } from '../arguments.ts';

/** A longer delay makes `setTimeout` fire at once. */
const MAX_DELAY_MS = 2 ** 31 - 1;

export type Timer = ReturnType<typeof setTimeout>;

/** The minter knows the default. */
export function checkTimeout(timeoutMs: unknown): void {
  if (timeoutMs !== undefined) checkInteger('timeoutMs', timeoutMs, 1, MAX_DELAY_MS);
}

/** An idle timer does not keep the process alive. */
export function startTimer(action: () => void, delayMs: number, isIdle: boolean): Timer {
  const timer = setTimeout(action, Math.min(delayMs, MAX_DELAY_MS));
  // Only Node and its kin have `unref`.
  if (isIdle) timer.unref?.();
  return timer;
}
