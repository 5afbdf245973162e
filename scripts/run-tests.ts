// Runs test files in the order that they are given in. `node --test` would sort them by name.
import { run } from 'node:test';
import { spec } from 'node:test/reporters';

/** Most files wait for servers and timers. More than this would starve those that watch the clock. */
const FILES_AT_ONCE = 3;

run({ files: process.argv.slice(2), concurrency: FILES_AT_ONCE })
  .on('test:summary', ({ success }) => {
    if (!success) process.exitCode = 1;
  })
  .compose(spec)
  .pipe(process.stdout);
