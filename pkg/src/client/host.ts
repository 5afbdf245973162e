// Drives a minter: it decides, and this sends, stores, sets timers and settles promises.
import { keepAlive, requestScoped } from 'runtime:host';
import type { Minter } from '../../generated/lease-glue.js';
import type { MintError } from '../error.ts';
import { type Listener, listen, type Occasion } from '../formats/reseed.ts';
import { leaseModule } from './module.ts';
import { startTimer, type Timer } from './timers.ts';
import { type Transport, Unreachable } from './transport.ts';

/** Where a minter gets its leases, and keeps its reserve if it has one. A fixed worker ID has none of this. */
interface Supply {
  transport: Transport;
  source: string;
  /** Sends in place of `transport`, to add to its requests. */
  sender?: Pick<Transport, 'post'>;
  /** Passes the stored record to `change`, and resolves once what that returns is durable. */
  transact?: ((change: (record: unknown) => unknown) => Promise<void>) | undefined;
  report?(): void;
}

/** Calls that share one timer: all of a minter's, or in a Worker just one, whose timer and promise die with it. */
interface Scope {
  minter: Minter;
  call?: number;
  waiting: Map<number, [resolve: (ids: BigInt64Array) => void, reject: (error: Error) => void, caller?: object]>;
  timer?: Timer;
  /** Whether a drive is due at the end of this turn. */
  isDue?: boolean;
}

export const clocks = () => [Date.now(), performance.now()] as const;

export class Host implements Listener {
  #minter: Minter;
  #module = leaseModule();
  readonly #create: () => Minter;
  /** Whether the minter's fast path needs the time. */
  timed: boolean;
  readonly #supply: Supply | undefined;
  readonly #shared: Scope;
  // A signal, too, belongs to the request that made it.
  readonly #closing = requestScoped ? undefined : new AbortController();

  constructor(create: () => Minter, supply?: Supply) {
    this.#create = create;
    this.#minter = create();
    this.#shared = { minter: this.#minter, waiting: new Map() };
    this.#supply = supply;
    this.timed = this.#minter.timed;
    listen(this);
  }

  notify(occasion: Occasion): void {
    if (occasion === 'restart') this.minter.allowRewind();
    else if (occasion === 'snapshot') this.minter.copied();
    else if (occasion === 'reseed') {
      this.minter.dropLeases();
      this.drive();
    } else if (this.#supply?.transport.isWipedByTests) {
      this.#minter = this.#create();
      this.timed = this.#minter.timed;
    }
  }

  /** A minter whose module was killed in mid-call is replaced. What it held is a gap. */
  get minter(): Minter {
    if (requestScoped && this.#module !== leaseModule()) [this.#module, this.#minter] = [leaseModule(), this.#create()];
    return this.#minter;
  }

  /** Whether no call waits that a new one should queue behind. */
  get idle(): boolean {
    return this.#shared.waiting.size === 0;
  }

  call(goal: number | 'open' | 'stock', timeoutMs: number | undefined, caller?: object): Promise<BigInt64Array> {
    return new Promise((resolve, reject) => {
      const call = this.minter.want(goal, timeoutMs, ...clocks());
      const scope = this.#scopeOf(call);
      scope.waiting.set(call, [resolve, reject, caller]);
      if (scope.minter.strict) this.#driveSoon(scope);
      else this.drive(scope);
    });
  }

  /** Ends the calls of one of several callers. In a Worker they belong to other requests, and go on. */
  cancel(caller: object, error: MintError): void {
    for (const [call, [, reject, owner]] of this.#shared.waiting) {
      if (owner !== caller) continue;
      this.minter.cancel(call);
      this.#shared.waiting.delete(call);
      reject(error);
    }
    if (!requestScoped) this.drive();
  }

  close(): void {
    this.minter.close();
    this.drive();
    this.#closing?.abort();
  }

  #scopeOf(call: number): Scope {
    return requestScoped ? { minter: this.minter, call, waiting: new Map() } : this.#shared;
  }

  /** Does all that the minter asks. Call it after anything that the minter has been told. */
  drive(scope = this.#scopeOf(0)): void {
    for (;;) {
      const action = scope.minter.poll(scope.call, ...clocks());
      if (action?.[0] === 'wait' && action[2] === 0) continue;
      if (action === undefined || action[0] === 'wait') {
        clearTimeout(scope.timer);
        if (action) scope.timer = startTimer(() => this.#wake(scope, action[1]), action[2], action[3]);
        return;
      }
      if (action[0] === 'send') keepAlive(this.#send(scope, action[1], action[2], action[3], action[4]));
      else if (action[0] === 'store') keepAlive(this.#store(scope, action[1]));
      else if (action[0] === 'report') this.#supply?.report?.();
      else {
        const [resolve, reject] = scope.waiting.get(action[1]) ?? [];
        scope.waiting.delete(action[1]);
        scope.call &&= 0;
        if (action[0] === 'deliver') resolve?.(action[2]);
        else reject?.(action[2]);
      }
    }
  }

  /** Callers that one reply has just served call again in the same turn. Waiting for them lets all share a request. */
  async #driveSoon(scope: Scope): Promise<void> {
    if (scope.isDue) return;
    scope.isDue = true;
    await undefined;
    scope.isDue = false;
    this.drive(scope);
  }

  #wake(scope: Scope, atMs: number): void {
    scope.minter.woke(atMs, ...clocks());
    this.drive(scope);
  }

  async #send(scope: Scope, key: number, path: string, body: unknown, patienceMs: number): Promise<void> {
    const { transport, source, sender = transport } = this.#supply as Supply;
    await sender.post({ source, path, body, patienceMs, closing: this.#closing?.signal }).then(
      (reply) => scope.minter.receive(key, reply.body, Object(reply.body).ids, reply.stripe, ...clocks()),
      (error: MintError) => scope.minter.failed(key, error, error instanceof Unreachable, ...clocks()),
    );
    this.timed = scope.minter.timed;
    this.drive(scope);
  }

  async #store(scope: Scope, key: number): Promise<void> {
    const change = (record: unknown) => scope.minter.update(key, record, ...clocks());
    const error = await this.#supply?.transact?.(change).catch((error: MintError) => error);
    scope.minter.committed(key, error ?? undefined, ...clocks());
    this.timed = scope.minter.timed;
    this.drive(scope);
  }
}
