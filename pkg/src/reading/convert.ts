import { checkKnownOptions, checkOptionalText, checkText } from '../arguments.ts';
import type { TypeId } from '../formats/typeid.ts';
import { fromHex } from '../runtime/hex.ts';
import type { NonSharedArrayBuffer } from '../uuid/types.ts';
import { bytesAsText } from './id-bytes.ts';
import { readModule } from './module.ts';

/** A way to write 128 bits as text. `guid-bytes` is hex in the order of .NET's `Guid.ToByteArray()`. */
export type Encoding = 'uuid' | 'ulid' | 'hex' | 'base62' | 'typeid' | 'base64url' | 'guid-bytes';

/** Options of {@link convert}. */
export interface ConvertOptions<Prefix extends string = string> {
  /** How the ID is written. It is needed for `base62`, `base64url` and `guid-bytes`, which look like other forms. */
  from?: Encoding | 'bytes' | undefined;
  /** The prefix of the TypeID to write; none by default. */
  prefix?: Prefix | undefined;
}

/** Writes a 128-bit ID as a TypeID. */
export function convert<const Prefix extends string = ''>(
  id: string | Uint8Array,
  to: 'typeid',
  options?: ConvertOptions<Prefix>,
): TypeId<Prefix>;
/** Gives the 16 bytes of a 128-bit ID, as a binary column stores them. */
export function convert(id: string | Uint8Array, to: 'bytes', options?: ConvertOptions): NonSharedArrayBuffer;
/** Writes a 128-bit ID another way, without loss. A TypeID's prefix is dropped. */
export function convert(id: string | Uint8Array, to: Encoding, options?: ConvertOptions): string;
export function convert(id: string | Uint8Array, to: string, options?: ConvertOptions): string | Uint8Array {
  const { from, prefix } = checkKnownOptions(options, 'from', 'prefix');
  const text = readModule().convert(
    checkText('id', bytesAsText(id)),
    checkText('to', to),
    checkOptionalText('from', from),
    checkOptionalText('prefix', prefix),
  );
  return to.trim().toLowerCase() === 'bytes' ? fromHex(text) : text;
}
