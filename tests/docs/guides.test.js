// Each guide's steps print what the guide shows. The server's guide runs in recovery.test.js, and the Worker's in
// tests/operations/embed.test.js.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { launchChromium } from '../../scripts/chromium.ts';
import { freePort, startPostgres } from '../../scripts/postgres.ts';
import { startServer } from '../support/server.js';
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
  const reader = new Reader(t, { server, ports });
  await reader.follow('docs/guides/offline.md');
  const stopApp = await reader.start('node app.mjs');

  const newReceipt = async (page) => {
    await page.goto(`http://127.0.0.1:${ports[8000]}`);
    await page.click('button');
    return page.locator('output:not(:empty)').textContent();
  };
  const [first, second] = [await browser.newPage(), await browser.newPage()];
  assert.equal(await newReceipt(first), '1001');
  assert.equal(await newReceipt(second), '1501');
  await Promise.all([stopApp(), server.kill()]);
  assert.equal(await newReceipt(first), '1002');
});
