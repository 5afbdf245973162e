import { createReadStream } from 'node:fs';
import { mapFew } from '../admin/batches.ts';
import type { Definition, Plan } from '../admin/sources.ts';
import { type Command, InputError, parseOptions, required } from './command.ts';
import { checkSize } from './definition.ts';
import { readJson } from './json.ts';
import { CONSENT, CONSENT_HELP, consents, counted, describePlan, isAsked } from './plans.ts';
import { print } from './print.ts';
import { explain, REMOTE_HELP, remoteAdmin } from './remote.ts';

const MAX_FILE_KIB = 16 * 1024;
const EMPTY_SERVER = `The server has no sources. If it replaces one that has lost its storage, these would repeat its IDs:
run mintid restore instead.`;

async function readDefinitions(file: string): Promise<[name: string, Definition][]> {
  const json = await readJson(file, file === '-' ? process.stdin : createReadStream(file), MAX_FILE_KIB);
  const isObject = (value: unknown) => value instanceof Object && !Array.isArray(value);
  if (!isObject(json) || !Object.values(json as object).every(isObject)) {
    throw new InputError(
      `${file} must hold an object of definitions by name, such as { "orders": { "kind": "sequence" } }`,
    );
  }
  const definitions = Object.entries(json as object);
  for (const [name, definition] of definitions) checkSize(`the definition of ${name}`, definition);
  return definitions;
}

const differs = ({ changes, warnings }: Plan) => changes.length + warnings.length > 0;

async function run(args: string[]): Promise<undefined> {
  const { values, positionals } = parseOptions(args, { ...CONSENT, new: { type: 'boolean' } }, 1);
  const admin = remoteAdmin();
  const definitions = await readDefinitions(required('FILE', positionals[0]));
  const listed = await admin.listAll({ retired: true });
  const mayBeLost = listed.length === 0 && definitions.length > 0 && !values.new;
  if (mayBeLost && !values['dry-run'] && !isAsked(values)) {
    throw new Error(`nothing was changed. ${EMPTY_SERVER} If it is new, pass --new this once.`);
  }
  if (values.new && listed.length > 0) {
    console.error(
      'mintid: warning: the server has sources; leave --new out, or it would restart them if they were lost',
    );
  }

  // Every definition is planned first, so that one mistake in the file changes nothing.
  const plans = await mapFew(definitions, async ([name, define]) => {
    const plan = await admin.plan(name, { define }).catch((cause) => {
      throw new Error(`${name}: ${explain(cause)}; nothing was changed`, { cause });
    });
    return { name, plan };
  });
  const named = new Set(definitions.map(([name]) => name));
  const others = listed.filter(({ name, retired }) => !retired && !named.has(name)).map(({ name }) => name);
  const shown = plans.filter(({ plan }) => differs(plan));
  const report = [
    ...shown.map(({ name, plan }) => describePlan(name, plan)),
    `${counted(plans.length - shown.length, 'source')} unchanged.`,
    ...(others.length > 0 ? [`Not in the file, and left alone: ${others.join(', ')}`] : []),
    ...(mayBeLost ? [EMPTY_SERVER] : []),
  ].join('\n');

  let isShown = false;
  const show = async () => {
    isShown = true;
    return report;
  };
  if (!(await consents({ ...values, yes: values.yes || shown.length === 0 }, show))) return;
  // Unchanged ones too, since an earlier run may have been cut off before it reached all of a source's stripes.
  await mapFew(definitions, ([name, definition]) =>
    admin.define(name, definition).catch((cause) => {
      throw new Error(`${name}: ${explain(cause)}; run the command again to finish`, { cause });
    }),
  );
  await print(isShown ? 'Applied.' : `${report}\nApplied.`);
}

export const apply: Command = {
  usage: 'FILE [--new] [--dry-run] [--yes]',
  summary: "Makes a server's sources match a file",
  details: `FILE holds { "name": definition, … }, and - is standard input. No source is retired.
A server with no sources may have lost them, so it needs --new, or a yes on a terminal.
${CONSENT_HELP}
${REMOTE_HELP}`,
  run,
};
