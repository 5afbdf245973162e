// Which test files each command runs, and in what order.
import { globSync } from 'node:fs';
import { normalize } from 'node:path';

/** What only `npm run test:release` runs: other people's runtimes and tools, `mintid/js`, and the page's slow tests. */
const RELEASE = [
  'tests/{packaging,frameworks,recipes,plain}/*.test.js',
  'tests/browser/{engines,page-state}.test.js',
  'tests/http/openapi.test.js',
  'tests/operations/{alerts,service}.test.js',
  'tests/client/{rust-crate,rust-tokio,snapshot}.test.js',
];

/** Both run this one. Only the release's tarball has `mintid/js` in it. */
const INSTALL = 'tests/install/*.test.js';

/** The slowest files, slowest first. One that started last would run on alone. */
const SLOWEST = [
  'tests/browser/page-state.test.js',
  'tests/frameworks/opennext.test.js',
  'tests/packaging/{browsers,git}.test.js',
  'tests/client/rust-crate.test.js',
  'tests/browser/page.test.js',
  'tests/operations/{damage,journal,renamed}.test.js',
  'tests/client/client.test.js',
  'tests/browser/{engines,offline}.test.js',
  'tests/{faults/faults,journal/stores,http/sequences,formats/cli,stored/folder}.test.js',
  'tests/operations/{backup,embed,series,service,stalled}.test.js',
];

const expand = (patterns: string[]) => patterns.flatMap((pattern) => globSync(pattern).sort());

function slowestFirst(files: string[]): string[] {
  return [...new Set([...expand(SLOWEST).filter((file) => files.includes(file)), ...files])];
}

export const needsRelease = (pattern: string) =>
  expand([pattern]).some((file) => expand(RELEASE).includes(normalize(file)));

/** Every file that is not named above, so a new one is never left out. */
export const quickFiles = () =>
  slowestFirst(globSync('tests/**/*.test.js', { exclude: [...RELEASE, '**/node_modules'] }).sort());

export const releaseFiles = () => slowestFirst(expand([...RELEASE, INSTALL]));

/** These run a second time, with `mintid/js` in the place of `mintid`. */
export const plainFiles = () =>
  expand([
    'tests/client/{client,offline,snowflake}.test.js',
    'tests/formats/{callers,codes,formats,id-type,inspect,pasted,times,uuid}.test.js',
  ]);
