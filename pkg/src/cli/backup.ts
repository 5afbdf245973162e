import { rm } from 'node:fs/promises';
import { type Entry, listWhole, readSources } from '../admin/backup.ts';
import { mapFew } from '../admin/batches.ts';
import type { Admin } from '../admin/client.ts';
import type { Listing } from '../admin/sources.ts';
import { writeBackup } from './backup/file.ts';
import { unlessBehind } from './backup/previous.ts';
import { receiptsOf } from './backup/receipts.ts';
import { type Command, parseOptions, required, UsageError } from './command.ts';
import { counted, figure } from './plans.ts';
import { print } from './print.ts';
import { showProgress } from './progress.ts';
import { explain, REMOTE_HELP, remoteAdmin } from './remote.ts';

const blame = (name: string, cause: unknown) => new Error(`${name}: ${explain(cause)}`, { cause });

async function* entries(admin: Admin, sources: Listing[], final: boolean, signal: AbortSignal): AsyncGenerator<Entry> {
  let [count, rows] = [0, 0];
  for await (const entry of readSources(admin.recovery, sources, final, blame)) {
    signal.throwIfAborted();
    if ('rows' in entry) rows += entry.rows.length;
    else count++;
    showProgress(`Reading: ${figure(count)} of ${counted(sources.length, 'source')}, ${counted(rows, 'row')}`);
    yield entry;
  }
  if (final && (await admin.listAll({ retired: true })).length > sources.length) {
    throw new Error('a source was defined meanwhile; run the command again');
  }
}

/** Notes in `paused` each source that was serving, before it is paused. */
async function pauseAll(admin: Admin, sources: Listing[], paused: string[], signal: AbortSignal): Promise<void> {
  const stop = async ({ name, retired }: Listing) => {
    signal.throwIfAborted();
    if (retired) return admin.retire(name);
    if (!(await admin.get(name)).state.paused) paused.push(name);
    return admin.pause(name);
  };
  await mapFew(sources, (source) => stop(source).catch((cause) => Promise.reject(blame(source.name, cause))));
}

async function resumeAll(admin: Admin, paused: string[]): Promise<string> {
  const stuck: string[] = [];
  await mapFew(paused, (name) => admin.resume(name).catch(() => stuck.push(name)));
  if (stuck.length > 0) return `, and these stay paused until mintid source resume: ${stuck.join(', ')}`;
  return paused.length > 0 ? ', and the sources serve again' : '';
}

/** Ctrl-C ends the work at its next step, so that it is undone. A second one ends the process. */
function interruption(): AbortSignal {
  const controller = new AbortController();
  const abort = () => controller.abort(new Error('the backup was interrupted'));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, abort);
  return controller.signal;
}

async function run(args: string[]): Promise<undefined> {
  const { values, positionals } = parseOptions(args, { final: { type: 'boolean', default: false } }, 1);
  const [file, { final }] = [required('FILE', positionals[0]), values];
  if (file === '-') throw new UsageError('FILE must be a file, and not standard output');
  const [admin, at] = [remoteAdmin(), new Date().toISOString()];
  const sources = await listWhole(admin);
  const [signal, paused] = [interruption(), [] as string[]];
  async function* finalEntries(): AsyncGenerator<Entry> {
    // A rehearsal, so that a refusal comes before anything is paused.
    for await (const _ of unlessBehind(file, entries(admin, sources, false, signal)));
    await pauseAll(admin, sources, paused, signal);
    yield* entries(admin, sources, true, signal);
  }
  const all = unlessBehind(file, final ? finalEntries() : entries(admin, sources, false, signal));
  await writeBackup(file, { at, final }, all).catch(async (cause) => {
    if (cause instanceof UsageError) throw cause;
    const what = cause.syscall ? `${file} cannot be written (${cause.message})` : explain(cause);
    throw new Error(`${what}; no backup was written${await resumeAll(admin, paused)}`, { cause });
  });
  await rm(receiptsOf(file), { force: true });
  await print(`Wrote ${counted(sources.length, 'source')} to ${file}.`);
  if (final) await print('They stay paused here. On the new server, run mintid restore with this file and --moved.');
}

export const backup: Command = {
  usage: 'FILE [--final]',
  summary: "Writes all of a server's sources to a file, while it serves",
  details: `The file holds no secret. A backup that knows more than the server does is never replaced.
--final is for a move: it pauses every source first, and leaves it so once the file is written.
${REMOTE_HELP}`,
  run,
};
