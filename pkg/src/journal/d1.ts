// A journal in a D1 database. Outside a session, D1 answers every query from its primary.
import type { JournalStore, Stored } from './store.ts';

interface Statement {
  bind(...values: unknown[]): Statement;
}

export interface D1Database {
  prepare(sql: string): Statement;
  batch(statements: Statement[]): Promise<{ results: unknown[] }[]>;
}

const TABLE =
  'CREATE TABLE IF NOT EXISTS mintid_journal (key TEXT PRIMARY KEY, version TEXT NOT NULL, body TEXT NOT NULL) WITHOUT ROWID';
const INSERT = 'INSERT INTO mintid_journal VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING RETURNING 1';
const REPLACE = 'UPDATE mintid_journal SET version = ?2, body = ?3 WHERE key = ?1 AND version = ?4 RETURNING 1';
const LIST = 'SELECT key FROM mintid_journal WHERE key > ?1 || ?2 AND key < ?1 || char(127) ORDER BY key LIMIT ?3';

export function d1Store(database: D1Database): JournalStore {
  async function query<Row>(sql: string, ...values: unknown[]): Promise<Row[]> {
    if (typeof database.batch !== 'function') {
      throw new Error('MINTID_JOURNAL is not a D1 database; bind one under that name');
    }
    // One round trip, and no migration for the user to run.
    const [, answer] = await database.batch([database.prepare(TABLE), database.prepare(sql).bind(...values)]);
    return answer?.results as Row[];
  }
  return {
    get: async (key) => (await query<Stored>('SELECT body, version FROM mintid_journal WHERE key = ?', key))[0],
    async put(key, body, replaces) {
      const version = crypto.randomUUID();
      const written = await (replaces
        ? query(REPLACE, key, version, body, replaces)
        : query(INSERT, key, version, body));
      return written.length > 0 ? version : undefined;
    },
    list: async (folder, after, limit) =>
      (await query<{ key: string }>(LIST, folder, after, limit)).map(({ key }) => key.slice(folder.length)),
  };
}
