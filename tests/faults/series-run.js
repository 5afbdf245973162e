// The callers of a series on a site, and an audit of what they were told.
import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { connect } from 'mintid';
import { eventually } from '../support/checks.js';
import { ADMIN_TOKEN } from '../support/server.js';

const CALLERS = 12;
const KEYS = ['', 'acme', 'globex', 'initech'];
const DATES = ['2026-12-31', '2027-01-01'];
const anyOf = (choices) => choices[randomInt(choices.length)];

export class SeriesRun {
  /** Every request that has been made, with all the answers that it got. */
  documents = [];
  problems = [];
  #site;
  #series;
  #callers = [];
  #isCalling = true;
  #answered = 0;

  constructor(site) {
    this.#site = site;
  }

  async start() {
    await this.#site.server.define('invoices', { kind: 'series', format: '{yy}-{n:5}', reset: 'year', stripes: 2 });
    this.#series = connect({ url: this.#site.proxy.url, token: ADMIN_TOKEN }).series('invoices');
    this.#callers = Array.from({ length: CALLERS }, async () => {
      while (this.#isCalling) await this.#ask(this.#anyDocument());
    });
  }

  /** Mostly a new one. Some have no ref, and so rely on the client's own. */
  #anyDocument() {
    const old = this.documents[randomInt(4 * this.documents.length + 1)];
    if (old?.request.ref) return old;
    const [key, ref] = [anyOf(KEYS), randomInt(4) === 0 ? '' : `order-${this.documents.length}`];
    this.documents.push({ request: { ...(key && { key }), ...(ref && { ref }), date: anyOf(DATES) }, answers: [] });
    return this.documents.at(-1);
  }

  async #ask({ request, answers }) {
    try {
      const { text, ref, at } = await this.#series.issue(request);
      answers.push({ text, ref, at: at.getTime() });
      this.#answered++;
    } catch (error) {
      if (!['unavailable', 'not_ready'].includes(error.code)) this.problems.push(error.stack);
      await sleep(50);
    }
  }

  /** Waits until the server is busy issuing numbers. */
  async advance() {
    const enough = this.#answered + randomInt(20, 60);
    await eventually(() => this.#answered >= enough, 60_000);
    await sleep(randomInt(10));
  }

  /** Ends the faults, asks again for each document that has a ref, and compares all answers with the registers. */
  async audit() {
    this.#isCalling = false;
    this.#site.proxy.isFaulty = false;
    await Promise.all(this.#callers);
    const left = this.documents.filter(({ request }) => request.ref);
    await Promise.all(
      this.#callers.map(async () => {
        while (left.length > 0) await this.#ask(left.pop());
      }),
    );
    for (const key of KEYS) this.#compare(key, await this.#register(key));
    return this.problems;
  }

  async #register(key) {
    const entries = [];
    for (let after = ''; after !== null; ) {
      const page = await this.#site.server.ok('GET', `/v1/sources/invoices/numbers?key=${key}&after=${after}`);
      entries.push(...page.numbers);
      after = page.next;
    }
    return entries;
  }

  #compare(key, entries) {
    const report = (problem) => this.problems.push(`key "${key}": ${problem}`);
    for (const period of Object.values(Object.groupBy(entries, (entry) => entry.period))) {
      const stray = period.find(({ n }, index) => Number(n) !== index + 1);
      if (stray) report(`a gap before ${stray.text}`);
    }
    const byRef = new Map(entries.map(({ text, ref, at }) => [ref, { text, ref, at }]));
    const documents = this.documents.filter(({ request }) => (request.key ?? '') === key);
    for (const answer of documents.flatMap(({ answers }) => answers)) {
      if (!isDeepStrictEqual(answer, byRef.get(answer.ref))) report(`${answer.text} is not in the register`);
    }
    // A call with no ref that failed in the end may or may not have spent a number. No document may spend two.
    if (entries.length > documents.length) report(`${documents.length} documents have ${entries.length} numbers`);
    if (documents.some(({ request, answers }) => request.ref && answers.length === 0)) report('a ref got no number');
  }

  stop() {
    this.#isCalling = false;
  }
}
