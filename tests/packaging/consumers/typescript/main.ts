import type { Ids, MintError, OfflineIds, Reading, TypeId } from 'mintid';
import { bounds, connect, createSnowflake, inspect, typeid, uuidv7 } from 'mintid';
import { publicCodes } from 'mintid/codes';
import { parse, v1ToV6, v4, v5, v7 } from 'mintid/uuid';

// A library that passes these on must be able to write its own declarations.
export const passedOn = {
  v4,
  v5,
  v7,
  v1ToV6,
  parse,
  uuidv7,
  typeid,
  publicCodes,
  client: connect({ url: 'http://localhost' }),
};

export async function unused(error: MintError): Promise<[Ids, OfflineIds, string, [bigint, bigint]]> {
  const client = connect({ url: 'http://localhost', fetch });
  const range = bounds({ layout: 'discord' }, new Date(), new Date());
  // @ts-expect-error: a time is not text.
  uuidv7({ at: 'now' });
  // @ts-expect-error: a prefix is part of the type.
  typeid('user') satisfies TypeId<'order'>;
  // @ts-expect-error: with a buffer, it gives no text.
  v4(undefined, new Uint8Array(16)) satisfies string;
  return [await client.open('a'), await client.open('b', { offline: { count: 9 } }), error.code, range];
}

const ids: (string | bigint)[] = [uuidv7(), typeid('user'), v7(), createSnowflake({ worker: 7 }).nextSync()];
console.log(ids.map((id): Reading['format'] => inspect(id)[0].format).join());
