import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import axe from 'axe-core';
import { convert } from 'mintid';
import { demo, go, pick, press, select, shows, type, unfold, unlock, visit } from './visitor.js';

/** What sticks out of the page or of its box, what lies on other text, and each number that a line's end has cut. */
function misfits() {
  const found = document.documentElement.scrollWidth > innerWidth ? ['the page is too wide'] : [];
  const root = document.querySelector('dialog') ?? document.body;
  const boxes = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const { currentNode: text } = walker;
    const parent = text.parentElement;
    // A bit bar hides the names that do not fit, and code may wrap anywhere.
    if (!parent.checkVisibility({ visibilityProperty: true }) || parent.closest('.bit-bar, pre, textarea')) continue;
    const frame = (parent.closest('.scroller, button, .choice, .card') ?? root).getBoundingClientRect();
    for (const { 0: word, index } of text.data.matchAll(/[\w,.]+/g)) {
      const range = new Range();
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      const [box, ...more] = range.getClientRects();
      if (!box) continue;
      if (more.length > 0) found.push(`${word} is broken`);
      else if (box.right > frame.right + 1 || box.left < frame.left - 1) found.push(`${word} sticks out`);
      else if (box.bottom <= frame.bottom) boxes.push([word, box]);
    }
  }
  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > Math.min(a.height, b.height) / 3;
  for (const [index, [word, box]] of boxes.entries()) {
    for (const [other, otherBox] of boxes.slice(0, index))
      if (overlap(box, otherBox)) found.push(`${word} lies on ${other}`);
  }
  return found;
}

/** Each state, from the one before it. */
const TOUR = {
  async mint(page) {
    await pick(page, 'Snowflake');
    await shows(page, '#mint-first', /^\d+$/);
    await type(page, 'How many', '5');
    await press(page, 'Mint');
    await shows(page, '#mint-summary', /5 IDs/);
  },
  async code(page) {
    await pick(page, 'Sequence');
    await unfold(page, 'Its public code');
  },
  async inspect(page) {
    await go(page, 'Inspect');
    await type(page, 'ID', '738529527931269000');
  },
  uuid: (page) => press(page, 'UUIDv7'),
  widestLetters: (page) => type(page, 'ID', convert('01MWMWMWMWMWMWMWMWMWMWMWMW', 'uuid')),
  async choose(page) {
    await go(page, 'Choose');
    await pick(page, 'A 64-bit integer');
  },
  async offline(page) {
    await go(page, 'Offline');
    await shows(page, '#till-left', /60/);
    await page.getByLabel('Cut the network').check();
    for (let round = 0; round < 7; round++) await press(page, 'Issue 10');
    await shows(page, '#till-outcome', /No numbers/);
  },
  async snowflakes(page) {
    await demo.lease('demo-devices', { ms: 30_000 });
    await demo.lease('demo-devices', { offline: true, ms: 86_400_000 });
    await go(page, 'Console');
    await unlock(page);
    await select(page, 'demo-devices');
  },
  async series(page) {
    await demo.ok('POST', '/v1/sources/demo-series/numbers', { key: 'berlin', ref: 'order-77' });
    await select(page, 'demo-series');
    await press(page, 'berlin');
    await shows(page, '#register-form', /order-77/);
  },
  async retired(page) {
    const name = await demo.newSource({ kind: 'series' });
    await demo.ok('DELETE', `/v1/sources/${name}`);
    await press(page, 'Lock');
    await unlock(page);
    await select(page, name);
  },
  async sequence(page) {
    await demo.define('wide', {
      kind: 'sequence',
      start: '9000000000000000000',
      regions: ['enam', 'weur'],
      maxPerDay: '100000',
      blocked: ['eve'],
    });
    await demo.lease('wide', { count: 1_000 }, await demo.token('warehouse-7', ['wide']));
    await press(page, 'Lock');
    await unlock(page);
    await select(page, 'wide');
    for (const title of ['Find the lease', 'Definition', 'Blocked subjects', 'Operations']) await unfold(page, title);
  },
  async plan(page) {
    await type(page, 'Skip every number up to', '9100000000000000000');
    await press(page, 'Advance…');
    await shows(page, 'dialog', /skipped for good/);
  },
  async stale(page) {
    await press(page, 'Cancel');
    await page.gateway.set('502');
    await shows(page, '#console-source .staleness', /Stale/);
  },
  async failed(page) {
    await go(page, 'Mint');
    await pick(page, 'Series');
    await shows(page, '#mint-status.problem', /502/);
  },
  async race(page) {
    await go(page, 'Race');
    await shows(page, '.lane', /Not run/);
  },
};

for (const [colorScheme, width, fontSize] of [
  ['light', 390, 24],
  ['dark', 1200, 16],
]) {
  test(`in ${colorScheme} at ${width} px with ${fontSize} px text, each screen fits and has no serious axe finding`, async (t) => {
    const page = await visit(t, demo, 'mint', { colorScheme, viewport: { width, height: 800 } });
    await page.evaluate((size) => document.documentElement.style.setProperty('font-size', `${size}px`), fontSize);
    await page.evaluate(axe.source);
    const findings = [];
    for (const [state, reach] of Object.entries(TOUR)) {
      await reach(page);
      const { violations } = await page.evaluate(() => axe.run({ preload: false, resultTypes: ['violations'] }));
      const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
      findings.push(...serious.map(({ id, nodes }) => `${state}: ${id} in ${nodes.map(({ html }) => html).join()}`));
      findings.push(...(await page.evaluate(misfits)).map((misfit) => `${state}: ${misfit}`));
      const folder = process.env.MINTID_SCREENSHOTS;
      if (folder) await page.screenshot({ path: join(folder, `${width}-${state}.png`), fullPage: state !== 'plan' });
    }
    assert.deepEqual(findings, []);
  });
}
