// Next.js bundles this build for Node, and OpenNext then runs that bundle in a Worker.
import workerd from 'workerd:host';
import type { KillWatch } from './kill-watch.ts';

// Node takes time to make its `navigator`, and so never reads it.
export const requestScoped = 'WebSocketPair' in globalThis && globalThis.navigator?.userAgent === 'Cloudflare-Workers';

export function keepAlive(work: Promise<unknown>): void {
  if (requestScoped) workerd()?.keepAlive?.(work);
}

export function watchForKills(): KillWatch | undefined {
  return requestScoped ? workerd()?.watchForKills?.() : undefined;
}
