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

export const counted = (count: number | bigint, noun: string) =>
  `${grouped(count)} ${noun}${Number(count) === 1 ? '' : 's'}`;

/** Such as `7 to 9, 31`. A range stands only for numbers that are all there. */
export function runs(numbers: bigint[]): string {
  const firsts = numbers.filter((number, index) => numbers[index - 1] !== number - 1n);
  const lasts = numbers.filter((number, index) => numbers[index + 1] !== number + 1n);
  return firsts.map((first, index) => (first === lasts[index] ? first : `${first} to ${lasts[index]}`)).join(', ');
}

/** It never rounds to none or to all. A share of a 64-bit range can be 1 with some left, so `isAll` may say. */
export function percent(share: number, isAll = share >= 1): string {
  if (share > 0 && share < 0.0001) return '< 0.01%';
  if (share > 0.9999 && !isAll) return '> 99.99%';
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

/** To the second. Times from the server are shown so, and not as "ago", since the browser's clock may be wrong. */
export const moment = (unixMs: number) => utc(new Date(unixMs)).replace(/\.\d+/, '');

/** With a capital and a full stop. */
export const sentence = (text: string) => text.replace(/^./, (first) => first.toUpperCase()).replace(/[^.?]$/, '$&.');

export const day = (time: Date) => time.toISOString().replace(/T.*/, '');

/** As a string in JavaScript source. */
export const quoted = (text: string) => `'${text.replace(/['\\]/g, '\\$&')}'`;
