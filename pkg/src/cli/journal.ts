import type { Admin } from '../admin/client.ts';
import type { JournalOwner } from '../admin/journal.ts';
import { type Command, parseOptions, UsageError } from './command.ts';
import { CONSENT, CONSENT_HELP, type Consent, consents, counted } from './plans.ts';
import { print } from './print.ts';
import { showProgress } from './progress.ts';
import { REMOTE_HELP, remoteAdmin } from './remote.ts';

export const isoTime = (ms: number) => new Date(ms).toISOString();

export function describeOwner({ label, running }: JournalOwner): string {
  return `The journal belongs to ${label}, which ${running ? 'may still be running' : 'has stopped'}.`;
}

/** Waits until the server's sources are level with its journal. Gives the cause for each that could not be brought so. */
export async function sweep(admin: Admin): Promise<Map<string, string>> {
  const { failures } = await admin.journal.sweep(({ sources, waiting }) =>
    showProgress(waiting ?? `Comparing with the journal: ${counted(sources, 'source')}`),
  );
  return new Map(failures);
}

async function status(admin: Admin): Promise<number> {
  const { status, cause, owner } = await admin.journal.health();
  await print([`${status}${cause ? `: ${cause}` : ''}`, ...(owner ? [describeOwner(owner)] : [])].join('\n'));
  return status === 'ok' ? 0 : 1;
}

async function attach(admin: Admin, consent: Consent): Promise<number> {
  if (await admin.journal.planAttach()) {
    const plan = `The server goes on from its own storage, with the journal that it has now, or with none. That repeats IDs if
the storage has gone back, or if another server has taken its old journal over.`;
    if (!(await consents(consent, async () => plan))) return 0;
    await admin.journal.attach();
    await print('Attached. Delete the old journal, which no longer bounds anything, so that nobody restores from it.');
  } else await print('The server has this journal already.');
  const failures = await sweep(admin);
  for (const [name, cause] of failures) console.error(`mintid: ${name} is not in the journal: ${cause}`);
  return failures.size > 0 ? 1 : 0;
}

export const journal: Command = {
  usage: 'status | attach [--dry-run] [--yes]',
  summary: "Shows a server's journal, or moves the server to another",
  details: `  status   Its health and its owner. The exit status is 1 unless it is ok
  attach   Moves the server to the empty journal that it has now been given, or to none

${CONSENT_HELP}
${REMOTE_HELP}`,
  async run(args) {
    const { values, positionals } = parseOptions(args, CONSENT, 1);
    const action = new Map(Object.entries({ status, attach })).get(positionals[0]?.toLowerCase() ?? '');
    if (!action) throw new UsageError('the action must be status or attach');
    return action(remoteAdmin(), values);
  },
};
