// A device for tests: Chromium with a profile on disk, behind a network that can be cut.
import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { chromium } from 'playwright-core';
import { bundle } from '../../scripts/bundle-size.ts';
import { launchOptions } from '../../scripts/chromium.ts';
import { scratchFolder } from './server.js';

const SCRIPT = bundle("import * as mintid from 'mintid'; globalThis.mintid = mintid");

export class Device {
  /** `up`, `down` (connections are reset) or `silent` (nothing answers). The app's own files always load. */
  network = 'up';
  /** How many leases have reached the device. */
  leases = 0;
  /** Sent with the app's page. */
  headers = {};
  #clockOffsetMs = 0;

  constructor(server, token, profile = scratchFolder()) {
    Object.assign(this, { server, token, profile });
  }

  /** Gives the device its origin, which lasts through restarts. Everything ends with the test `t`. */
  async connect(t) {
    const relay = createServer((request, response) => this.#answer(request, response)).listen(0, '127.0.0.1');
    await once(relay, 'listening');
    this.url = `http://127.0.0.1:${relay.address().port}`;
    t.after(async () => {
      await this.context?.close();
      relay.close().closeAllConnections();
    });
    return this;
  }

  #answer(request, response) {
    if (request.url === '/mintid.js') return response.writeHead(200, { 'content-type': 'text/javascript' }).end(SCRIPT);
    if (!request.url.startsWith('/v1/')) {
      return response
        .writeHead(200, { 'content-type': 'text/html', ...this.headers })
        .end('<script src="/mintid.js"></script>');
    }
    if (this.network === 'down') return request.socket.destroy();
    if (this.network === 'silent') return undefined;
    const { method, headers } = request;
    const upstream = forward(this.server.url + request.url, { method, headers }, (reply) => {
      if (reply.statusCode === 200) this.leases++;
      reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    });
    return request.pipe(upstream.on('error', () => request.socket.destroy()));
  }

  async start() {
    this.context = await chromium.launchPersistentContext(this.profile, launchOptions());
    return this;
  }

  /** SIGKILL, to all of the browser's processes at once. */
  async kill() {
    const session = await this.context.browser().newBrowserCDPSession();
    const { processInfo } = await session.send('SystemInfo.getProcessInfo');
    const closed = new Promise((resolve) => this.context.once('close', resolve));
    // Playwright starts it in a process group of its own.
    process.kill(-processInfo.find(({ type }) => type === 'browser').id, 'SIGKILL');
    await closed;
  }

  /** Sets the clock of every tab, open or yet to open. It runs on from there. */
  async setClock(unixMs) {
    this.#clockOffsetMs = unixMs - Date.now();
    await Promise.all(this.context.pages().map((page) => this.#applyClock(page)));
  }

  #applyClock(page) {
    return page.evaluate((offsetMs) => {
      globalThis.trueNow ??= Date.now;
      Date.now = () => trueNow() + offsetMs;
    }, this.#clockOffsetMs);
  }

  /** Sends a DevTools command of the Storage domain for the device's origin. */
  async storage(command, parameters) {
    const session = await this.context.newCDPSession(this.context.pages()[0]);
    await session.send(`Storage.${command}`, { origin: this.url, ...parameters });
  }

  /** A new tab, which has the package as `mintid`. */
  async page() {
    const page = await this.context.newPage();
    await page.goto(this.url);
    await this.#applyClock(page);
    return page;
  }

  /** Opens a source as `ids` in a tab or a Web Worker. Resolves to the error, if there is one. */
  open(realm, source, offline, connection) {
    return realm.evaluate(
      async ([connection, source, offline]) => {
        try {
          globalThis.ids = await mintid.connect(connection).open(source, { offline, timeoutMs: 60_000 });
          return undefined;
        } catch ({ code, message }) {
          return { code, message };
        }
      },
      [{ url: this.url, token: this.token, ...connection }, source, offline],
    );
  }

  /** A new tab with the source open. */
  async tab(source, offline) {
    const page = await this.page();
    await this.#mustOpen(page, source, offline);
    return page;
  }

  async reload(page, source, offline) {
    await page.reload();
    await this.#applyClock(page);
    await this.#mustOpen(page, source, offline);
  }

  /** A new Web Worker of `page` with the source open. */
  async worker(page, source, offline) {
    const started = page.waitForEvent('worker');
    await page.evaluate(async () => {
      const code = `importScripts('${location.origin}/mintid.js'); postMessage('ready')`;
      const worker = new Worker(URL.createObjectURL(new Blob([code])));
      globalThis.workers = [...(globalThis.workers ?? []), worker];
      await new Promise((resolve) => worker.addEventListener('message', resolve));
    });
    const worker = await started;
    await this.#mustOpen(worker, source, offline);
    return worker;
  }

  async #mustOpen(realm, source, offline) {
    const error = await this.open(realm, source, offline);
    if (error) throw new Error(`${error.code}: ${error.message}`);
  }
}
