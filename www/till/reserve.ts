// The device's reserve of invoice numbers, and why it cannot be refilled when it cannot.
import type { OfflineIds, Stock } from 'mintid';
import { CALL_TIMEOUT_MS, connectHere, post, refusalIn, type Send } from '../lib/client.ts';
import { codeOf } from '../lib/explain.ts';
import { announceReturn, overNetwork, whyOffline } from './network.ts';

/** Small, so that a visitor can watch it run out. With a slice of 1, a reload loses no number. */
export const OFFLINE = { count: 60, slice: 1 };
export const DEMO_SOURCE = 'demo-invoices';

/** Why there are none is told beside the stock, where it stays up to date. */
export const NO_STOCK = new Error('No numbers are in stock.');

/** With no `stock`, the reserve is not open. */
export const needsRefill = (stock?: Stock) => !stock || stock.left <= stock.wanted / 2;

/** Rejects unless `token` may lease from `source`. */
export async function checkAccess(source: string, token: string): Promise<void> {
  // This refuses a token that no header can carry.
  connectHere(token);
  // Opening a stored reserve asks nobody. The server checks the token before the count, so this spends nothing.
  await post(source, 'leases', token, { count: 0 }, overNetwork).catch((error) => {
    if (codeOf(error) !== 'invalid_argument') throw error;
  });
}

export class Reserve {
  readonly source: string;
  /** Why the latest try for the refill that is due has failed. */
  failure: unknown;
  readonly #token: string;
  #ids: OfflineIds | undefined;
  #opening: Promise<void> | undefined;

  constructor(source: string, token = '') {
    this.source = source;
    this.#token = token;
  }

  get hasToken(): boolean {
    return this.#token !== '' || this.source === DEMO_SOURCE;
  }

  /**
   * Whether the server has repeated numbers. Each further request would move it on, until it gave another device's
   * numbers unnoticed. So this stops every tab, and outlasts a reload and a wipe.
   */
  get isHalted(): boolean {
    return localStorage.getItem(`mintid halted ${this.source}`) === 'true';
  }

  set isHalted(isHalted: boolean) {
    localStorage.setItem(`mintid halted ${this.source}`, String(isHalted));
    this.close();
  }

  /** Opens it, or tops it up now, where mintid would wait out its pause after a failure. */
  async refill(): Promise<void> {
    if (this.isHalted) return this.close();
    if (this.#ids) return void (needsRefill(await this.stock()) && announceReturn());
    this.#opening ??= this.#open().finally(() => {
      this.#opening = undefined;
    });
    return this.#opening;
  }

  async #open(): Promise<void> {
    const send: Send = async (url, init) => {
      const response = await overNetwork(url, init).catch((error) => this.#note(error));
      if (url.includes('/leases')) this.failure = await refusalIn(response);
      return response;
    };
    const onError = (error: unknown) => {
      if (codeOf(error) === 'rewound') this.isHalted = true;
    };
    const options = { offline: OFFLINE, timeoutMs: CALL_TIMEOUT_MS, onError };
    this.#ids = await connectHere(this.#token, this.source, send)
      .open(this.source, options)
      // The client's words for a request that failed say less than the request's own.
      .catch((error) => this.#note((codeOf(error) === 'unavailable' && this.failure) || error));
  }

  #note(error: unknown): never {
    this.failure = error;
    if (codeOf(error) === 'rewound') this.isHalted = true;
    throw error;
  }

  async stock(): Promise<Stock | undefined> {
    if (this.isHalted) this.close();
    const stock = await this.#ids?.stock();
    // Any tab may have refilled it.
    if (!needsRefill(stock)) this.failure = undefined;
    return stock;
  }

  async next(): Promise<bigint> {
    await this.#opening?.catch(() => {});
    const stock = await this.stock();
    // Waiting for a refill that is known to fail would only hold up the customer.
    if (!this.#ids || (stock?.left === 0 && (whyOffline() || this.failure))) throw NO_STOCK;
    return this.#ids.next().catch((error) => {
      throw codeOf(error) === 'storage_failed' || codeOf(error) === 'rewound' ? error : NO_STOCK;
    });
  }

  close(): void {
    this.#ids?.close();
    this.#ids = this.failure = undefined;
  }
}
