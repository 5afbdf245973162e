import type { JournalOwner } from '../admin/journal.ts';
import type { RestoreState } from '../admin/recovery.ts';
import { readBackup } from './backup/file.ts';
import { readReceipts, receiptsOf } from './backup/receipts.ts';
import { describeResult, type Result, staysPaused, WHAT_MOVES } from './backup/report.ts';
import { carryOut, planRestore, type Restoration } from './backup/restoration.ts';
import { type Command, parseOptions, UsageError } from './command.ts';
import { describeOwner, isoTime, sweep } from './journal.ts';
import { CONSENT, CONSENT_HELP, consents, counted } from './plans.ts';
import { print } from './print.ts';
import { explain, REMOTE_HELP, remoteAdmin } from './remote.ts';

const OPTIONS = {
  ...CONSENT,
  'take-over': { type: 'boolean' },
  moved: { type: 'boolean' },
  skip: { type: 'string' },
  through: { type: 'string' },
  source: { type: 'string', multiple: true },
} as const;

const OLD_SECRETS = `The folder's secrets.json is as old as the folder. If you have replaced a secret since, the old one works again:
remove that file and start the server again, or set the secrets in the environment.`;
const FORGOTTEN = `Whatever was defined, blocked, paused or advanced after the backup may be forgotten: do it again.
A sequence or a series that is newer than the backup would start again, so give it a start above its old numbers.
Then take a new backup: older ones do not know of this restore.`;
const MOVED = 'With --moved, IDs repeat if any server has run from the original since, or ever does again.';

/** As people write a large figure, with commas, spaces or underscores between its thousands. */
function parseSkip(text: string): bigint {
  if (/^(\d{1,18}|\d{1,3}([,_ ]\d{3}){1,5})$/.test(text.trim())) return BigInt(text.replace(/\D/g, ''));
  throw new UsageError(`--skip is ${JSON.stringify(text)}; it must be a count of numbers, such as 100000`);
}

/** The sources that `--source` names, or else all that the backup, the server or its journal knows. */
async function namesOf({ admin, backup }: Restoration, chosen: string[] | undefined): Promise<string[]> {
  const listed = (await admin.listAll({ retired: true })).map(({ name }) => name);
  const all = new Set([...(backup?.snapshots.keys() ?? []), ...listed, ...(await admin.journal.sources())]);
  const names = chosen?.flatMap((list) => list.split(',')).map((name) => name.trim()) ?? [...all];
  const stranger = names.find((name) => !all.has(name));
  if (stranger === undefined) return names;
  throw new Error(`neither the server nor the backup has a source ${JSON.stringify(stranger)}`);
}

const notes = (...notes: [applies: unknown, text: string][]) =>
  notes.flatMap(([applies, text]) => (applies ? text : []));

function report({ backup, receipts }: Restoration, { copiedAt }: RestoreState, results: Result[]): string[] {
  return [
    ...notes(
      [backup, `${backup?.file} is a ${backup?.final ? 'final ' : ''}backup from ${backup?.at}.`],
      [receipts.size, `It has been restored before: ${receiptsOf(backup?.file ?? '')} says to where.`],
      [copiedAt, `The server's folder is a copy from ${isoTime(copiedAt ?? 0)}.`],
    ),
    ...results.flatMap((result) => (result.restored?.outcome === 'untouched' ? [] : describeResult(result, backup))),
  ];
}

function describeTakeover(owner: JournalOwner, results: Result[]): string {
  const at = results.reduce((at, { restored }) => Math.max(at, restored?.journaledAt ?? 0), owner.at);
  return `${describeOwner(owner)} Its last write was at ${isoTime(at)}.
This server takes the journal over, and that one grants nothing more.`;
}

async function run(args: string[]): Promise<number | undefined> {
  const { values, positionals } = parseOptions(args, OPTIONS, 1);
  const [[file], { 'take-over': takeOver, moved, through }] = [positionals, values];
  if (moved && values.skip) throw new UsageError('--moved says that nothing was granted since, and so takes no --skip');
  if (through && !values.skip) throw new UsageError('--through goes with --skip');
  const skip = values.skip === undefined ? undefined : parseSkip(values.skip);
  const admin = remoteAdmin();
  const backup = file === undefined ? undefined : await readBackup(file);
  const [first] = backup?.snapshots.values() ?? [];
  const words = { takeOver, moved, skip, through, hasBackup: backup !== undefined, server: first?.server };
  const restoration = { admin, words, backup, receipts: backup ? await readReceipts(backup) : new Map() };

  const [state, owner] = [await admin.recovery.state(), await admin.recovery.planStart(words)];
  const planned = await namesOf(restoration, values.source);
  const plan = async () => {
    const results = await planRestore(restoration, planned);
    const takeover = owner ? [describeTakeover(owner, results)] : [];
    return [
      ...report(restoration, state, results),
      ...takeover,
      ...notes([moved, MOVED], [values.skip, `--skip is how far a source can have moved on. ${WHAT_MOVES}.`]),
    ].join('\n');
  };
  if (!(await consents(values, plan))) return;

  const carryOutAll = async () => {
    await admin.recovery.start(words);
    await sweep(admin);
    // The old server may have defined more until it was taken over.
    const results = await carryOut(restoration, await namesOf(restoration, values.source));
    // A source that has nothing left cannot grant. Any other that was passed over might repeat IDs.
    const isWhole = !values.source && results.every(({ error }) => !error || Object(error).code === 'not_found');
    if (isWhole) await admin.recovery.finish().then(() => sweep(admin));
    return { results, isHeld: !isWhole && (state.copiedAt !== null || (owner && backup)) };
  };
  const { results, isHeld } = await carryOutAll().catch((cause) => {
    throw new Error(`${explain(cause)}; the restore was cut off, and goes on if you run it again`, { cause });
  });

  const left = results.filter((result) => staysPaused(result, backup)).length;
  const count = (outcome: string) => results.filter(({ restored }) => restored?.outcome === outcome).length;
  const done = results.length - left - count('untouched');
  const closing = notes(
    [owner, `This server has taken the journal over from ${owner?.label}.`],
    [!done && !left, 'No source is known to have forgotten. If the storage has gone back, pass --skip COUNT.'],
    [count('skipped') && (backup || state.copiedAt), FORGOTTEN],
    [state.copiedAt, moved ? 'Remove the original folder, so that no server starts on it.' : OLD_SECRETS],
    [isHeld, 'The whole server stays paused until one run of mintid restore has covered every source.'],
    [state.paused, 'MINTID_PAUSED is set: remove it to resume.'],
    [true, `Restored ${counted(done, 'source')}${left > 0 ? `; ${left} left, as above` : ''}.`],
  );
  await print([...report(restoration, state, results), ...closing].join('\n'));
  return left > 0 ? 1 : undefined;
}

export const restore: Command = {
  usage: '[FILE] [--take-over | --moved | --skip COUNT [--through DATE]] [--source NAME…] [--dry-run] [--yes]',
  summary: 'Raises a server past all that it has forgotten, and resumes it',
  details: `FILE is from mintid backup. No mark is ever lowered, and a restore that is cut off can be run again.

A sequence or a series stays paused, and the status is 1, unless one of these bounds it:
  --take-over    This server replaces the one that owns its journal. It needs no FILE
  --moved        FILE is a final backup, or the folder was moved while stopped, and no server has run from it since
  --skip COUNT   Further than it can have moved on since; in a series, for one key in one period.
                 ${WHAT_MOVES}
  --through DATE The latest date on a series' forgotten number; 31 days from now by default

  --source NAME  Restores only this source

${CONSENT_HELP}
${REMOTE_HELP}`,
  run,
};
