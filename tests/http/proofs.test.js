// What the server signs, and what `verifyProof` makes of it.
import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { after, test } from 'node:test';
import { verifyProof } from 'mintid/admin';
import { assertProblem } from '../support/checks.js';
import { codeBlocks } from '../support/docs.js';
import { ADMIN_TOKEN, startServer, TOKEN_KEY } from '../support/server.js';
import { startWorker } from '../support/worker.js';

const NEW_KEY = 'another-key-for-tests-that-is-long-enough';
const SEQUENCE = { kind: 'sequence' };
const SNOWFLAKES = { kind: 'snowflake', layout: 'devices', offline: { workers: 100, maxMs: 86_400_000 } };

const server = await startServer({ after });
const verify = (proof, key = TOKEN_KEY) => verifyProof(proof, { key });
const rangeOf = async (proof, key) => verify(proof, key).then(({ first, last }) => [first, last]);

/** Returns a function that takes an offline lease as `subject`, or as the admin, with a proof. */
async function holder(source, subject, api = server) {
  const token = subject && (await api.token(subject, [source], ['lease']));
  return (body, query) => {
    const path = `/v1/sources/${source}/leases?${new URLSearchParams({ proof: 1, ...query })}`;
    return api.ok('POST', path, { offline: true, ...body }, token);
  };
}

test("a sequence's proof has its numbers and no others", async () => {
  const source = await server.newSource({ ...SEQUENCE, start: '9007199254740993', step: 2, stripes: 3 });
  const { proof, first, step } = await (await holder(source, 'Zoë "🙂"'))({ count: 5 });
  const { has, ...lease } = await verify(proof);
  const own = [0, 1, 2, 3, 4].map((index) => BigInt(first) + BigInt(index * step));
  assert.deepEqual(lease, { source, subject: 'Zoë "🙂"', via: 'token', first: own[0], last: own[4] });
  assert.deepEqual(Array.from({ length: 80 }, (_, index) => own[0] + BigInt(index - 20)).filter(has), own);
  assert.deepEqual(
    [has(first), has(` ${first}\n`), has(7), has(-1n), has(own[0] + 2n ** 64n)],
    [true, true, false, false, false],
  );
  for (const id of [Number(first), 1.5, '', '1e3', '0x10', null, undefined, [first]]) {
    assert.throws(() => has(id), { code: 'invalid_id' });
  }
  assert.equal((await server.lease(source, {})).proof, undefined, 'only a holder that asks gets one');
});

test("a Snowflake's proof has its worker's IDs within its window, wherever the worker's bits lie", async () => {
  for (const order of ['rack sequence slot', 'rack slot sequence', 'sequence rack slot']) {
    const fields = [['time', 41], ...order.split(' ').map((name) => [name, 2])];
    const layout = { epochMs: 1_700_000_000_000, tickMs: 10, fields };
    const source = await server.newSource({ kind: 'snowflake', layout, offline: { workers: 12, maxMs: 60_000 } });
    const { proof, worker, from, until } = await (await holder(source, 'ana'))({ ms: 30, worker: 9 });
    const lease = await verify(proof);
    assert.deepEqual([worker, lease.worker, lease.from, lease.until], [9, 9, from, until]);
    const [start, ticks] = [(from - layout.epochMs) / 10, (until - from) / 10];
    const near = Array.from({ length: (ticks + 4) * 64 }, (_, index) => BigInt((start - 2) * 64 + index));
    const field = (id, name) => Number(id >> BigInt(4 - 2 * order.split(' ').indexOf(name))) & 3;
    const isOwn = (id) =>
      id >> 6n >= start && id >> 6n < start + ticks && field(id, 'rack') * 4 + field(id, 'slot') === 9;
    assert.equal(near.filter(isOwn).length, 4 * ticks);
    assert.deepEqual(near.filter(lease.has), near.filter(isOwn));
  }
});

test('the admin is told from a subject of that name', async () => {
  const source = await server.newSource(SEQUENCE);
  const { proof } = await (await holder(source))({ count: 10 });
  const named = await (await holder(source, 'admin'))({ count: 10 }, { extend: proof, earlier: true });
  const leases = await Promise.all([verify(proof), verify(named.proof)]);
  const told = leases.map(({ subject, via, first }) => [subject, via, first]);
  assert.deepEqual([...told, named.earlierProofs], [['admin', 'admin', 1n], ['admin', 'token', 11n], []]);
});

test("a proof is extended only by a lease that adjoins it, of the same subject's and source", async () => {
  const [source, twin] = [await server.newSource(SEQUENCE), await server.newSource(SEQUENCE)];
  const [ana, ben, anaElsewhere] = [
    await holder(source, 'ana'),
    await holder(source, 'ben'),
    await holder(twin, 'ana'),
  ];
  const next = async (lease, extend) => (await lease({ count: 10 }, extend && { extend })).proof;
  const [first, elsewhere] = [await next(ana), await next(anaElsewhere)];
  const second = await next(ana, first);
  assert.deepEqual(await rangeOf(second), [1n, 20n]);
  assert.deepEqual(await rangeOf(await next(ben, second)), [21n, 30n]);
  assert.deepEqual(await rangeOf(await next(ana, second)), [31n, 40n]);
  assert.deepEqual(await rangeOf(await next(anaElsewhere, first)), [11n, 20n]);
  await next(ben);
  assert.deepEqual(await rangeOf(await next(ana, elsewhere.replace('.1.10.', '.1.50.'))), [51n, 60n]);
});

test("a subject that takes the window after another's, on the same worker ID, gets no proof of that one", async () => {
  const source = await server.newSource(SNOWFLAKES);
  const [ana, ben] = [await holder(source, 'ana'), await holder(source, 'ben')];
  const { proof, worker, until } = await ana({ ms: 60_000 });
  const taken = await ben({ ms: 60_000, worker, after: until }, { extend: proof, earlier: true });
  assert.deepEqual([taken.worker, (await verify(taken.proof)).from, taken.earlierProofs], [worker, until, []]);
  const resumed = await ana({ ms: 60_000, worker, after: taken.until }, { extend: proof, earlier: true });
  const leases = await Promise.all([resumed.proof, ...resumed.earlierProofs].map((proof) => verify(proof)));
  assert.deepEqual(
    leases.map((lease) => lease.until - lease.from),
    [60_000, 60_000],
  );
});

test("earlier proofs are of the subject's own latest leases, on every stripe, and a subject's searches are few", async () => {
  const source = await server.newSource({ ...SEQUENCE, stripes: 2 });
  const [ana, other] = [await holder(source, 'a"na\\é'), await holder(source, 'x","subject":"a"na\\é')];
  const [own, others] = [[], []];
  for (let round = 0; round < 4; round++) {
    own.push((await ana({ count: 3 })).first);
    others.push((await other({ count: 3 })).first, (await other({ count: 3 })).first);
  }
  const { proof, earlierProofs } = await ana({ count: 3 }, { earlier: true });
  const leases = await Promise.all([proof, ...earlierProofs].map((proof) => verify(proof)));
  assert.deepEqual(
    [...own, ...others].filter((id) => leases.some((lease) => lease.has(id))),
    own,
  );

  const replies = [];
  while (replies.length < 40) replies.push(await ana({ count: 1 }, { earlier: true }));
  assert.ok(replies.every(({ proof }) => proof) && replies.some(({ earlierProofs }) => !earlierProofs));
});

test('proofs go on through a rotation of the key, and are signed anew after a leak', async (t) => {
  const own = await startServer(t, { env: { MINTID_TOKEN_AUDIENCE: 'staging' } });
  const source = await own.newSource(SEQUENCE);
  const next = async (extend) => (await (await holder(source, 'ana', own))({ count: 10 }, extend && { extend })).proof;
  const old = await next();
  assert.equal((await verify(old, [NEW_KEY, undefined, '', TOKEN_KEY])).audience, 'staging');
  await assert.rejects(verify(old, NEW_KEY), { code: 'unauthorized', message: /another key/ });
  await own.stop();
  await own.start({
    MINTID_TOKEN_AUDIENCE: 'staging',
    MINTID_TOKEN_KEY: NEW_KEY,
    MINTID_TOKEN_KEY_SECONDARY: TOKEN_KEY,
  });
  const rotated = await next(old);
  assert.deepEqual(await rangeOf(rotated, NEW_KEY), [1n, 20n]);
  await own.stop();
  await own.start();
  assert.deepEqual(await rangeOf(await next(rotated)), [1n, 30n]);
});

test('a server with no key grants the lease alone, and a wrong request spends nothing', async (t) => {
  const keyless = await startWorker(t);
  const source = await keyless.newSource(SEQUENCE);
  for (const query of ['proof=true', 'proof=2', 'proof=1&earlier=maybe']) {
    assertProblem(await keyless.request('POST', `/v1/sources/${source}/leases?${query}`), 400, 'invalid_argument');
  }
  const { first, proof, earlierProofs } = await (await holder(source, undefined, keyless))({}, { earlier: true });
  assert.deepEqual([first, proof, earlierProofs], ['1', undefined, undefined]);
});

test('a proof is no token, a token is no proof, and each wrong input names its cause', async () => {
  const source = await server.newSource(SEQUENCE);
  const [{ proof }, token] = [await (await holder(source, 'ana'))({}), await server.token('ana', [source])];
  assertProblem(await server.request('POST', `/v1/sources/${source}/leases`, { token: proof }), 401, 'unauthorized');
  const signed = proof.slice(0, proof.lastIndexOf('.'));
  for (const [text, message] of [
    [token, /is a token/],
    [`${signed}.${createHmac('sha256', TOKEN_KEY).update(signed).digest('base64url')}`, /signature is wrong/],
    [proof.slice(0, -5), /cut or altered/],
    [proof.replace('.1000.', '.9000.'), /altered/],
    [proof.replace('proof-1', 'proof-2'), /version 2.*update/],
    [undefined, /not undefined/],
    [ADMIN_TOKEN, /^(?!.*admin-token)/],
  ]) {
    await assert.rejects(verify(text), { code: 'unauthorized', message });
  }
  for (const key of ['secret', undefined, [], [undefined], [TOKEN_KEY, 'secret'], 7]) {
    await assert.rejects(verifyProof(proof, { key }), { code: 'invalid_argument', message: /^(?!.*secret).*32 bytes/ });
  }
  assert.equal((await verify(` ${proof}\n`)).subject, 'ana');
});

test('no cut or altered proof passes, with the back end or the server', async () => {
  const source = await server.newSource(SEQUENCE);
  const ana = await holder(source, 'ana');
  // An online lease is in no search of the history, so only its proof can bring it into another.
  const next = (extend) => ana({ count: 1, offline: false }, extend && { extend });
  let seed = 1;
  const random = (below) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % below;
  };
  const SIGNS = [...'ABCDEFwxyz0123456789-_.=+/%& é\0'];
  const alter = (proof) => {
    const at = 1 + random(proof.length - 1);
    return proof.slice(0, at) + SIGNS[random(SIGNS.length)].repeat(random(3)) + proof.slice(at + random(3));
  };

  const { proof } = await next();
  const cut = [...proof].flatMap((_, at) => [proof.slice(0, at), proof.slice(at + 1)]);
  const lastSigns = Array.from({ length: 128 }, (_, code) => proof.slice(0, -1) + String.fromCharCode(code));
  for (const text of [...cut, ...lastSigns, ...Array.from({ length: 3_000 }, () => alter(proof))]) {
    if (text.trim() !== proof) await assert.rejects(verify(text), { code: 'unauthorized' }, text);
  }
  for (let [round, held] = [0, proof]; round < 100; round++) {
    const text = round % 2 ? alter(held) : held.slice(0, random(held.length));
    const reply = await next(text);
    assert.equal((await verify(reply.proof)).first === BigInt(reply.first), text !== held, text);
    held = reply.proof;
  }
  assert.deepEqual(server.events('fault'), []);
});

test('the proof that the manual shows is read as it was when it was signed', async () => {
  const proof = codeBlocks('docs/contributing/protocol.md', 'Proofs').at(-1).code.trim();
  const { has, ...lease } = await verify(proof);
  assert.deepEqual(lease, { source: 'receipts', subject: 'ana', via: 'token', first: 1001n, last: 1500n });
  await server.define('receipts', { ...SEQUENCE, start: '1001' });
  assert.equal((await (await holder('receipts', 'ana'))({ count: 500 })).proof, proof);
});
