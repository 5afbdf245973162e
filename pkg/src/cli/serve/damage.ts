// A SQLite file that is cut short fails every call. With none in its place, the object is rebuilt from the journal.
import { closeSync, existsSync, openSync, readdirSync, readSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { UNIQUE_KEY } from './workerd.ts';

const sizeOf = (file: string) => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

/** By the header, as https://sqlite.org/fileformat.html describes it. An empty file is a new database. */
function isDamaged(file: string): boolean {
  const [size, header, descriptor] = [sizeOf(file), Buffer.alloc(32), openSync(file, 'r')];
  readSync(descriptor, header);
  closeSync(descriptor);
  const [pageSize, pages] = [header.readUInt16BE(16), header.readUInt32BE(28)];
  // After a crash, the log may hold pages that the file still lacks.
  const isShort = size + sizeOf(`${file}-wal`) < pages * pageSize || size % pageSize !== 0;
  return size > 0 && (isShort || header.toString('latin1', 0, 16) !== 'SQLite format 3\0');
}

/** No workerd may be running. Nothing is deleted. */
export function setDamagedFilesAside(data: string, hasHadJournal: boolean): void {
  const folder = join(data, UNIQUE_KEY);
  const files = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.sqlite')) : [];
  for (const file of files.map((name) => join(folder, name)).filter(isDamaged)) {
    if (!hasHadJournal) {
      throw new Error(`${file} is damaged; move it away, start the server, and run mintid restore FILE --skip COUNT`);
    }
    const aside = `.damaged-${Date.now()}`;
    for (const part of [`${file}-wal`, `${file}-shm`, file].filter(existsSync)) renameSync(part, part + aside);
    console.error(`mintid: ${file} is damaged, and is rebuilt from the journal. It is kept with the ending ${aside}`);
  }
}
