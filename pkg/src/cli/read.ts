import type { ParseArgsOptionsConfig } from 'node:util';
import { bounds, convert, type Encoding, inspect, type Layout, type Reading } from 'mintid';
import { type Command, parseOptions, UsageError, withArguments } from './command.ts';
import { forEachId } from './ids.ts';
import { parseJson } from './json.ts';
import { print } from './print.ts';
import { parseTime } from './time.ts';

const LAYOUT = { layout: { type: 'string' } } as const;
const LAYOUT_HELP = 'LAYOUT is the name of a Snowflake preset, or a custom layout as JSON.';
const FORM_HELP = `FORM is uuid, ulid, hex, base62, typeid, base64url or guid-bytes. --prefix is a TypeID's.
base62, base64url and guid-bytes look like other forms, so --from must name them.`;
const STDIN_HELP = 'With no ID, it reads one a line from standard input, and goes on past a bad line.';

/** A negative Snowflake, or base64url that starts with a hyphen, is no flag. A space before it is ignored later. */
function parseIds<const Options extends ParseArgsOptionsConfig>(args: string[], options: Options) {
  return parseOptions(
    args.map((arg) => arg.replace(/^(?=-\d+$|-[\w-]{20}[AQgw]$)/, ' ')),
    options,
    Infinity,
  );
}

const parseLayout = (text: string) => (text.trimStart().startsWith('{') ? parseJson('--layout', text) : text) as Layout;

function explain({ format, canonical, version, layout, from, time, fields, warnings }: Reading): string {
  const name = [format, version && `v${version}`, layout, from && `from ${from}`].filter(Boolean).join(' ');
  // A custom layout's field names are the user's text, and may hold terminal escapes.
  const parts = Object.entries(fields).map(([field, value]) => `${field.replace(/\p{C}/gu, '?')}=${value}`);
  const summary = [name.padEnd(20), time?.toISOString(), from && canonical, parts.join(' ')].filter(Boolean).join('  ');
  return [`  ${summary.trimEnd()}`, ...warnings.map((warning) => `    warning: ${warning}`)].join('\n');
}

export const readCommands: Record<string, Command> = {
  inspect: {
    usage: '[ID…] [--layout LAYOUT] [--json]',
    summary: 'Explains IDs, likeliest reading first',
    details: `${STDIN_HELP}\n${LAYOUT_HELP}\n--json prints a line of readings for each ID.`,
    run(args) {
      const { values, positionals } = parseIds(args, { ...LAYOUT, json: { type: 'boolean' } });
      const layout = values.layout === undefined ? undefined : parseLayout(values.layout);
      return forEachId(positionals, (id) => {
        const readings = inspect(id, { layout });
        return values.json ? JSON.stringify(readings) : [readings[0].canonical, ...readings.map(explain)].join('\n');
      });
    },
  },
  convert: {
    usage: '[ID…] --to FORM [--prefix PREFIX] [--from FORM]',
    summary: 'Writes 128-bit IDs another way',
    details: `${STDIN_HELP}\n${FORM_HELP}`,
    run(args) {
      const text = { type: 'string' } as const;
      const { values, positionals } = parseIds(args, { to: text, from: text, prefix: text });
      if (values.to === undefined) throw new UsageError('--to is missing');
      if (/^\s*bytes\s*$/i.test(values.to)) throw new UsageError('bytes are not lines of text; use --to hex');
      const options = { from: values.from as Encoding | undefined, prefix: values.prefix };
      return forEachId(positionals, (id) => convert(id, values.to as Encoding, options));
    },
  },
  bounds: {
    usage: '(uuidv7|ulid|ksuid | --layout LAYOUT) FROM TO',
    summary: 'Prints the low and high ID of a span of time',
    details: `FROM <= time < TO is low <= id < high. A time is as in 2024-06-12T09:30:00Z.\n${LAYOUT_HELP}`,
    async run(args) {
      const { values, positionals } = parseOptions(args, LAYOUT, 3);
      const format = values.layout === undefined ? positionals.shift() : { layout: parseLayout(values.layout) };
      const [from, to, extra] = positionals;
      if (!from || !to || extra) throw new UsageError('it takes a format or --layout, and then two times');
      const span = [new Date(parseTime('FROM', from)), new Date(parseTime('TO', to))] as const;
      await print(withArguments(() => bounds(format as 'ulid', ...span)).join('\n'));
    },
  },
};
