import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const FAULTS = ['requests dropped', 'replies dropped', 'replies delayed', 'replies cut'];

/** A loopback proxy that spoils about a quarter of its exchanges, and counts how. */
export class FaultyProxy {
  /** The server's address, while it is up. */
  target;
  isFaulty = true;
  counts = Object.fromEntries(FAULTS.map((fault) => [fault, 0]));
  #server = createServer((from, to) => this.#relay(from, to).catch(() => to.destroy()));

  async start() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
    return this;
  }

  async #relay(from, to) {
    const fault = this.isFaulty ? FAULTS[randomInt(4 * FAULTS.length)] : undefined;
    const sent = await buffer(from);
    if (!this.target) return to.destroy();
    if (fault) this.counts[fault]++;
    if (fault === 'requests dropped') return to.destroy();

    const onward = request(this.target + from.url, { method: from.method, headers: from.headers, agent: false });
    const [reply] = await once(onward.on('error', () => to.destroy()).end(sent), 'response');
    const body = await buffer(reply);
    if (fault === 'replies dropped') return to.destroy();
    // Some outlast a client's patience, which is 3 s.
    if (fault === 'replies delayed') await sleep(randomInt(randomInt(10) ? 300 : 4_000), undefined, { ref: false });
    to.writeHead(reply.statusCode, reply.headers);
    if (fault === 'replies cut') to.write(body.subarray(0, randomInt(body.length + 1)), () => to.destroy());
    else to.end(body);
  }

  close() {
    this.#server.close().closeAllConnections();
  }
}
