import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inspect } from 'mintid';
import { STANDARD_EPOCH_MS } from '../../support/checks.js';
import { demo, legend, press, shows, type, visit } from './visitor.js';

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

  await page.getByLabel('Read it as').selectOption('discord');
  assert.deepEqual(await read(' "175928847299117063" '), [
    'time 42 bits 41944705796',
    'worker 5 bits 1',
    'process 5 bits 0',
    'sequence 12 bits 7',
  ]);
  assert.equal(await drawnBits(), 175928847299117063n);
  await shows(page, '#inspect-reading', /2016-04-30 11:18:25\.796 UTC/);
  for (const { layout, fields } of inspect('175928847299117063')) {
    await page.getByLabel('Read it as').selectOption(layout);
    const shown = (await legend(page, '#inspect-reading')).map((entry) => entry.replace(/ \d+ bits/, ''));
    assert.deepEqual(
      shown,
      Object.entries(fields).map((entry) => entry.join(' ')),
    );
  }

  await page.getByLabel('Read it as').selectOption('');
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
    await read(edge);
    await shows(page, '#inspect-reading h2', /\w/);
  }
  assert.deepEqual(await read('not an ID'), []);
  await shows(page, '#inspect-status.problem', /\w/);
});

test('the choice of a reading stands beside the result, and holds for the next ID', async (t) => {
  const page = await visit(t, demo, 'inspect', { viewport: { width: 1200, height: 720 } });
  await type(page, 'ID', '1212092628029698048');
  await page.getByLabel('Read it as').selectOption('twitter');
  await shows(page, '#inspect-reading', /2019-12-31 19:26:16/);
  for (const part of ['#inspect-as', '#inspect-reading strong']) {
    const { y, height } = await page.locator(part).boundingBox();
    assert.ok(y + height < 720, `${part} is below the fold`);
  }
  await type(page, 'ID', '01ARYZ6S41TSV4RRFFQ69G5FAV');
  await shows(page, '#inspect-reading h2', /^ULID$/);
  await type(page, 'ID', '1445078208190291968');
  await shows(page, '#inspect-reading', /twitter layout.*2021-10-04/);
});

test('Inspect reads custom layouts, ObjectIds and other encodings', async (t) => {
  const page = await visit(t, demo, 'inspect');
  const chooser = page.getByLabel('Read it as');
  await type(page, 'ID', String((1_000 << 8) | (5 << 4) | 9));
  await chooser.selectOption('custom');
  const layout = {
    epochMs: Date.UTC(2020, 0),
    tickMs: 1_000,
    fields: [
      ['time', 32],
      ['rack', 4],
      ['sequence', 4],
    ],
  };
  for (const json of [layout, { kind: 'snowflake', layout }]) {
    await page.locator('#inspect-layout').fill('{');
    await shows(page, '#inspect-status.problem', /not valid JSON/);
    await page.locator('#inspect-layout').fill(JSON.stringify(json));
    await shows(page, '#inspect-reading', /2020-01-01 00:16:40/);
    assert.deepEqual(await legend(page, '#inspect-reading'), [
      'time 32 bits 1000',
      'rack 4 bits 5',
      'sequence 4 bits 9',
    ]);
  }

  await press(page, 'ObjectId');
  await shows(page, '#inspect-reading', /MongoDB ObjectId.*2012-10-17/);
  await type(page, 'ID', '017f22e2-79b0-7cc3-98c4-dc0c0c07398f');
  await shows(
    page,
    '#inspect-reading',
    /In base64urlAX8i4nmwfMOYxNwMDAc5jwAs \.NET bytese2227f01b079c37c98c4dc0c0c07398f/,
  );
  await type(page, 'ID', 'AX8i4nmwfMOYxNwMDAc5jw');
  await shows(page, '#inspect-reading', /UUIDv7, from base64url017f22e2-79b0.*is a guess/);

  await type(page, 'ID', '019009be-8800-6123-8000-5d1c9a3e44b0');
  await shows(page, '#inspect-reading', /ULID.*2024-06-12.*stored as a UUID/);
  await type(page, 'ID', '067cd518-8400-7123-8000-5d1c9a3e44b0');
  await shows(page, '#inspect-reading', /as drafted in 2021.*2025-03-09/);
  assert.equal((await legend(page, '#inspect-reading'))[0], `time 36 bits ${0x67cd5188}`);
  await chooser.selectOption('UUID');
  await shows(page, '#inspect-reading', /2196-.*in the future/);
});

test('Inspect shows close readings side by side, and none as a fact', async (t) => {
  const page = await visit(t, demo, 'inspect');
  const facts = page.locator('#inspect-reading strong');
  await type(page, 'ID', '1585841080431321088');
  await shows(page, '#inspect-reading .card', /twitter layout.*would date from 2022-10-28/);
  assert.ok((await page.locator('#inspect-reading .card').count()) > 1);
  assert.equal(await facts.count(), 0);

  const ofDevice = (BigInt(Date.now() - STANDARD_EPOCH_MS) << 22n) | (2_200n << 4n) | 5n;
  await type(page, 'ID', String(ofDevice));
  await shows(page, '#inspect-reading .card', /devices layout.*worker 18 bits2200/);
  await shows(page, '#inspect-reading .card', /standard layout.*worker 10 bits8/);
  assert.equal(await facts.count(), 0);

  for (const tweet of ['20', 'https://x.com/jack/status/20']) {
    await type(page, 'ID', tweet);
    assert.doesNotMatch(await shows(page, '#inspect-reading', /carries no time/), /UTC/);
  }

  await type(page, 'ID', String(ofDevice));
  await page.getByLabel('Read it as').selectOption('custom');
  await page.locator('#inspect-layout').fill('{"kind":"snowflake"}');
  await shows(page, '#inspect-reading', /standard layout.*Minted/);
  await page.locator('#inspect-layout').fill('{"kind":"sequence"}');
  await shows(page, '#inspect-status.problem', /kind snowflake/);
});
