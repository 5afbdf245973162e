// createSnowflake: a fixed worker ID and no coordinator. Generators share a cursor, so each test has its own worker.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { createSnowflake, inspect, MintError } from 'mintid';
import { assertRising, timeOf } from '../support/checks.js';

const NOW = Date.UTC(2026, 5, 1);
const HOUR_MS = 3_600_000;

function setClock(t, unixMs) {
  const clock = { unixMs };
  t.mock.method(Date, 'now', () => clock.unixMs);
  return clock;
}

test('every preset that mints puts the time and the worker where inspect finds them', async (t) => {
  setClock(t, NOW);
  const workerFields = {
    standard: { worker: 33 },
    devices: { worker: 33 },
    js53: { worker: 33 },
    unix: { worker: 33 },
    twitter: { datacenter: 1, worker: 1 },
    discord: { worker: 1, process: 1 },
    sonyflake: { machine: 33 },
    sonyflake2: { machine: 33 },
    instagram: { shard: 33 },
    baidu29: { worker: 33 },
  };
  for (const [layout, expected] of Object.entries(workerFields)) {
    const ids = createSnowflake({ worker: 33, layout });
    const [first, second] = Array.from(await ids.take(2), (id) => inspect(id, { layout })[0]);
    const sequence = first.fields.sequence + 1;
    assert.deepEqual(
      [second.time.getTime(), second.fields],
      [NOW, { time: first.fields.time, ...expected, sequence }],
      layout,
    );
  }
});

test('a custom layout may have worker bits on both sides of the sequence', async (t) => {
  setClock(t, 1_005);
  const fields = Object.entries({ time: 40, region: 2, sequence: 3, node: 2 });
  const ids = createSnowflake({ worker: 0b10_01, layout: { epochMs: 1_000, tickMs: 1, fields } });
  assert.deepEqual([...(await ids.take(8))].slice(0, 2), [0b101_10_000_01n, 0b101_10_001_01n]);
});

test('IDs rise when the clock steps back', (t) => {
  const clock = setClock(t, NOW);
  const ids = createSnowflake({ worker: 1 });
  const mintAt = (offsetMs) => {
    clock.unixMs = NOW + offsetMs;
    return ids.nextSync();
  };
  assertRising([1000, 1005, 1000].map(mintAt));
});

test('on a frozen clock it borrows ticks up to a second ahead, and then next() waits and goes on', async (t) => {
  setClock(t, NOW);
  const ids = createSnowflake({ worker: 2, layout: 'devices' });
  const borrowed = [...(await ids.take(16)), ...Array.from({ length: 16 * 1000 }, () => ids.nextSync())];
  assert.equal(timeOf(borrowed.at(-1)), NOW + 1000);
  assert.throws(() => ids.nextSync(), { code: 'not_ready', retryAfterMs: 1 });
  assertRising([...borrowed, await ids.next(), ...(await ids.take(500))]);
});

test('a clock set back 8 hours costs no wait, even when the sequence runs out', async (t) => {
  const clock = setClock(t, NOW);
  const ids = createSnowflake({ worker: 3 });
  const first = ids.nextSync();
  clock.unixMs -= 8 * HOUR_MS;
  assertRising([first, ...Array.from({ length: 10_000 }, () => ids.nextSync())]);
});

test('`after` puts every ID above the last one before a restart, however far ahead that is', (t) => {
  setClock(t, NOW + 8 * HOUR_MS);
  const after = createSnowflake({ worker: 1023 }).nextSync();
  setClock(t, NOW);
  assert.ok(createSnowflake({ worker: 4, after }).nextSync() > after);
});

test('generators for one worker and layout share a cursor, and close on their own', async (t) => {
  setClock(t, NOW);
  const renamed = {
    epochMs: 1_767_225_600_000,
    tickMs: 1,
    fields: Object.entries({ time: 41, node: 10, sequence: 12 }),
  };
  const [a, b, c] = [undefined, ' Standard ', renamed].map((layout) => createSnowflake({ worker: 5, layout }));
  const minted = [a, b, c, a].map((ids) => ids.nextSync());
  a.close();
  assert.throws(() => a.nextSync(), { code: 'closed' });
  await assert.rejects(a.next(), { code: 'closed' });
  await assert.rejects(a.take(0), { code: 'closed' });
  assertRising([...minted, b.nextSync()]);
});

test('take gives from 0 to 1,000,000', async () => {
  const ids = createSnowflake({ worker: 6 });
  assert.deepEqual(await ids.take(0), new BigInt64Array());
  const million = await ids.take(1_000_000);
  assert.equal(million.length, 1_000_000);
  assertRising(million);
  for (const count of [-1, 1.5, Number.NaN, '1', 1n, 1_000_001, undefined]) {
    await assert.rejects(ids.take(count), { code: 'invalid_argument' });
  }
});

function inNewProcess(body) {
  const source = `import { createSnowflake } from 'mintid'; ${body}`;
  return execFileSync(process.execPath, ['--input-type=module', '-e', source], { encoding: 'utf8', timeout: 60_000 });
}

for (const [layout, count] of Object.entries({ standard: 1_000_000, js53: 5_000, baidu29: 5 })) {
  test(`a script that runs again at once repeats no ID of the layout ${layout}, and none is ahead of the clock`, () => {
    const ways = [
      `await ids.take(${count})`,
      `Array.from({ length: ${count} }, () => ids.nextSync())`,
      `await Promise.all(Array.from({ length: ${Math.min(count, 20_000)} }, () => ids.next()))`,
    ];
    const ends = ways.flatMap((mint) => {
      const printed = inNewProcess(`const ids = createSnowflake({ worker: 1, layout: '${layout}' });
        const minted = ${mint};
        console.log([minted[0], minted.at(-1), Date.now()].join())`);
      const [first, last, now] = printed.split(',').map(BigInt);
      assert.ok(inspect(last, { layout })[0].time <= now);
      return [first, last];
    });
    assertRising(ends);
  });
}

test('under fake timers that stop every clock, no call waits for a timer', async (t) => {
  t.mock.timers.enable({ apis: ['Date', 'setTimeout'], now: NOW });
  performance.now = () => 5;
  t.after(() => delete performance.now);
  const ids = createSnowflake({ worker: 8 });
  const first = await ids.next();
  assert.equal(timeOf(first), NOW);
  assertRising([first, ...(await ids.take(10_000)), ...Array.from({ length: 10_000 }, () => ids.nextSync())]);
});

test('a long take lets other work run, and close() ends only its own generator’s calls', async () => {
  const [a, b] = [1, 2].map(() => createSnowflake({ worker: 9, layout: 'devices' }));
  const [long, short] = [a.take(1_000_000), b.take(100)];
  await new Promise((resolve) => setTimeout(resolve, 20));
  a.close();
  await assert.rejects(long, { code: 'closed' });
  assertRising(await short);
});

test('a time as the argument is refused, and a row is not', async () => {
  const ids = createSnowflake({ worker: 10 });
  const refusal = { code: 'invalid_argument', message: /uuidv7\(\{ at \}\)/ };
  for (const time of [{ at: new Date(NOW) }, { timestamp: NOW }, new Date(NOW), { valueOf: () => NOW }]) {
    assert.throws(() => ids.nextSync(time), refusal);
    await assert.rejects(ids.next(time), refusal);
    await assert.rejects(ids.take(2, time), refusal);
  }
  const rows = [null, {}, Object.create(null), { name: 'launch', at: new Date(NOW) }, Object.create({ at: NOW })];
  assertRising(rows.map((row) => ids.nextSync(row)));
});

test('a worker ID that another release holds is refused, whichever came first', () => {
  const claims = () => globalThis[Symbol.for('mintid.fixedHolders')];
  createSnowflake({ worker: 11 });
  const [key, claim] = [...claims()].at(-1);
  const refusal = { code: 'conflict', message: /another release/ };
  // The first releases keep a cursor there, and mint from whatever they find.
  for (const method of ['unchecked', 'fill', 'skipPast']) assert.throws(() => claim[method](), refusal);
  for (const other of [{ unchecked() {} }, { ...claim, release: '99.0.0' }]) {
    claims().set(key, other);
    assert.throws(() => createSnowflake({ worker: 11 }), refusal);
  }
});

test('the time zone changes nothing', () => {
  const source = `Date.now = () => ${NOW}; console.log(require('mintid').createSnowflake({ worker: 7 }).nextSync())`;
  const idUnder = (TZ) => execFileSync(process.execPath, ['-e', source], { env: { TZ }, encoding: 'utf8' });
  assert.equal(idUnder('Asia/Shanghai'), idUnder('UTC'));
});

test('bad options are refused by cause, and the next call works', () => {
  const layout = (fields, rest) => ({
    worker: 0,
    layout: { epochMs: 0, tickMs: 1, fields: Object.entries(fields), ...rest },
  });
  const good = { time: 41, worker: 10, sequence: 12 };
  for (const [options, message] of [
    [undefined, /worker/],
    [{}, /worker/],
    [{ worker: 0, epoch: NOW }, /not epoch.*epochMs/],
    [{ workerId: 0 }, /takes worker, .* not workerId/],
    [{ worker: 1024 }, /0 to 1023/],
    [{ worker: -1 }, /worker/],
    [{ worker: 0.5 }, /worker/],
    [{ worker: '1' }, /worker/],
    [{ worker: 0, layout: 'nope' }, /presets are: standard/],
    [{ worker: 0, layout: 7 }, /epochMs, tickMs, fields/],
    [{ worker: 0, layout: 'mastodon' }, /only decodes/],
    [{ worker: 0, after: 1 }, /after/],
    [{ worker: 0, after: -1n }, /after/],
    [{ worker: 0, after: 1n << 63n }, /after/],
    [{ worker: 0, layout: 'js53', after: 1n << 53n }, /after/],
    [layout(good, { epochMs: Date.now() + HOUR_MS }), /in the future/],
    [layout(good, { tickMs: 0 }), /tickMs/],
    [layout(good, { tickMs: 0.5 }), /whole numbers/],
    [layout({ worker: 10, time: 41, sequence: 12 }), /first field must be time/],
    [layout({ time: 41, worker: 10 }), /named sequence/],
    [layout({ ...good, time: 43 }), /at most 64 bits/],
    [layout({ ...good, worker: 0 }), /1 to 53 bits/],
  ]) {
    assert.throws(() => createSnowflake(options), { name: 'MintError', code: 'invalid_argument', message });
  }
  assert.equal(typeof createSnowflake({ worker: 0 }).nextSync(), 'bigint');
});

test('a layout that has run out names the date, and one that runs out meanwhile never wraps', (t) => {
  assert.throws(() => createSnowflake({ worker: 0, layout: 'baidu' }), {
    code: 'layout_expired',
    message: /2024-11-20/,
  });
  const clock = setClock(t, 2 ** 41 - 1);
  const ids = createSnowflake({ worker: 1023, layout: 'unix' });
  assert.equal(Array.from({ length: 4096 }, () => ids.nextSync()).at(-1), 2n ** 63n - 1n);
  clock.unixMs += 1;
  assert.throws(
    () => ids.nextSync(),
    (error) => error instanceof MintError && error.code === 'layout_expired',
  );
});
