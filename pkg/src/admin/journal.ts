// A server's journal, as the admin routes show it.
import type { Send } from './routes.ts';

/** The server that a journal belongs to. */
export interface JournalOwner {
  server: string;
  /** Where it runs. */
  label: string;
  /** The Unix time from which it has had the journal. */
  since: number;
  /** False after `mintid serve` has stopped cleanly. */
  running: boolean;
  /** The Unix time at which it last wrote this. */
  at: number;
}

export interface JournalHealth {
  /** `filling` until it has all of the server's sources, and `refused` if the server may not use it. */
  status: 'ok' | 'filling' | 'unreachable' | 'refused' | 'none';
  cause: string | null;
  owner: JournalOwner | null;
}

/** How far a server has got in bringing its sources level with its journal. */
export interface Sweep {
  done: boolean;
  /** How many it has been through. */
  sources: number;
  failures: [source: string, cause: string][];
  /** How far a long series has got. */
  waiting: string | null;
}

export interface Journal {
  health(): Promise<JournalHealth>;
  /** The names of the sources that it has, whoever owns it. */
  sources(): Promise<string[]>;
  /** Whether `attach` would change anything. */
  planAttach(): Promise<boolean>;
  /** Moves the server to the journal that it now has, or to none, on your word that its storage is whole. */
  attach(): Promise<void>;
  /** Waits until the server's sources are level with the journal. It gets there by itself too. */
  sweep(onStep?: (sweep: Sweep) => void): Promise<Sweep>;
}

export function journal(send: Send): Journal {
  return {
    health: () => send('GET', '/v1/journal'),
    async sources() {
      const pages: string[][] = [];
      do {
        const query = { after: pages.at(-1)?.at(-1) };
        pages.push((await send<{ names: string[] }>('GET', '/v1/journal/sources', { query })).names);
      } while (pages.at(-1)?.length);
      return pages.flat();
    },
    planAttach: async () => (await send<{ changes: boolean }>('POST', '/v1/journal/attach?plan=true')).changes,
    attach: async () => void (await send('POST', '/v1/journal/attach')),
    async sweep(onStep) {
      for (;;) {
        const sweep = await send<Sweep>('POST', '/v1/journal/sweep');
        if (sweep.done) return sweep;
        onStep?.(sweep);
      }
    },
  };
}
