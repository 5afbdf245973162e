// A release's backup files restore whole, onto an empty server.
import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { mintid } from '../support/cli.js';
import { scratchFolder, startServer } from '../support/server.js';
import { assertGoesOn, reopen } from './checks.js';
import { releasesWith, stored, storedPath } from './support.js';

const BACKUPS = [
  { name: 'ordinary.backup', flags: ['--skip', '1000'], isFinal: false },
  { name: 'final.backup', flags: ['--moved'], isFinal: true },
];

for (const { name, flags, isFinal } of BACKUPS) {
  for (const release of releasesWith(name)) {
    test(`${release}: ${name}`, async (t) => {
      // A restore writes beside its file.
      const file = join(scratchFolder(), name);
      cpSync(storedPath(release, name), file);
      const server = await startServer(t);
      const { status, stdout, stderr } = await mintid(server, ['restore', file, ...flags]);
      assert.equal(status, 0, stdout + stderr);

      for (const recorded of stored(release, 'sources')) {
        await t.test(recorded.name, async () => {
          // A final backup pauses every source, so it cannot say which were paused before.
          await reopen(server, recorded, { ...recorded.state, ...(isFinal && { paused: false }) });
          await assertGoesOn(server, recorded, { isExact: isFinal, mayWait: !isFinal });
        });
      }
    });
  }
}
