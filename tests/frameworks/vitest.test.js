import assert from 'node:assert/strict';
import { test } from 'node:test';
import { codeBlocks } from '../support/docs.js';
import { application } from './support.js';

test("the guide's Worker and set-up, under Cloudflare's Vitest pool", async () => {
  const app = await application('vitest');
  const [bindings, worker] = codeBlocks('docs/guides/worker.md', 'Set it up');
  app.write('wrangler.toml', `name = "shop"\nmain = "worker.js"\ncompatibility_date = "2026-01-01"\n${bindings.code}`);
  app.write('worker.js', worker.code);
  app.write('setup.js', codeBlocks('docs/guides/worker.md', 'Test it')[0].code);
  const { output } = await app.run('node_modules/.bin/vitest', ['run', '--testTimeout', '60000']);
  assert.match(output, /3 passed/);
});
