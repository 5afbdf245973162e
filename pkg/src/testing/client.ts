import type { Definition } from '../admin/sources.ts';
import { checkKnownOptions, checkOptionalText, checkOptions } from '../arguments.ts';
import { createClient } from '../client/client.ts';
import type { Client } from '../client/ids.ts';
import { checkKey } from '../proof.ts';
import { MemoryCoordinator } from './coordinator.ts';

export interface TestClientOptions {
  /** Signs the proofs of reserves, as `MINTID_TOKEN_KEY` does. Pass the same one to `verifyProof`. */
  key?: string | undefined;
  /** Whom those proofs name. The admin by default. */
  subject?: string | undefined;
}

const DEFAULT_KEY = 'the key of a test client that was given none';

/** A client of these sources, on a new ledger in memory. The client and the ledger are the real ones. */
export function testClient(sources: Record<string, Definition>, options?: TestClientOptions): Client {
  const { key = DEFAULT_KEY, subject } = checkKnownOptions(options, 'key', 'subject');
  const signer = { key: checkKey(key), subject: checkOptionalText('subject', subject) };
  return createClient(new MemoryCoordinator(checkOptions(sources, 'sources'), signer));
}
