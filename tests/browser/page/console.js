import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { mapFew } from '../../../pkg/src/admin/batches.ts';
import { eventually } from '../../support/checks.js';
import { mintid } from '../../support/cli.js';
import { OUTAGES } from '../../support/gateway.js';
import { ADMIN_TOKEN, scratchFolder, startServer } from '../../support/server.js';
import {
  demo,
  deployed,
  go,
  hides,
  input,
  pick,
  press,
  select,
  shows,
  showsInTime,
  textOf,
  type,
  unfold,
  unlock,
  visit,
} from './visitor.js';

const DAY_MS = 86_400_000;
const DEVICES = { kind: 'snowflake', offline: { workers: 100, maxMs: 30 * DAY_MS } };

const described = (name) => demo.ok('GET', `/v1/sources/${name}`);

async function consoleOn(t, name, options) {
  const page = await visit(t, demo, 'console', options);
  await unlock(page);
  await select(page, name);
  return page;
}

/** Presses a button that asks first, checks the plan, and agrees. */
async function agree(page, button, plan, action = button.replace('…', '')) {
  await press(page, button);
  await shows(page, 'dialog', plan);
  await press(page.locator('dialog'), action);
  await hides(page, 'dialog');
}

test('the console shows leases and what is spent, and keeps its token in memory', async (t) => {
  await demo.define('small', { kind: 'sequence', max: '1000' });
  await demo.lease('small', { count: 250 });
  const page = await visit(t, demo, 'console');
  await type(page, 'Admin token', 'wrong');
  await press(page, 'Unlock');
  await shows(page, '#console-status.problem', /token/);
  await unlock(page);

  await shows(page, '#console-sources label', /^smallSequence · 25% spent/);
  await select(page, 'small');
  await demo.lease('small', { count: 250 });
  await shows(page, '#console-detail', /Spent50%Next number501Left500/);

  await select(page, 'demo');
  await press(page, 'Run six holders for 20 s');
  await page.locator('.track:has(.live)').nth(2).waitFor();
  const { worker } = await demo.lease('demo-devices', { offline: true, ms: 86_400_000 });
  await select(page, 'demo-devices');
  await shows(page, '.timeline code', new RegExp(`^${worker}$`));

  const kept = [await page.context().storageState({ indexedDB: true }), await page.content(), page.url()];
  kept.push(await page.evaluate(() => [{ ...sessionStorage }, [...document.forms].map((form) => form.token?.value)]));
  assert.ok(!JSON.stringify(kept).includes(ADMIN_TOKEN));
  await press(page, 'Lock');
  assert.doesNotMatch(await textOf(page, '#console'), /demo|small/);
  await unlock(page);
  await page.reload();
  await shows(page, '#console-unlock', /needs the admin token/);
});

test('without --demo, Mint takes a source and a token that were made in the console', async (t) => {
  const page = await visit(t, await startServer(t), 'console');
  await unlock(page);
  await shows(page, '#console-name', /No sources yet/);
  await type(page, 'Name', ' invoices ');
  await page.getByLabel('Start from').selectOption('Invoice numbers');
  await press(page, 'Create source');
  await shows(page, '#source-status', /invoices is ready/);
  await type(page, 'Subject', 'till-7');
  await press(page, 'Create token');
  const token = await shows(page, '#token-made pre', /\./);

  await go(page, 'Mint');
  await pick(page, 'Sequence');
  await shows(page, '#mint-note', /give a token/);
  await type(page, 'Source', 'invoices');
  await type(page, 'Token for that source', token);
  await press(page, 'Mint');
  await shows(page, '#mint-first', /^1001$/);
});

test('creating a source that exists changes nothing, and leads to an edit that keeps the other keys', async (t) => {
  const name = await demo.newSource({ kind: 'sequence', max: '5000', maxPerDay: '100', public: true });
  const before = await described(name);
  const page = await consoleOn(t, 'demo');
  await type(page, 'Name', name);
  await page.getByLabel('Start from').selectOption('Invoice numbers');
  await press(page, 'Create source');
  await shows(page, '#source-status', /already exists, and was not changed/);
  assert.deepEqual(await described(name), before);

  await press(page, 'Edit it');
  await page.locator('#edit-form textarea:focus').waitFor();
  const editor = input(page, 'The keys that may change');
  const definition = JSON.parse(await editor.inputValue());
  assert.deepEqual(Object.keys(definition).sort(), ['max', 'maxPerDay', 'public', 'quota']);
  assert.deepEqual(
    { ...JSON.parse(await textOf(page, '#console-fixed')), ...definition, name, state: before.state },
    before,
  );
  await editor.fill(JSON.stringify({ ...definition, stripes: 4 }));
  await press(page, 'Save…');
  await shows(page, '#edit-form .problem', /would change nothing\. Stripes stays 1/);
  await editor.fill(JSON.stringify({ ...definition, step: 2 }));
  await press(page, 'Save…');
  await shows(page, '#edit-form .problem', /step/);
  await editor.fill(JSON.stringify({ ...definition, max: '9000', public: undefined }));
  await demo.ok('PATCH', `/v1/sources/${name}`, { maxPerDay: '200' });
  await page.waitForResponse(`**/${name}/leases`);
  await agree(page, 'Save…', /max50009000publictruefalse/, 'Change');
  const { max, maxPerDay, public: isPublic } = await described(name);
  assert.deepEqual([max, maxPerDay, isPublic], ['9000', '200', false]);
  await eventually(async () => /"maxPerDay": "200"/.test(await editor.inputValue()));
});

test('each operation shows its plan, and happens only when that is agreed to', async (t) => {
  const name = await demo.newSource({ kind: 'sequence', max: '100000', maxPerDay: '1000' });
  const page = await consoleOn(t, name);
  await unfold(page, 'Operations');
  await type(page, 'Skip every number up to', '100,000');
  await press(page, 'Advance…');
  await shows(page, 'dialog', /100,000 numbers will be skipped for good\.This exhausts it/);
  await press(page, 'Cancel');
  assert.equal((await described(name)).state.next, '1');
  await type(page, 'Skip every number up to', '5,000');
  await agree(page, 'Advance…', /Next number15,001/);
  await shows(page, '#console-detail', /Next number5,001/);

  await type(page, 'Number of stripes', '3');
  await agree(page, 'Restripe…', /stripes13/);
  await shows(page, '#console-detail', /Stripes, in generation 1/);

  await agree(page, 'Pause…', /grant nothing/);
  await shows(page, '#console-detail', /Paused/);
  assert.equal((await described(name)).state.paused, true);
  await agree(page, 'Resume…', /grant again/);
  const { first } = await demo.lease(name, { count: 1 });
  await agree(page, 'Retire…', /Its marks stay/);
  await shows(page, '#console-detail', /Retired/);
  await shows(page, '#console-sources', /retired/);

  await agree(page, 'Bring back…', /It spends nothing/);
  await hides(page, '#revive-form');
  assert.equal((await described(name)).maxPerDay, '1000');
  assert.ok(Number((await described(name)).state.next) > Number(first));
});

test('the console blocks a subject, and finds the lease of an ID', async (t) => {
  const name = await demo.newSource({ kind: 'sequence' });
  const token = await demo.token('eve', [name]);
  await demo.lease(name, { count: 100 }, token);
  await demo.lease(name, { count: 100 });
  const page = await consoleOn(t, name);
  await unfold(page, 'Find the lease');
  for (const [id, found] of [
    [' "42" ', /1 to 100100eve/],
    ['201', /No lease on record/],
    ['4x', /whole number/],
  ]) {
    await type(page, 'ID', id);
    await press(page, 'Find');
    await shows(page, '#find-form', found);
  }

  const status = async () => (await demo.request('POST', `/v1/sources/${name}/leases`, { token })).status;
  await unfold(page, 'Blocked subjects');
  await type(page, 'Subject to block', 'eve');
  await agree(page, 'Block…', /blockedNone\["eve"\]/);
  assert.equal(await status(), 403);
  await agree(page, 'Unblock eve', /Unblock eve on/, 'Unblock');
  assert.equal(await status(), 200);
});

test("the console shows a series' keys and register, and advances one counter", async (t) => {
  const name = await demo.newSource({ kind: 'series', format: '{key}-{n:3}' });
  const issue = (key, ref) => demo.ok('POST', `/v1/sources/${name}/numbers`, { key, ref });
  for (let order = 1; order <= 52; order++) await issue('acme', `order-${order}`);
  await issue('zeta', 'only');
  const page = await consoleOn(t, name);
  await shows(page, '#keys-form', /acmeAll time52.*zetaAll time1/);
  await press(page, 'acme');
  await shows(page, '#register-form tbody tr:last-child', /^acme-050acmeorder-50/);
  await press(page, 'Show more');
  await shows(page, '#register-form tbody tr:nth-child(52)', /^acme-052/);

  await unfold(page, 'Operations');
  await type(page, 'Skip every number up to', '99');
  await type(page, 'Of key', 'zeta');
  await agree(page, 'Advance…', /key "zeta".*Next number2100.*98 numbers will be skipped/);
  await press(page, 'zeta');
  await shows(page, '#register-form', /zeta-001.*2 to 99 skipped/);
  assert.equal((await issue('zeta', 'next')).text, 'zeta-100');
});

test('the backup that the console downloads restores onto another server', async (t) => {
  await deployed.define('kept', { kind: 'series' });
  const issue = (server, ref) => server.ok('POST', '/v1/sources/kept/numbers', { ref });
  const issued = await issue(deployed, 'order-1');
  const [page, fresh] = await Promise.all([visit(t, deployed, 'console'), startServer(t)]);
  await unlock(page);
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Download a backup')]);
  const file = join(scratchFolder(), download.suggestedFilename());
  await download.saveAs(file);
  const { status, stderr } = await mintid(fresh, ['restore', file, '--skip', '1000']);
  assert.equal(status, 0, stderr);
  assert.deepEqual(await issue(fresh, 'order-1'), issued);
});

test('the console searches among 2,000 sources, and asks about few of them', async (t) => {
  // Creating so many would take a minute, so only the listing has them.
  const sources = Array.from({ length: 2_000 }, (_, index) => ({ name: `shop-${index + 1_000}`, kind: 'sequence' }));
  await demo.define('shop-2999', { kind: 'sequence', start: '77' });
  const page = await visit(t, demo, 'console');
  const asked = new Set();
  await page.route('**/v1/sources?*', (route) => {
    const isSecond = route.request().url().includes('after=');
    return route.fulfill({
      json: { sources: sources.slice(isSecond * 1_000).slice(0, 1_000), next: isSecond ? null : 'shop-1999' },
    });
  });
  await page.route('**/v1/sources/shop-1*', async (route) => {
    const name = new URL(route.request().url()).pathname.split('/').at(-1);
    asked.add(name);
    await route.fulfill({ json: { ...(await described('shop-2999')), name } });
  });
  await unlock(page);
  await shows(page, '#console-count', /^2,000 sources\. 30 are shown/);
  await eventually(() => asked.size === 30);
  await type(page, 'Search', ' SHOP-299');
  await shows(page, '#console-count', /^10 of 2,000 sources match\.$/);
  await select(page, 'shop-2999');
  await shows(page, '#console-detail', /Next number77/);
  assert.equal(asked.size, 30);
});

test('every live lease is drawn, however many came after it', async (t) => {
  const name = await demo.newSource(DEVICES);
  for (let device = 0; device < 3; device++) await demo.lease(name, { offline: true, ms: DAY_MS });
  const { worker } = await demo.lease(name, { ms: 60_000 });
  await mapFew(Array.from({ length: 200 }), () => demo.lease(name, { ms: 1 }));
  for (let holder = 0; holder < 17; holder++) await demo.lease(name, { ms: 50_000 });
  const page = await consoleOn(t, name);
  await shows(page, '#console-detail', /Online workers18 in use.*Offline workers3 in use/);
  const live = (pool) => page.getByRole('group', { name: `${pool} leases` }).locator('code:has(+ .track .live)');
  assert.deepEqual([await live('Online').count(), await live('Offline').count()], [18, 3]);
  assert.ok((await live('Online').allTextContents()).includes(String(worker)));
});

test('input, focus and selected text survive a refresh', async (t) => {
  const name = await demo.newSource({ kind: 'sequence' });
  const page = await consoleOn(t, name, { clock: Date.now() });
  await type(page, 'Search', '');
  await type(page, 'For sources', 'demo');
  await type(page, 'Subject', 'till-7');
  await demo.define('a-newcomer', { kind: 'sequence' });
  await page.clock.fastForward(30_000);
  await showsInTime(page, '#console-sources', /a-newcomer/);
  await page.keyboard.type('b');
  await page.keyboard.press('Enter');
  await shows(page, '#token-made', /^For till-7b on demoCopy/);

  await pick(page, new RegExp(`^${name} `));
  await page.locator('#console-sources :checked').focus();
  await page.getByText('cached', { exact: true }).evaluate((text) => getSelection().selectAllChildren(text));
  await demo.define('a-second', { kind: 'sequence' });
  await demo.lease(name, { count: 7 });
  await page.clock.fastForward(30_000);
  await showsInTime(page, '#console-sources', /a-second/);
  await shows(page, '#console-detail', /Next number8/);
  assert.equal(await page.evaluate(() => String(getSelection())), 'cached');
  await shows(page, 'label:has(:focus)', name);
});

for (const [outage, cause] of Object.entries(OUTAGES)) {
  test(`the console marks its figures as stale while the server is ${outage}`, async (t) => {
    const name = await demo.newSource({ kind: 'sequence' });
    const page = await consoleOn(t, name, { clock: Date.now() });
    await unfold(page, 'Operations');
    await press(page, 'Pause…');
    await page.gateway.set(outage);
    await press(page.locator('dialog'), 'Pause');
    await showsInTime(page, '#console-source.stale .staleness', /^Stale: last updated \d+ seconds? ago/);
    await showsInTime(page, '#console-source .problem', cause);
    await showsInTime(page, 'dialog .problem', /may have been done all the same.*cannot be reached/);
    await press(page, 'Cancel');

    await demo.lease(name, { count: 41 });
    await page.gateway.set('up');
    await showsInTime(page, '#console-source:not(.stale)', /Next number42/);
    await hides(page, '#console-source .problem');

    await type(page, 'Search', 'demo-tickets');
    await page.gateway.set(outage);
    await pick(page, /^demo-tickets/);
    assert.equal(await textOf(page, '#console-detail'), '');
  });
}

test('a wait, stripes, a subject named admin and the last numbers are shown truly, on a slow clock', async (t) => {
  const [lost, file] = [await startServer(t), join(scratchFolder(), 'ids.backup')];
  await lost.define('restored', DEVICES);
  assert.equal((await mintid(lost, ['backup', file])).status, 0);
  assert.equal((await mintid(demo, ['restore', file, '--source', 'restored'])).status, 0);
  const striped = await demo.newSource({ kind: 'sequence', stripes: 2 });
  const nearlySpent = await demo.newSource({ kind: 'sequence' });
  await demo.ok('POST', `/v1/sources/${nearlySpent}/advance`, { past: String(2n ** 63n - 40n) });
  await demo.lease(striped, { count: 10 });
  const { first } = await demo.lease(striped, { count: 10 }, await demo.token('admin', [striped]));
  const [{ at }] = (await demo.ok('GET', `/v1/sources/${striped}/leases`)).leases;

  const page = await consoleOn(t, 'restored', { clock: Date.now() - 600_000 });
  await shows(page, '#console-detail', /After a restore: no new offline lease for 30 days/);
  await select(page, nearlySpent);
  await shows(page, '#console-detail', /Spent> 99\.99%.*Left39Order/);
  await select(page, striped);
  const time = new Date(at).toISOString().slice(0, 19).replace('T', ' ');
  await shows(page, '#console-detail tr', `${first} to ${Number(first) + 18} in steps of 210admin${time} UTC`);
  assert.deepEqual(await page.locator('#console-detail td .badge').allTextContents(), ['Admin token']);
});

test("the console shows the journal's health, and a source's room below its ceiling", async (t) => {
  const journal = scratchFolder();
  const server = await startServer(t, { args: ['--journal', journal] });
  await server.define('orders', { kind: 'sequence' });
  await server.lease('orders', { count: 10 });
  const { room } = (await server.ok('GET', '/v1/sources/orders')).state.journal;
  await eventually(async () => (await server.ok('GET', '/v1/journal')).status === 'ok');
  const page = await visit(t, server, 'console');
  await unlock(page);
  await shows(page, '#journal-health', /The journal has every source/);
  await shows(page, '#journal-health', `Its owner is ${(await server.ok('GET', '/v1/journal')).owner.label}, since`);
  await shows(page, '#console-detail', `Room below its ceiling: ${Number(room).toLocaleString('en')} numbers.`);

  rmSync(join(journal, 'server'));
  rmSync(join(journal, 'server~'), { recursive: true });
  await press(page, 'Lock');
  await unlock(page);
  await shows(page, '#journal-health .warning', /grants nothing.*mintid journal attach/);
});

async function csvOf(page) {
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Download CSV')]);
  return readFileSync(await download.path(), 'utf8');
}

test('a key that looks like another opens its own rows', async (t) => {
  const name = await demo.newSource({ kind: 'series' });
  await demo.ok('POST', `/v1/sources/${name}/numbers`, { key: 'acme', ref: 'theirs' });
  const page = await visit(t, demo, 'console');
  // Only an earlier release could start such counters, so the listing alone has them.
  const twins = { 'acme ': '"acme "', 'acme\r': '"acme\\r"', 'acme\u200b': '"acme\\u200b"' };
  await page.route(`**/${name}/keys?*`, async (route) => {
    const { keys } = await (await route.fetch()).json();
    await route.fulfill({ json: { keys: [...keys, ...Object.keys(twins).map((key) => ({ ...keys[0], key }))] } });
  });
  await unlock(page);
  await select(page, name);
  for (const [key, shown] of Object.entries(twins)) {
    await press(page, 'acme');
    await shows(page, '#register-form', /theirs/);
    const asks = (request) => new URL(request.url()).searchParams.get('key') === key;
    await Promise.all([page.waitForRequest(asks), press(page, shown)]);
    await shows(page, '#register-form', /No number matches/);
  }
  await page.unrouteAll({ behavior: 'wait' });
});

test('the register finds a ref under any key, follows the series or says that it is stale, and downloads whole', async (t) => {
  const name = await demo.newSource({ kind: 'series', format: '{key}-{n}' });
  const issue = (key, ref) => demo.ok('POST', `/v1/sources/${name}/numbers`, { key, ref });
  for (const key of ['acme', 'zeta']) await issue(key, 'Müller-1');
  await issue('zeta', 'other');
  const page = await consoleOn(t, name, { clock: Date.now() });
  await type(page, 'Ref', ' Müller-1 ');
  await press(page, 'Show register');
  await shows(page, '#register-form', /acme-1acme.*zeta-1zeta/);
  assert.match(await csvOf(page), /^\ufeff"text".*\r\n"acme-1".*Müller-1.*\r\n"zeta-1".*\r\n$/);

  // A key that sorts first takes the row of another.
  await issue('able', 'new');
  await showsInTime(page, '#keys-form', /able.*acme/);
  await press(page, 'able');
  await shows(page, '#register-form', /able-1ablenew/);
  await page.route('**/numbers?*', async (route) => route.continue({ url: `${route.request().url()}&limit=1` }));
  await type(page, 'Key', 'zeta');
  assert.match(await csvOf(page), /^\ufeff"text".*\r\n"zeta-1".*\r\n"zeta-2".*\r\n$/);
  await page.gateway.set('502');
  for (const form of ['#keys-form', '#register-form']) await showsInTime(page, `${form} .staleness`, /^Stale/);
});

test('a retired series can be read, and one action brings it back', async (t) => {
  const name = await demo.newSource({
    kind: 'series',
    format: 'R/{yyyy}/{n:3}',
    reset: 'year',
    timeZone: 'Asia/Tokyo',
  });
  const issue = async (ref) => (await demo.ok('POST', `/v1/sources/${name}/numbers`, { key: 'acme', ref })).text;
  const first = await issue('order-1');
  await demo.ok('DELETE', `/v1/sources/${name}`);
  const page = await consoleOn(t, 'demo');
  await type(page, 'Name', name);
  await press(page, 'Create source');
  await shows(page, '#source-status', /is retired, and was not changed/);
  await press(page, 'Show it');
  await shows(page, '#console-detail', /Retired/);
  await shows(page, '#console-fixed', /Asia\/Tokyo/);
  await press(page, 'acme');
  await shows(page, '#register-form', first);
  assert.ok(await page.getByText('Operations').isHidden());
  await agree(page, 'Bring back…', /go on above/);
  await shows(page, '#console-name:focus', name);
  assert.match(await issue('order-2'), /002$/);
});

test("a plan has the server's words on holders, anonymous callers and quotas, and closes on Escape or Back", async (t) => {
  const name = await demo.newSource({ kind: 'sequence', public: true, quota: { numbers: '1000' } });
  await demo.lease(name, { count: 100 }, await demo.token('eve', [name]));
  const page = await visit(t, demo, 'mint');
  await go(page, 'Console');
  await unlock(page);
  await select(page, name);
  for (const title of ['Operations', 'Blocked subjects']) await unfold(page, title);
  for (const [label, text, step, topic] of [
    ['Skip every number up to', '5000', { advance: { past: '5000' } }, /hold/i],
    ['Subject to block', 'eve', { set: { blocked: ['eve'] } }, /no token|without a token|anonymous/i],
    ['Number of stripes', '4', { stripes: { count: 4 } }, /quota/i],
  ]) {
    const { warnings } = await demo.ok('POST', `/v1/sources/${name}/plan`, step);
    await type(page, label, text);
    await page.keyboard.press('Enter');
    const plan = await shows(page, 'dialog', topic);
    for (const warning of warnings) assert.ok(plan.includes(warning.slice(1)), warning);
    assert.doesNotMatch(plan, /Every later number|nothing more|serves throughout/);
    await page.keyboard.press('Escape');
    await hides(page, 'dialog');
  }
  await page.keyboard.press('Enter');
  await shows(page, 'dialog', /Restripe/);
  await page.goBack();
  await hides(page, 'dialog');
  const { stripes, blocked, state } = await described(name);
  assert.deepEqual([stripes, blocked, state.next], [1, undefined, '101']);
});

test("the console shows each region and the day's use of a cap, and changes the regions by keyboard", async (t) => {
  const name = await demo.newSource({ kind: 'sequence', regions: ['weur', 'enam'], maxPerDay: '100000' });
  await demo.lease(name, { count: 250 });
  const page = await consoleOn(t, name);
  await shows(page, '#console-detail', /Today, in UTC250of a cap of 100,000/);
  await shows(page, '#console-detail tr', /^(weur|enam)Up1100%$/);
  await unfold(page, 'Operations');
  assert.ok(await page.locator('#restripe-form').isHidden());
  await page.getByRole('checkbox', { name: 'apac', exact: true }).press('Space');
  await page.waitForResponse(`**/${name}/leases`);
  await page.keyboard.press('Enter');
  await shows(page, 'dialog', /regions.*apac/);
  for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  await shows(page, '#console-detail tr', /^apacUp00%$/);
  assert.deepEqual((await described(name)).regions, ['weur', 'enam', 'apac']);

  await page.route(`**/${name}?*`, async (route) => {
    const json = { ...(await described(name)), warnings: ['apac cannot be reached'] };
    json.state.regions.find(({ region }) => region === 'apac').up = false;
    await route.fulfill({ json });
  });
  await shows(page, '#console-detail tr', /^apacDown/);
  await shows(page, '#console-detail .warning', /cannot be reached/);
  await page.unrouteAll({ behavior: 'wait' });
});
