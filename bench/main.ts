// Usage: npm run bench [-- [--record] [SUITE…]]
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { backfill } from './backfill.ts';
import { codes } from './codes.ts';
import { coordinator } from './coordinator.ts';
import { embed } from './embed.ts';
import { footprint } from './footprint.ts';
import { chromium, formats, plain, sparse, sparseChromium } from './formats.ts';
import { http } from './http.ts';
import { journal } from './journal.ts';
import { leases } from './leases.ts';
import { operations } from './operations.ts';
import { read } from './reading.ts';
import { recordChart, recordTable } from './record.ts';
import { regions } from './regions.ts';
import { type Suite, table } from './report.ts';
import { rust } from './rust.ts';
import { series } from './series.ts';

const SUITES: Record<string, Suite> = {
  formats,
  chromium,
  sparse,
  'sparse-chromium': sparseChromium,
  plain,
  read,
  codes,
  footprint,
  leases,
  backfill,
  http,
  embed,
  regions,
  coordinator,
  operations,
  series,
  journal,
  rust,
};

const { values, positionals: asked } = parseArgs({ options: { record: { type: 'boolean' } }, allowPositionals: true });
console.log(`Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0]?.model}`);
for (const name of asked.length > 0 ? asked : Object.keys(SUITES)) {
  const suite = SUITES[name];
  if (!suite) throw new Error(`There is no suite named ${name}; there are: ${Object.keys(SUITES).join(', ')}`);
  const rows = await suite.measure();
  console.log(`\n### ${suite.title}\n\n${table(rows)}`);
  if (values.record) recordTable(name, rows);
  if (values.record && suite === formats) recordChart(rows);
}
