// The steps of a restore. The server decides each and stores what is still owed, so it is safe to cut off anywhere.
import { batches, mapFew } from '../../admin/batches.ts';
import type { Admin } from '../../admin/client.ts';
import type { Restored, RestoreRequest, RestoreWords, Snapshot } from '../../admin/recovery.ts';
import type { MintError } from '../../error.ts';
import { counted, figure } from '../plans.ts';
import { showProgress } from '../progress.ts';
import { type Backup, readEntries } from './file.ts';
import { writeReceipts } from './receipts.ts';
import type { Result } from './report.ts';

/** Sources are held from when they are raised until their batch is noted on disk. */
const BATCH_SIZE = 32;

export interface Restoration {
  admin: Admin;
  words: RestoreWords;
  backup: Backup | undefined;
  /** Where earlier restores of this backup left its sources. */
  receipts: Map<string, Snapshot>;
}

function request({ words, backup, receipts }: Restoration, name: string): RestoreRequest {
  const snapshot = backup?.snapshots.get(name);
  return { words, backup: snapshot && backup && { checksum: backup.checksum, snapshot, restored: receipts.get(name) } };
}

/** A refusal that is about one source does not stop the others. A name that was only ever declared has no result. */
async function attempt(admin: Admin, name: string, step: Promise<Restored>): Promise<Result[]> {
  try {
    return [{ name, restored: await step }];
  } catch (error) {
    const { code } = error as MintError;
    if (code === 'unknown_source') return [];
    // Or else every source would wait for the same server, or the same journal.
    if (code === 'unavailable' && (await admin.journal.health()).status === 'unreachable') throw error;
    return [{ name, error }];
  }
}

export async function planRestore(restoration: Restoration, names: string[]): Promise<Result[]> {
  let count = 0;
  const plan = (name: string) => {
    showProgress(`Planning: ${figure(count++)} of ${counted(names.length, 'source')}`);
    return attempt(restoration.admin, name, restoration.admin.recovery.plan(name, request(restoration, name)));
  };
  return (await mapFew(names, plan)).flat();
}

async function noteReceipts(backup: Backup, results: Result[]): Promise<void> {
  const receipts = results.flatMap(({ name, restored }) =>
    restored && restored.outcome !== 'untouched' && !restored.needsBound && backup.snapshots.has(name)
      ? { source: name, snapshot: restored.snapshot }
      : [],
  );
  if (receipts.length === 0) return;
  await writeReceipts(backup, receipts).catch((error) => {
    console.error(`mintid: warning: never restore ${backup.file} again, as this cannot be noted: ${error.message}`);
  });
}

async function putRows({ recovery }: Admin, backup: Backup, names: Set<string>): Promise<void> {
  const leftOut = new Map<string, number>();
  let count = 0;
  for await (const entry of readEntries(backup.file)) {
    if (!('rows' in entry && names.has(entry.source))) continue;
    const { conflicts } = await recovery.putRows(entry.source, entry.rows);
    if (conflicts > 0) leftOut.set(entry.source, conflicts + (leftOut.get(entry.source) ?? 0));
    count += entry.rows.length;
    showProgress(`Restoring ${entry.source}: ${counted(count, 'row')}`);
  }
  for (const [name, conflicts] of leftOut) {
    const cause = 'the server has since used their number or ref in another way';
    console.error(`mintid: warning: ${name}: ${conflicts} of the entries were left out, because ${cause}`);
  }
}

export async function carryOut(restoration: Restoration, names: string[]): Promise<Result[]> {
  const { admin, backup } = restoration;
  const { recovery } = admin;
  const [results, awaitingRows] = [[] as Result[], new Set<string>()];
  for (const batch of batches(names, BATCH_SIZE)) {
    showProgress(`Restoring: ${figure(results.length)} of ${counted(names.length, 'source')}`);
    const begin = (name: string) => attempt(admin, name, recovery.begin(name, request(restoration, name)));
    const begun = (await mapFew(batch, begin)).flat();
    results.push(...begun);
    if (backup) await noteReceipts(backup, begun);
    await mapFew(begun, async ({ name, restored }) => {
      if (backup && restored && backup.checksum in restored.owedRows) awaitingRows.add(name);
      else if (restored && restored.outcome !== 'untouched') await recovery.release(name);
    });
  }
  if (backup && awaitingRows.size > 0) await putRows(admin, backup, awaitingRows);
  await mapFew([...awaitingRows], (name) => recovery.release(name, backup?.checksum));
  return results;
}
