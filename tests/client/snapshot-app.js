// Mints while a startup snapshot is built, and again in each process that starts from it. Node has no WebAssembly,
// and so no working fetch, until then.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { startupSnapshot } from 'node:v8';
import { connect, createSnowflake, ksuid, nanoid, typeid, ulid, uuidv4, uuidv7 } from 'mintid/js';
import { v1, v4, v6, v7 } from 'mintid/js/uuid';

const { url, token, reserveFile } = SETTINGS;
const FETCH = 'fetch(process.argv[1], JSON.parse(process.argv[2])).then((reply) => reply.text()).then(console.log)';

async function fetchInChild(address, { method, headers, body }) {
  const text = execFileSync(process.execPath, ['-e', FETCH, address, JSON.stringify({ method, headers, body })]);
  return { ok: true, status: 200, headers: new Map(), json: async () => JSON.parse(text) };
}

const store = {
  async update(_key, change) {
    const changed = change(existsSync(reserveFile) ? readFileSync(reserveFile, 'utf8') : undefined);
    if (changed !== undefined) writeFileSync(reserveFile, changed);
  },
};

async function prepare() {
  let early;
  startupSnapshot.addDeserializeCallback(() => {
    early = { uuid: uuidv4(), ownWorker: createSnowflake({ worker: Number(process.argv[1]) }) };
  });
  const client = connect({ url, token, fetch: fetchInChild });
  const leased = {
    orders: await client.open('orders'),
    ordersInStore: await client.open('orders', { offline: { count: 100, store } }),
    events: await client.open('events'),
    eventsInReserve: await client.open('events', { offline: { ms: 3_600_000 } }),
  };
  const formats = { uuidv4, uuidv7, ulid, ksuid, nanoid, v1, v4, v6, v7 };
  const mint = async () => {
    const ids = { typeid: typeid('user'), longNanoid: nanoid(30) };
    for (const [name, generate] of Object.entries(formats)) ids[name] = generate();
    for (const [name, generator] of Object.entries(leased)) ids[name] = String(await generator.next());
    return ids;
  };
  const fixed = createSnowflake({ worker: 7 });
  fixed.nextSync();
  await mint();

  startupSnapshot.setDeserializeMainFunction(async () => {
    const ids = { ...(await mint()), early: early.uuid, ownWorker: String(early.ownWorker.nextSync()) };
    console.log(JSON.stringify({ ids, fixed: await fixed.next().then(String, (error) => error.code) }));
  });
}

prepare();
