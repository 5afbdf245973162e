// Builds the web page into the package.
import { createHash } from 'node:crypto';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { type BuildOptions, build } from 'esbuild';
import { DIST } from './build-package.ts';

const OUT = `${DIST}/www`;
const SHARED: BuildOptions = { bundle: true, minify: true, target: 'es2022', outdir: OUT, logLevel: 'warning' };

export async function buildPage(): Promise<void> {
  for (const file of ['index.html', 'icon.svg']) cpSync(`www/${file}`, `${OUT}/${file}`);
  await build({ ...SHARED, entryPoints: { main: 'www/main.ts', style: 'www/styles/index.css' } });
  const licence = `/* Includes the uuid package.\n\n${readFileSync('node_modules/uuid/LICENSE.md', 'utf8')}*/`;
  await build({ ...SHARED, entryPoints: ['www/workers/racer.ts'], banner: { js: licence } });

  const files = readdirSync(OUT).sort();
  const hash = createHash('sha256');
  for (const file of files) hash.update(readFileSync(`${OUT}/${file}`));
  // Cloudflare redirects /index.html, and a redirected response cannot answer a navigation.
  const paths = files.map((file) => (file === 'index.html' ? '/' : `/${file}`));
  const define = { BUILD: JSON.stringify({ paths, hash: hash.digest('hex').slice(0, 16) }) };
  await build({ ...SHARED, entryPoints: ['www/workers/service-worker.ts'], define });
  cpSync('www/_headers', `${OUT}/_headers`);
}
