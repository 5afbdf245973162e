// A reserve that a release stored on a device mints on, with no network.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { connect } from 'mintid';
import { assertRising } from '../support/checks.js';
import { releasesWith, stored, storeOn } from './support.js';

/** A record's keys in their order, and the types of its values. */
const shapes = (records) =>
  Object.values(records).map((record) => record.replace(/\d+/g, '0').replaceAll('true', 'false'));

for (const release of releasesWith('devices.json')) {
  for (const { at, url, source, offline, issued, stock, records } of stored(release, 'devices')) {
    test(`${release}: ${source}`, async (t) => {
      const [realNow, openedAt] = [Date.now, Date.now()];
      t.mock.method(Date, 'now', () => at + realNow() - openedAt);
      const before = shapes(records);
      const client = connect({ url, fetch: () => Promise.reject(new TypeError('fetch failed')) });
      const ids = await client.open(source, { offline: { ...offline, store: storeOn(records) } });
      t.after(() => ids.close());
      assert.ok((await ids.stock()).left > 0.85 * stock.left);
      assertRising([...issued.map(BigInt), ...(await ids.take(50))]);
      assert.deepEqual(shapes(records), before, 'it is written back in the same JSON');
    });
  }
}
