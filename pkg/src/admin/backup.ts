// A backup file: a line of JSON for its header, for each source, and for each page of rows, and last a checksum.
import { MintError } from '../error.ts';
import { batches, mapFew } from './batches.ts';
import type { Admin } from './client.ts';
import type { Recovery, Snapshot } from './recovery.ts';
import type { Listing } from './sources.ts';

export const FORMAT = 'mintid-backup';
export const VERSION = 2;
const BATCH_SIZE = 256;

export interface Header {
  at: string;
  final: boolean;
}

export type Entry = { source: string; snapshot: Snapshot } | { source: string; rows: unknown[] };

export const toLine = (record: Entry | { sha256: string }) => `${JSON.stringify(record)}\n`;

export const headerLine = (header: Header) => `${JSON.stringify({ format: FORMAT, version: VERSION, ...header })}\n`;

/** Every source. A catalog that has been lost lists them all only once the journal has refilled it. */
export async function listWhole(admin: Admin): Promise<Listing[]> {
  const { status, cause } = await admin.journal.health();
  if (status === 'unreachable') throw new MintError('unavailable', `${cause}; a backup might lack sources`);
  const { failures } = status === 'refused' ? { failures: [] } : await admin.journal.sweep();
  const sources = await admin.listAll({ retired: true });
  const [name, why] = failures.find(([name]) => !sources.some((source) => source.name === name)) ?? [];
  if (name || (cause && sources.length === 0)) throw new MintError('unavailable', cause ?? `${name}: ${why}`);
  return sources;
}

/** `blame` makes the error for a source that cannot be read. */
export async function* readSources(
  recovery: Recovery,
  sources: Listing[],
  final: boolean,
  blame: (name: string, cause: MintError) => Error,
): AsyncGenerator<Entry> {
  for (const batch of batches(sources, BATCH_SIZE)) {
    const taken = await mapFew(batch, async ({ name }) => {
      const read = await recovery.snapshot(name, { final }).catch((cause) => Promise.reject(blame(name, cause)));
      return { source: name, ...read };
    });
    for (const { source, snapshot, hasRows } of taken) {
      yield { source, snapshot };
      if (hasRows) for await (const rows of recovery.rows(source)) yield { source, rows };
    }
  }
}

function blame(name: string, cause: MintError): MintError {
  return Object.assign(new MintError(cause.code, `${name}: ${cause.message}`, cause.retryAfterMs), { cause });
}

/** The whole file, in memory. The command line writes the same a line at a time. */
export async function backupText(admin: Admin): Promise<string> {
  if (!globalThis.crypto?.subtle) {
    const advice = 'use HTTPS or localhost, or run mintid backup';
    throw new MintError('unsupported_runtime', `a backup's checksum needs crypto.subtle, which is absent; ${advice}`);
  }
  let text = headerLine({ at: new Date().toISOString(), final: false });
  for await (const entry of readSources(admin.recovery, await listWhole(admin), false, blame)) text += toLine(entry);
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(text)));
  return text + toLine({ sha256: Array.from(digest, (byte) => byte.toString(16).padStart(2, '0')).join('') });
}
