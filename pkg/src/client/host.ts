// Drives a minter: it decides, and this sends, stores, sets timers and settles promises.
import { keepAlive, requestScoped } from 'runtime:host';
import type { Action, Minter } from '../../generated/lease-glue.js';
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

/** Calls that share one timer: all of a minter's, or in a Worker those that one request has made in one turn. */
interface Scope {
  minter: Minter;
  /** In a Worker, the first call, which polls for all. */
  call?: number;
  waiting: Map<number, [resolve: (minted: never) => void, reject: (error: Error) => void, caller?: object]>;
  timer?: Timer;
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
  /** The scope that is to be driven at the end of this turn. */
  #due: Scope | undefined;
  onError: ((error: MintError) => void) | undefined;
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

  /** One ID comes as a `bigint`. */
  call(
    goal: number | 'open' | 'stock',
    timeoutMs: number | undefined,
    caller?: object,
  ): Promise<bigint | BigInt64Array> {
    const want = (minter: Minter) => minter.want(goal, timeoutMs, Date.now(), performance.now());
    return this.enqueue(want, this.minter.strict, caller);
  }

  /** Makes the call that `want` notes. If it `shares` a request with others, it waits for the end of this turn. */
  enqueue<Minted>(want: (minter: Minter) => number, shares: boolean, caller?: object): Promise<Minted> {
    return new Promise((resolve, reject) => {
      const { minter } = this;
      const joined = this.#due?.minter === minter ? this.#due : undefined;
      if (joined?.call) minter.join(joined.call);
      const call = want(minter);
      const scope = joined ?? this.#scopeOf(call);
      scope.waiting.set(call, [resolve, reject, caller]);
      if (shares || requestScoped) this.#driveSoon(scope);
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
      const action = scope.minter.poll(scope.call, Date.now(), performance.now());
      if (action?.[0] === 'wait' && action[2] === 0) continue;
      if (action === undefined || action[0] === 'wait') {
        clearTimeout(scope.timer);
        if (action) scope.timer = startTimer(() => this.#wake(scope, action[1]), action[2], action[3]);
        return;
      }
      if (action[0] === 'send') keepAlive(this.#send(scope, action[1], action[2], action[3], action[4]));
      else if (action[0] === 'store') keepAlive(this.#store(scope, action[1]));
      else if (action[0] === 'report') this.#supply?.report?.();
      else if (action[0] === 'warn') this.#warn(action[2] as MintError);
      else this.#settle(scope, action);
    }
  }

  #settle(scope: Scope, [kind, call, outcome]: Extract<Action, ['deliver' | 'reject', ...unknown[]]>): void {
    // The minter has forgotten a scope if it names a call that has ended before.
    for (const key of scope.waiting.has(call) || !scope.call ? [call] : scope.waiting.keys()) {
      const [resolve, reject] = scope.waiting.get(key) ?? [];
      scope.waiting.delete(key);
      if (kind === 'deliver') resolve?.(outcome as never);
      else reject?.(this.#supply?.transport.explain?.(outcome as MintError) ?? outcome);
    }
    if (scope.waiting.size === 0) scope.call &&= 0;
  }

  /** In a microtask, so that a listener which throws or mints does not disturb the minter. */
  #warn(error: MintError): void {
    const { onError } = this;
    if (onError) queueMicrotask(() => onError(error));
  }

  /**
   * Callers that one reply has just served call again in the same turn. Waiting for them lets all share a request.
   * Each call waits for itself, since a Worker's request that is killed leaves its scope due for ever.
   */
  async #driveSoon(scope: Scope): Promise<void> {
    [this.#due, scope.isDue] = [scope, true];
    await undefined;
    if (!scope.isDue) return;
    scope.isDue = false;
    if (this.#due === scope) this.#due = undefined;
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
