// A proxy on loopback that stands for the network between a browser and a test's server.
import { once } from 'node:events';
import { createServer, request } from 'node:http';

/** The ways in which a server can be out of reach, with what the page should say of each. */
export const OUTAGES = {
  stopped: /cannot be reached: the connection failed/,
  hanging: /cannot be reached: it did not answer within \d+ seconds/,
  502: /cannot be reached: something else answered in its place, with status 502/,
};

export class Gateway {
  #state = 'up';
  #port = 0;
  #listener = createServer((incoming, outgoing) => this.#answer(incoming, outgoing));

  /** `target` is the server behind it, and may be replaced. */
  constructor(target) {
    this.target = target;
  }

  get url() {
    return `http://127.0.0.1:${this.#port}`;
  }

  /** `up`, `sign-in` for a Wi-Fi's own page, or one of `OUTAGES`. Requests that hang stay so, as on a real network. */
  async set(state) {
    this.#state = state;
    if (state === 'stopped') {
      this.#listener.close();
      this.#listener.closeAllConnections();
    } else if (!this.#listener.listening) {
      await once(this.#listener.listen(this.#port, '127.0.0.1'), 'listening');
      this.#port = this.#listener.address().port;
    }
    return this;
  }

  #answer(incoming, outgoing) {
    if (this.#state === 'hanging') return;
    if (this.#state === '502') return void outgoing.writeHead(502, { 'content-type': 'text/html' }).end('Bad Gateway');
    if (this.#state === 'sign-in') return void outgoing.writeHead(200, { 'content-type': 'text/html' }).end('Sign in');
    const { method, headers, url } = incoming;
    const passed = request(this.target.url + url, { method, headers }, (reply) => {
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
    });
    incoming.pipe(passed).on('error', () => outgoing.destroy());
  }
}
