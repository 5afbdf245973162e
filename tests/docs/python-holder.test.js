// The Python holder, which is written from docs/contributing/protocol.md, beside the package's own.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { delimiter, dirname } from 'node:path';
import { json } from 'node:stream/consumers';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { inspect, timeOf } from 'mintid';
import { ensurePython } from '../../scripts/programs.ts';
import { assertRising, assertUnique } from '../support/checks.js';
import { allAdvance, drawer } from '../support/holders.js';
import { ADMIN_TOKEN, startServer } from '../support/server.js';
import { Reader } from './reader.js';

const HOLDER = fileURLToPath(new URL('../../examples/python-holder/holder.py', import.meta.url));
const [python, server] = [ensurePython(), await startServer({ after })];

async function mintInPython(source, count, { url = server.url, token = ADMIN_TOKEN } = {}) {
  const options = { env: { ...process.env, MINTID_URL: url, MINTID_TOKEN: token }, maxBuffer: 2 ** 24 };
  const { stdout } = await promisify(execFile)(python, [HOLDER, source, count], options);
  return stdout.trim().split('\n').map(BigInt);
}

/** What Python mints while a JavaScript holder mints from the same source. None of it may be the other's. */
async function besideJavaScript(t, definition, count) {
  const source = await server.newSource(definition);
  const ids = await server.open(source, { timeoutMs: 60_000 });
  const javascript = drawer(t, () => ids.take(10));
  await allAdvance([javascript]);
  const minted = await mintInPython(source, count);
  await allAdvance([javascript]);
  assertUnique([minted, await javascript.stop()]);
  assert.equal(minted.length, count);
  return { source, minted };
}

/** A server whose answer to the n-th request is `answer(n, body)`. */
async function scripted(t, answer) {
  let count = 0;
  const fake = createServer(async (request, response) => {
    const { status = 200, ...body } = await answer(count++, await json(request));
    response.writeHead(status).end(JSON.stringify(body));
  }).listen(0, '127.0.0.1');
  t.after(() => fake.close());
  await once(fake, 'listening');
  return { url: `http://127.0.0.1:${fake.address().port}` };
}

/** 4 IDs in 10 ms, so that a few hundred outrun the clock. The worker ID is split around the sequence. */
const SLOW_LAYOUT = {
  epochMs: Date.UTC(2026, 0, 1),
  tickMs: 10,
  fields: Object.entries({ time: 39, region: 2, sequence: 2, machine: 1 }),
};

test('the example prints what its README shows', async (t) => {
  const reader = new Reader(t, { server });
  if (python !== 'python3') reader.env.PATH = dirname(python) + delimiter + reader.env.PATH;
  await reader.follow('examples/python-holder/README.md');
});

test('numbers of a striped sequence', async (t) => {
  const definition = { kind: 'sequence', start: '9007199254740993', step: 3, stripes: 2 };
  const { minted } = await besideJavaScript(t, definition, 5_000);
  assert.ok(minted.every((id) => (id - 9007199254740993n) % 3n === 0n));
});

test('Snowflakes rise through a renewal, inside their leases, and lead the clock by a second at most', async (t) => {
  const startMs = Date.now();
  const { source, minted } = await besideJavaScript(
    t,
    { kind: 'snowflake', layout: SLOW_LAYOUT, workers: [5, 7] },
    800,
  );
  const times = minted.map((id) => timeOf(id, { layout: SLOW_LAYOUT }).getTime());
  assert.ok(times[0] >= startMs && times.at(-1) <= Date.now() + 1_000);
  assertRising(times.filter((time, index) => time !== times[index - 1]));
  for (const id of [minted[0], minted.at(-1)]) {
    const { leases } = await server.ok('GET', `/v1/sources/${source}/leases?id=${id}`);
    const { region, machine } = inspect(id, { layout: SLOW_LAYOUT })[0].fields;
    assert.deepEqual([leases.length, region * 2 + machine >= 5], [1, true]);
  }
});

test('a repeated reply is dropped, and a failure is retried', async (t) => {
  for (const [definition, count] of [
    [{ kind: 'sequence' }, 100],
    [{ kind: 'snowflake', layout: SLOW_LAYOUT }, 420],
  ]) {
    const source = await server.newSource(definition);
    const answers = [];
    const faulty = await scripted(t, async (n, body) => {
      answers.push([undefined, answers[0], { status: 503 }][n] ?? (await server.lease(source, body)));
      return answers[n];
    });
    assertUnique([await mintInPython(source, count, faulty)]);
    assert.ok(answers.length >= 4);
  }
});

test('a restored coordinator and a wrong token end it with the cause', async (t) => {
  const run = { kind: 'sequence', first: '1', step: 1, stripe: 0, generation: 0 };
  const forgetful = await scripted(t, (_, { count }) => ({ ...run, count }));
  await assert.rejects(mintInPython('orders', 100, forgetful), /rewound/);
  await assert.rejects(mintInPython('orders', 1, { token: 'wrong' }), /401.*unauthorized/);
});
