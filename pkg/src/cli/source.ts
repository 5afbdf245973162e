import type { Admin } from '../admin/client.ts';
import { toJson } from '../admin/routes.ts';
import type { Counter, DefineOutcome, Definition, Patch, Step } from '../admin/sources.ts';
import { type Command, parseInteger, parseOptions, required, splitLists, UsageError } from './command.ts';
import { checkSize, MAX_DEFINITION_KIB } from './definition.ts';
import { parseJson, readJson } from './json.ts';
import { CONSENT, CONSENT_HELP, consents, describePlan } from './plans.ts';
import { print } from './print.ts';
import { REMOTE_HELP, remoteAdmin } from './remote.ts';

/** Room for spaces, which are dropped on the way to the server. */
const MAX_INPUT_KIB = 4 * MAX_DEFINITION_KIB;
const MAX_ARGUMENTS = 32;

async function readDefinition(json: string | undefined): Promise<unknown> {
  const what = 'the definition';
  if (json === undefined && process.stdin.isTTY) throw new UsageError(`${what} is missing`);
  const definition =
    json === undefined || json === '-' ? await readJson(what, process.stdin, MAX_INPUT_KIB) : parseJson(what, json);
  checkSize(what, definition);
  return definition;
}

interface Action {
  /** How many arguments follow at most. */
  arity: number;
  /** Whether it spends, so that a terminal asks first. */
  asks?: true;
  /** Reads the arguments. A change also gives the step that it would take. */
  prepare(name: string, values: string[], counter: Counter): Promise<Prepared> | Prepared;
}

interface Prepared {
  step?: Step;
  send(admin: Admin): Promise<unknown>;
}

const ACTIONS: Record<string, Action> = {
  list: { arity: 0, prepare: () => ({ send: async (admin) => ({ sources: await admin.listAll() }) }) },
  get: { arity: 1, prepare: (name) => ({ send: (admin) => admin.get(name) }) },
  define: {
    arity: 2,
    async prepare(name, [json]) {
      const define = (await readDefinition(json)) as Definition;
      return { step: { define }, send: (admin) => admin.define(name, define) };
    },
  },
  set: {
    arity: 2,
    async prepare(name, [json]) {
      const set = (await readDefinition(json)) as Patch;
      return { step: { set }, send: (admin) => admin.set(name, set) };
    },
  },
  pause: { arity: 1, prepare: (name) => ({ send: (admin) => admin.pause(name) }) },
  resume: { arity: 1, prepare: (name) => ({ send: (admin) => admin.resume(name) }) },
  retire: { arity: 1, asks: true, prepare: (name) => ({ step: { retire: {} }, send: (admin) => admin.retire(name) }) },
  leases: {
    arity: 2,
    prepare: (name, [id]) => ({ send: async (admin) => ({ leases: await admin.leases(name, id) }) }),
  },
  advance: {
    arity: 2,
    asks: true,
    prepare(name, [text], counter) {
      const past = required('PAST', text);
      return { step: { advance: { past, ...counter } }, send: (admin) => admin.advance(name, past, counter) };
    },
  },
  stripes: {
    arity: 2,
    asks: true,
    prepare(name, [text = '']) {
      const count = parseInteger('COUNT', text, 1, 64);
      return { step: { stripes: { count } }, send: (admin) => admin.stripes(name, count) };
    },
  },
  regions: {
    arity: MAX_ARGUMENTS,
    asks: true,
    prepare(name, words) {
      const named = splitLists([required('REGION, or none,', words.join())]);
      const regions = named.join().toLowerCase() === 'none' ? [] : named;
      return { step: { set: { regions } }, send: (admin) => admin.regions(name, regions) };
    },
  },
};

async function run(args: string[]): Promise<undefined> {
  const { values, positionals } = parseOptions(
    args,
    { ...CONSENT, key: { type: 'string' }, period: { type: 'string' } },
    MAX_ARGUMENTS,
  );
  const [word = '', ...rest] = positionals;
  const action = new Map(Object.entries(ACTIONS)).get(word.toLowerCase());
  if (!action) throw new UsageError(`ACTION must be one of ${Object.keys(ACTIONS).join(', ')}`);
  if (rest.length > action.arity) throw new UsageError('there are too many arguments');
  const { key, period } = values;
  if ((key ?? period) !== undefined && action !== ACTIONS.advance)
    throw new UsageError('--key and --period go with advance');

  const admin = remoteAdmin();
  const name = action.arity > 0 ? required("the source's name", rest[0]) : '';
  const { step, send } = await action.prepare(name, rest.slice(1), { ...(key !== undefined && { key }), period });
  if (!step && values['dry-run']) throw new UsageError(`${word} spends nothing, and has no --dry-run`);
  const consent = { ...values, yes: values.yes || !action.asks };
  if (step && !(await consents(consent, async () => describePlan(name, await admin.plan(name, step))))) return;

  const answer = await send(admin);
  await print(toJson(answer, 2));
  const { resetKeys, warnings = [] } = answer as DefineOutcome;
  if (resetKeys)
    warnings.push(`left out, and so back to the default: ${resetKeys.join(', ')}; source set keeps the rest`);
  for (const warning of warnings) console.error(`mintid: warning: ${warning}`);
}

export const source: Command = {
  usage: 'ACTION [NAME] [VALUE…] [--dry-run] [--yes]',
  summary: "Defines, shows and mends a server's sources",
  details: `  list                 Every source
  get NAME             Its definition and state
  define NAME [JSON]   Creates it, or replaces its definition; without JSON, from standard input
  set NAME [JSON]      Changes the keys that JSON names, and keeps the rest
  pause NAME           Grants nothing until it is resumed
  resume NAME          Ends a pause
  retire NAME          Makes it unknown to callers; its marks stay
  leases NAME [ID]     Recent leases, or the one that ID came from
  advance NAME PAST    Makes every later number greater than PAST; on a series, of one --key and --period
  stripes NAME COUNT   Restripes while serving
  regions NAME REGION… Gives it these regions while it serves, such as enam weur apac, or none

For retire, advance, stripes and regions:
${CONSENT_HELP}

${REMOTE_HELP}`,
  run,
};
