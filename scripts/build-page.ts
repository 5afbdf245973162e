// Builds the web page into the package.
import { cpSync } from 'node:fs';
import { DIST } from './build-package.ts';

export async function buildPage(): Promise<void> {
  cpSync('www/_headers', `${DIST}/www/_headers`);
}
