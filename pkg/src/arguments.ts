// Checks of JavaScript types, which the wasm boundary would otherwise coerce in silence.
import { MintError } from './error.ts';
import { looksLikeSeconds } from './seconds.ts';

const MAX_COUNT = 1_000_000;
const MAX_TEXT_LENGTH = 4096;
const MAX_SHOWN_LENGTH = 64;

export function invalid(message: string): MintError {
  return new MintError('invalid_argument', message);
}

/** A wrong value, as a message shows it. */
export function show(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.slice(0, MAX_SHOWN_LENGTH));
  if (typeof value === 'bigint') return 'a bigint';
  return Object(value) === value ? tagOf(value) : String(value);
}

/** Adds the value to a refusal from the minting module, which has no room for the code that would. */
export function quoting(error: unknown, value: unknown): unknown {
  return (error as MintError).code === 'invalid_argument'
    ? invalid(`${(error as MintError).message}, not ${show(value)}`)
    : error;
}

export function checkInteger(name: string, value: unknown, min: number, max: number): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) return value;
  throw invalid(`${name} must be an integer from ${min} to ${max}, not ${show(value)}`);
}

export function checkCount(count: unknown): number {
  return checkInteger('count', count, 0, MAX_COUNT);
}

/** Wasm checks the content. Only the start of a text far past every limit is copied there, to be refused. */
export function checkText(name: string, value: unknown): string {
  if (typeof value === 'string') return value.slice(0, MAX_TEXT_LENGTH);
  throw invalid(`${name} must be a string, not ${show(value)}`);
}

/** Half of a surrogate pair has no UTF-8, so it would be sent as another text, or not at all. */
export function checkWellFormed(name: string, text: string): string {
  if (!/[\ud800-\udfff]/u.test(text)) return text;
  throw invalid(`${name} ${show(text)} has half of a surrogate pair, as when text is cut in the middle of an emoji`);
}

export function checkOptionalText(name: string, value: unknown): string | undefined {
  return value === undefined ? value : checkText(name, value);
}

const tagOf = (value: unknown) => Object.prototype.toString.call(value);

/** By tag, because `instanceof` fails on a value from another realm, such as a frame or Jest's sandbox. */
export function hasTag(value: unknown, tag: string): boolean {
  return tagOf(value) === `[object ${tag}]`;
}

export function checkOptions<Options extends object>(options: Options | undefined, name = 'options'): Partial<Options> {
  if (options === undefined || hasTag(options, 'Object')) return options ?? {};
  // A string in the place of options may be a token.
  throw invalid(`${name} must be an object, not ${typeof options === 'string' ? 'a string' : show(options)}`);
}

/** Like `checkOptions`, for a function that would give a wrong answer if it passed over a misspelt option. */
export function checkKnownOptions<Options extends object>(
  options: Options | undefined,
  ...known: (keyof Options & string)[]
): Partial<Options> {
  const given = checkOptions(options);
  const unknown = Object.keys(given).find((key) => !(known as string[]).includes(key));
  if (unknown === undefined) return given;
  throw invalid(`there is no option ${show(unknown)}; use ${known.join(' or ')}`);
}

/** A Date or Unix milliseconds, of which a fraction is dropped. Each format checks its own range. */
export function checkTime(name: string, time: unknown): number {
  if (typeof time === 'number' && looksLikeSeconds(time)) {
    throw invalid(`${name} is ${time}, which looks like seconds; multiply it by 1000, or pass a Date`);
  }
  return checkAnyTime(name, time);
}

/** Like `checkTime`, and it takes every number for milliseconds. */
export function checkAnyTime(name: string, time: unknown): number {
  const unixMs = hasTag(time, 'Date') ? Number(time) : time;
  if (Number.isFinite(unixMs)) return Math.floor(unixMs as number);
  throw invalid(`${name} must be a valid Date or Unix milliseconds, not ${show(unixMs)}`);
}
