import { checkCount, invalid } from '../arguments.ts';
import { MintError } from '../error.ts';
import type { Host } from './host.ts';
import type { Ids } from './ids.ts';

function closed(): MintError {
  return new MintError('closed', 'the generator is closed');
}

const TIME_OPTIONS = ['at', 'msecs', 'time', 'timestamp'];

/** An ORM may pass its row to a default, so only a time, or an object of nothing else, is refused. */
function refuseTime(argument: unknown): void {
  if (typeof argument !== 'object' || argument === null) return;
  const names = Object.keys(argument);
  const isOption = names.length > 0 && names.every((name) => TIME_OPTIONS.includes(name));
  if (!isOption && typeof argument.valueOf?.() !== 'number') return;
  throw invalid('next() cannot mint for a given time; use client.backfill(source), uuidv7({ at }) or ulid({ at })');
}

/** The face of a minter. */
export class LeasedIds implements Ids {
  readonly #host: Host;
  readonly #timeoutMs: number | undefined;
  /** The generators of one fixed worker ID share a minter, and in a Worker so do those of one source. */
  readonly #isShared: boolean;
  #isClosed = false;

  constructor(host: Host, timeoutMs: number | undefined, isShared: boolean) {
    this.#isShared = isShared;
    this.#host = host;
    this.#timeoutMs = timeoutMs;
  }

  /** The fast path: an ID, or -1. */
  #unchecked(): bigint {
    if (this.#isClosed) throw closed();
    return this.#host.minter.unchecked(this.#host.timed ? Date.now() : 0);
  }

  nextSync(argument?: unknown): bigint {
    if (argument !== undefined) refuseTime(argument);
    const id = this.#unchecked();
    return id >= 0n ? id : this.#nextChecked();
  }

  #nextChecked(): bigint {
    const { minter } = this.#host;
    try {
      // A fixed worker ID waits here for its next tick.
      for (;;) {
        const wall = Date.now();
        const id = minter.mint(wall);
        if (id >= 0n) return id;
        if (!minter.watchClock(wall, performance.now())) return minter.mintOrThrow(wall);
      }
    } finally {
      this.#host.drive();
    }
  }

  async next(argument?: unknown): Promise<bigint> {
    if (argument !== undefined) refuseTime(argument);
    let id = this.#host.idle ? this.#unchecked() : -1n;
    if (id < 0n && this.#host.idle) {
      id = this.#host.minter.mint(Date.now());
      if (id >= 0n) this.#host.drive();
    }
    return id >= 0n ? id : ((await this.#wait(1)) as bigint);
  }

  async take(count: number, argument?: unknown): Promise<BigInt64Array> {
    if (argument !== undefined) refuseTime(argument);
    const minted = await this.#wait(checkCount(count));
    return typeof minted === 'bigint' ? BigInt64Array.of(minted) : minted;
  }

  #wait(count: number): Promise<bigint | BigInt64Array> {
    if (this.#isClosed) throw closed();
    return this.#host.call(count, this.#timeoutMs, this);
  }

  close(): void {
    this.#isClosed = true;
    if (this.#isShared) this.#host.cancel(this, closed());
    else this.#host.close();
  }
}
