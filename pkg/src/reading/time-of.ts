import { checkKnownOptions } from '../arguments.ts';
import { bytesAsText } from './id-bytes.ts';
import { idText } from './id-text.ts';
import type { InspectOptions } from './inspect.ts';
import { readModule } from './module.ts';

/** The time that an ID carries. A Snowflake needs its `layout`. It throws `invalid_id` if there is none. */
export function timeOf(id: string | bigint | number | Uint8Array, options?: InspectOptions): Date {
  // `ids.map(timeOf)` passes an index.
  const layout =
    options === undefined || typeof options === 'number' ? undefined : checkKnownOptions(options, 'layout').layout;
  const text = idText(bytesAsText(id));
  const bare = layout === undefined ? readModule().timeOfBare(text) : Number.NaN;
  return new Date(Number.isNaN(bare) ? readModule().timeOf(text, layout, Date.now()) : bare);
}
