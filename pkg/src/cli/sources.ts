import type { Scope } from '../admin/sources.ts';
import { type Command, parseOptions, required, splitLists, UsageError } from './command.ts';
import { COUNT, print, printIds } from './print.ts';
import { REMOTE_HELP, remote, remoteAdmin } from './remote.ts';

/** The most IDs that one request gives. */
const CHUNK_COUNT = 10_000;
const UNIT_MS: Record<string, number> = { ms: 1, s: 1_000, m: 60_000, h: 3_600_000, d: 86_400_000 };

const pathOf = (name: string | undefined) => `/v1/sources/${encodeURIComponent(required("the source's name", name))}`;

function parseDuration(name: string, duration: string): number {
  const [, amount, unit = ''] = /^\s*(\d+)\s*([a-z]+)\s*$/.exec(duration.toLowerCase()) ?? [];
  const ms = Number(amount) * (UNIT_MS[unit] ?? Number.NaN);
  if (Number.isSafeInteger(ms)) return ms;
  throw new UsageError(`${name} must be a number and its unit (ms, s, m, h or d), such as 12h`);
}

export const sourceCommands: Record<string, Command> = {
  next: {
    usage: 'SOURCE [-n COUNT]',
    summary: "Prints IDs from a server's source",
    details: REMOTE_HELP,
    async run(args) {
      const { values, positionals } = parseOptions(args, COUNT, 1);
      const [send, path] = [remote(), pathOf(positionals[0])];
      await printIds(values.count, CHUNK_COUNT, async (count) => {
        return ((await send('POST', `${path}/ids?count=${count}`)) as { ids: string[] }).ids;
      });
    },
  },
  token: {
    usage: '--subject NAME --source NAME… [--scope SCOPE…] [--key KEY…] [--ttl 1d]',
    summary: 'Prints a scoped token',
    details: `--source and --scope may be repeated or list several, with commas. --source '*' covers every source.
The scopes are mint, lease, backfill and metrics. The default is lease, which is the one that quotas bound.
--key, which may be repeated, allows only that key of a series, and makes mint the default scope.
${REMOTE_HELP}`,
    async run(args) {
      const { values } = parseOptions(args, {
        subject: { type: 'string' },
        source: { type: 'string', multiple: true },
        scope: { type: 'string', multiple: true },
        key: { type: 'string', multiple: true },
        ttl: { type: 'string', default: '1d' },
      });
      const token = await remoteAdmin().token({
        subject: required('--subject', values.subject),
        sources: splitLists([required('--source', values.source?.join())]),
        scopes: splitLists(values.scope ?? [values.key ? 'mint' : 'lease']).map(
          (scope) => scope.toLowerCase() as Scope,
        ),
        ttlMs: parseDuration('--ttl', values.ttl),
        keys: values.key,
      });
      await print(token);
    },
  },
};
