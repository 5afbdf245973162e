// A reserve that a release stored on a device mints on, with no network.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { connect } from 'mintid';
import { verifyProof } from 'mintid/admin';
import { assertRising, eventually } from '../support/checks.js';
import { TOKEN_KEY } from '../support/server.js';
import { releasesWith, startWorkerAt, stored, storeOn } from './support.js';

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

/** The lease that a record holds, as the request that took it. */
function requestOf({ windows }, { count }) {
  const { worker, from, until } = windows?.latest ?? {};
  return { offline: true, worker, count, ...(windows && { after: from, ms: until - from }) };
}

function definitionOf({ windows, runs }) {
  if (windows) return { kind: 'snowflake', layout: windows.layout, offline: { workers: 1_000, maxMs: 2_592_000_000 } };
  return { kind: 'sequence', start: runs.latest[0].first, step: runs.latest[0].step };
}

for (const release of releasesWith('devices.json')) {
  for (const { at, url, source, offline, issued, records } of stored(release, 'devices')) {
    test(`${release}: ${source} gets proofs with its next top-up, and says so until then`, async (t) => {
      const record = JSON.parse(Object.values(records)[0]);
      const server = await startWorkerAt(t, record.windows?.latest.from ?? at);
      await server.define(source, definitionOf(record));
      const token = await server.token('ana', [source], ['lease'], 86_400_000);
      await server.lease(source, requestOf(record, offline), token);
      const others = await server.ok('POST', `/v1/sources/${source}/leases?proof=1`, { offline: true });

      let [realNow, openedAt] = [Date.now, Date.now()];
      t.mock.method(Date, 'now', () => at + realNow() - openedAt);
      const client = connect({ url, token, fetch: (to, init) => fetch(to.replace(url, server.url), init) });
      const ids = await client.open(source, { offline: { ...offline, store: storeOn(records) } });
      t.after(() => ids.close());
      const early = await ids.next();
      await assert.rejects(ids.proof(early), { code: 'unavailable', message: /earlier release.*next top-up/ });

      openedAt -= 7_200_000;
      await server.request('GET', '/healthz', { headers: { 'x-now': new Date(Date.now()).toISOString() } });
      const minted = [...issued, early, ...(await ids.take(60))];
      await eventually(() => ids.proof(early).catch(() => false));
      const { first } = await verifyProof(others.proof, { key: TOKEN_KEY });
      for (const id of minted) {
        const lease = await verifyProof(await ids.proof(id), { key: TOKEN_KEY });
        assert.deepEqual([lease.subject, lease.has(id), lease.has(first)], ['ana', true, false]);
      }
    });
  }
}
