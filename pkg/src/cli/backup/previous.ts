// A server never forgets. So one that knows less than the backup that it would replace has lost data, or is another server,
// and that file may be all that is left.
import { statSync } from 'node:fs';
import type { Entry } from '../../admin/backup.ts';
import type { Snapshot } from '../../admin/recovery.ts';
import { UsageError } from '../command.ts';
import { readEntries } from './file.ts';

/** What a backup knows of one source. */
interface Known {
  snapshot: Snapshot;
  /** A series' last entry in each key and period. A register only grows, so every later backup has these too. */
  lastRows: Map<string, Row>;
}

interface Row {
  key: string;
  period: string;
  n: string;
  ref: string | null;
}

const counterOf = ({ key, period }: Row) => `${period}/${key}`;
const isSeries = ({ definition }: Snapshot) => Object(definition).kind === 'series';
const marksOf = ({ marks }: Snapshot) => (marks as string[]).map(BigInt);

function kept(file: string, reason: string, cause?: unknown): Error {
  return new Error(`${file} is kept, since ${reason}`, { cause });
}

async function readKnown(file: string): Promise<Map<string, Known>> {
  const known = new Map<string, Known>();
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) throw new UsageError(`${file} is not a plain file`);
  if (!stats?.size) return known;
  try {
    for await (const entry of readEntries(file)) {
      const source = known.get(entry.source);
      if ('snapshot' in entry) known.set(entry.source, { snapshot: entry.snapshot, lastRows: new Map() });
      else if (source && isSeries(source.snapshot)) {
        for (const row of entry.rows as Row[]) source.lastRows.set(counterOf(row), row);
      }
    }
  } catch (cause) {
    const reason = (cause as Error).message.replace(/; use another backup$/, '');
    throw kept(file, `${reason}; remove it, or name another file`, cause);
  }
  return known;
}

function hasSpentMore(old: Snapshot, present: Snapshot): boolean {
  const marks = marksOf(present);
  // Stripes can be compared one by one only within a generation. A later one starts above them all.
  const isSameStripes = old.generation === present.generation && marksOf(old).length === marks.length;
  const rivals = (stripe: number) => (isSameStripes ? marks.slice(stripe, stripe + 1) : marks);
  return marksOf(old).some((mark, stripe) => rivals(stripe).every((rival) => rival < mark));
}

/** Passes a server's entries on, and throws by their end if the backup in `file` knows of anything that they lack. */
export async function* unlessBehind(file: string, entries: AsyncIterable<Entry>): AsyncGenerator<Entry> {
  const known = await readKnown(file);
  const unseen = new Set(known.keys());
  const behind = (what: string) =>
    kept(
      file,
      `it has ${what}, which this server lacks; if the server has lost data, run mintid restore with that file, or else name another file`,
    );

  for await (const entry of entries) {
    const old = known.get(entry.source);
    unseen.delete(entry.source);
    if (old && 'snapshot' in entry) {
      if (hasSpentMore(old.snapshot, entry.snapshot)) throw behind(`spent numbers of ${entry.source}`);
      if (Number(old.snapshot.revision) > Number(entry.snapshot.revision)) throw behind(`changes to ${entry.source}`);
    }
    for (const row of 'rows' in entry ? (entry.rows as Row[]) : []) {
      const last = old?.lastRows.get(counterOf(row));
      if (last && last.n === row.n && last.ref === row.ref) old?.lastRows.delete(counterOf(row));
    }
    yield entry;
  }
  for (const [name, { lastRows }] of known) {
    if (unseen.has(name)) throw behind(`the source ${name}`);
    if (lastRows.size > 0) throw behind(`entries in the register of ${name}`);
  }
}
