import assert from 'node:assert/strict';
import { ADMIN_TOKEN } from './server.js';

/** Every number in a sequence's lease. */
export function numbersOf({ first, count, step }) {
  return Array.from({ length: count }, (_, index) => BigInt(first) + BigInt(index) * BigInt(step));
}

/** Asks as Tinyid's Java client does, and gives the numbers that it would use. */
export async function tinyidSegment(server, name, token = ADMIN_TOKEN) {
  const { text } = await server.request('POST', `/tinyid/id/nextSegmentIdSimple?token=${token}&bizType=${name}`, {
    token: null,
    body: '',
    headers: { 'content-type': 'application/x-www-form-urlencoded' },
  });
  assert.match(text, /^-?\d+(,-?\d+){4}$/);
  const [current, , max, delta, remainder] = text.split(',').map(BigInt);
  const numbers = [];
  for (let id = current + 1n; id <= max; id++) if (id % delta === remainder) numbers.push(id);
  return numbers;
}
