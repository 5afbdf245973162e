// What a generator's argument means. ORMs call a default with `null`, or with the row that it is for.
import { checkOptions, checkTime, hasTag, invalid } from '../arguments.ts';

/** Options of the formats that carry a time. */
export interface TimeOptions {
  /** The time to put in the ID instead of the present, as for an imported row. Later IDs are not affected. */
  at?: Date | number | undefined;
  /** The `uuid` package's name for `at`. */
  msecs?: Date | number | undefined;
}

/** An option, under our name for it or a peer's. A row's inherited getters are not options. */
export function option(options: object | null | undefined, name: string, alias = name): unknown {
  return ownValue(checkOptions(options ?? undefined), name, alias);
}

function ownValue(options: object, name: string, alias: string): unknown {
  const given = options as Record<string, unknown>;
  const value = Object.hasOwn(given, name) ? given[name] : undefined;
  const aliased = alias !== name && Object.hasOwn(given, alias) ? (given[alias] ?? undefined) : undefined;
  if (aliased === undefined) return value;
  if (value === undefined) return aliased;
  throw invalid(`${name} and ${alias} are the same option; give one of them`);
}

const OTHER_NAMES = /^(time|timestamp|date|now|when|ms|seedTime)$/;

/** Whether the caller meant a time. Any other object may be a row, which must be harmless. */
function isMeantAsTime(given: object): boolean {
  // The times of Day.js, Moment, Luxon and Firestore each have one of these.
  const { toDate, toJSDate, toMillis } = given as Record<string, unknown>;
  if (typeof (toDate ?? toJSDate ?? toMillis) === 'function') return true;
  const keys = Object.keys(given);
  return keys.length === 1 && OTHER_NAMES.test(keys[0] as string);
}

export function backfillTime(options: TimeOptions | null | undefined): number | undefined {
  if (options === undefined || options === null) return undefined;
  if (hasTag(options, 'Object')) {
    const at = ownValue(options, 'at', 'msecs');
    if (at !== undefined) return checkTime('at', at);
    if (!isMeantAsTime(options)) return undefined;
  }
  throw invalid('to set the time, pass the options { at }, with a Date or Unix milliseconds');
}

/** The `ulid` and `ksuid` packages take a time by itself. */
export type TimeOrOptions = Date | number | TimeOptions;

export function timeOrBackfillTime(given: TimeOrOptions | null | undefined): number | undefined {
  const isTime = typeof given === 'number' || hasTag(given, 'Date');
  return isTime ? checkTime('at', given) : backfillTime(given as TimeOptions | null | undefined);
}
