import { checkOptions, invalid, show } from '../arguments.ts';
import { MintError } from '../error.ts';
import { checkName } from './name.ts';
import { postUntilAnswered } from './retry.ts';
import { checkTimeout } from './timers.ts';
import type { Transport } from './transport.ts';

/** Numbers for documents. Within a key and period they have no gap and no repeat. */
export interface Series {
  /** Takes the next number, or gives back the one that this key and ref already have. It retries by itself. */
  issue(request?: NumberRequest): Promise<IssuedNumber>;
}

export interface SeriesOptions {
  /** The longest that a call goes on trying. 10,000 by default. */
  timeoutMs?: number | undefined;
}

export interface NumberRequest {
  /** Which counter to use, such as a tenant's, a branch's or a till's. Leave it out for the key `""`. */
  key?: string;
  /** What is being numbered, such as an order's ID. Without one, a call that fails may still have spent a number. */
  ref?: string;
  /** The document's date, as `YYYY-MM-DD`. By default today, in the series' time zone. */
  date?: string | undefined;
}

export interface IssuedNumber {
  /** The number as the series' format writes it. */
  text: string;
  n: bigint;
  key: string;
  /** The year, month or day that the counter belongs to, or `""` if the series never resets. */
  period: string;
  ref: string;
  /** When it was first issued. */
  at: Date;
  /** Whether your ref had this number already. That can be from this call's own retry, after a lost reply. */
  repeated: boolean;
}

/** Not from `uuidv4()`, which a test may have frozen: two calls with the same ref would share a number. */
function randomRef(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

export function openSeries(transport: Transport, source: string, options?: SeriesOptions): Series {
  const { timeoutMs } = checkOptions(options);
  checkTimeout(timeoutMs);
  checkName(source);

  async function issue(request?: NumberRequest): Promise<IssuedNumber> {
    const asked = checkOptions(request);
    for (const [name, value] of Object.entries(asked)) {
      // An unset variable would start another counter, or leave a retry without its ref.
      if (!value && (name === 'key' || name === 'ref')) {
        throw invalid(`${name} is given, but is ${show(value)}; give it a value, or leave it out`);
      }
      if (value != null && typeof value !== 'string') throw invalid(`${name} must be a string, not ${typeof value}`);
    }
    const body = { ...asked, ref: asked.ref ?? randomRef() };
    const reply = await postUntilAnswered(transport, { source, path: 'numbers', body }, timeoutMs);
    const { text, n, key, period, ref, at } = Object(reply.body);
    if (typeof text !== 'string' || !/^\d+$/.test(n)) {
      throw new MintError('unavailable', 'the server answered, but not as mintid does');
    }
    return { text, n: BigInt(n), key, period, ref, at: new Date(at), repeated: Boolean(asked.ref) && !reply.isNew };
  }

  return { issue };
}
