import { test } from 'node:test';
import { wranglerDev } from '../packaging/wrangler.js';
import { startServer } from '../support/server.js';
import { application, assertWorksAsAWorker } from './support.js';

test("Nitro's cloudflare_module preset, with default settings", async (t) => {
  const app = await application('nitro');
  await app.run('node_modules/.bin/nitro', ['build']);
  await assertWorksAsAWorker(t, await wranglerDev(t, app, {}), await startServer(t));
});
