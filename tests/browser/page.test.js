import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';
import axe from 'axe-core';
import { inspect } from 'mintid';
import { launchChromium } from '../../scripts/chromium.ts';
import { assertRising, assertUnique, eventually } from '../support/checks.js';
import { ADMIN_TOKEN, startServer } from '../support/server.js';

const HOSTILE = `<img src=x onerror="document.title='ran'"><script>document.title='ran'</script>`;

const [demo, deployed, browser] = await Promise.all([
  startServer({ after }, { args: ['--demo'] }),
  startServer({ after }),
  launchChromium(),
]);
after(() => browser.close());

/** A new visitor. Whatever the test does, the page must not throw, break its policy, or call another origin. */
async function visit(t, server, part, options) {
  const context = await browser.newContext({ permissions: ['clipboard-read', 'clipboard-write'], ...options });
  const faults = [];
  context.on('weberror', (error) => faults.push(error.error().message));
  context.on('console', (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
  context.on('request', (request) => new URL(request.url()).origin !== server.url && faults.push(request.url()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  const page = await context.newPage();
  await page.goto(`${server.url}/#${part}`);
  return page;
}

const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
const pick = (page, name) => page.getByRole('radio', { name, exact: typeof name === 'string' }).check();
const type = (within, label, text) => within.getByLabel(label, { exact: true }).filter({ visible: true }).fill(text);
const go = (page, part) => page.getByRole('link', { name: part, exact: true }).click();

/** Waits until an element's text matches, and returns that text. */
async function shows(page, selector, pattern) {
  const element = page.locator(selector).filter({ hasText: pattern, visible: true }).first();
  return element.textContent();
}

/** Each field's name, width and value. */
function legend(page, within) {
  const read = (entries) =>
    entries.map(({ firstChild, lastChild }) => `${firstChild.textContent} ${lastChild.textContent}`);
  return page.locator(`${within} .legend > div`).evaluateAll(read);
}

async function unlock(page) {
  await type(page, 'Admin token', ` ${ADMIN_TOKEN} `);
  await press(page, 'Unlock');
  await page.locator('#console').waitFor();
}

const invoiceNumbers = async (page) => (await page.locator('#till-invoices td code').allTextContents()).map(BigInt);
const stock = async (page) => Number(await shows(page, '#till-left', /\d/));

test('the page is served with a strict policy', async () => {
  const { headers } = await deployed.request('GET', '/');
  assert.match(headers.get('content-security-policy'), /^default-src 'none'; script-src 'self' 'wasm-unsafe-eval';/);
  assert.doesNotMatch(headers.get('content-security-policy'), /unsafe-inline|'unsafe-eval|\*|http|data:/);
});

test('Mint gives every format, and code that does the same', async (t) => {
  const page = await visit(t, demo, 'mint');
  const formats = {
    UUIDv7: /^[\da-f-]{14}7[\da-f-]{21}$/,
    Snowflake: /^\d{18,19}$/,
    UUIDv4: /^[\da-f-]{14}4[\da-f-]{21}$/,
    'Offline Snowflake': /^\d{18,19}$/,
    ULID: /^[\dA-Z]{26}$/,
    Sequence: /^\d{4}$/,
    KSUID: /^[\dA-Za-z]{27}$/,
    Ticket: /^\d$/,
    'Nano ID': /^[\w-]{21}$/,
    TypeID: /^user_[\da-z]{26}$/,
  };
  const token = JSON.stringify(ADMIN_TOKEN);
  for (const [name, pattern] of Object.entries(formats)) {
    await pick(page, name);
    await shows(page, '#mint-first', pattern);
    const code = (await page.locator('#mint-code pre').textContent())
      .replace("'mintid'", JSON.stringify(import.meta.resolve('mintid')))
      .replace(/.*$/, 'export default $&');
    const module = await import(`data:text/javascript,${encodeURIComponent(`const token = ${token};\n${code}`)}`);
    assert.match(String(module.default), pattern);
  }

  await type(page, 'Prefix', 'order');
  await type(page, 'How many', '2500');
  await press(page, 'Mint');
  await shows(page, '#mint-code', /typeid\.many\(2500, 'order'\)/);
  await page.locator('#mint-copy').click();
  await shows(page, '#mint-copy', /Copied/);
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  assert.equal(new Set(copied.split('\n')).size, 2_500);
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Download')]);
  assert.equal(download.suggestedFilename(), 'typeid.txt');
  assert.equal(readFileSync(await download.path(), 'utf8'), `${copied}\n`);

  await type(page, 'Prefix', 'Not a prefix');
  await press(page, 'Mint');
  await shows(page, '#mint-problem', /prefix/);
  assert.equal(await page.locator('#mint-first').textContent(), '');
});

test('Inspect shows the bits, the time and the other readings', async (t) => {
  const page = await visit(t, demo, 'inspect');
  const read = async (id) => {
    await type(page, 'ID', id);
    return legend(page, '#inspect-reading');
  };
  const drawnBits = async () => {
    const strokes = page.locator('#inspect-reading .strokes i');
    return BigInt(`0b${await strokes.evaluateAll((all) => all.map((one) => (one.className ? 1 : 0)).join(''))}`);
  };

  assert.deepEqual(await read(' "175928847299117063" '), [
    'time 42 bits 41944705796',
    'worker 5 bits 1',
    'process 5 bits 0',
    'sequence 12 bits 7',
  ]);
  assert.equal(await drawnBits(), 175928847299117063n);
  await shows(page, '#inspect-reading', /2016-04-30 11:18:25\.796 UTC/);
  for (const { layout, fields } of inspect('175928847299117063')) {
    await pick(page, new RegExp(`^${layout} `));
    const shown = (await legend(page, '#inspect-reading')).map((entry) => entry.replace(/ \d+ bits/, ''));
    assert.deepEqual(
      shown,
      Object.entries(fields).map((entry) => entry.join(' ')),
    );
  }

  assert.deepEqual(await read('{017F22E2-79B0-7CC3-98C4-DC0C0C07398F}'), [
    'time 48 bits 1645557742000',
    'version 4 bits 7',
    'rand_a 12 bits 0xcc3',
    'variant 2 bits 2',
    'rand_b 62 bits 0x18c4dc0c0c07398f',
  ]);
  for (let version = 0; version <= 8; version++) {
    const id = `c232ab00-9414-${version}1ec-b3c8-9f6bdeced846`;
    assert.ok(
      (await read(id)).includes(version ? `version 4 bits ${version}` : `unknown 128 bits 0x${id.replaceAll('-', '')}`),
    );
    assert.equal(await drawnBits(), BigInt(`0x${id.replaceAll('-', '')}`));
  }
  assert.equal((await read('01ARYZ6S41TSV4RRFFQ69G5FAV'))[0], 'time 48 bits 1469918176385');
  assert.equal((await read('user_01h455vb4pex5vsknk084sn02q'))[1], 'version 4 bits 7');
  assert.deepEqual(await read('0ujtsYcgvSTl8PAuAdqWYSMnLOv'), [
    'time 32 bits 107608047',
    'random 128 bits 0xb5a1cd34b5f99d1154fb6853345c9735',
  ]);
  for (const edge of ['0', '18446744073709551615', '0'.repeat(27), `7${'Z'.repeat(25)}`]) {
    assert.notDeepEqual(await read(edge), []);
  }
  assert.deepEqual(await read('not an ID'), []);
  await shows(page, '#inspect-problem', /\w/);
});

test('Choose leads to each format, and the server takes every definition that it gives', async (t) => {
  const page = await visit(t, demo, 'choose');
  const answers = [];
  const walk = async (depth) => {
    const options = await page.locator(`input[name=q${depth}]`).all();
    for (const option of options) await option.check().then(() => walk(depth + 1));
    if (options.length > 0) return;
    answers.push(await page.locator('#choose-answer h2').textContent());
    const [first] = await page.locator('#choose-answer pre').allTextContents();
    if (first.startsWith('{')) await demo.define(`chosen-${answers.length}`, first);
  };
  await walk(0);
  assert.equal(answers[0], 'UUIDv7');
  assert.equal(new Set(answers).size, 13);

  await shows(page, '#design-figures', /70 yearsuntil 2095-09-07Workers1,024.*4\.1 million/);
  await type(page, 'Worker bits', '16');
  await type(page, 'Sequence bits', '8');
  await page.getByLabel('Tick').selectOption('10');
  await shows(page, '#design-figures', /174 yearsuntil 2200-03-19Workers65,536.*25\.6 thousand/);
  const { state } = await demo.define('designed', await shows(page, '#design-definition pre', /"tickMs": 10,/));
  assert.deepEqual([state.endsAt.slice(0, 10), state.workers.online.total], ['2200-03-19', 65_536]);

  await page.getByLabel('Fits').selectOption('53');
  await shows(page, '#design-problem', /the layout ran out at 2026-03/);
  assert.equal(await page.locator('#design-definition').textContent(), '');
});

test('the invoice app reloads with the network off, runs out, and refills', async (t) => {
  const page = await visit(t, demo, 'offline');
  assert.equal(await stock(page), 60);
  await shows(page, '#till-installed', /This page is saved/);
  await press(page, 'Issue');
  await shows(page, '#till-invoices', /1 issued/);
  const [first] = await invoiceNumbers(page);

  await page.context().setOffline(true);
  await page.reload();
  await shows(page, '#till-network', /Offline/);
  assert.equal(await stock(page), 50);
  const lists = [[first]];
  for (let issued = 11; issued <= 51; issued += 10) {
    await press(page, 'Issue 10');
    await shows(page, '#till-invoices p', new RegExp(`^${issued} issued`));
    lists.push((await invoiceNumbers(page)).reverse());
  }
  assertRising(lists.flat());
  await shows(page, '#till-low', /Empty/);
  await press(page, 'Issue');
  await shows(page, '#till-refusal', /go online/);

  await page.context().setOffline(false);
  await eventually(async () => (await stock(page)) >= 60);
  await press(page, 'Issue');
  await shows(page, '#till-invoices p', /^52 issued/);
  assert.equal(await page.locator('#till-refusal').textContent(), '');

  const [last] = await invoiceNumbers(page);
  await Promise.all([page.waitForEvent('load'), press(page, 'Wipe this device')]);
  await shows(page, '#till-invoices p', /No invoices yet/);
  await press(page, 'Issue');
  assert.ok(BigInt(await shows(page, '#till-invoices code', /\d/)) > last);
});

test('the invoice app outlasts its server, in two tabs, and its switch cuts the network', async (t) => {
  const server = await startServer(t, { args: ['--demo'] });
  const page = await visit(t, server, 'offline');
  await shows(page, '#till-installed', /This page is saved/);
  assert.equal(await stock(page), 60);
  await server.kill();
  const other = await page.context().newPage();
  await other.goto(page.url());
  await shows(other, '#till-network', /Offline/);
  await Promise.all([press(page, 'Issue 10'), press(other, 'Issue 10')]);
  await shows(page, '#till-invoices p', /^20 issued/);

  await server.start();
  await eventually(async () => (await stock(other)) >= 60);
  await other.getByLabel('Cut the network').check();
  await shows(page, '#till-network', /Offline/);
  for (let round = 0; round < 6; round++) await press(other, 'Issue 10');
  await shows(other, '#till-invoices p', /^80 issued/);
  await shows(other, '#till-low', /refills when/);
  await other.getByLabel('Cut the network').uncheck();
  await eventually(async () => (await stock(other)) >= 60);
});

test('the console shows leases and what is spent, and keeps its token in memory', async (t) => {
  await demo.define('small', { kind: 'sequence', max: '1000' });
  await demo.lease('small', { count: 250 });
  const page = await visit(t, demo, 'console');
  await type(page, 'Admin token', 'wrong');
  await press(page, 'Unlock');
  await shows(page, '#console-problem', /token/);
  await unlock(page);

  await shows(page, '#console-sources label', /^smallSequence · 25% spent/);
  await pick(page, /^small/);
  await demo.lease('small', { count: 250 });
  await shows(page, '#console-detail', /Spent50%Next number501/);

  await pick(page, /^demo Snowflakes/);
  await shows(page, '#console-name', /^demo$/);
  await press(page, 'Run six holders for 20 s');
  await page.locator('.track:has(.live)').nth(2).waitFor();
  const { worker } = await demo.lease('demo-devices', { offline: true, ms: 86_400_000 });
  await pick(page, /^demo-devices/);
  await shows(page, '.timeline code', new RegExp(`^${worker}$`));

  const kept = [await page.context().storageState({ indexedDB: true }), await page.content(), page.url()];
  kept.push(await page.evaluate(() => [{ ...sessionStorage }, [...document.forms].map((form) => form.token?.value)]));
  assert.ok(!JSON.stringify(kept).includes(ADMIN_TOKEN));
  await page.reload();
  await shows(page, '#console-unlock', /needs the admin token/);
});

test('without --demo the page asks for a token, and takes one made in its console', async (t) => {
  const page = await visit(t, deployed, 'offline');
  await shows(page, '#till-access', /needs a token/);
  await go(page, 'Console');
  await unlock(page);
  await shows(page, '#console-name', /No sources yet/);
  await type(page, 'Name', ' invoices ');
  await page.getByLabel('Start from').selectOption('Invoice numbers');
  await press(page, 'Create source');
  await shows(page, '#source-done', /invoices is ready/);
  await type(page, 'Subject', 'till-7');
  await press(page, 'Create token');
  const token = await shows(page, '#token-made pre', /\./);

  await go(page, 'Offline');
  const connect = async (token) => {
    await type(page.locator('#till-access'), 'Sequence', 'invoices');
    await type(page, 'Token', token);
    await press(page, 'Connect');
  };
  await connect('wrong');
  await shows(page, '#till-problem', /the token is wrong/);
  await connect(token);
  await press(page, 'Issue');
  await shows(page, '#till-invoices code', /^1001$/);

  // A reload forgets the token. The reserve does without, and the page asks again when it is time to top up.
  await page.reload();
  for (let round = 0; round < 3; round++) await press(page, 'Issue 10');
  await shows(page, '#till-invoices p', /^31 issued/);
  await connect(token);
  await eventually(async () => (await stock(page)) >= 60);

  await go(page, 'Mint');
  await pick(page, 'Sequence');
  await shows(page, '#mint-summary', /give a token/);
  await type(page, 'Source', 'invoices');
  await type(page, 'Token for that source', token);
  await press(page, 'Mint');
  assertUnique([[BigInt(await shows(page, '#mint-first', /^\d{4}$/))], await invoiceNumbers(page)]);
});

test('pasted text, names and subjects stay text', async (t) => {
  await demo.lease('demo', { ms: 30_000 }, await demo.token(HOSTILE, ['demo']));
  const page = await visit(t, demo, 'inspect');
  await type(page, 'ID', HOSTILE);
  await shows(page, '#inspect-problem', /\w/);
  await go(page, 'Mint');
  await pick(page, 'TypeID');
  await type(page, 'Prefix', HOSTILE);
  await press(page, 'Mint');
  await shows(page, '#mint-code', HOSTILE.replaceAll("'", "\\'"));
  await go(page, 'Offline');
  await type(page, 'Customer', HOSTILE);
  await press(page, 'Issue');
  await shows(page, '#till-invoices td', HOSTILE);

  await go(page, 'Console');
  await unlock(page);
  await pick(page, /^demo Snowflakes/);
  await shows(page, '#console-detail td', HOSTILE);
  await type(page, 'Subject', HOSTILE);
  await press(page, 'Create token');
  await shows(page, '#token-made', HOSTILE);
  const before = await demo.ok('GET', '/v1/sources');
  for (const name of [HOSTILE, '..', '../tokens', 'a?b', 'a#b', 'a%41']) {
    await page.locator('#source-problem').evaluate((problem) => problem.replaceChildren());
    await type(page, 'Name', name);
    await press(page, 'Create source');
    await shows(page, '#source-problem', /name/);
  }
  assert.deepEqual(await demo.ok('GET', '/v1/sources'), before);
  assert.equal(await page.locator('main :is(img, script)').count(), 0);
});

test('the race times every contender', async (t) => {
  const page = await visit(t, demo, 'race');
  await press(page, 'Start the race');
  await shows(page, '#race-status', /Finished/);
  const lanes = await page.locator('.lane').allTextContents();
  assert.equal(lanes.length, 5);
  for (const lane of lanes) {
    assert.match(
      lane,
      lane.startsWith('mintid') ? /\d.* a second$/ : /\d.* a second · mintid is [\d.]+× (faster|slower)$/,
    );
  }
});

test('the keyboard alone reaches and works the page', async (t) => {
  const page = await visit(t, demo, 'mint');
  const keys = async (...names) => {
    for (const name of names) await page.keyboard.press(name);
  };
  await keys(...Array(8).fill('Tab'), 'ArrowRight');
  await shows(page, '#mint-name', /UUIDv4/);
  assert.equal(
    await page.locator('label:has(:focus)').evaluate((chip) => getComputedStyle(chip).outlineStyle),
    'solid',
  );
  await keys('Tab', '3', 'Enter');
  await shows(page, '#mint-summary', /^3 IDs/);
  await keys(...Array(6).fill('Shift+Tab'), 'Enter');
  await shows(page, 'h1:focus', /in this ID/);
  await keys('Tab');
  await page.keyboard.insertText('01ARYZ6S41TSV4RRFFQ69G5FAV');
  await shows(page, '#inspect-reading h2', /^ULID$/);
});

for (const [colorScheme, width] of [
  ['light', 375],
  ['dark', 1200],
]) {
  test(`in ${colorScheme} at ${width} px, each part fits and has no serious axe finding`, async (t) => {
    const page = await visit(t, demo, 'mint', { colorScheme, viewport: { width, height: 800 } });
    await page.evaluate(axe.source);
    const readied = {
      async Mint() {
        await type(page, 'How many', '5');
        await press(page, 'Mint');
      },
      Inspect: () => type(page, 'ID', '738529527931269000'),
      Choose: () => pick(page, 'A 64-bit integer'),
      async Offline() {
        await page.getByLabel('Cut the network').check();
        for (let round = 0; round < 7; round++) await press(page, 'Issue 10');
        await shows(page, '#till-refusal', /go online/);
      },
      async Console() {
        await demo.lease('demo', { ms: 30_000 });
        await unlock(page);
        await pick(page, /^demo Snowflakes/);
        await page.locator('.timeline').waitFor();
      },
      Race: () => shows(page, '.lane', /Not run/),
    };
    for (const [part, ready] of Object.entries(readied)) {
      await go(page, part);
      await shows(page, 'nav [aria-current]', part);
      await ready();
      const { violations } = await page.evaluate(() => axe.run({ preload: false, resultTypes: ['violations'] }));
      const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
      assert.deepEqual(
        serious.map(({ id, nodes }) => [part, id, nodes.map(({ html }) => html).join()]),
        [],
      );
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${part} is too wide`);
    }
  });
}
