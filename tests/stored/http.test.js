// The documented routes answer a release's requests as that release did.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertCovers, releasesWith, startWorkerAt, stored } from './support.js';

for (const release of releasesWith('http.json')) {
  test(`${release}: the server answers as before`, async (t) => {
    const exchanges = stored(release, 'http');
    const server = await startWorkerAt(t, exchanges[0].at);
    // `varies` marks an answer whose values rest on chance, or on how much an isolate leases.
    for (const { method, path, body, token, varies, status, headers, reply } of exchanges) {
      const [answer, where] = [await server.request(method, path, { body, token }), `${method} ${path}`];
      assert.equal(answer.status, status, `${where}: ${answer.text}`);
      assertCovers(Object.fromEntries(answer.headers), headers, where, varies);
      assertCovers(answer.json ?? answer.text, reply, where, varies);
    }
  });
}
