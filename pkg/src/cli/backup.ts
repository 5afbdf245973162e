import { rm } from 'node:fs/promises';
import { type Entry, readSources } from '../admin/backup.ts';
import { mapFew } from '../admin/batches.ts';
import type { Admin } from '../admin/client.ts';
import type { Listing } from '../admin/sources.ts';
import { writeBackup } from './backup/file.ts';
import { unlessBehind } from './backup/previous.ts';
import { receiptsOf } from './backup/receipts.ts';
import { type Command, parseOptions, required, UsageError } from './command.ts';
import { counted } from './plans.ts';
import { print } from './print.ts';
import { explain, REMOTE_HELP, remoteAdmin } from './remote.ts';

const blame = (name: string, cause: unknown) =>
  new Error(`${name}: ${explain(cause)}; no backup was written`, { cause });

async function* entries(admin: Admin, sources: Listing[], final: boolean): AsyncGenerator<Entry> {
  const stop = ({ name, retired }: Listing) =>
    admin[retired ? 'retire' : 'pause'](name).catch((cause) => Promise.reject(blame(name, cause)));
  if (final) await mapFew(sources, stop);
  yield* readSources(admin.recovery, sources, final, blame);
  if (final && (await admin.listAll({ retired: true })).length > sources.length) {
    throw new Error('a source was defined meanwhile, so no backup was written; run the command again');
  }
}

async function run(args: string[]): Promise<undefined> {
  const { values, positionals } = parseOptions(args, { final: { type: 'boolean', default: false } }, 1);
  const [file, { final }] = [required('FILE', positionals[0]), values];
  if (file === '-') throw new UsageError('FILE must be a file, and not standard output');
  const admin = remoteAdmin();
  const at = new Date().toISOString();
  const sources = await admin.listAll({ retired: true });
  // A rehearsal, so that a refusal comes before anything is paused.
  if (final) for await (const _ of unlessBehind(file, entries(admin, sources, false)));
  await writeBackup(file, { at, final }, unlessBehind(file, entries(admin, sources, final)));
  await rm(receiptsOf(file), { force: true });
  await print(`Wrote ${counted(sources.length, 'source')} to ${file}.`);
  if (final)
    await print('They stay paused. Run mintid restore with this file on the new server, and never resume them here.');
}

export const backup: Command = {
  usage: 'FILE [--final]',
  summary: "Writes all of a server's sources to a file, while it serves",
  details: `The file holds no secret. A backup that knows more than the server does is never replaced.
--final is for a move: it pauses every source first, and leaves it so.
${REMOTE_HELP}`,
  run,
};
