import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertRising, assertUnique, eventually } from '../../support/checks.js';
import { OUTAGES } from '../../support/gateway.js';
import { startServer } from '../../support/server.js';
import { demo, deployed, hides, press, runSnippet, shows, showsInTime, textOf, type, visit } from './visitor.js';

const invoiceNumbers = async (page) => (await page.locator('#till-invoices td code').allTextContents()).map(BigInt);
const stock = async (page) => Number(await shows(page, '#till-left', /\d/));
const refills = (page) => eventually(async () => (await stock(page)) >= 60);
const cut = (page, isCut = true) => page.getByLabel('Cut the network').setChecked(isCut);

/** Presses a button that issues, and returns what came of it. */
async function issue(page, button = 'Issue') {
  await press(page, button);
  await page.locator('#till-form:not([data-busy])').waitFor();
  return textOf(page, '#till-outcome');
}

async function issueTens(page, rounds) {
  for (let round = 0; round < rounds; round++) assert.match(await issue(page, 'Issue 10'), /^Issued 10 invoices/);
}

/** A till with a full reserve, whose page is saved. */
async function openTill(t, options) {
  const page = await visit(t, demo, 'offline', options);
  await shows(page, '#till-installed', /This page is saved/);
  assert.equal(await stock(page), 60);
  return page;
}

async function connect(page, source, token) {
  await type(page.locator('#till-access'), 'Sequence', source);
  await type(page, 'Token', token);
  await press(page, 'Connect');
}

async function secondTab(page) {
  const other = await page.context().newPage();
  await other.goto(page.url());
  await stock(other);
  return other;
}

/** A till with a full reserve of a new sequence, on a server that is no demo. */
async function ownTill(t, server = deployed) {
  const source = await server.newSource({ kind: 'sequence', start: '1001' });
  const token = await server.token('till', [source]);
  const page = await visit(t, server, 'offline');
  await connect(page, source, token);
  await refills(page);
  await shows(page, '#till-installed', /This page is saved/);
  return { page, source, token };
}

async function saysNothingAmiss(page) {
  await refills(page);
  for (const part of ['#till-standing', '#till-access', '#till-outcome.problem']) await hides(page, part);
  await shows(page, '#till-network', /Online/);
}

test('the invoice app loses no number in reloads with the network off, runs out, and refills', async (t) => {
  const page = await openTill(t);
  await page.context().setOffline(true);
  for (let reloads = 0; reloads < 5; reloads++) {
    await page.reload();
    assert.equal(await stock(page), 60 - reloads);
    await issue(page);
  }
  await shows(page, '#till-network', /Offline/);
  await issueTens(page, 5);
  assert.match(await issue(page, 'Issue 10'), /^Issued 5 of 10: \d+ to \d+\. No numbers are in stock\.$/);
  const numbers = (await invoiceNumbers(page)).reverse();
  assertRising(numbers);
  assert.deepEqual([numbers.length, numbers.at(-1) - numbers[0]], [60, 59n]);
  await shows(page, '#till-standing', /^No server: this device has no network\. Empty\./);

  await page.context().setOffline(false);
  await refills(page);
  await shows(page, '#till-outcome.outcome', /^Issued 5 of 10: \d+ to \d+\.$/);
  assert.match(await issue(page), /^Issued 1 invoice: \d+\.$/);
  assert.match(await runSnippet(await textOf(page, '#till-code pre')), /^\d+n$/);
});

test('two tabs share the reserve and the switch, and list every invoice newest first', async (t) => {
  const page = await openTill(t);
  const other = await secondTab(page);
  await cut(other);
  await shows(page, '#till-network', /Offline/);
  await issue(page);
  await issueTens(other, 1);
  await shows(page, '#till-invoices p', /^11 issued/);
  await type(page, 'Customer', 'The latest');
  await issue(page);
  for (const tab of [page, other]) await shows(tab, '#till-invoices tbody tr:first-child', /The latest/);
  await Promise.all([issueTens(page, 2), issueTens(other, 2)]);
  await shows(page, '#till-invoices p', /^52 issued/);
  assert.equal(assertUnique([await invoiceNumbers(page)]), 52);
  await shows(other, '#till-standing', /filled when the server is back/);
  await cut(other, false);
  await refills(other);
});

test('a double click, a blank customer and full storage spend no number', async (t) => {
  const page = await openTill(t);
  await page.getByRole('button', { name: 'Issue', exact: true }).dblclick({ delay: 100 });
  await shows(page, '#till-outcome', /^Issued 1 invoice/);
  await type(page, 'Customer', '   ');
  assert.equal(await issue(page), 'Nothing was issued. Name the customer.');
  await type(page, 'Customer', 'Ada');
  await page.evaluate(() => {
    for (let size = 1 << 22; size >= 1; size >>= 1) {
      try {
        localStorage.setItem('filler', (localStorage.getItem('filler') ?? '') + 'x'.repeat(size));
      } catch {}
    }
  });
  assert.match(await issue(page), /^Nothing was issued\. This browser's storage is full/);
  await page.evaluate(() => localStorage.removeItem('filler'));
  await issue(page);
  const [second, first, ...rest] = await invoiceNumbers(page);
  assert.deepEqual([second - first, rest], [1n, []]);
});

for (const outage of Object.keys(OUTAGES)) {
  test(`the invoice app is offline when the server is ${outage}, reloads, and recovers`, async (t) => {
    const page = await openTill(t, { clock: Date.now() });
    await shows(page, '#till-network', /Online/);
    await page.gateway.set(outage);
    await showsInTime(page, '#till-network', /Offline/);
    const asked = [];
    page.context().on('request', (request) => request.serviceWorker() && asked.push(new URL(request.url()).pathname));
    await page.reload();
    assert.deepEqual(asked, ['/'], 'only the page itself waits for the server');
    assert.notEqual(await textOf(page, '#till-network'), 'Online');
    await showsInTime(page, '#till-network', /Offline/);
    await issueTens(page, 6);
    assert.match(await issue(page), /No numbers are in stock/);
    // Long enough for the client's own pauses between tries to grow.
    await page.clock.runFor(120_000);

    await page.gateway.set('up');
    await showsInTime(page, '#till-network', /Online/);
    await refills(page);
    await hides(page, '#till-outcome');
  });
}

test('the invoice app tells a missing, wrong or expired token from a missing network', async (t) => {
  const source = await deployed.newSource({ kind: 'sequence', start: '1001' });
  const [token, expired] = [
    await deployed.token('till', [source]),
    await deployed.token('till', [source], ['lease'], 1),
  ];
  const page = await visit(t, deployed, 'offline');
  await shows(page, '#till-access', /give a token/);
  await connect(page, source, 'wrong');
  await shows(page, '#till-access-status.problem', /The token is wrong/);
  await connect(page, source, token);
  await hides(page, '#till-access');
  assert.equal(await issue(page), 'Issued 1 invoice: 1001.');

  // A reload forgets the token. The reserve does without, and the page asks again when it is time to top up.
  await page.reload();
  await stock(page);
  assert.ok(await page.locator('#till-access').isHidden());
  await issueTens(page, 5);
  await cut(page);
  await shows(page, '#till-standing', /Running low\. To be filled, it needs the server, and a token/);
  await cut(page, false);
  await shows(page, '#till-standing', /^Running low\. To be filled, it needs a token/);
  assert.match(await issue(page, 'Issue 10'), /^Issued 9 of 10: 1052 to 1060\. No numbers are in stock/);
  const mintOnly = await deployed.token('till', [source], ['mint']);
  for (const [bad, cause] of [
    ['wrong', /is wrong/],
    [expired, /expired/],
    [mintOnly, /lacks the lease scope/],
  ]) {
    await connect(page, source, bad);
    await shows(page, '#till-access-status.problem', cause);
  }
  await connect(page, source, token);
  await refills(page);
  await hides(page, '#part-offline .problem:not(:empty)');
  await hides(page, '#till-standing');
  assert.equal(await issue(page), 'Issued 1 invoice: 1061.');
});

test('a wipe asks first, and a cleared reserve leaves the switch in view', async (t) => {
  const page = await openTill(t);
  await issue(page);
  const [last] = await invoiceNumbers(page);
  await press(page, 'Wipe this device');
  await shows(page, 'dialog', /1 invoice will be deleted/);
  await press(page, 'Cancel');
  assert.equal(await stock(page), 59);

  await cut(page);
  await page.evaluate(
    () => new Promise((resolve) => indexedDB.deleteDatabase('mintid').addEventListener('success', resolve)),
  );
  await page.reload();
  await shows(page, '#till-standing', /no reserve yet/);
  assert.deepEqual(await invoiceNumbers(page), [last]);
  await cut(page, false);
  await refills(page);
  await hides(page, '#till-standing');

  await press(page, 'Wipe this device');
  await Promise.all([page.waitForEvent('load'), press(page, 'Wipe')]);
  await stock(page);
  await shows(page, '#till-invoices p', /No invoices yet/);
  await issue(page);
  assert.ok((await invoiceNumbers(page))[0] > last);
});

test('the till tells of a block only while that lasts', async (t) => {
  const { page, source } = await ownTill(t);
  await deployed.ok('PATCH', `/v1/sources/${source}`, { blocked: ['till'] });
  await issueTens(page, 6);
  assert.equal(await issue(page), 'Nothing was issued. No numbers are in stock.');
  await shows(page, '#till-standing', /^Empty\. It cannot be filled\..*blocked/);
  assert.doesNotMatch(await page.locator('#part-offline').innerText(), /needs a token/);
  await deployed.ok('PATCH', `/v1/sources/${source}`, { blocked: [] });
  await saysNothingAmiss(page);
});

test('every tab of the till tells of a pause, and only while that lasts', async (t) => {
  const page = await openTill(t);
  const other = await secondTab(page);
  await demo.ok('POST', '/v1/sources/demo-invoices/pause');
  t.after(() => demo.ok('POST', '/v1/sources/demo-invoices/resume'));
  await issueTens(page, 4);
  for (const tab of [page, other]) await shows(tab, '#till-standing', /cannot be filled\..*paused/);
  await demo.ok('POST', '/v1/sources/demo-invoices/resume');
  for (const tab of [page, other]) await saysNothingAmiss(tab);
});

test('the till is not called online while only its requests for numbers hang', async (t) => {
  const page = await openTill(t);
  await page.context().route('**/leases*', () => {});
  await issueTens(page, 6);
  assert.equal(await issue(page), 'Nothing was issued. No numbers are in stock.');
  await shows(page, '#till-standing', /^No server: it did not answer within 5 seconds\. Empty\./);
  await page.waitForResponse('**/healthz');
  await page.waitForTimeout(600);
  assert.equal(await textOf(page, '#till-network'), 'Offline');
  await page.context().unrouteAll({ behavior: 'ignoreErrors' });
  await saysNothingAmiss(page);
});

test('a sale across two leases names only the numbers that it got', async (t) => {
  const { page, source } = await ownTill(t);
  await deployed.lease(source, { count: 100 });
  await issue(page);
  await issueTens(page, 5);
  assert.equal(await issue(page, 'Issue 10'), 'Issued 10 invoices: 1052 to 1060, 1161.');
});

test('the till opens with its numbers after a wipe in another tab, and behind a sign-in page', async (t) => {
  const { page } = await ownTill(t);
  const other = await secondTab(page);
  await press(other, 'Wipe this device');
  await Promise.all([other.waitForEvent('load'), press(other, 'Wipe')]);
  await other.close();
  await refills(page);
  const [sold] = (await issue(page)).match(/\d{4}/);
  for (const [index, state] of ['stopped', 'sign-in'].entries()) {
    await page.gateway.set(state);
    await page.reload();
    await stock(page);
    await shows(page, '#till-network', /Offline/);
    assert.equal(await issue(page), `Issued 1 invoice: ${Number(sold) + index + 1}.`);
  }
  await page.goto(page.gateway.url);
  assert.equal(await textOf(page, 'body'), 'Sign in');
});

test('after a server has lost its storage, the till stops in every tab and gives only safe advice', async (t) => {
  const { page, source, token } = await ownTill(t);
  const empty = await startServer(t);
  page.gateway.target = empty;
  await issueTens(page, 3);
  await shows(page, '#till-standing', /no longer has this sequence.*mintid restore.*created again repeats/s);
  await connect(page, source, token);
  await shows(page, '#till-access-status', /mintid restore/);

  const other = await secondTab(page);
  await empty.define(source, { kind: 'sequence', start: '1001' });
  await shows(page, '#till-standing', /has stopped/);
  assert.match(await issue(page), /No numbers are in stock/);
  await other.reload();
  for (const tab of [page, other]) {
    assert.doesNotMatch(await shows(tab, '#till-standing', /has stopped.*mintid restore/s), /wipe/i);
  }
  assertUnique([await invoiceNumbers(page)]);
  const next = async () => (await empty.ok('GET', `/v1/sources/${source}`)).state.next;
  const before = await next();
  await press(other, 'Wipe this device');
  await shows(other, 'dialog', /does not mend the server/);
  await Promise.all([other.waitForEvent('load'), press(other, 'Wipe')]);
  await shows(other, '#till-standing', /has stopped/);
  for (let probes = 0; probes < 2; probes++) await page.waitForResponse('**/healthz');
  assert.equal(await next(), before, 'a halted till asks for nothing');

  await empty.ok('POST', `/v1/sources/${source}/advance`, { past: '5000' });
  await press(page, 'That is done: go on');
  await saysNothingAmiss(page);
  assert.equal(await issue(page), 'Issued 1 invoice: 5001.');
});
