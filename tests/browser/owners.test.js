// Users who sign in and out of one browser, and the proofs of what they mint.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { verifyProof } from 'mintid/admin';
import { eventually } from '../support/checks.js';
import { Device } from '../support/device.js';
import { startServer, TOKEN_KEY } from '../support/server.js';

const server = await startServer({ after });

/** Mints an ID, and gives whom its proof names, or else the error's code. */
async function minter(realm) {
  const { id, proof, code } = await realm.evaluate(() =>
    ids.next().then(
      async (id) => ({ id, proof: await ids.proof(id) }),
      ({ code }) => ({ code }),
    ),
  );
  if (code) return code;
  const lease = await verifyProof(proof, { key: TOKEN_KEY });
  assert.ok(lease.has(id));
  return lease.subject;
}

for (const [definition, size] of [
  [{ kind: 'sequence' }, { count: 500 }],
  [{ kind: 'snowflake', layout: 'devices', offline: { workers: 100, maxMs: 86_400_000 } }, { ms: 86_400_000 }],
]) {
  test(`${definition.kind}: one user signs out and another in, with a second tab open`, async (t) => {
    const source = await server.newSource(definition);
    const device = await (await new Device(server, await server.token('ana', [source])).connect(t)).start();
    const [ana, ben] = ['ana', 'ben'].map((owner) => ({ ...size, owner }));
    const [first, second] = [await device.tab(source, ana), await device.tab(source, ana)];
    const worker = await device.worker(first, source, ana);
    // This one hears no message, as a frozen tab does not.
    const deaf = await device.page();
    await deaf.evaluate(() => delete globalThis.BroadcastChannel);
    await device.open(deaf, source, ana);

    device.network = 'down';
    await device.reload(second, source, ana);
    assert.deepEqual(await Promise.all([first, second, worker, deaf].map(minter)), ['ana', 'ana', 'ana', 'ana']);
    assert.equal((await device.open(await device.page(), source, ben)).code, 'unavailable');

    await first.evaluate(() => ids.forget());
    // Asking for no ID begins no transaction, so only the message can close these.
    for (const realm of [second, worker]) {
      await eventually(() => realm.evaluate(() => ids.take(0).then(() => false, Boolean)));
    }
    assert.deepEqual(await Promise.all([first, second, worker].map(minter)), ['closed', 'closed', 'closed']);
    assert.equal(await deaf.evaluate(() => ids.take(50_000).catch(({ code }) => code)), 'closed');
    assert.equal((await device.open(first, source, ana)).code, 'unavailable', 'nothing of the reserve is left');

    Object.assign(device, { network: 'up', token: await server.token('ben', [source]) });
    await Promise.all([first, second].map((tab) => device.open(tab, source, ben)));
    assert.deepEqual(await Promise.all([first, second].map(minter)), ['ben', 'ben']);

    // The message of a forget must not close a reserve that is opened right after it.
    await first.evaluate(
      async ([connection, source, offline]) => {
        await ids.forget();
        globalThis.ids = await mintid.connect(connection).open(source, { offline });
      },
      [{ url: device.url, token: device.token }, source, ben],
    );
    await eventually(async () => (await minter(second)) === 'closed');
    assert.equal(await minter(first), 'ben');
  });
}
