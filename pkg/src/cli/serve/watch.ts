import type { Stamper } from './stamp.ts';

const CHECK_EVERY_MS = 100;
const STAMP_EVERY_MS = 5_000;

/**
 * Watches that the folder stays the same one, and stamps it now and then. A copy is stamped only once `isRestored`, so
 * that it stays a copy until then. Returns the way to stop, which stamps once more.
 */
export function watchFolder(
  stamper: Stamper,
  isRestored: (() => Promise<boolean>) | undefined,
  onLost: (error: Error) => void,
) {
  let [mayStamp, isAsking, stampedAt] = [!isRestored, false, isRestored ? -Infinity : performance.now()];
  const tryStamp = async () => {
    stampedAt = performance.now();
    try {
      if (mayStamp) await stamper.stamp();
    } catch {
      // The last stamp stands, and /readyz reports a disk that is full.
    }
  };
  const timer = setInterval(async () => {
    try {
      stamper.check();
    } catch (error) {
      clearInterval(timer);
      return onLost(error as Error);
    }
    if (isRestored && !mayStamp && !isAsking) {
      isAsking = true;
      mayStamp = await isRestored().catch(() => false);
      isAsking = false;
    }
    if (mayStamp && performance.now() - stampedAt >= STAMP_EVERY_MS) tryStamp();
  }, CHECK_EVERY_MS).unref();
  return () => {
    clearInterval(timer);
    return tryStamp();
  };
}
