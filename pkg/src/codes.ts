// `mintid/codes`: short codes for leased IDs, to show in their place.
import start from 'wasm:codes';
import { bind } from '../generated/codes.js';
import { checkKnownOptions, checkText, invalid, show } from './arguments.ts';
import { MintError } from './error.ts';
import { idText } from './reading/id-text.ts';
import { lazy } from './runtime/lazy.ts';

/** What codes depend on. A change to any of it gives other codes. */
export interface CodesOptions {
  /** Text of at least 32 characters. Keep it for as long as any code is in use. */
  secret: string;
  /** Gives other codes from the same secret, as for orders and for customers. */
  name?: string | undefined;
  /** Crockford's base 32 by default. */
  alphabet?: 'base32' | 'digits' | undefined;
  /** Of the shortest code, with its check character: 8 by default, or 10 of digits. At most 20. */
  length?: number | undefined;
}

/** Turns numbers into codes, and back. */
export interface PublicCodes {
  /** The one code of a number from 0 to 2^63 − 1. */
  encode(id: bigint | number | string): string;
  /** The number of a code, in either letter case and with any spaces and hyphens. Otherwise it throws `invalid_id`. */
  decode(text: string): bigint;
}

/** How many keys the module holds. One that has lost its slot is derived again. */
const SLOT_COUNT = 256;

const codesModule = /* @__PURE__ */ lazy(start, (start) => ({ ...bind(start), owners: [] as object[], installs: 0 }));

/** All of it goes into the key, and none of it into a message. */
function checkKeyText(name: string, value: unknown): string {
  if (typeof value !== 'string') throw invalid(`${name} must be a string, but its type is ${typeof value}`);
  // Such a half has no UTF-8 form. Replacing it would give different texts one key.
  if (/\p{Surrogate}/u.test(value)) throw invalid(`${name} must not hold half of a surrogate pair`);
  return value;
}

/** A code hides how many IDs there are, and catches a slip of the hand. It can be guessed, so it must never grant access. */
export function publicCodes(options: CodesOptions): PublicCodes {
  const given = checkKnownOptions(options, 'secret', 'name', 'alphabet', 'length');
  const { name: givenName = '', alphabet = 'base32', length: givenLength } = given;
  const [secret, name] = [checkKeyText('secret', given.secret), checkKeyText('name', givenName)];
  if (alphabet !== 'base32' && alphabet !== 'digits') throw invalid("alphabet must be 'base32' or 'digits'");
  // Wasm knows the range, and refuses 0. It would coerce what is no 32-bit integer.
  const fits = typeof givenLength === 'number' && givenLength >>> 0 === givenLength;
  const length = givenLength === undefined || fits ? givenLength : 0;
  const owner = {};
  let slot = 0;

  function loaded() {
    const module = codesModule();
    if (module.owners[slot] === owner) return module;
    slot = module.installs % SLOT_COUNT;
    module.install(slot, secret, name, alphabet === 'digits', length);
    module.owners[slot] = owner;
    module.installs++;
    return module;
  }

  loaded();
  return {
    encode: (id) => loaded().encode(slot, idText(id)),
    decode(text) {
      if (typeof text !== 'string') throw new MintError('invalid_id', `a code is a string, not ${show(text)}`);
      return loaded().decode(slot, checkText('code', text));
    },
  };
}
