import { checkKnownOptions, show } from '../arguments.ts';
import { MintError } from '../error.ts';
import { checkId, checkKey, isProof, spanOf } from '../proof.ts';

export interface VerifyOptions {
  /** The server's `MINTID_TOKEN_KEY`, or a list of keys that it has had. Entries that are unset are passed over. */
  key: string | readonly (string | undefined)[] | undefined;
}

/** What the server has signed: that these IDs of `source` were leased to `subject`, and so to nobody else. */
export interface ProvedLease {
  source: string;
  /** The token's subject, or `admin`. */
  subject: string;
  /** Tells the admin from a token whose subject is `admin`. */
  via: 'token' | 'admin';
  /** The server's `MINTID_TOKEN_AUDIENCE`, if it has one. */
  audience?: string;
  /** The lowest ID. Not every number from it to `last` is in the lease, so ask `has`. */
  first: bigint;
  last: bigint;
  /** A Snowflake lease's worker ID, and its span of Unix milliseconds. */
  worker?: number;
  from?: number;
  until?: number;
  /** Whether the ID is in the lease. It throws `invalid_id` for a value that is no whole number, or has lost digits. */
  has(id: bigint | number | string): boolean;
}

const HMAC = { name: 'HMAC', hash: 'SHA-256' };
const KEY_LABEL = 'mintid proof';

const utf8 = (text: string) => new TextEncoder().encode(text);
const fromBase64Url = (text: string) =>
  Uint8Array.from(atob(text.replaceAll('-', '+').replaceAll('_', '/')), (byte) => byte.charCodeAt(0));

async function hasSigned(tokenKey: string, signed: string, signature: string): Promise<boolean> {
  const { subtle } = crypto;
  const parent = await subtle.importKey('raw', utf8(tokenKey), HMAC, false, ['sign']);
  const key = await subtle.importKey('raw', await subtle.sign(HMAC, parent, utf8(KEY_LABEL)), HMAC, false, ['verify']);
  return subtle.verify(HMAC, key, fromBase64Url(signature), utf8(signed));
}

/** It quotes no text, which may be a token. */
function whyNoProof(text: unknown): string {
  if (typeof text !== 'string') return `the proof must be the text that reserve.proof(id) gave, not ${show(text)}`;
  if (text.startsWith('eyJ')) return 'this is a token, and not a proof; send what reserve.proof(id) gave';
  const version = Number(/^mintid-proof-(\d{1,9})\./.exec(text)?.[1]);
  if (version > 1) return `the proof is of version ${version}, which this release of mintid cannot read; update it`;
  return 'the proof is cut or altered; send all the text that reserve.proof(id) gave';
}

/** Checks a reserve's proof, with no request. Rejects with `unauthorized` unless the server signed it. */
export async function verifyProof(proof: string, options: VerifyOptions): Promise<ProvedLease> {
  const { key } = checkKnownOptions(options, 'key');
  const listed: unknown[] = Array.isArray(key) ? key.filter(Boolean) : [key];
  const keys = (listed.length > 0 ? listed : [undefined]).map(checkKey);
  const text = typeof proof === 'string' ? proof.trim() : proof;
  if (!isProof(text)) throw new MintError('unauthorized', whyNoProof(text));

  const parts = text.split('.');
  const signature = parts.pop() as string;
  for (const key of keys) {
    if (!(await hasSigned(key, parts.join('.'), signature))) continue;
    const claims = JSON.parse(new TextDecoder().decode(fromBase64Url(parts.pop() as string)));
    const { first, last, has } = spanOf(text);
    return { ...claims, first, last, has: (id) => has(checkId(id)) };
  }
  const cause = 'it was altered, or signed with another key; if the key was rotated, list the old one too';
  throw new MintError('unauthorized', `the proof's signature is wrong: ${cause}`);
}
