// Each guide's steps print what the guide shows. The server's guide runs in recovery.test.js, and the Worker's in
// tests/operations/embed.test.js.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { launchChromium } from '../../scripts/chromium.ts';
import { freePort, startPostgres } from '../../scripts/postgres.ts';
import { startServer, TOKEN_KEY } from '../support/server.js';
import { Reader } from './reader.js';

test('IDs for a database, and numbering invoices', async (t) => {
  const [server, postgres] = await Promise.all([startServer(t), startPostgres()]);
  t.after(postgres.stop);
  const reader = new Reader(t, { server, env: { DATABASE_URL: postgres.url } });
  await reader.follow('docs/guides/database.md');
  await reader.follow('docs/guides/invoices.md');
});

test('an offline app', async (t) => {
  const [server, browser] = await Promise.all([startServer(t), launchChromium()]);
  t.after(() => browser.close());
  const ports = { 8787: new URL(server.url).port, 8000: await freePort() };
  const reader = new Reader(t, { server, ports, env: { MINTID_TOKEN_KEY: TOKEN_KEY } });
  mkdirSync(join(reader.folder, 'ids'));
  writeFileSync(join(reader.folder, 'ids/secrets.json'), JSON.stringify({ MINTID_TOKEN_KEY: TOKEN_KEY }));
  await reader.follow('docs/guides/offline.md');
  const stopApp = await reader.start('node app.mjs');

  const context = await browser.newContext();
  const press = async (page, button) => {
    await page.reload();
    await page.click(`#${button}`);
    return page.locator('output:not(:empty)').textContent();
  };
  const [ana, ben] = [await context.newPage(), await context.newPage()];
  await ana.goto(`http://127.0.0.1:${ports[8000]}`);
  assert.equal(await press(ana, 'add'), '1001');
  await ben.goto(`http://127.0.0.1:${ports[8000]}/#ben`);
  assert.equal(await press(ben, 'add'), '1501');
  await Promise.all([stopApp(), server.kill()]);
  assert.equal(await press(ana, 'add'), '1002');

  await reader.start('node app.mjs');
  const [anas, bens] = await ana.evaluate(() =>
    ['ana 1001', 'ben 1501'].map((name) => JSON.parse(localStorage.getItem(`outbox ${name}`)).proof),
  );
  assert.equal(await press(ana, 'sync'), 'Saved 2');
  const syncAsBen = async (receipt) => {
    await ben.evaluate((text) => localStorage.setItem('outbox ben 1501', text), JSON.stringify(receipt));
    return press(ben, 'sync');
  };
  for (const proof of [bens, anas]) assert.equal(await syncAsBen({ id: '1003', proof }), 'Receipt 1003 is not yours');
  assert.match(await syncAsBen({ id: '1003', proof: bens.replace('.1501.', '.1001.') }), /signature is wrong/);
  assert.equal(await syncAsBen({ id: '1501', proof: bens }), 'Saved 1');
});
