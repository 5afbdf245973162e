// Checked by `tsc`, and never run.
import { bounds, type TypeId, typeid } from 'mintid';
import type * as ours from 'mintid/uuid';
import type * as theirs from 'uuid';

export const user: `user_${string}` = typeid('user');
export const users: TypeId<'user'>[] = typeid.many(2, 'user');
// @ts-expect-error: an order's ID is no user's.
export const order: TypeId<'user'> = typeid('order');

export const texts: [string, string] = bounds('ulid', 0, 1);
export const snowflakes: [bigint, bigint] = bounds({ layout: 'discord' }, 0, 1);

export const dropIn = (module: typeof ours): typeof theirs => module;
