// Usage: npm run bench [-- SUITE…]
import { cpus } from 'node:os';
import { footprint } from './footprint.ts';
import { chromium, formats } from './formats.ts';
import { type Suite, table } from './report.ts';
import { rust } from './rust.ts';

const SUITES: Record<string, Suite> = { formats, chromium, footprint, rust };

const asked = process.argv.slice(2);
console.log(`Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0]?.model}`);
for (const name of asked.length > 0 ? asked : Object.keys(SUITES)) {
  const suite = SUITES[name];
  if (!suite) throw new Error(`There is no suite named ${name}; there are: ${Object.keys(SUITES).join(', ')}`);
  console.log(`\n### ${suite.title}\n\n${table(await suite.measure())}`);
}
