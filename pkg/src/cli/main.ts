#!/usr/bin/env node
import manifest from '../../../package.json' with { type: 'json' };
import { apply } from './apply.ts';
import { backup } from './backup.ts';
import { type Command, InputError, UsageError } from './command.ts';
import { init } from './init.ts';
import { journal } from './journal.ts';
import { mintCommands } from './mint.ts';
import { clearProgress } from './progress.ts';
import { readCommands } from './read.ts';
import { explain } from './remote.ts';
import { restore } from './restore.ts';
import { seriesCommands } from './series.ts';
import { serve } from './serve.ts';
import { source } from './source.ts';
import { sourceCommands } from './sources.ts';

const COMMANDS = new Map<string, Command>(
  Object.entries({
    ...mintCommands,
    ...readCommands,
    serve,
    init,
    ...sourceCommands,
    ...seriesCommands,
    source,
    apply,
    backup,
    restore,
    journal,
  }),
);

function overview(): string {
  const width = Math.max(...[...COMMANDS.keys()].map((name) => name.length));
  const rows = [...COMMANDS].map(([name, { summary }]) => `  ${name.padEnd(width)}  ${summary}`);
  return ['Usage: mintid COMMAND [OPTIONS]', '', ...rows, '', 'mintid COMMAND --help says more.'].join('\n');
}

/** Node puts U+FFFD in the place of any bytes that are not UTF-8, so two different keys or refs would become one. */
function checkEncoding(args: string[]): void {
  const place = args.findIndex((arg) => arg.includes('\ufffd')) + 1;
  if (place > 0)
    throw new InputError(`argument ${place} is not UTF-8; convert it, as with iconv, or use a UTF-8 locale`);
}

async function main([name = '', ...args]: string[]): Promise<number | undefined> {
  if (name === '--version') return void console.log(manifest.version);
  if (['--help', '-h', 'help'].includes(name)) return void console.log(overview());
  const command = COMMANDS.get(name.toLowerCase());
  if (!command) {
    console.error(name ? `mintid: there is no command ${JSON.stringify(name)}\n\n${overview()}` : overview());
    return 2;
  }
  const usage = `Usage: mintid ${name} ${command.usage}`;
  if (args.includes('--help') || args.includes('-h')) {
    return void console.log([usage, command.summary, command.details].filter(Boolean).join('\n\n'));
  }
  try {
    checkEncoding(args);
    return await command.run(args);
  } catch (error) {
    clearProgress();
    console.error(`mintid: ${explain(error)}`);
    if (!(error instanceof UsageError)) return 1;
    if (!(error instanceof InputError)) console.error(usage);
    return 2;
  }
}

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') console.error(`mintid: ${error.message}`);
  process.exit(error.code === 'EPIPE' ? 0 : 1);
});

process.exitCode = await main(process.argv.slice(2));
