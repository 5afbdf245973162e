import { requestScoped } from 'runtime:host';
import { checkKnownOptions, checkOptions, checkWellFormed, invalid, show } from '../arguments.ts';
import type { MintError } from '../error.ts';
import { Host } from './host.ts';
import { leaseModule } from './module.ts';
import { checkName } from './name.ts';
import type { IssuedNumber, NumberRequest, Series, SeriesOptions } from './numbers.ts';
import { checkTimeout } from './timers.ts';
import type { Transport } from './transport.ts';

/** Not from `uuidv4()`, which a test may have frozen: two calls with the same ref would share a number. */
function randomRef(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

/** An entry as JSON has it. */
type Entry = Omit<IssuedNumber, 'n' | 'at'> & { n: string; at: number };

/** A field may be a getter, or inherited, so each is read once and by its name. */
function checkField(request: NumberRequest, name: keyof NumberRequest): string | undefined {
  const value = request[name];
  // An unset variable would start another counter, or leave a retry without its ref.
  if (!value && name !== 'date' && name in request) {
    throw invalid(`${name} is given, but is ${show(value)}; give it a value, or leave it out`);
  }
  if (value == null) return undefined;
  if (typeof value !== 'string') throw invalid(`${name} must be a string, not ${typeof value}`);
  return checkWellFormed(name, value);
}

/** `hosts` has one for each source, so that calls share requests however often the series is opened. */
export function openSeries(
  transport: Transport,
  hosts: Map<string, Host>,
  source: string,
  options?: SeriesOptions,
): Series {
  const { timeoutMs } = checkOptions(options);
  checkTimeout(timeoutMs);
  checkName(source);
  const create = () => new (leaseModule().Minter)(requestScoped, false, 0, null, null, null, false);

  async function issue(request?: NumberRequest): Promise<IssuedNumber> {
    const asked = checkKnownOptions(request, 'key', 'ref', 'date');
    const [key, ref, date] = [checkField(asked, 'key'), checkField(asked, 'ref'), checkField(asked, 'date')];
    const host = hosts.get(source) ?? new Host(create, { transport, source });
    hosts.set(source, host);
    const sentRef = ref ?? randomRef();
    try {
      const entry = await host.enqueue<Entry>(
        (minter) => minter.wantNumber(key, sentRef, date, timeoutMs, Date.now(), performance.now()),
        true,
      );
      return {
        text: entry.text,
        n: BigInt(entry.n),
        key: entry.key,
        period: entry.period,
        ref: entry.ref,
        at: new Date(entry.at),
        repeated: ref !== undefined && entry.repeated === true,
      };
    } catch (error) {
      if ((error as MintError).code === 'unknown_source') hosts.delete(source);
      throw error;
    }
  }

  return { issue };
}
