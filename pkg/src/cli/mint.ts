import { ksuid, nanoid, type TimeOptions, typeid, ulid, uuidv4, uuidv7 } from 'mintid';
import { type Command, parseInteger, parseOptions, UsageError, withArguments } from './command.ts';
import { COUNT, printIds } from './print.ts';
import { parseTime } from './time.ts';

const CHUNK_COUNT = 2048;
const TIMED = { ...COUNT, at: { type: 'string' } } as const;
const AT_HELP = '--at stamps that time in place of the present: 2024-06-12, 2024-06-12T09:30:00Z or Unix milliseconds.';

const timeOptions = (at: string | undefined): TimeOptions => ({
  at: at === undefined ? at : new Date(parseTime('--at', at)),
});

function stream(count: string, many: (count: number) => string[]): Promise<undefined> {
  return printIds(count, CHUNK_COUNT, (chunk) => withArguments(() => many(chunk)));
}

function timed(summary: string, generator: typeof uuidv7): Command {
  return {
    usage: '[-n COUNT] [--at TIME]',
    summary,
    details: AT_HELP,
    run(args) {
      const { values } = parseOptions(args, TIMED);
      const options = timeOptions(values.at);
      return stream(values.count, (count) => generator.many(count, options));
    },
  };
}

export const mintCommands: Record<string, Command> = {
  uuidv4: {
    usage: '[-n COUNT]',
    summary: 'Prints random UUIDs',
    run: (args) => stream(parseOptions(args, COUNT).values.count, uuidv4.many),
  },
  uuidv7: timed('Prints rising UUIDs', uuidv7),
  ulid: timed('Prints rising ULIDs', ulid),
  ksuid: timed('Prints KSUIDs', ksuid),
  typeid: {
    usage: '[PREFIX] [-n COUNT] [--at TIME]',
    summary: 'Prints rising TypeIDs',
    details: `PREFIX, which may also be given as --prefix, is up to 63 of a-z and _.\n${AT_HELP}`,
    run(args) {
      const { values, positionals } = parseOptions(args, { ...TIMED, prefix: { type: 'string' } }, 1);
      if (values.prefix !== undefined && positionals.length > 0) throw new UsageError('the prefix is given twice');
      const options = timeOptions(values.at);
      return stream(values.count, (count) => typeid.many(count, values.prefix ?? positionals[0] ?? '', options));
    },
  },
  nanoid: {
    usage: '[-n COUNT] [--length N] [--alphabet CHARACTERS]',
    summary: 'Prints Nano IDs',
    details: 'By default an ID has 21 characters of A-Za-z0-9_-.',
    run(args) {
      const { values } = parseOptions(args, { ...COUNT, length: { type: 'string' }, alphabet: { type: 'string' } });
      const length = values.length === undefined ? undefined : parseInteger('--length', values.length, 1, 1024);
      return stream(values.count, (count) => nanoid.many(count, { length, alphabet: values.alphabet }));
    },
  },
};
