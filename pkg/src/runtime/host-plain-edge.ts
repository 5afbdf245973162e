// For a bundler that loads no wasm and does not say which edge it builds for, as Nitro's.
export { requestScoped, watchForKills } from './host-edge.ts';

/** Held in a variable, so that no bundler looks for it. */
const CLOUDFLARE = 'cloudflare:workers';

export function keepAlive(work: Promise<unknown>): void {
  if (globalThis.navigator?.userAgent !== 'Cloudflare-Workers') return;
  import(/* @vite-ignore */ CLOUDFLARE).then(({ waitUntil }) => waitUntil(work)).catch(() => {});
}
