import { checkKnownOptions } from '../arguments.ts';
import { bytesAsText } from './id-bytes.ts';
import { idText } from './id-text.ts';
import type { Layout } from './layout.ts';
import { readModule } from './module.ts';

/** One way to understand an ID. */
export interface Reading {
  format: 'uuid' | 'ulid' | 'ksuid' | 'typeid' | 'objectid' | 'snowflake';
  /** The ID as its format writes it. */
  canonical: string;
  /** The version of a UUID, or of the UUID in a TypeID. */
  version?: number;
  /** The name of a Snowflake's preset. */
  layout?: string;
  /** How the text was decoded, where that was a choice. `convert` takes it as `from`. */
  from?: 'base62' | 'base64url' | 'guid-bytes';
  /** The time that the ID carries. */
  time?: Date;
  /** The ID's parts. A Snowflake's are numbers under the layout's own names. */
  fields: Record<string, number | string>;
  /** Reasons to doubt this reading, and private details that the ID reveals. */
  warnings: string[];
}

/** Options of {@link inspect}. */
export interface InspectOptions {
  /** Reads the ID as a Snowflake of this layout, and in no other way. */
  layout?: Layout | undefined;
}

/** Tells what an ID is. It may be pasted with spaces or quotes, or in a URL. The likeliest reading comes first. */
export function inspect(id: string | bigint | number | Uint8Array, options?: InspectOptions): [Reading, ...Reading[]] {
  return readModule().inspect(idText(bytesAsText(id)), checkKnownOptions(options, 'layout').layout, Date.now());
}
