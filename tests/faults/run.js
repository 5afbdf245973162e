// Real clients of a site, under every fault that one machine can stage.
import { fork } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../support/checks.js';
import { Api } from '../support/server.js';
import { isStriped, SOURCES } from './sources.js';

const CLIENTS = 3;
const NAMES = Object.keys(SOURCES);
const anyOf = (choices) => choices[randomInt(choices.length)];

function countDuplicates(batches) {
  const all = new BigInt64Array(batches.reduce((total, batch) => total + batch.length, 0));
  batches.reduce((offset, batch) => {
    all.set(batch, offset);
    return offset + batch.length;
  }, 0);
  all.sort();
  let duplicates = 0;
  for (let index = 1; index < all.length; index++) if (all[index] === all[index - 1]) duplicates++;
  return { ids: all.length, duplicates };
}

export class FaultRun {
  ids = 0;
  /** Errors that no outage explains, and IDs out of order. */
  problems = [];
  counts = { 'client kills': 0, 'client stops': 0, 'clock changes': 0, restripings: 0 };
  #batches = new Map(NAMES.map((name) => [name, []]));
  #clients = [];
  #stopped;
  #site;

  constructor(site) {
    this.#site = site;
  }

  async start() {
    await this.define();
    this.#clients = Array.from({ length: CLIENTS }, () => this.#startClient());
  }

  async define() {
    for (const name of NAMES) await this.#site.server.define(name, SOURCES[name].definition);
  }

  #startClient() {
    const child = fork(new URL('client.js', import.meta.url), [this.#site.proxy.url], { serialization: 'advanced' });
    const client = { child, served: new Set() };
    child.on('message', ({ problem, name, via, minted }) => {
      if (problem) return this.#site.explains(problem) || this.problems.push(problem);
      this.#batches.get(name).push(minted);
      this.ids += minted.length;
      client.served.add(`${name} ${via}`);
    });
    child.on('exit', (status) => status === null || this.problems.push(`a client ended with status ${status}`));
    return client;
  }

  #replaceClient(index) {
    this.#clients[index].child.kill('SIGKILL');
    this.#clients[index] = this.#startClient();
  }

  /** One of each fault, at random moments and on random victims. One client stays stopped until the next round. */
  async round() {
    this.#stopped?.kill('SIGCONT');
    this.#stopped = anyOf(this.#clients).child;
    const faults = {
      'clock changes': () => anyOf(this.#clients).child.send('upset your clock', () => {}),
      'client kills': () => this.#replaceClient(randomInt(CLIENTS)),
      'client stops': () => this.#stopped.kill('SIGSTOP'),
      // Through the proxy and not awaited, so that some are cut off.
      restripings: () => {
        const path = `/v1/sources/${anyOf(NAMES.filter(isStriped))}/stripes`;
        new Api(this.#site.proxy.url).request('POST', path, { body: { count: randomInt(1, 6) } }).catch(() => {});
      },
    };
    const staged = Object.entries(faults).map(async ([name, fault]) => {
      await sleep(randomInt(2_000));
      fault();
      this.counts[name]++;
    });
    await Promise.all(staged);
    await sleep(randomInt(40));
  }

  /** Ends the faults, and waits until each client, and a new one, has minted from each source in both ways. */
  async heal(names = NAMES) {
    this.#stopped?.kill('SIGCONT');
    this.#site.proxy.isFaulty = false;
    this.#replaceClient(0);
    for (const { served } of this.#clients) served.clear();
    const wanted = names.flatMap((name) => [`${name} lease`, `${name} http`]);
    const unserved = () => this.#clients.flatMap(({ served }) => wanted.filter((way) => !served.has(way)));
    await eventually(() => unserved().length === 0, 90_000).catch(() => this.problems.push(`no IDs: ${unserved()}`));
  }

  stop() {
    for (const { child } of this.#clients) child.kill('SIGKILL');
  }

  report() {
    const sources = Object.fromEntries(NAMES.map((name) => [name, countDuplicates(this.#batches.get(name))]));
    const duplicates = Object.values(sources).reduce((total, source) => total + source.duplicates, 0);
    return { sources, duplicates, faults: { ...this.counts, ...this.#site.counts } };
  }
}
