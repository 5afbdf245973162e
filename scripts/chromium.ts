// Starts the machine's Chromium, for the browser tests and the benchmark.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
/** So that it calls nobody. */
const QUIET = [
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** For `chromium.launch` and `chromium.launchPersistentContext`. */
export function launchOptions(): { executablePath: string; args: string[] } {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const executablePath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!executablePath) throw new Error(`None of ${NAMES.join(', ')} is on the PATH; install Chromium`);
  return { executablePath, args: QUIET };
}

export function launchChromium(): Promise<Browser> {
  return chromium.launch(launchOptions());
}
