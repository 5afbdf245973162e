import { requestScoped } from 'runtime:host';
import { checkInteger, checkOptions, invalid } from '../../arguments.ts';
import { Host } from '../host.ts';
import type { LeaseStore, OfflineIds, OfflineOptions, Stock } from '../ids.ts';
import { LeasedIds } from '../leased.ts';
import { leaseModule } from '../module.ts';
import { checkName } from '../name.ts';
import type { Transport } from '../transport.ts';
import { indexedDbStore } from './indexed-db.ts';
import { LowWatch } from './low.ts';
import { updateRecord } from './record.ts';

function defaultStore(): LeaseStore | undefined {
  if (!('indexedDB' in globalThis)) return undefined;
  // Asks the browser not to evict the origin's data. If it does anyway, the reserve is only a gap.
  globalThis.navigator?.storage?.persist?.().catch(() => {});
  return indexedDbStore;
}

/** Tells the minter when the browser loses or finds its network. Returns a function that stops that. */
function followNetwork(host: Host): () => void {
  const follow = ({ type }: Event) => {
    host.minter.setOnline(type === 'online');
    host.drive();
  };
  if (globalThis.navigator?.onLine === false) host.minter.setOnline(false);
  const types = requestScoped ? [] : ['online', 'offline'];
  for (const type of types) globalThis.addEventListener?.(type, follow);
  return () => {
    for (const type of types) globalThis.removeEventListener?.(type, follow);
  };
}

export interface Reserve {
  host: Host;
  low: LowWatch;
}

/** In a Worker, which opens a source in each request, the generators with no store share a reserve of `reserves`. */
export async function openOffline(
  transport: Transport,
  reserves: Map<string, Reserve>,
  source: string,
  offline: OfflineOptions,
  { timeoutMs, keepWarm, ready }: { timeoutMs: number | undefined; keepWarm: boolean; ready: number },
): Promise<OfflineIds> {
  const key = `${transport.url}/v1/sources/${checkName(source)}`;
  const { ms, count, slice, store = defaultStore() } = checkOptions(offline, 'offline');
  if ((ms === undefined) === (count === undefined)) throw invalid('offline needs either ms or count');
  if (store !== undefined && typeof store?.update !== 'function') throw invalid('offline.store needs an update method');
  for (const [name, value] of Object.entries({ ms, count, slice })) {
    if (value !== undefined) checkInteger(`offline.${name}`, value, 1, Number.MAX_SAFE_INTEGER);
  }

  const create = () =>
    new (leaseModule().Minter)(requestScoped, keepWarm, ready, ms, count, slice, store !== undefined);
  const sharedAs = requestScoped && !store ? JSON.stringify([source, ready, offline]) : '';
  const known = reserves.get(sharedAs);
  const low = known?.low ?? new LowWatch();
  const report = (): Stock => low.report(host.minter.stock(Date.now()));
  const host: Host =
    known?.host ??
    new Host(create, {
      transport,
      source,
      transact: store && ((change) => updateRecord(store, key, change)),
      report,
    });
  if (sharedAs) reserves.set(sharedAs, { host, low });
  const [ids, stopFollowing] = [new LeasedIds(host, timeoutMs, requestScoped), followNetwork(host)];
  const closeIds = ids.close.bind(ids);
  const offlineIds: OfflineIds = Object.assign(ids, {
    stock: () => host.call('stock', timeoutMs).then(report),
    onLow(listener: (stock: Stock) => void) {
      if (typeof listener !== 'function') throw invalid('listener must be a function');
      offlineIds.stock().catch(() => {});
      return low.add(listener);
    },
    close() {
      stopFollowing();
      closeIds();
    },
  });
  try {
    await host.call('open', timeoutMs);
    return offlineIds;
  } catch (error) {
    offlineIds.close();
    if (!known) reserves.delete(sharedAs);
    throw error;
  }
}
