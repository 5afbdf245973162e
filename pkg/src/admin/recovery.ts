// The steps that `mintid backup` and `mintid restore` are made of. `src/ledger/src/recovery` decides each.
import type { JournalOwner } from './journal.ts';
import { PLAN_VALUES, type Send, sourcePath } from './routes.ts';
import type { Effect, Wide } from './sources.ts';

/** A source at one time, as JSON. Keep it as it is: only the server reads the rest. */
export interface Snapshot {
  at: number;
  final: boolean;
  /** The server that it was taken on. */
  server?: string | null;
  [key: string]: unknown;
}

/** What an operator says of a whole restore. */
export interface RestoreWords {
  /** This server replaces the one that owns the journal. */
  takeOver?: boolean | undefined;
  /** No server has run from the final backup or the stopped folder. */
  moved?: boolean | undefined;
  /** No sequence, and no counter of a series, has given more numbers than this since it was last seen. */
  skip?: Wide | undefined;
  /** With `skip`, for a series: the latest date that a forgotten number can have. By default 31 days from now. */
  through?: string | undefined;
  hasBackup?: boolean | undefined;
  /** The server that the backup names. */
  server?: string | null | undefined;
}

export interface RestoreRequest {
  words: RestoreWords;
  /** The source in the backup file, and where an earlier restore of that file left it. */
  backup?: { checksum: string; snapshot: Snapshot; restored?: Snapshot | undefined } | undefined;
}

export interface Restored extends Effect {
  outcome: 'recovered' | 'moved' | 'skipped' | 'unbounded' | 'disproved' | 'repeated' | 'untouched';
  needsBound: boolean;
  /** The backups whose rows it still needs: each one's time, by its checksum. An empty checksum stands for any. */
  owedRows: Record<string, number>;
  /** In a plan: the Unix time at which the journal was last written for it, or 0. */
  journaledAt: number;
  /** Whether it stays paused afterwards, as it was before. */
  paused: boolean;
  /** The source after this step. */
  snapshot: Snapshot;
}

export interface RestoreState {
  /** If the server runs on a copy of its folder, and waits for a restore: the Unix time of that copy. */
  copiedAt: number | null;
  /** Whether `MINTID_PAUSED` is set. */
  paused: boolean;
}

export interface Recovery {
  /** A final snapshot needs the source to be paused. */
  snapshot(name: string, options?: { final?: boolean }): Promise<{ snapshot: Snapshot; hasRows: boolean }>;
  /** The rows of a source that has some, a page at a time. */
  rows(name: string): AsyncGenerator<unknown[]>;
  state(): Promise<RestoreState>;
  /** The owner from which `start` would take the journal over, if any. */
  planStart(words: RestoreWords): Promise<JournalOwner | null>;
  start(words: RestoreWords): Promise<void>;
  /** What `begin` would do. */
  plan(name: string, request: RestoreRequest): Promise<Restored>;
  /** Raises a source past all that it may have granted, and holds it until `release`. */
  begin(name: string, request: RestoreRequest): Promise<Restored>;
  /** `conflicts` counts the rows that a series' register contradicts, and so has left out. */
  putRows(name: string, rows: unknown[]): Promise<{ conflicts: number }>;
  /** Lets a source serve, unless it still needs a bound or rows. `checksum` is of the backup whose rows have all come. */
  release(name: string, checksum?: string): Promise<void>;
  /** Lets a server that was held as a whole serve. Every source must have been through `begin`. */
  finish(): Promise<void>;
}

export function recovery(send: Send): Recovery {
  const restore = (name: string, action: string, body: unknown) =>
    send<Restored>('POST', sourcePath(name, action), { body, wide: PLAN_VALUES });
  return {
    snapshot: async (name, query) => send('GET', sourcePath(name, 'backup'), { query }),
    async *rows(name) {
      let from: string | undefined;
      do {
        const page: { rows: unknown[]; next: string | null } = await send('GET', sourcePath(name, 'rows'), {
          query: { from },
        });
        if (page.rows.length > 0) yield page.rows;
        from = page.next ?? undefined;
      } while (from !== undefined);
    },
    state: () => send('GET', '/v1/restore'),
    planStart: async (body) => (await send<{ takesOver: never }>('PUT', '/v1/restore?plan=true', { body })).takesOver,
    start: async (body) => void (await send('PUT', '/v1/restore', { body })),
    plan: async (name, request) => restore(name, 'plan', { restore: request }),
    begin: async (name, request) => restore(name, 'restore', request),
    putRows: async (name, rows) => send('POST', sourcePath(name, 'rows'), { body: { rows } }),
    release: async (name, checksum) => void (await send('POST', sourcePath(name, 'release'), { body: { checksum } })),
    finish: async () => void (await send('DELETE', '/v1/restore')),
  };
}
