import { connect, createSnowflake, inspect, ksuid, MintError, nanoid, typeid, ulid, uuidv4, uuidv7 } from 'mintid';
import { publicCodes } from 'mintid/codes';
import { v4, v5, v7 } from 'mintid/uuid';

function snowflake() {
  try {
    return String(createSnowflake({ worker: 7 }).nextSync());
  } catch (error) {
    return error.message;
  }
}

function refusal() {
  try {
    return inspect('not an ID');
  } catch (error) {
    return error instanceof MintError && error.code;
  }
}

function code() {
  const codes = publicCodes({ secret: 'an example, which is never to be used', name: 'orders' });
  const read = `${codes.encode(1042)} ${codes.decode(codes.encode('9223372036854775807'))}`;
  try {
    return codes.decode('not a code');
  } catch (error) {
    return error instanceof MintError && read;
  }
}

/** Something from each entry and each wasm module. */
export function mint() {
  return {
    refusal: refusal(),
    uuidv4: uuidv4(),
    uuidv7: uuidv7(),
    ulid: ulid(),
    ksuid: ksuid(),
    typeid: typeid('user'),
    nanoid: nanoid(),
    v4: v4(),
    v5: v5('www.example.com', v5.DNS),
    v7: v7(),
    code: code(),
    snowflake: snowflake(),
    inspected: inspect('019009be-8800-7000-8000-000000000000')[0].time.toISOString(),
  };
}

/** Leaves the generator open and warm, which must keep no process alive. */
export async function lease(connection) {
  const numbers = await connect(connection).open('numbers', { keepWarm: true });
  return Array.from(await numbers.take(3), String);
}
