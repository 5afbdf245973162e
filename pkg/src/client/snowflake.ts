import { requestScoped } from 'runtime:host';
import { checkInteger, checkOptions, invalid } from '../arguments.ts';
import { MintError } from '../error.ts';
import type { Layout } from '../reading/layout.ts';
import { shared } from '../runtime/shared.ts';
import { Host } from './host.ts';
import type { Ids } from './ids.ts';
import { LeasedIds } from './leased.ts';
import { leaseModule } from './module.ts';

export interface SnowflakeOptions {
  /** The worker ID. No other process or thread may use the same one at the same time. */
  worker: number;
  /** How the ID's bits are divided. `standard` by default. */
  layout?: Layout | undefined;
  /** The last ID before a restart, in case the clock was set back meanwhile. Every new ID is greater. */
  after?: bigint | undefined;
}

/** A worker ID that some copy of the package has taken. Other releases read `release`, and nothing else. */
interface Claim {
  release: string;
  host: Host;
}

const claims = () => shared('mintid.fixedHolders', new Map<string, Claim>());

function refuseOtherRelease(): never {
  const remedy = 'give each its own, or install one release only (see `npm ls mintid`)';
  throw new MintError('conflict', `another release of mintid in this process has the same worker ID; ${remedy}`);
}

/** Releases that do not look at `release` take a claim for their own cursor, and call one of these first. */
const GUARDS = { unchecked: refuseOtherRelease, fill: refuseOtherRelease, skipPast: refuseOtherRelease };

/** Ignoring a key such as `epoch` would give IDs of another layout than was meant. */
function refuseUnknown(options: object): void {
  const [name] = Object.keys(options);
  if (name === undefined) return;
  const custom = "an epoch or bit widths go in layout: { epochMs, tickMs, fields: [['time', 41], …] }";
  throw invalid(`createSnowflake takes worker, layout and after, not ${name}; ${custom}`);
}

/** Snowflakes from a fixed worker ID, with no coordinator. */
export function createSnowflake(options: SnowflakeOptions): Ids {
  // A framework may bundle for a Worker as it does for Node.
  if (requestScoped || globalThis.navigator?.userAgent === 'Cloudflare-Workers') {
    const remedy = 'lease worker IDs instead, with embed from mintid/worker or with connect';
    throw new MintError('unsupported_runtime', `every isolate of a Worker would have the same worker ID; ${remedy}`);
  }
  const { worker, layout, after, ...unknown } = checkOptions(options);
  refuseUnknown(unknown);
  if (after !== undefined && (typeof after !== 'bigint' || after !== BigInt.asUintN(64, after))) {
    throw invalid('after must be an ID, as a bigint');
  }
  const module = leaseModule();
  const minter = module.Minter.fixed(layout, checkInteger('worker', worker, 0, 2 ** 32 - 1), Date.now());
  const [key, release] = [`${module.layoutKey(layout)} ${worker}`, module.release()];
  const claim = claims().get(key) ?? { release, host: new Host(() => minter), ...GUARDS };
  if (claim.release !== release) refuseOtherRelease();
  if (after !== undefined) claim.host.minter.skipPast(after);
  claims().set(key, claim);
  return new LeasedIds(claim.host, Number.POSITIVE_INFINITY, true);
}
