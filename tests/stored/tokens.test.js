// A token that a release issued allows what it did, and no more.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { releasesWith, startWorkerAt, stored } from './support.js';

for (const release of releasesWith('tokens.json')) {
  for (const { at, claims, token } of stored(release, 'tokens')) {
    test(`${release}: a token for ${claims.subject}`, async (t) => {
      const server = await startWorkerAt(t, at);
      await server.define('orders', { kind: 'sequence' });
      await server.define('invoices', { kind: 'series' });
      const expect = async (isAllowed, name, route, body) => {
        const { status, text } = await server.request('POST', `/v1/sources/${name}/${route}`, { body, token });
        const isNamed = claims.sources.includes(name) || claims.sources.includes('*');
        assert.ok(isAllowed && isNamed ? status < 300 : status === 403, `${name}/${route}: ${status} ${text}`);
      };
      const mints = claims.scopes.includes('mint');
      await expect(claims.scopes.includes('lease'), 'orders', 'leases', {});
      await expect(mints, 'orders', 'ids');
      await expect(mints, 'invoices', 'numbers', { key: 'acme' });
      await expect(mints && !claims.keys, 'invoices', 'numbers', { key: 'other' });

      const headers = { 'x-now': new Date(at + claims.ttlMs + 3_600_000).toISOString() };
      assert.equal((await server.request('POST', '/v1/sources/orders/ids', { token, headers })).status, 401);
    });
  }
}
