// The long form of the fault run: npm run faults -- [--ids 100000000] [--kills 100] [--losses 25]
import { parseArgs } from 'node:util';
import { startMinio } from '../../scripts/minio.ts';
import { FaultRun } from './run.js';
import { SeriesRun } from './series-run.js';
import { Site } from './site.js';

const option = (usual) => ({ type: 'string', default: usual });
const { values } = parseArgs({ options: { ids: option('100000000'), kills: option('100'), losses: option('25') } });
const [ids, kills, losses] = [values.ids, values.kills, values.losses].map(Number);
if (![ids, kills, losses].every(Number.isSafeInteger))
  throw new Error('--ids, --kills and --losses take whole numbers');

const minio = await startMinio();
const site = Site.onS3(minio);
const [run, series] = [new FaultRun(site), new SeriesRun(site)];
// A stopped client would not notice that this process has gone.
process.on('SIGINT', () => {
  run.stop();
  process.exit(130);
});
try {
  await site.start();
  await Promise.all([run.start(), series.start()]);
  while ((run.ids < ids || site.kills < kills || site.losses < losses) && run.problems.length === 0) {
    await Promise.all([run.round(), series.advance()]);
    await (site.losses * kills <= site.kills * losses && site.losses < losses
      ? site.loseAllAndRestore('--take-over')
      : site.kill());
    console.log(`${site.kills} kills, ${site.losses} losses, ${run.ids.toLocaleString('en')} IDs`);
  }
  await run.heal();
  run.problems.push(...(await series.audit()));
} finally {
  run.stop();
  series.stop();
  await site.stop();
  await minio.stop();
}

const { sources, duplicates, faults } = run.report();
console.table(sources);
console.table(faults);
console.log(`${series.documents.length.toLocaleString('en')} documents were sent to a series`);
for (const problem of run.problems) console.error(problem);
console.log(`${run.ids.toLocaleString('en')} IDs and ${duplicates} duplicates in ${Math.round(process.uptime())} s`);
process.exitCode = duplicates > 0 || run.problems.length > 0 ? 1 : 0;
