// Checked by `tsc`: a framework infers the ID's type from the Standard Schema.
import { initTRPC } from '@trpc/server';
import { idType, type TypeId } from 'mintid';
import { z } from 'zod';

const procedure = initTRPC.create().procedure.input(idType('typeid', { prefix: 'user' }));
procedure.query(({ input }): TypeId<'user'> => input);
// @ts-expect-error: a user's ID is no order's.
procedure.query(({ input }): TypeId<'order'> => input);

const [userId, eventId] = [idType('typeid', { prefix: 'user' }), idType('snowflake')];
const request = z.object({
  user: z.string().meta(userId.jsonSchema).transform(userId.transform),
  event: z.string().meta(eventId.jsonSchema).transform(eventId.transform),
});
request.parse({}) satisfies { user: TypeId<'user'>; event: bigint };
// @ts-expect-error: nor is it through Zod.
request.parse({}).user satisfies TypeId<'order'>;
