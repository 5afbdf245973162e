import { looksLikeSeconds } from '../seconds.ts';
import { UsageError } from './command.ts';

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d))?$/i;

/** A time with no zone is refused, because it would mean another moment on another machine. */
export function parseTime(name: string, text: string): number {
  if (/^\s*\d+\s*$/.test(text)) {
    if (!looksLikeSeconds(Number(text))) return Number(text);
    throw new UsageError(`${name} looks like seconds; add 000 for milliseconds, or give a date`);
  }
  const [time = '', day = ''] = ISO_TIME.exec(text.trim()) ?? [];
  const unixMs = Date.parse(time);
  // Date.parse lets 30 February run over into March.
  if (!Number.isNaN(unixMs) && new Date(day).toISOString().startsWith(day)) return unixMs;
  throw new UsageError(`${name} must be a date, a time with its zone (2024-06-12T09:30:00Z), or Unix milliseconds`);
}
