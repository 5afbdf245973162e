import { createHash } from 'node:crypto';
import { basename, resolve } from 'node:path';

/** The longest that Cloudflare takes for a Worker with preview addresses. */
const MAX_LENGTH = 54;
const HASH_LENGTH = 8;

/** A deploy replaces the Worker of the same name, so each folder's project gets that folder's. */
export function workerName(folder: string): string {
  const given = basename(resolve(folder)).normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  const hyphenated = (text: string) => text.match(/[a-z0-9]+/g)?.join('-') ?? 'mintid';
  const isSpelled = /[a-z0-9]/.test(given) && !/(?![a-z0-9])[\p{L}\p{N}]/u.test(given);
  if (isSpelled && hyphenated(given).length <= MAX_LENGTH) return hyphenated(given);
  // What a Worker's name has no letters or no room for must still tell two folders apart.
  const hash = createHash('sha256').update(given).digest('hex').slice(0, HASH_LENGTH);
  return `${hyphenated(hyphenated(given).slice(0, MAX_LENGTH - HASH_LENGTH - 1))}-${hash}`;
}
