import { text } from 'node:stream/consumers';
import { type Command, parseInteger, parseOptions, UsageError } from './command.ts';
import { COUNT, print, printIds } from './print.ts';
import { REMOTE_HELP, remote } from './remote.ts';
import { parseTime } from './time.ts';

/** The most IDs that one request gives. */
const CHUNK_COUNT = 10_000;
const UNIT_MS: Record<string, number> = { ms: 1, s: 1_000, m: 60_000, h: 3_600_000, d: 86_400_000 };

function required(what: string, value: string | undefined): string {
  if (value?.trim()) return value.trim();
  throw new UsageError(`${what} is missing`);
}

const pathOf = (name: string | undefined) => `/v1/sources/${encodeURIComponent(required("the source's name", name))}`;

async function readDefinition(json: string | undefined): Promise<unknown> {
  if (json === undefined && process.stdin.isTTY) throw new UsageError('the definition is missing');
  const definition = json === undefined || json === '-' ? await text(process.stdin) : json;
  try {
    return JSON.parse(definition);
  } catch (error) {
    throw new UsageError(`the definition is not valid JSON: ${(error as Error).message}`);
  }
}

type Action = (name?: string, value?: string) => Promise<unknown>;

/** By name: how many arguments follow at most, and the request. */
const ACTIONS = new Map<string, [arity: number, Action]>(
  Object.entries({
    list: [0, () => remote()('GET', '/v1/sources')],
    get: [1, (name) => remote()('GET', pathOf(name))],
    define: [2, async (name, json) => remote()('PUT', pathOf(name), await readDefinition(json))],
    leases: [2, (name, id = '') => remote()('GET', `${pathOf(name)}/leases?id=${encodeURIComponent(id)}`)],
    advance: [2, (name, past) => remote()('POST', `${pathOf(name)}/advance`, { past: required('PAST', past) })],
    stripes: [
      2,
      (name, count = '') => remote()('POST', `${pathOf(name)}/stripes`, { count: parseInteger('COUNT', count, 1, 64) }),
    ],
    fence: [2, (name, since = '') => remote()('POST', `${pathOf(name)}/fence`, { since: parseTime('SINCE', since) })],
  }),
);

function parseDuration(name: string, duration: string): number {
  const [, amount, unit = ''] = /^\s*(\d+)\s*([a-z]+)\s*$/.exec(duration.toLowerCase()) ?? [];
  const ms = Number(amount) * (UNIT_MS[unit] ?? Number.NaN);
  if (Number.isSafeInteger(ms)) return ms;
  throw new UsageError(`${name} must be a number and its unit (ms, s, m, h or d), such as 12h`);
}

const splitLists = (lists: string[]) => lists.flatMap((list) => list.split(',')).map((item) => item.trim());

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
  source: {
    usage: 'ACTION [NAME] [VALUE]',
    summary: "Defines, shows and mends a server's sources",
    details: `  list                 Every source
  get NAME             Its definition and state
  define NAME [JSON]   Creates or changes it; without JSON, from standard input
  leases NAME [ID]     Recent leases, or the one that ID came from
  advance NAME PAST    Makes every later lease start above PAST
  stripes NAME COUNT   Restripes while serving
  fence NAME SINCE     After restoring a backup of that time (2026-05-01T03:00:00Z or Unix milliseconds)

${REMOTE_HELP}`,
    async run(args) {
      const [name = '', ...rest] = parseOptions(args, {}, 3).positionals;
      const [arity, action] = ACTIONS.get(name.toLowerCase()) ?? [];
      if (!action) throw new UsageError(`ACTION must be one of ${[...ACTIONS.keys()].join(', ')}`);
      if (rest.length > (arity ?? 0)) throw new UsageError('there are too many arguments');
      await print(JSON.stringify(await action(...rest), null, 2));
    },
  },
  token: {
    usage: '--subject NAME --source NAME… [--scope mint|lease…] [--ttl 1d]',
    summary: 'Prints a scoped token',
    details: `--source and --scope may be repeated or list several, with commas. --source '*' covers every source.
The scope is lease by default, which is the one that quotas bound.
${REMOTE_HELP}`,
    async run(args) {
      const { values } = parseOptions(args, {
        subject: { type: 'string' },
        source: { type: 'string', multiple: true },
        scope: { type: 'string', multiple: true, default: ['lease'] },
        ttl: { type: 'string', default: '1d' },
      });
      const { token } = (await remote()('POST', '/v1/tokens', {
        subject: required('--subject', values.subject),
        sources: splitLists([required('--source', values.source?.join())]),
        scopes: splitLists(values.scope).map((scope) => scope.toLowerCase()),
        ttlMs: parseDuration('--ttl', values.ttl),
      })) as { token: string };
      await print(token);
    },
  },
};
