// Writes and reads a backup file, a line at a time.
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type Entry, FORMAT, type Header, headerLine, toLine, VERSION } from '../../admin/backup.ts';
import type { Snapshot } from '../../admin/recovery.ts';
import { syncFolder } from '../../sync-folder.ts';
import { lines } from './lines.ts';

/** What a backup holds, apart from its rows. */
export interface Backup extends Header {
  file: string;
  checksum: string;
  snapshots: Map<string, Snapshot>;
}

/** `file` is replaced only once all of the new one is on disk. */
export async function writeBackup(file: string, header: Header, entries: AsyncIterable<Entry>): Promise<void> {
  const draft = `${file}.${process.pid}.new`;
  const handle = await open(draft, 'w', 0o600);
  const hash = createHash('sha256');
  const write = (line: string) => {
    hash.update(line);
    return handle.appendFile(line);
  };
  try {
    await write(headerLine(header));
    for await (const entry of entries) await write(toLine(entry));
    await write(toLine({ sha256: hash.copy().digest('hex') }));
    await handle.sync();
    await rename(draft, file);
    await syncFolder(dirname(file));
  } finally {
    await handle.close();
    await rm(draft, { force: true });
  }
}

function parse(line: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(line));
  } catch {
    return {};
  }
}

/** A file's entries in order. It throws, at the latest after the last of them, if the file is not as it was written. */
export async function* readEntries(file: string): AsyncGenerator<Entry, Header & { checksum: string }> {
  const hash = createHash('sha256');
  const damaged = (how: string) => new Error(`${file} ${how}; use another backup`);
  let header: Header | undefined;
  let checksum: string | undefined;
  for await (const line of lines(file, createReadStream(file))) {
    const record = parse(line);
    if (!header) {
      if (record.format !== FORMAT) throw new Error(`${file} is not a file that mintid backup wrote`);
      if (record.version !== 1 && record.version !== VERSION) {
        throw new Error(
          `${file} has format ${record.version}, and this mintid reads format ${VERSION}; upgrade mintid`,
        );
      }
      header = record as unknown as Header;
    } else if (checksum === undefined && 'sha256' in record) {
      checksum = hash.copy().digest('hex');
      if (record.sha256 !== checksum) throw damaged('has been edited or damaged: its checksum does not match');
    } else if (checksum === undefined && typeof record.source === 'string') yield record as Entry;
    else throw damaged('is cut short or has been edited: one of its lines is not what was written');
    hash.update(`${line}\n`);
  }
  if (!header || !checksum) throw damaged('is cut short: its last line is missing');
  return { at: header.at, final: header.final, checksum };
}

/** Reads and checks the whole file. */
export async function readBackup(file: string): Promise<Backup> {
  const snapshots = new Map<string, Snapshot>();
  const entries = readEntries(file);
  for (let read = await entries.next(); ; read = await entries.next()) {
    if (read.done) return { ...read.value, file, snapshots };
    if ('snapshot' in read.value) snapshots.set(read.value.source, read.value.snapshot);
  }
}
