// Who a server is, and where its journal lies. `mintid serve` says so in variables, and on Cloudflare the bindings do.
import { type D1Database, d1Store } from '../journal/d1.ts';
import { remoteStore } from '../journal/remote.ts';
import type { JournalStore } from '../journal/store.ts';
import { CATALOG, type Namespace } from './namespace.ts';

/** Read by `src/worker/src/coordinator/host.rs`. */
export interface Site {
  /** The same for as long as the server has the same storage. */
  server: string;
  /** Changes whenever that storage may have gone back unseen. */
  boot: string;
  /** Where it runs, for people. */
  label: string;
  /** If it runs on a copy of a folder: that, as JSON. */
  copy?: string | undefined;
  journal?: JournalStore | undefined;
}

export interface SiteBindings {
  MINTID_JOURNAL?: D1Database;
  MINTID_SITE?: string;
  MINTID_SERVE?: { fetch: typeof fetch };
}

export function siteOf(env: SiteBindings, namespace: Namespace | undefined): Site {
  if (env.MINTID_SITE && env.MINTID_SERVE) {
    const { secret, ...site } = JSON.parse(env.MINTID_SITE);
    return { ...site, journal: remoteStore(env.MINTID_SERVE, secret) };
  }
  // A Worker that is renamed gets another namespace, in which every name has another ID.
  const server = String(namespace?.idFromName(CATALOG));
  const journal = env.MINTID_JOURNAL && d1Store(env.MINTID_JOURNAL);
  return { server, boot: '', label: `the Worker that has the Durable Object ${server.slice(0, 12)}`, journal };
}
