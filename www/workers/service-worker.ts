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
const PATIENCE_MS = 1_000;

/** Whether the page itself last came from the cache. Its files then do too, so that each does not wait in turn. */
let isFromCache = false;

async function save(): Promise<void> {
  await (await caches.open(CACHE)).addAll(BUILD.paths);
  await self.skipWaiting();
}

async function dropOlder(): Promise<void> {
  const older = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(older.map((name) => caches.delete(name)));
  await self.clients.claim();
}

/** Anything may answer in the page's place, such as a Wi-Fi's sign-in page. Only the till must open in spite of that. */
async function isUsable({ url }: Request, response: Response): Promise<boolean> {
  if (response.status >= 500) return false;
  return !url.endsWith('#offline') || (await response.clone().text()).includes('id="part-offline"');
}

/** The network comes first, so that a new release shows at once, as does another app on the same local port. */
async function answer(request: Request, path: string): Promise<Response> {
  const saved = await caches.match(path, { cacheName: CACHE });
  const isPage = request.mode === 'navigate';
  if (!saved) return fetch(request);
  if (isFromCache && !isPage) return saved;
  // A request that is left hanging would keep one of the browser's few connections to the server.
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), PATIENCE_MS);
  const response = await fetch(request, { signal: controller.signal })
    .then(async (fresh) => ((await isUsable(request, fresh)) ? fresh : saved))
    .catch(() => saved);
  clearTimeout(timer);
  if (isPage) isFromCache = response === saved;
  return response;
}

self.addEventListener('install', (event) => event.waitUntil(save()));
self.addEventListener('activate', (event) => event.waitUntil(dropOlder()));
self.addEventListener('fetch', (event) => {
  const { pathname } = new URL(event.request.url);
  if (event.request.method === 'GET' && BUILD.paths.includes(pathname))
    event.respondWith(answer(event.request, pathname));
});
