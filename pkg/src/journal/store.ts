// Where a journal is kept. Its rules are in `src/ledger/src/journal`, and a store knows nothing of them.

export interface Stored {
  body: string;
  /** Changes with each write of another body. */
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
export const CONDITIONS = 'use a store that honours If-None-Match and If-Match';

/** Some servers with S3's API take a condition and ignore it. Two servers on one of those would repeat each other. */
export async function checkStore(store: JournalStore): Promise<void> {
  const put = (replaces?: string) => store.put(PROBE, 'mintid checks conditional writes here.\n', replaces);
  // The probe is always the same, so a write that is left in doubt can be made again.
  const write = (replaces?: string) => put(replaces).catch(() => put(replaces));
  const read = async () => (await store.get(PROBE))?.version;
  if (!(await read())) await write();
  if ((await write()) || (await write(`"${'0'.repeat(32)}"`))) {
    throw new Error(`it ignores conditional writes; ${CONDITIONS}`);
  }
  const version = await read();
  // The version changes if another server is starting too.
  if (!(await write(version)) && version === (await read())) {
    throw new Error(`it refuses a write whose condition holds; ${CONDITIONS}`);
  }
  // Only a restore needs the right to list, and that is too late to learn that it is missing.
  await store.list(`${PROBE}s/`, '', 1);
}
