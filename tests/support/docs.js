// For running the manual's examples as they are written.
import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { ADMIN_TOKEN, CLI, scratchFolder } from './server.js';

/** The fenced blocks of a page, or of its section under `heading`. */
export function codeBlocks(page, heading) {
  const text = readFileSync(new URL(`../../${page}`, import.meta.url), 'utf8');
  const section = heading ? text.split(/^## /m).find((part) => part.startsWith(`${heading}\n`)) : text;
  return [...section.matchAll(/^ *```(\w+)\n(.*?)^ *```/gms)].map(([, language, code]) => ({ language, code }));
}

/** An environment in which the `mintid` command exists and is the admin of `server`. */
export function shellEnvironment(server) {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'mintid'), `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`, { mode: 0o755 });
  return {
    ...process.env,
    PATH: folder + delimiter + process.env.PATH,
    MINTID_URL: server.url,
    MINTID_TOKEN: ADMIN_TOKEN,
  };
}
