// Checks of JavaScript types, which the wasm boundary would otherwise coerce in silence.
import { MintError } from './error.ts';

const MAX_COUNT = 1_000_000;
const MAX_TEXT_LENGTH = 4096;

export function invalid(message: string): MintError {
  return new MintError('invalid_argument', message);
}

export function checkInteger(name: string, value: unknown, min: number, max: number): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) return value;
  throw invalid(`${name} must be an integer from ${min} to ${max}`);
}

export function checkCount(count: unknown): number {
  return checkInteger('count', count, 0, MAX_COUNT);
}

/** Wasm checks the content. Only the start of a text far past every limit is copied there, to be refused. */
export function checkText(name: string, value: unknown): string {
  if (typeof value === 'string') return value.slice(0, MAX_TEXT_LENGTH);
  throw invalid(`${name} must be a string`);
}

/** By tag, because `instanceof` fails on a value from another realm, such as a frame or Jest's sandbox. */
export function hasTag(value: unknown, tag: string): boolean {
  return Object.prototype.toString.call(value) === `[object ${tag}]`;
}

export function checkOptions<Options extends object>(options: Options | undefined, name = 'options'): Partial<Options> {
  if (options === undefined || hasTag(options, 'Object')) return options ?? {};
  throw invalid(`${name} must be an object`);
}

/** A Date or a whole number of Unix milliseconds. Each format checks its own range. */
export function checkTime(name: string, time: unknown): number {
  const unixMs = hasTag(time, 'Date') ? Number(time) : time;
  if (Number.isInteger(unixMs)) return unixMs as number;
  throw invalid(`${name} must be a valid Date or whole Unix milliseconds`);
}
