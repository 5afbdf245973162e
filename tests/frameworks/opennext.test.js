import { test } from 'node:test';
import { wranglerDev } from '../packaging/wrangler.js';
import { startServer } from '../support/server.js';
import { application, assertWorksAsAWorker } from './support.js';

test('Next.js on Cloudflare, by OpenNext, with default settings', async (t) => {
  const app = await application('opennext');
  await app.run('node_modules/.bin/opennextjs-cloudflare', ['build']);
  await assertWorksAsAWorker(t, await wranglerDev(t, app, {}), await startServer(t));
});
