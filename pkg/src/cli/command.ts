import { type ParseArgsOptionsConfig, parseArgs } from 'node:util';
import { MintError } from 'mintid';

/** One of the words that may follow `mintid`. */
export interface Command {
  /** Its arguments, as in `[-n COUNT]`. */
  usage: string;
  /** One line for the list of commands. */
  summary: string;
  /** What `--help` adds below the summary. */
  details?: string;
  /** Returns the exit status, if that is not 0. */
  run(args: string[]): Promise<number | undefined>;
}

/** A wrong call, which ends with status 2. */
export class UsageError extends Error {}

/** Something wrong in what a right call was given to read. It ends with status 2 too, but the usage would not help. */
export class InputError extends UsageError {}

export function required(what: string, value: string | undefined): string {
  if (value?.trim()) return value.trim();
  throw new UsageError(`${what} is missing`);
}

/** Calls the library with arguments from the command line, so that one it refuses is a wrong call. */
export function withArguments<Result>(call: () => Result): Result {
  try {
    return call();
  } catch (error) {
    throw error instanceof MintError && error.code === 'invalid_argument' ? new UsageError(error.message) : error;
  }
}

export function parseOptions<const Options extends ParseArgsOptionsConfig>(
  args: string[],
  options: Options,
  maxPositionals = 0,
) {
  try {
    const parsed = parseArgs({ args, options, allowPositionals: true });
    if (parsed.positionals.length > maxPositionals) throw new Error('there are too many arguments');
    return parsed;
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
}

export function parseInteger(name: string, text: string, min: number, max: number): number {
  const value = /^\s*\d+\s*$/.test(text) ? Number(text) : Number.NaN;
  if (value >= min && value <= max) return value;
  throw new UsageError(`${name} must be an integer from ${min} to ${max}`);
}

/** The items of arguments that may each list several, with commas or spaces. */
export const splitLists = (lists: string[]) => lists.flatMap((list) => list.split(/[\s,]+/)).filter(Boolean);
