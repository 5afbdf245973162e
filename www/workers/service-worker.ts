// Keeps the page's files, so that it loads with no network. It never touches the API: a cached lease would repeat IDs.

/** Filled in by the build. */
declare const BUILD: { paths: string[]; hash: string };

/** What is used of a service worker's scope, whose own types cannot be loaded beside the DOM's. */
declare const self: {
  addEventListener(
    type: 'install' | 'activate',
    listener: (event: { waitUntil(work: Promise<unknown>): void }) => void,
  ): void;
  addEventListener(
    type: 'fetch',
    listener: (event: { request: Request; respondWith(response: Promise<Response>): void }) => void,
  ): void;
  skipWaiting(): Promise<void>;
  clients: { claim(): Promise<void> };
};

const PREFIX = 'mintid-page-';
const CACHE = PREFIX + BUILD.hash;
const PATIENCE_MS = 2_000;

async function save(): Promise<void> {
  await (await caches.open(CACHE)).addAll(BUILD.paths);
  await self.skipWaiting();
}

async function dropOlder(): Promise<void> {
  const older = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(older.map((name) => caches.delete(name)));
  await self.clients.claim();
}

/** The network comes first, so that a new release shows at once, as does another app on the same local port. */
async function answer(request: Request, path: string): Promise<Response> {
  const fresh = fetch(request);
  const tooSlow = new Promise<undefined>((resolve) => setTimeout(resolve, PATIENCE_MS));
  const prompt = await Promise.race([fresh, tooSlow]).catch(() => undefined);
  if (prompt && prompt.status < 500) return prompt;
  return (await caches.match(path, { cacheName: CACHE })) ?? fresh;
}

self.addEventListener('install', (event) => event.waitUntil(save()));
self.addEventListener('activate', (event) => event.waitUntil(dropOlder()));
self.addEventListener('fetch', (event) => {
  const { pathname } = new URL(event.request.url);
  if (event.request.method === 'GET' && BUILD.paths.includes(pathname))
    event.respondWith(answer(event.request, pathname));
});
