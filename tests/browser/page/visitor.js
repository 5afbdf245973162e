// The browser and servers that all of the page's tests share, and what a visitor does.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { after } from 'node:test';
import { promisify } from 'node:util';
import { launchChromium } from '../../../scripts/chromium.ts';
import { eventually } from '../../support/checks.js';
import { Gateway } from '../../support/gateway.js';
import { ADMIN_TOKEN, startServer } from '../../support/server.js';

export const [demo, deployed, browser] = await Promise.all([
  startServer({ after }, { args: ['--demo'] }),
  startServer({ after }),
  launchChromium(),
]);
after(() => browser.close());

/**
 * A new visitor, behind a gateway of their own, which is `page.gateway`. With `clock`, the page's time starts there and
 * can be moved on. Whatever the test does, the page must not throw, break its policy, or call another origin.
 */
export async function visit(t, server, part, { clock, ...options } = {}) {
  const gateway = await new Gateway(server).set('up');
  const context = await browser.newContext({ permissions: ['clipboard-read', 'clipboard-write'], ...options });
  const faults = [];
  context.on('weberror', (error) => faults.push(error.error().message));
  context.on('console', (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
  context.on('request', (request) => new URL(request.url()).origin !== gateway.url && faults.push(request.url()));
  t.after(async () => {
    await context.close();
    await gateway.set('stopped');
    assert.deepEqual(faults, []);
  });
  if (clock) await context.clock.install({ time: clock });
  const page = await context.newPage();
  await page.goto(`${gateway.url}/#${part}`);
  return Object.assign(page, { gateway });
}

export const press = (within, name) => within.getByRole('button', { name, exact: true }).click();
export const pick = (page, name) => page.getByRole('radio', { name, exact: typeof name === 'string' }).check();
export const go = (page, part) => page.getByRole('link', { name: part, exact: true }).click();
export const input = (within, label) => within.getByRole('textbox', { name: label, exact: true });
export const type = (within, label, text) =>
  within.getByLabel(label, { exact: true }).filter({ visible: true }).fill(text);
export const textOf = (page, selector) => page.locator(selector).textContent();

/** Waits until an element's text matches, and returns that text. */
export async function shows(page, selector, pattern) {
  const element = page.locator(selector).filter({ hasText: pattern, visible: true }).first();
  return element.textContent({ timeout: 20_000 }).catch(async () => {
    assert.fail(`${selector} has ${JSON.stringify(await page.locator(selector).allTextContents())}, not ${pattern}`);
  });
}

export const hides = (page, selector) => page.locator(selector).waitFor({ state: 'hidden' });

/** As `shows`, while the page's clock runs fast. */
export async function showsInTime(page, selector, pattern) {
  const element = page.locator(selector).filter({ hasText: pattern, visible: true });
  await eventually(async () => (await element.count()) > 0 || void (await page.clock.runFor(500))).catch(() => {});
  return shows(page, selector, pattern);
}

/** Each field's name, width and value. */
export function legend(page, within) {
  const read = (entries) =>
    entries.map(({ firstChild, lastChild }) => `${firstChild.textContent} ${lastChild.textContent}`);
  return page.locator(`${within} .legend > div`).evaluateAll(read);
}

export async function unlock(page) {
  await type(page, 'Admin token', ` ${ADMIN_TOKEN} `);
  await press(page, 'Unlock');
  await page.locator('#console').waitFor();
}

export async function select(page, name) {
  await type(page, 'Search', name);
  await pick(page, new RegExp(`^${name} `));
  await shows(page, '#console-name', new RegExp(`^${name}$`));
  await page.locator('#console-tools').waitFor();
}

export const unfold = (page, title) => page.locator('summary', { hasText: title }).click();

/** What a snippet prints, run in Node exactly as it was copied. */
export async function runSnippet(code, token = ADMIN_TOKEN, env = {}) {
  const options = { cwd: import.meta.dirname, env: { ...process.env, ...env, MINTID_TOKEN: token, NO_COLOR: '1' } };
  return (await promisify(execFile)(process.execPath, ['--input-type=module', '-e', code], options)).stdout.trim();
}
