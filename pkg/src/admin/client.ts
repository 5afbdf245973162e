import { checkInteger, checkOptions } from '../arguments.ts';
import { type ConnectOptions, Server } from '../client/http.ts';
import { backupText } from './backup.ts';
import { type Journal, journal } from './journal.ts';
import { type Recovery, recovery } from './recovery.ts';
import { PLAN_VALUES, sender, sourcePath } from './routes.ts';
import type {
  Counter,
  DefineOutcome,
  Definition,
  HeldWorker,
  KeySummary,
  Listing,
  ListOptions,
  Patch,
  Plan,
  RegisterEntry,
  RegisterQuery,
  RunLease,
  Source,
  Step,
  TokenRequest,
  Wide,
  WindowLease,
} from './sources.ts';

const DEFAULT_TIMEOUT_MS = 30_000;
const PAGE_SIZE = 1_000;
const SOURCE_VALUES = ['start', 'max', 'maxPerDay', 'numbers', 'next', 'mark', 'granted', 'cap'];

export interface AdminOptions extends ConnectOptions {
  /** How long each request may take; 30,000 by default. One that times out may still have been carried out. */
  timeoutMs?: number | undefined;
}

/** The admin routes. Every method rejects with a `MintError`, and every change may be made again without harm. */
export interface Admin {
  /** A page of sources, by name. */
  list(options?: ListOptions): Promise<{ sources: Listing[]; next: string | null }>;
  /** Every source, by name. */
  listAll(options?: Pick<ListOptions, 'retired'>): Promise<Listing[]>;
  get(name: string, options?: Pick<ListOptions, 'retired'>): Promise<Source>;
  /** Creates a source, or replaces its definition. A key that is left out goes back to its default. */
  define(name: string, definition: Definition): Promise<DefineOutcome>;
  /** Changes the keys that `patch` names, and keeps the rest. */
  set(name: string, patch: Patch): Promise<DefineOutcome>;
  pause(name: string): Promise<Source>;
  resume(name: string): Promise<Source>;
  /** Hides a source from callers. If it is defined again, it goes on above the IDs that it has issued. */
  retire(name: string): Promise<Source>;
  /** What a step would change and spend. It changes nothing. */
  plan(name: string, step: Step): Promise<Plan>;
  /** Makes every later number greater than `past`. This cannot be undone. */
  advance(name: string, past: Wide, counter?: Counter): Promise<Source>;
  stripes(name: string, count: number): Promise<Source>;
  /** Gives the source these regions, or none, while it serves. */
  regions(name: string, regions: string[]): Promise<DefineOutcome>;
  /** Recent leases, newest first, or the one that `id` came from. */
  leases(name: string, id?: Wide): Promise<WindowLease[] | RunLease[]>;
  /** A Snowflake source's worker IDs in use: of each pool, the 1,024 that are held longest. */
  workers(name: string): Promise<HeldWorker[]>;
  /** A page of one key's register in a series. */
  numbers(name: string, query?: RegisterQuery): Promise<{ numbers: RegisterEntry[]; next: string | null }>;
  /** A page of a series' counters, by key and period. `from` is the `next` of the page before. */
  keys(name: string, query?: { from?: string; limit?: number }): Promise<{ keys: KeySummary[]; next: string | null }>;
  /** Makes a scoped token. */
  token(request: TokenRequest): Promise<string>;
  /** Resolves if the server can grant, and rejects with the cause if it cannot. */
  ready(): Promise<void>;
  /** The text of a file that `mintid restore` takes. It is held in memory, so for a large register use `mintid backup`. */
  backup(): Promise<string>;
  /** The steps of a backup and a restore. */
  readonly recovery: Recovery;
  readonly journal: Journal;
}

/** JSON would drop a key that is `undefined`, and the server would move another counter. It refuses an empty one. */
const named = (counter: Counter = {}) => ('key' in counter ? { ...counter, key: counter.key ?? '' } : counter);

/**
 * A client of a server's admin routes. `token` is the admin token, so use it only where the operator alone can read it.
 *
 * ```ts
 * const admin = connectAdmin({ url: 'https://ids.example.com', token });
 * const { skipped } = await admin.plan('orders', { advance: { past: 5000n } });
 * ```
 */
export function connectAdmin(options: AdminOptions): Admin {
  const { timeoutMs = DEFAULT_TIMEOUT_MS } = checkOptions(options);
  const send = sender(new Server(options), checkInteger('timeoutMs', timeoutMs, 1, 2 ** 31 - 1));
  const source = async (method: string, name: string, action?: string, body?: unknown) =>
    send<DefineOutcome>(method, sourcePath(name, action), { body, wide: SOURCE_VALUES });

  const list: Admin['list'] = async ({ after, limit = PAGE_SIZE, retired } = {}) => {
    const query = { after, limit, retired };
    return send('GET', '/v1/sources', { query });
  };

  const listAll: Admin['listAll'] = async ({ retired } = {}) => {
    const pages = [await list({ retired })];
    for (const { next } of pages) if (next !== null) pages.push(await list({ retired, after: next }));
    return pages.flatMap((page) => page.sources);
  };

  const admin: Admin = {
    list,
    listAll,
    get: async (name, query) => send('GET', sourcePath(name), { query, wide: SOURCE_VALUES }),
    define: (name, definition) => source('PUT', name, '', definition),
    set: (name, patch) => source('PATCH', name, '', patch),
    pause: (name) => source('POST', name, 'pause'),
    resume: (name) => source('POST', name, 'resume'),
    retire: (name) => source('DELETE', name),
    plan: async (name, step) => send('POST', sourcePath(name, 'plan'), { body: step, wide: PLAN_VALUES }),
    advance: async (name, past, counter) => source('POST', name, 'advance', { past, ...named(counter) }),
    stripes: (name, count) => source('POST', name, 'stripes', { count }),
    regions: (name, regions) => source('PATCH', name, '', { regions }),
    leases: async (name, id) =>
      (await send<{ leases: never }>('GET', sourcePath(name, 'leases'), { query: { id }, wide: ['first'] })).leases,
    workers: async (name) => (await send<{ workers: never }>('GET', sourcePath(name, 'workers'))).workers,
    numbers: async (name, query) => send('GET', sourcePath(name, 'numbers'), { query, wide: ['n', 'skippedFrom'] }),
    keys: async (name, query) => send('GET', sourcePath(name, 'keys'), { query, wide: ['last'] }),
    token: async (request) => (await send<{ token: string }>('POST', '/v1/tokens', { body: request })).token,
    ready: async () => void (await send('GET', '/readyz')),
    backup: () => backupText(admin),
    recovery: recovery(send),
    journal: journal(send),
  };
  return admin;
}
