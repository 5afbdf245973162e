import assert from 'node:assert/strict';
import { test } from 'node:test';
import { demo, runSnippet, shows, textOf, type, visit } from './visitor.js';

test('Choose leads to each format, and every definition and snippet that it gives works', async (t) => {
  const page = await visit(t, demo, 'choose');
  const [printed, advised] = [new Map(), []];
  const walk = async (depth) => {
    const options = await page.locator(`input[name=q${depth}]`).all();
    for (const option of options) await option.check().then(() => walk(depth + 1));
    if (options.length > 0) return;
    const blocks = await page.locator('#choose-answer pre').allTextContents();
    const source = /Create the source (\S+)/.exec(await textOf(page, '#choose-answer'))?.[1];
    if (source) await demo.define(source, blocks[0]);
    const regions = /"regions": \[.*?\]/.exec(await textOf(page, '#choose-answer'))?.[0];
    if (regions) advised.push((await demo.ok('PATCH', `/v1/sources/${source}`, `{${regions}}`)).kind);
    printed.set(await textOf(page, '#choose-answer h2'), await runSnippet(blocks.at(-1)));
  };
  await walk(0);
  assert.equal([...printed.keys()][0], 'UUIDv7');
  assert.equal(printed.size, 14);
  assert.deepEqual(advised, ['snowflake', 'sequence']);
  for (const [name, id] of printed) assert.match(id, /^(?!undefined)[\w-]+$/, name);
  assert.ok(Number.isSafeInteger(Number(printed.get('A Snowflake in 53 bits'))));
  assert.match(printed.get('A series'), /^INV-\d{4}-00001$/);
});

test('the designer gives a usable layout or says what to change, and the page stays still', async (t) => {
  const page = await visit(t, demo, 'choose');
  await shows(page, '#design-figures', /Time left\d\d yearsuntil 2095-09-07Workers1,024.*4\.1 million/);
  await type(page, 'Worker bits', '16');
  await type(page, 'Sequence bits', '8');
  await page.getByRole('combobox', { name: 'Tick' }).selectOption('10');
  await shows(page, '#design-figures', /1\d\d yearsuntil 2200-03-19Workers65,536.*25\.6 thousand/);
  const { state } = await demo.define('designed', await shows(page, '#design-definition pre', /"tickMs": 10,/));
  assert.deepEqual([state.endsAt.slice(0, 10), state.workers.online.total], ['2200-03-19', 65_536]);

  const place = () =>
    page.evaluate(() => [document.forms['design-form'].sequence.offsetTop, document.body.offsetHeight]);
  const before = await place();
  await type(page, 'Worker bits', '4');
  await type(page, 'Sequence bits', '5');
  await shows(page, '#design-status', /leaves 1 bit unused/);
  await shows(page, '#design-figures', /Workers16/);
  await demo.define('narrow', await shows(page, '#design-definition pre', /"time", 53/));
  assert.equal((await demo.ids('narrow')).length, 1);

  await type(page, 'Worker bits', '20');
  await page.getByLabel('Fits').selectOption('53');
  await shows(page, '#design-status.problem', /run out of time\. Take fewer worker or sequence bits/);
  await shows(page, '#design-figures', /Workers1,048,576/);
  assert.ok(await page.locator('#design-definition pre').isHidden());
  assert.deepEqual(await place(), before);
  await type(page, 'Epoch, in UTC', '2999-01-01');
  await shows(page, '#design-status.problem', /between 1970 and today/);
});

test('the designer gives the time that is left, and no layout that ends within a year', async (t) => {
  const page = await visit(t, demo, 'choose', { clock: Date.UTC(2026, 11, 30) });
  await type(page, 'Worker bits', '14');
  await type(page, 'Sequence bits', '14');
  await shows(page, '#design-figures', /Time left35 daysuntil 2027-02-02/);
  await shows(page, '#design-status.problem', /ends within a year/);
  assert.ok(await page.locator('#design-definition pre').isHidden());
});
