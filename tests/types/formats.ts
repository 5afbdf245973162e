// Checked by `tsc`, and never run.
import { bounds, convert, idType, type TypeId, typeid } from 'mintid';
import type * as ours from 'mintid/uuid';
import type * as theirs from 'uuid';

export const user: `user_${string}` = typeid('user');
export const users: TypeId<'user'>[] = typeid.many(2, 'user');
// @ts-expect-error: an order's ID is no user's.
export const order: TypeId<'user'> = typeid('order');

const userId = idType('typeid', { prefix: 'user' });
export const parsed: TypeId<'user'> = userId.parse('');
// @ts-expect-error: a user's ID is no order's.
export const misparsed: TypeId<'order'> = userId.parse('');
export const narrowed = (value: unknown): TypeId<'user'> | undefined => (userId.is(value) ? value : undefined);
export const snowflake: bigint = idType('snowflake', { layout: 'discord' }).parse('');
export const converted: TypeId<'user'> = convert('', 'typeid', { prefix: 'user' });
// @ts-expect-error: only a TypeID has a prefix.
idType('ulid', { prefix: 'user' });

export const texts: [string, string] = bounds('ulid', 0, 1);
export const snowflakes: [bigint, bigint] = bounds({ layout: 'discord' }, 0, 1);

export const dropIn = (module: typeof ours): typeof theirs => module;
export const bytes: Uint8Array = convert('', 'bytes');
export const fromBytes: string = convert(bytes, 'uuid');
