import { env, exports } from 'cloudflare:workers';
import { embed } from 'mintid/worker';
import { expect, test } from 'vitest';
import './setup.js';

const ids = embed(env.COORDINATOR, {
  sources: { runs: { kind: 'sequence' }, tickets: { kind: 'sequence', order: 'strict' }, bills: { kind: 'series' } },
});
let kept;

test.each([1, 2, 3])('test %i starts clean', async () => {
  kept ??= await ids.open('runs');
  expect([await kept.next(), await (await ids.open('runs')).next()]).toEqual([1n, 2n]);
  expect(await (await ids.open('tickets')).next()).toBe(1n);
  expect(await ids.series('bills').issue({ ref: 'a' })).toMatchObject({ n: 1n, repeated: false });
  expect(await (await exports.default.fetch('https://shop.example')).text()).toMatch(/^\d{16,}$/);
  expect((await ids.admin.listAll()).map(({ name }) => name)).toEqual(['bills', 'orders', 'runs', 'tickets']);
});
