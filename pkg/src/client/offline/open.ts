import { requestScoped } from 'runtime:host';
import { checkInteger, checkKnownOptions, checkOptions, invalid, show } from '../../arguments.ts';
import { checkId } from '../../proof.ts';
import { Host } from '../host.ts';
import type { LeaseStore, OfflineIds, OfflineOptions, OpenOptions, Stock } from '../ids.ts';
import { LeasedIds } from '../leased.ts';
import { leaseModule } from '../module.ts';
import { checkName } from '../name.ts';
import type { Transport } from '../transport.ts';
import { Forgetting } from './forgetting.ts';
import { indexedDbStore } from './indexed-db.ts';
import { LowWatch } from './low.ts';
import { Proofs } from './proofs.ts';
import { type Change, updateRecord } from './record.ts';

const MAX_OWNER_LENGTH = 256;
/** A Worker keeps a reserve for each owner. Past this many, the oldest becomes a gap. */
const MAX_SHARED_RESERVES = 1_000;

/** An `owner` that is there and unset would give every user one reserve, as when nobody has signed in yet. */
function ownerSuffix(offline: OfflineOptions): string {
  if (!('owner' in offline)) return '';
  const { owner } = offline;
  if (typeof owner === 'string' && owner && owner.length <= MAX_OWNER_LENGTH) return `#${JSON.stringify(owner)}`;
  throw invalid(
    `offline.owner must be a string of 1 to ${MAX_OWNER_LENGTH} characters, or left out, not ${show(owner)}`,
  );
}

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
  proofs: Proofs;
  forgetting: Forgetting;
}

/** In a Worker, which opens a source in each request, the generators with no store share a reserve of `reserves`. */
export async function openOffline(
  transport: Transport,
  reserves: Map<string, Reserve>,
  source: string,
  offline: OfflineOptions,
  { timeoutMs, keepWarm, ready, onError }: OpenOptions & { keepWarm: boolean; ready: number },
): Promise<OfflineIds> {
  // A misspelt `owner` would give every user one reserve.
  const given = checkKnownOptions(checkOptions(offline, 'offline'), 'ms', 'count', 'slice', 'store', 'owner');
  const { ms, count, slice, store = defaultStore() } = given;
  const key = `${transport.url}/v1/sources/${checkName(source)}${ownerSuffix(offline)}`;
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
  const proofs = known?.proofs ?? new Proofs(store !== undefined);
  const host: Host =
    known?.host ??
    new Host(create, {
      transport,
      source,
      sender: { post: (request) => proofs.post(transport, request, host.minter.stock(Date.now()).left) },
      transact: store && ((change) => updateRecord(store, key, forgetting.around(proofs.around(change as Change)))),
      report,
    });
  const forgetting = known?.forgetting ?? new Forgetting(key, store, transport, end);
  host.onError = onError ?? host.onError;
  if (sharedAs) reserves.set(sharedAs, { host, low, proofs, forgetting });
  if (reserves.size > MAX_SHARED_RESERVES) reserves.delete(reserves.keys().next().value as string);
  const [ids, stopFollowing] = [new LeasedIds(host, timeoutMs, requestScoped), followNetwork(host)];
  const closeIds = ids.close.bind(ids);
  const offlineIds: OfflineIds = Object.assign(ids, {
    stock: () => host.call('stock', timeoutMs).then(report),
    onLow(listener: (stock: Stock) => void) {
      if (typeof listener !== 'function') throw invalid('listener must be a function');
      offlineIds.stock().catch(() => {});
      return low.add(listener);
    },
    async proof(given: unknown) {
      const id = checkId(given);
      forgetting.check();
      // Another tab may have brought it.
      if (store && !proofs.find(id)) await offlineIds.stock();
      return proofs.find(id) ?? Promise.reject(proofs.lacks(id));
    },
    forget: () => forgetting.forget(timeoutMs),
    close() {
      stopFollowing();
      forgetting.leave();
      closeIds();
    },
  });
  function end(): void {
    offlineIds.close();
    // In a Worker, other requests have generators on it.
    if (requestScoped) host.close();
    if (reserves.get(sharedAs)?.host === host) reserves.delete(sharedAs);
  }
  try {
    await host.call('open', timeoutMs);
    return offlineIds;
  } catch (error) {
    offlineIds.close();
    if (!known) reserves.delete(sharedAs);
    throw error;
  }
}
