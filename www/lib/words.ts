// Numbers and times for people. The page is in English, so these are too.

const UNITS = [
  ['year', 31_557_600_000],
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
  ['second', 1_000],
] as const;

type Length = 'long' | 'short';

export const grouped = (number: number | bigint) => number.toLocaleString('en');

export function rounded(number: number): string {
  return number.toLocaleString('en', { notation: 'compact', compactDisplay: 'long', maximumSignificantDigits: 3 });
}

export function percent(share: number): string {
  if (share > 0 && share < 0.0001) return '< 0.01%';
  return share.toLocaleString('en', { style: 'percent', maximumFractionDigits: 2 });
}

export function span(ms: number, unitDisplay: Length = 'long'): string {
  const [unit, unitMs] = UNITS.find(([, unitMs]) => ms >= 1.5 * unitMs) ?? UNITS[4];
  return Math.round(ms / unitMs).toLocaleString('en', { style: 'unit', unit, unitDisplay });
}

export function relative(unixMs: number, nowMs = Date.now(), length: Length = 'long'): string {
  const ms = unixMs - nowMs;
  if (Math.abs(ms) < 1_500) return 'just now';
  return ms < 0 ? `${span(-ms, length)} ago` : `in ${span(ms, length)}`;
}

export const utc = (time: Date) => time.toISOString().replace('T', ' ').replace('Z', ' UTC');

export const day = (time: Date) => time.toISOString().replace(/T.*/, '');

/** As a string in JavaScript source. */
export const quoted = (text: string) => `'${text.replace(/['\\]/g, '\\$&')}'`;
