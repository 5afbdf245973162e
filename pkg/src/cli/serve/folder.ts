// The data folder holds secrets, and marks that must never go back in time. So neither git nor another user may see it.
import {
  accessSync,
  appendFileSync,
  chmodSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
} from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_JOURNAL } from './stamp.ts';
import { UNIQUE_KEY } from './workerd.ts';

const IGNORE_ALL = '# Written by mintid serve.\n*\n';
/** For a folder that holds other files too, such as a project's own. */
const IGNORE_OWN = `\n# Written by mintid serve.\n/${UNIQUE_KEY}/\n/${DEFAULT_JOURNAL}/\n/secrets.json*\n/stamp.*\n`;
const OWN_NAME = new RegExp(`^(${UNIQUE_KEY}|${DEFAULT_JOURNAL}|secrets\\.json.*|stamp\\..*|lost\\+found)$`);

export function createFolder(data: string): void {
  // workerd inherits it.
  process.umask(0o077);
  try {
    mkdirSync(data, { recursive: true });
    accessSync(data, constants.R_OK | constants.W_OK);
  } catch (cause) {
    throw new Error(
      `the data folder cannot be written (${(cause as Error).message}); mend that, or pass another --data`,
      { cause },
    );
  }
}

/** Only its owner can change a folder's mode, and a mounted volume often belongs to root. */
function closeToOthers(folder: string): void {
  const stats = statSync(folder, { throwIfNoEntry: false });
  if (stats && stats.uid === process.getuid?.() && stats.mode & 0o077) chmodSync(folder, 0o700);
}

/** A journal holds keys and refs. A folder that has other files in it is left to its owner. */
export function makeJournalPrivate(folder: string): void {
  if (readdirSync(folder).length > 0) return;
  appendFileSync(join(folder, '.gitignore'), IGNORE_ALL);
  closeToOthers(folder);
}

/** Also for a folder that the operator or an earlier release made. */
export function makePrivate(data: string): void {
  const ignoreFile = join(data, '.gitignore');
  const ignored = existsSync(ignoreFile) ? readFileSync(ignoreFile, 'utf8') : '';
  const isDedicated = ignored === IGNORE_ALL || readdirSync(data).every((name) => OWN_NAME.test(name));
  const rules = isDedicated ? IGNORE_ALL : IGNORE_OWN;
  if (!ignored.includes(rules)) appendFileSync(ignoreFile, rules);
  closeToOthers(isDedicated ? data : join(data, UNIQUE_KEY));
}
