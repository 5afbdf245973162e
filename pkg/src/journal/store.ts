// Where a journal is kept. Its rules are in `src/ledger/src/journal`, and a store knows nothing of them.

export interface Stored {
  body: string;
  /** Changes with each write. */
  version: string;
}

/** Text by key, with conditional writes. Every read sees every write that has been answered. No error holds a secret. */
export interface JournalStore {
  get(key: string): Promise<Stored | undefined>;
  /**
   * Stores `body` if the key has the version `replaces`, or without that if it is absent. Gives the new version once the
   * write is durable, and `undefined` if the condition does not hold. An error leaves open whether it was written.
   */
  put(key: string, body: string, replaces?: string): Promise<string | undefined>;
  /** The first `limit` names in `folder` that come after `after`, in order. A folder ends in `/` and holds no other. */
  list(folder: string, after: string, limit: number): Promise<string[]>;
}

const PROBE = 'probe';

/** Some servers with S3's API take a condition and ignore it. Two servers on one of those would repeat each other. */
export async function checkConditions(store: JournalStore): Promise<void> {
  const write = (replaces?: string) => store.put(PROBE, 'mintid checks conditional writes here.\n', replaces);
  await write();
  if ((await write()) === undefined && (await write(`"${'0'.repeat(32)}"`)) === undefined) return;
  throw new Error('it ignores conditional writes (If-None-Match and If-Match); use a store that honours them');
}
