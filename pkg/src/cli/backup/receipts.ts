// A backup knows nothing of the numbers that its own restore skipped to, so a second restore of it would land among them.
// Each restore therefore notes, beside the backup, where it left every source, and the next starts from there.
import { createReadStream, existsSync } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Snapshot } from '../../admin/recovery.ts';
import { syncFolder } from '../../sync-folder.ts';
import type { Backup } from './file.ts';
import { lines } from './lines.ts';

export const receiptsOf = (file: string) => `${file}.restored`;

export async function readReceipts({ file, checksum }: Backup): Promise<Map<string, Snapshot>> {
  const [path, snapshots] = [receiptsOf(file), new Map<string, Snapshot>()];
  if (!existsSync(path)) return snapshots;
  for await (const line of lines(path, createReadStream(path))) {
    try {
      const { backup, source, snapshot } = JSON.parse(line);
      if (backup === checksum) snapshots.set(source, snapshot);
    } catch {
      // A line that was cut off is of a source that was never released.
    }
  }
  return snapshots;
}

/** They must be on disk before their sources serve. */
export async function writeReceipts({ file, checksum }: Backup, receipts: { source: string; snapshot: Snapshot }[]) {
  const text = receipts.map((receipt) => `\n${JSON.stringify({ backup: checksum, ...receipt })}\n`).join('');
  await appendFile(receiptsOf(file), text, { mode: 0o600, flush: true });
  await syncFolder(dirname(file));
}
