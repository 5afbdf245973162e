import assert from 'node:assert/strict';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { after, test } from 'node:test';
import { assertRising, assertUnique, eventually, timeOf } from '../support/checks.js';
import { Device } from '../support/device.js';
import { scratchFolder, startServer } from '../support/server.js';

const DAY_MS = 86_400_000;
const WEEK = { ms: 7 * DAY_MS };
const SEQUENCE = { kind: 'sequence' };
const SNOWFLAKES = { kind: 'snowflake', layout: 'devices', offline: { workers: 260_000, maxMs: 30 * DAY_MS } };
const KINDS = [
  ['invoice numbers', SEQUENCE, { count: 20_000 }],
  ['Snowflakes', SNOWFLAKES, WEEK],
];

const server = await startServer({ after });
let devices = 0;

async function newDevice(t, sources, profile) {
  const token = await server.token(`device-${devices++}`, sources);
  return (await new Device(server, token, profile).connect(t)).start();
}

async function setUp(t, definition) {
  const source = await server.newSource(definition);
  return { source, device: await newDevice(t, [source]) };
}

const times = (count, make) => Promise.all(Array.from({ length: count }, make));
const workerOf = (id) => (id >> 4n) & 0x3ffffn;
const stock = (realm) => realm.evaluate(() => ids.stock());

function mint(realm, count) {
  return realm.evaluate(async (count) => {
    const minted = [];
    while (minted.length < count) minted.push(await ids.next());
    return minted;
  }, count);
}

/** Mints until a call fails. */
function drain(realm) {
  return realm.evaluate(async () => {
    for (const minted = []; minted.length < 1_000; ) {
      try {
        minted.push(await ids.next());
      } catch ({ code, message }) {
        return { minted, code, message };
      }
    }
    throw new Error('it never ran out');
  });
}

/** Mints until the page is gone, into a list that outlives it. At most one ID is minted and not yet listed. */
function mintUntilGone(page) {
  const minted = [];
  const listen = (message) => message.type() === 'debug' && minted.push(BigInt(message.text()));
  page.removeAllListeners('console').on('console', listen);
  page
    .evaluate(async () => {
      for (;;) {
        console.debug(String(await ids.next()));
        await new Promise((resolve) => setTimeout(resolve, 2));
      }
    })
    .catch(() => {});
  return minted;
}

for (const [kind, definition, offline] of KINDS) {
  test(`${kind}: four tabs and two Web Workers share one lease, offline, through reloads and a SIGKILL`, async (t) => {
    const { source, device } = await setUp(t, definition);
    const tabs = await times(4, () => device.tab(source, offline));
    assert.equal(device.leases, 1);
    device.network = 'down';

    const workers = [await device.worker(tabs[0], source, offline), await device.worker(tabs[1], source, offline)];
    const lists = await Promise.all([...tabs, ...workers].map((realm) => mint(realm, 200)));

    const mintAWhile = async (tab) => {
      const minted = mintUntilGone(tab);
      lists.push(minted);
      await eventually(() => minted.length > 15, 60_000);
    };
    for (let round = 0; round < 2; round++) {
      await Promise.all(tabs.map((tab) => mintAWhile(tab).then(() => device.reload(tab, source, offline))));
    }

    await Promise.all(tabs.map(mintAWhile));
    await device.kill();
    await device.start();
    const revived = await device.tab(source, offline);
    const afterKill = await mint(revived, 200);
    assert.ok(lists.flat().every((id) => id < afterKill[0]));

    device.network = 'up';
    await device.reload(revived, source, offline);
    lists.push(afterKill, await mint(revived, 20));
    assert.equal(device.leases, 1);
    for (const list of lists) assertRising(list);
    assertUnique(lists);
  });

  test(`${kind}: two devices mint at once, and one has its storage wiped`, async (t) => {
    const source = await server.newSource(definition);
    const devices = await times(2, () => newDevice(t, [source]));
    const tabs = await Promise.all(devices.map((device) => device.tab(source, offline)));
    for (const device of devices) device.network = 'down';
    const lists = await Promise.all(tabs.map((tab) => mint(tab, 300)));

    const [device] = devices;
    await device.storage('clearDataForOrigin', { storageTypes: 'all' });
    const newcomer = await device.page();
    assert.equal((await device.open(newcomer, source, offline)).code, 'unavailable');
    // The tab that was open has only its slice.
    await eventually(async () => {
      const id = await tabs[0].evaluate(() => ids.next().catch(({ code }) => code));
      return id === 'unavailable' || !lists[0].push(id);
    });

    device.network = 'up';
    assert.equal(await device.open(newcomer, source, offline), undefined);
    lists[0].push(...(await mint(tabs[0], 100)));
    lists.push(await mint(newcomer, 100), await mint(tabs[1], 100));
    assertRising(lists[0]);
    assertUnique(lists);
  });
}

test('a reload or a crash loses at most 10 invoice numbers', async (t) => {
  const { source, device } = await setUp(t, SEQUENCE);
  const offline = { count: 1_000 };
  let tab = await device.tab(source, offline);
  device.network = 'down';
  const minted = [];
  for (const count of [1, 6, 7, 8, 10, 11, 17]) {
    minted.push(...(await mint(tab, count)));
    await device.reload(tab, source, offline);
  }
  minted.push(...(await mint(tab, 27)));
  await device.kill();
  await device.start();
  tab = await device.tab(source, offline);
  minted.push(...(await mint(tab, 1)));

  assertRising(minted);
  const gaps = minted.slice(1).map((id, index) => Number(id - minted[index]) - 1);
  assert.ok(Math.max(...gaps) <= 10, `gaps: ${gaps.filter(Boolean)}`);
});

test('Snowflakes stay within 2 s of the truth with four busy tabs', async (t) => {
  const { source, device } = await setUp(t, SNOWFLAKES);
  const tabs = await times(4, () => device.tab(source, WEEK));
  device.network = 'down';
  const mintFlatOut = async () => {
    const batches = [];
    for (const end = Date.now() + 5_000; Date.now() < end; ) {
      batches.push({ askedMs: Date.now(), batch: await ids.take(200), gotMs: Date.now() });
    }
    return batches.map((one) => ({ ...one, batch: one.batch.join() }));
  };
  const results = await Promise.all(tabs.map((tab) => tab.evaluate(mintFlatOut)));

  const lists = [];
  let worstMs = 0;
  for (const { askedMs, batch, gotMs } of results.flat()) {
    const list = batch.split(',').map(BigInt);
    worstMs = Math.max(worstMs, askedMs - timeOf(list[0]), timeOf(list.at(-1)) - gotMs);
    lists.push(list);
  }
  t.diagnostic(`${assertUnique(lists)} IDs, at worst ${worstMs} ms from the truth`);
  assert.ok(worstMs <= 2_000, `${worstMs} ms`);
  assert.equal(new Set(lists.map(([id]) => workerOf(id))).size, 1);
});

test('a clock set to 2001 or to next week repeats nothing', async (t) => {
  const { source, device } = await setUp(t, SNOWFLAKES);
  const offline = { ms: 14 * DAY_MS };
  const in2001 = Date.UTC(2001, 0, 1);
  const minted = [];
  const tab = await device.tab(source, offline);
  /** Mints in the tab as it is and after a reload, and returns the last ID's time. */
  const mintAt = async (unixMs) => {
    await device.setClock(unixMs);
    minted.push(...(await mint(tab, 50)));
    await device.reload(tab, source, offline);
    minted.push(...(await mint(tab, 50)));
    return timeOf(minted.at(-1));
  };
  const assertNear = (actualMs, expectedMs) => assert.ok(Math.abs(actualMs - expectedMs) < 60_000);

  device.network = 'down';
  assertNear(await mintAt(in2001), Date.now());
  assertNear(await mintAt(Date.now()), Date.now());
  assertNear(await mintAt(Date.now() + WEEK.ms), Date.now() + WEEK.ms);
  // The cursor only rises, so time goes on from where the wrong clock left it.
  assertNear(await mintAt(Date.now()), Date.now() + WEEK.ms);
  assertNear(await mintAt(in2001), Date.now() + WEEK.ms);
  device.network = 'up';
  await mintAt(Date.now());
  assertRising(minted);

  await tab.close();
  await device.storage('clearDataForOrigin', { storageTypes: 'all' });
  await device.setClock(in2001);
  const fresh = await mint(await device.tab(source, offline), 50);
  assertNear(timeOf(fresh[0]), Date.now());
  assertUnique([minted, fresh]);
});

test('a clock set past the end of the reserve stops minting until it is set right or the network is back', async (t) => {
  const { source, device } = await setUp(t, SNOWFLAKES);
  const tab = await device.tab(source, { ms: DAY_MS });
  const minted = await mint(tab, 10);
  device.network = 'down';
  for (const mend of [() => device.setClock(Date.now()), () => Object.assign(device, { network: 'up' })]) {
    await device.setClock(Date.now() + WEEK.ms);
    const refusal = await drain(tab);
    assert.deepEqual([refusal.minted, refusal.code], [[], 'unavailable']);
    await mend();
    minted.push(...(await mint(tab, 10)));
    assert.ok(Math.abs(timeOf(minted.at(-1)) - Date.now()) < 60_000);
  }
  assertRising(minted);
});

test('the stock falls, runs low, runs out, and is topped up when the network returns', async (t) => {
  const { source, device } = await setUp(t, SEQUENCE);
  const offline = { count: 100 };
  const tab = await device.tab(source, offline);
  await tab.evaluate(() => {
    globalThis.warnings = [];
    ids.onLow((stock) => warnings.push(stock));
  });
  const warnings = () => tab.evaluate(() => warnings);
  const setOnline = (online) => device.context.setOffline(!online);
  assert.deepEqual(await stock(tab), { left: 100, wanted: 100, low: false });

  await setOnline(false);
  const minted = await mint(tab, 25);
  assert.deepEqual(await stock(tab), { left: 75, wanted: 100, low: false });
  await setOnline(true);
  await eventually(async () => (await stock(tab)).left >= 100);
  assert.deepEqual(await warnings(), []);

  await setOnline(false);
  const { left } = await stock(tab);
  minted.push(...(await mint(tab, left - 15)));
  await eventually(async () => (await warnings()).length > 0);
  const rest = await drain(tab);
  assert.deepEqual([rest.minted.length, rest.code], [15, 'unavailable']);
  // A call that had waited for its deadline would say so instead.
  assert.match(rest.message, /^no offline IDs are left: go online/);
  assert.deepEqual(await stock(tab), { left: 0, wanted: 100, low: true });
  assert.equal((await warnings()).length, 1);

  await setOnline(true);
  await eventually(async () => (await stock(tab)).left >= 100);
  minted.push(...rest.minted, ...(await mint(tab, 5)));
  assert.deepEqual(
    minted,
    Array.from(minted, (_, index) => BigInt(index + 1)),
  );
});

test('a spent device still opens, and tops up when a server that was out of reach is back', async (t) => {
  const { source, device } = await setUp(t, SEQUENCE);
  const offline = { count: 30 };
  const tab = await device.tab(source, offline);
  device.network = 'down';
  assert.equal((await drain(tab)).minted.length, 30);
  await device.reload(tab, source, offline);
  assert.equal((await stock(tab)).left, 0);

  device.network = 'up';
  await eventually(async () => (await stock(tab)).left >= 30, 30_000);
  assert.deepEqual(await mint(tab, 1), [31n]);
});

test('a network that never answers holds up nothing that is in stock', async (t) => {
  const { source, device } = await setUp(t, SEQUENCE);
  const offline = { count: 60 };
  const tab = await device.tab(source, offline);
  device.network = 'silent';
  await device.reload(tab, source, offline);
  assert.equal((await mint(tab, 50)).at(-1), 60n);
  assert.match((await drain(tab)).message, /^no offline IDs are left: go online/);
});

test('an expired token opens what is stored, and is named once that is spent', async (t) => {
  const { source, device } = await setUp(t, SEQUENCE);
  const offline = { count: 50 };
  const tab = await device.tab(source, offline);
  device.token = await server.token('till', [source], ['lease'], 1_000);
  const ask = () => server.request('POST', `/v1/sources/${source}/leases`, { token: device.token, body: { count: 1 } });
  await eventually(async () => (await ask()).status === 401);

  await device.reload(tab, source, offline);
  const { minted, code, message } = await drain(tab);
  assert.deepEqual([minted.length, code], [40, 'unauthorized']);
  assert.match(message, /expired/);
});

test('concurrent calls are served in order', async (t) => {
  const sources = await Promise.all(KINDS.map(([, definition]) => server.newSource(definition)));
  const device = await newDevice(t, sources);
  for (const [index, [, , offline]] of KINDS.entries()) {
    const tab = await device.tab(sources[index], offline);
    const minted = await tab.evaluate(async () => {
      const calls = Array.from({ length: 300 }, (_, call) => (call % 50 === 7 ? ids.take(1_000) : ids.next()));
      return (await Promise.all(calls)).flatMap((result) => (typeof result === 'bigint' ? result : [...result]));
    });
    assert.equal(minted.length, 6_294);
    assertRising(minted);
  }
});

test('leases are kept apart for each server and source', async (t) => {
  const other = await startServer(t);
  const sources = [
    await server.newSource({ ...SEQUENCE, start: '1000' }),
    await server.newSource({ ...SEQUENCE, start: '2000' }),
  ];
  await other.define(sources[0], { ...SEQUENCE, start: '3000' });
  const device = await newDevice(t, sources);
  const page = await device.page();
  const places = [[sources[0]], [sources[1]], [sources[0], { url: other.url, token: await other.token('a', sources) }]];
  const mintFromEach = async () => {
    const minted = [];
    for (const [source, connection] of places) {
      assert.equal(await device.open(page, source, { count: 100 }, connection), undefined);
      minted.push(...(await mint(page, 1)));
    }
    return minted;
  };
  assert.deepEqual(await mintFromEach(), [1000n, 2000n, 3000n]);
  await device.context.setOffline(true);
  assert.deepEqual(await mintFromEach(), [1010n, 2010n, 3010n]);
});

test('blocked storage is named, and takes no lease', async (t) => {
  const source = await server.newSource(SEQUENCE);
  const profile = scratchFolder();
  mkdirSync(`${profile}/Default`);
  const blockSiteData = { profile: { default_content_setting_values: { cookies: 2 } } };
  writeFileSync(`${profile}/Default/Preferences`, JSON.stringify(blockSiteData));
  const device = await newDevice(t, [source], profile);

  const error = await device.open(await device.page(), source, { count: 100 });
  assert.equal(error?.code, 'storage_failed');
  assert.match(error.message, /storage is blocked/);
  assert.equal(device.leases, 0);
});

test('full storage is named, and a slice that was not committed is never used', async (t) => {
  const { source, device } = await setUp(t, SEQUENCE);
  const offline = { count: 1_000 };
  await device.tab(source, offline);
  // Chromium remembers for a while that there was room.
  await device.context.close();
  await device.start();
  await device.storage('overrideQuotaForOrigin', { quotaSize: 1 });
  const tab = await device.page();
  const error = await device.open(tab, source, offline);
  assert.equal(error?.code, 'storage_failed');
  assert.match(error.message, /QuotaExceededError/);

  await device.storage('overrideQuotaForOrigin');
  await device.reload(tab, source, offline);
  await tab.evaluate(() => {
    const { put } = IDBObjectStore.prototype;
    IDBObjectStore.prototype.put = function (...values) {
      put.apply(this, values).onsuccess = () => this.transaction.abort();
    };
  });
  const { minted, code } = await drain(tab);
  assert.deepEqual([minted[0], minted.length, code], [11n, 10, 'storage_failed']);
  assert.deepEqual(await mint(await device.tab(source, offline), 1), [21n]);
});

test('a record from a newer release, or a damaged one, is refused and left as it is', async (t) => {
  const { source, device } = await setUp(t, SEQUENCE);
  const offline = { count: 100 };
  const tab = await device.tab(source, offline);
  await tab.evaluate(() => ids.close());
  /** Stores `text`, and returns what was there. */
  const swap = (text) =>
    tab.evaluate(async (text) => {
      const settled = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
      const database = await settled(indexedDB.open('mintid'));
      const cursor = await settled(database.transaction('leases', 'readwrite').objectStore('leases').openCursor());
      await settled(cursor.update(text));
      database.close();
      return cursor.value;
    }, text);

  const good = await swap('{}');
  assert.equal(JSON.parse(good).format, 1);
  const cases = [
    [JSON.stringify({ format: 2, anything: [] }), /newer version of mintid/],
    [good.slice(0, -20), /damaged/],
    [JSON.stringify({ format: 1 }), /damaged/],
  ];
  for (const [text, message] of cases) {
    await swap(text);
    const error = await device.open(tab, source, offline);
    assert.equal(error?.code, 'storage_failed');
    assert.match(error.message, message);
    assert.equal(await swap(good), text);
  }
  assert.equal(device.leases, 1);
});

test('a copied profile repeats its original, as the manual warns', async (t) => {
  const { source, device } = await setUp(t, SEQUENCE);
  const offline = { count: 100 };
  await device.tab(source, offline);
  await device.context.close();
  const copy = scratchFolder();
  cpSync(device.profile, copy, { recursive: true });
  for (const profile of [device.profile, copy]) {
    await Object.assign(device, { profile }).start();
    assert.deepEqual(await mint(await device.tab(source, offline), 1), [11n]);
    await device.context.close();
  }
});

test("a Content-Security-Policy without 'wasm-unsafe-eval' is named", async (t) => {
  const { source, device } = await setUp(t, SEQUENCE);
  device.headers = { 'content-security-policy': "script-src 'self'" };
  const errors = await (await device.page()).evaluate(async (source) => {
    const calls = [
      () => mintid.uuidv7(),
      () => mintid.nanoid(),
      () => mintid.inspect('1'),
      () => mintid.connect({ url: location.origin }).open(source, { offline: { count: 10 } }),
    ];
    // Code that DevTools runs is exempt from the policy until its task ends.
    await new Promise((resolve) => setTimeout(resolve));
    return Promise.all(calls.map((call) => Promise.try(call).catch(({ code, message }) => ({ code, message }))));
  }, source);
  for (const { code, message } of errors) {
    assert.equal(code, 'unsupported_runtime');
    assert.match(message, /'wasm-unsafe-eval'/);
  }
});
