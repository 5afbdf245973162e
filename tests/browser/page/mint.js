import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { publicCodes } from 'mintid/codes';
import { OUTAGES } from '../../support/gateway.js';
import { demo, legend, pick, press, runSnippet, shows, showsInTime, textOf, type, unfold, visit } from './visitor.js';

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
    Series: /^INV-\d{4}-\d{5}$/,
    'Nano ID': /^[\w-]{21}$/,
    TypeID: /^user_[\da-z]{26}$/,
  };
  for (const [name, pattern] of Object.entries(formats)) {
    await pick(page, name);
    await shows(page, '#mint-first', pattern);
    const printed = await runSnippet(await textOf(page, '#mint-code pre'));
    assert.match(printed.replace(/^(\d+)n$/, '$1'), pattern);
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
  await shows(page, '#mint-status.problem', /prefix/);
  assert.equal(await page.locator('#mint-first').textContent(), '');
});

for (const [outage, cause] of Object.entries(OUTAGES)) {
  test(`Mint shows no old ID as new when the server is ${outage}, and says when it is back`, async (t) => {
    const page = await visit(t, demo, 'mint', { clock: Date.now() });
    // The first fails on the way to a token, and the second on the way to an ID.
    for (const format of ['Ticket', 'Series']) {
      await pick(page, 'UUIDv4');
      await page.gateway.set(outage);
      await pick(page, format);
      if (outage === 'hanging') await shows(page, '#mint-status.waiting', /Asking the server/);
      assert.equal(await textOf(page, '#mint-first'), '');
      assert.ok(await page.locator('#mint-download').isHidden());
      await showsInTime(page, '#mint-status.problem', cause);
      await page.gateway.set('up');
      await showsInTime(page, '#mint-status.outcome', /answers again/);
      await press(page, 'Mint');
      await shows(page, '#mint-first', /^(INV-.*)?\d+$/);
      assert.equal(await textOf(page, '#mint-status'), '');
    }
  });
}

test('a slow answer does not replace the IDs of a later choice', async (t) => {
  const page = await visit(t, demo, 'mint');
  const held = Promise.withResolvers();
  await page.route('**/numbers', (route) => held.resolve(route));
  await pick(page, 'Series');
  const route = await held.promise;
  await pick(page, 'ULID');
  await Promise.all([page.waitForEvent('requestfinished'), route.continue()]);
  await page.waitForTimeout(100);
  assert.match(await textOf(page, '#mint-first'), /^[\dA-Z]{26}$/);
});

async function mintFrom(page, source, token) {
  await type(page, 'Source', source);
  await type(page, 'Token for that source', token);
  await press(page, 'Mint');
}

test("Mint takes any token on the demo server, and names the source's true kind", async (t) => {
  const [cached, snowflakes] = [
    await demo.newSource({ kind: 'sequence' }),
    await demo.newSource({ kind: 'snowflake' }),
  ];
  const [full, mintOnly] = [await demo.token('a', ['*']), await demo.token('b', ['*'], ['mint'])];
  const page = await visit(t, demo, 'mint');
  await pick(page, 'Ticket');
  await shows(page, '#mint-form', /scope lease.*With mint/s);
  await mintFrom(page, cached, full);
  await shows(page, '#mint-note', `${cached} is a cached sequence, not a strict sequence.`);
  assert.deepEqual([await textOf(page, '#mint-name'), await textOf(page, '#mint-first')], ['Sequence', '1']);
  await mintFrom(page, snowflakes, full);
  await shows(page, '#mint-name', /^Snowflake$/);
  assert.equal((await legend(page, '#mint-bits')).length, 3);

  await mintFrom(page, cached, mintOnly);
  await shows(page, '#mint-note', /may mint but not lease/);
  assert.equal(await textOf(page, '#mint-name'), 'Minted by the server');
  assert.match(await runSnippet(await textOf(page, '#mint-code pre'), mintOnly), /^\[ '\d+' \]$/);
  await pick(page, 'Sequence');
  await shows(page, '#mint-note', /Press Mint/);
  await mintFrom(page, 'demo-tickets', mintOnly);
  await shows(page, '#mint-name', /^Ticket$/);
  await mintFrom(page, 'demo-series', full);
  await shows(page, '#mint-status.problem', /series/);
  await mintFrom(page, 'absent', full);
  await shows(page, '#mint-status.problem', /Check the name/);
  await type(page, 'Source', cached);
  assert.equal(await textOf(page, '#mint-status'), '');
});

test('Mint says when a stored reserve or a known ref has answered, and refuses a count in plain words', async (t) => {
  const page = await visit(t, demo, 'mint');
  await pick(page, 'Offline Snowflake');
  await shows(page, '#mint-note', /reserve, which has 7 days left\.$/);
  await mintFrom(page, '', 'wrong');
  await shows(page, '#mint-note', /reserve.*no token was needed or checked/);
  for (const count of ['0', '1,000,000', '1.5']) {
    await type(page, 'How many', count);
    await press(page, 'Mint');
    await shows(page, '#mint-status.problem', `The count is ${count}. It must be a whole number from 1 to 10,000.`);
  }

  await type(page, 'Token for that source', '');
  await pick(page, 'Series');
  await shows(page, '#mint-first', /^INV/);
  await type(page, 'Key', "o'hara");
  await type(page, 'Ref', 'order-1');
  await press(page, 'Mint');
  await shows(page, '#mint-code', /order-1/);
  await press(page, 'Mint');
  await shows(page, '#mint-note', /None was spent now/);
  assert.match(await textOf(page, '#mint-first'), /-00001$/);
  assert.match(await runSnippet(await textOf(page, '#mint-code pre')), /-00001$/);
});

test("Mint finds a series' number whose reply was lost, and leaves no gap", async (t) => {
  const source = await demo.newSource({ kind: 'series', format: 'R-{n:4}' });
  const page = await visit(t, demo, 'mint');
  await pick(page, 'Series');
  await shows(page, '#mint-first', /^INV/);
  await page.route('**/numbers', (route) => route.fetch().then(() => route.abort()));
  await mintFrom(page, source, await demo.token('a', [source]));
  await shows(page, '#mint-status', /cannot be reached|try again/);
  await page.unrouteAll({ behavior: 'wait' });
  await press(page, 'Mint');
  await shows(page, '#mint-note', /reply was lost/);
  assert.equal(await textOf(page, '#mint-first'), 'R-0001');
  assert.doesNotMatch(await textOf(page, '#mint-code'), /ref:/);
  await press(page, 'Mint');
  await shows(page, '#mint-first', /^R-0002$/);
});

test('Mint names the true cause of a refusal', async (t) => {
  const source = await demo.newSource({ kind: 'sequence', blocked: ['eve'] });
  const page = await visit(t, demo, 'mint');
  await pick(page, 'Sequence');
  await shows(page, '#mint-first', /\d/);
  for (const [name, token, cause] of [
    [source, '', `No token was given, and ${source} cannot be used without one`],
    [source, await demo.token('eve', [source], ['lease']), /blocked/],
    [source, await demo.token('a', ['orders']), `The token is for "orders", and not for ${source}`],
    ['ordrs', await demo.token('a', ['orders']), /is for "orders", and not for ordrs; check the name/],
    ['demo-invoces', '', /No token was given, and demo-invoces .* Check the name/],
  ]) {
    await mintFrom(page, name, token);
    assert.doesNotMatch(await shows(page, '#mint-status.problem', cause), /lacks/);
  }
  await mintFrom(page, await demo.newSource({ kind: 'sequence', public: true }), '');
  await shows(page, '#mint-note', /^Anyone may mint/);
});

test("Mint shows a running number's public code", async (t) => {
  const page = await visit(t, demo, 'mint');
  assert.ok(await page.locator('#mint-public').isHidden());
  await pick(page, 'Sequence');
  const number = await shows(page, '#mint-first', /^\d+$/);
  await unfold(page, 'Its public code');
  await shows(page, '#mint-public .id', /^\w{8}$/);
  await page.getByLabel('Secret').fill('short');
  await shows(page, '#mint-public .problem', /32/);
  const secret = 'a secret of more than thirty-two characters';
  await page.getByLabel('Secret').fill(secret);
  const code = await shows(page, '#mint-public .id', /\w/);
  assert.equal(publicCodes({ secret }).decode(code), BigInt(number));
  assert.equal(await runSnippet(await textOf(page, '#mint-public pre'), '', { CODES_SECRET: secret }), code);
});
