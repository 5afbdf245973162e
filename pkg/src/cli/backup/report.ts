// What `mintid restore` tells the operator of each source.
import type { Restored } from '../../admin/recovery.ts';
import { isoTime } from '../journal.ts';
import { counted, describeEffect, section } from '../plans.ts';
import { explain } from '../remote.ts';
import { shellPath } from '../shell-path.ts';
import type { Backup } from './file.ts';

/** What came of one source. */
export interface Result {
  name: string;
  restored?: Restored;
  error?: unknown;
}

const HEADLINES: Record<Restored['outcome'], string> = {
  recovered: 'goes on above all that the journal allowed it',
  moved: 'goes on where it left off',
  skipped: 'goes on above all that it can have granted',
  unbounded: 'STAYS PAUSED: nothing says how much it has granted since',
  disproved: 'STAYS PAUSED: it has been seen further on than the journal or --moved says',
  repeated: 'already restored in this way, and not raised again',
  untouched: 'whole, and left as it is',
};

export const WHAT_MOVES =
  "Count its grants, any earlier skip, and for each crash 1,024 a stripe or ten minutes' use, whichever is more";

/** The times of the other backups whose rows a source waits for. */
const otherFilesOwed = ({ owedRows }: Restored, backup: Backup | undefined) =>
  Object.entries(owedRows).flatMap(([checksum, at]) => (checksum === backup?.checksum ? [] : at));

export function staysPaused({ restored }: Result, backup: Backup | undefined): boolean {
  return !restored || restored.needsBound || otherFilesOwed(restored, backup).length > 0;
}

function howToBound(name: string, { before, outcome }: Restored, backup: Backup | undefined): string[] {
  const command = `mintid restore${backup ? ` ${shellPath(backup.file)}` : ''}`;
  const known = before?.next == null ? '' : `; its next number was ${before.next} when it was last seen`;
  return [
    ...(backup?.final && outcome === 'unbounded' ? [`if no server has run from this file: ${command} --moved`] : []),
    `to skip: ${command} --source ${name} --skip COUNT`,
    `(COUNT is further than it can have moved on since${known})`,
    `(${WHAT_MOVES})`,
  ];
}

function seriesSkip({ kind, outcome, snapshot }: Restored): string[] {
  if (kind !== 'series' || outcome !== 'skipped') return [];
  const { count, through } = Object((snapshot.skips as object[]).at(-1));
  return [
    `every key skips ${counted(BigInt(count), 'number')} in each period that begins by ${through}`,
    'refs that came after the backup are forgotten',
  ];
}

export function describeResult({ name, restored, error }: Result, backup: Backup | undefined): string {
  if (!restored) return section(name, [`FAILED: ${explain(error)}`]);
  const owed = otherFilesOwed(restored, backup).map(
    (at) =>
      `STAYS PAUSED: a restore of ${at ? `the backup from ${isoTime(at)}` : 'a backup'} was cut off; run mintid restore with that file`,
  );
  return section(name, [
    ...(owed.length > 0 && !restored.needsBound ? [] : [HEADLINES[restored.outcome]]),
    ...owed,
    ...describeEffect(restored),
    ...seriesSkip(restored),
    ...(restored.needsBound ? howToBound(name, restored, backup) : []),
    ...(restored.paused ? [`it was paused before, and stays so until: mintid source resume ${name}`] : []),
  ]);
}
