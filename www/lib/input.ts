// What the visitor types, as values.
import { grouped } from './words.ts';

/** A whole number, which may be grouped as the page shows them. `name` starts the error's sentence. */
export function parseWhole(name: string, text: string, least = 0n, most = 2n ** 64n - 1n): bigint {
  const isNumber = /^(\d+|\d{1,3}([,_ ]\d{3})+)$/.test(text);
  const number = isNumber ? BigInt(text.replace(/\D/g, '')) : -1n;
  if (number >= least && number <= most) return number;
  const found = text ? `is ${text.slice(0, 40)}` : 'is empty';
  throw new Error(`${name} ${found}. It must be a whole number from ${grouped(least)} to ${grouped(most)}.`);
}

export function parseObject(name: string, text: string): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(text.trim());
  } catch (cause) {
    throw new Error(`${name} is not valid JSON: ${(cause as Error).message}.`, { cause });
  }
  if (isObject(value)) return value;
  throw new Error(`${name} must be a JSON object, in braces.`);
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Items between commas. */
export function parseList(text: string): string[] {
  return text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
}

/** A key or a ref as it is shown and typed. One that would pass for another, as `acme ` would, is a JSON string. */
export function spelled(text: string): string {
  const unseen = /(?! )[\p{C}\p{Z}]/gu;
  if (!/^$|^[" ]| $| {2}/.test(text) && text.search(unseen) < 0) return text;
  const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(unseen, (character) => character.split('').map(escaped).join(''));
}

export function parseSpelled(text: string): string {
  try {
    return text.startsWith('"') ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}
