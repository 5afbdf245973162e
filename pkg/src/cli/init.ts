import { cpSync, lstatSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Command, parseOptions, UsageError } from './command.ts';
import { workerName } from './init/name.ts';
import { projectFiles, STEPS, VENDORED } from './init/project.ts';
import { shellPath } from './shell-path.ts';

const PACKAGE = fileURLToPath(new URL('../..', import.meta.url));

function checkFree(folder: string, names: string[]): void {
  const entry = (name: string) => lstatSync(join(folder, name), { throwIfNoEntry: false });
  if (entry('.')?.isFile()) throw new Error(`${folder} is a file, and not a folder`);
  const taken = names.filter(entry);
  if (taken.length > 0) throw new Error(`${folder} already has ${taken.join(', ')}, so nothing was written`);
}

export const init: Command = {
  usage: 'DIR',
  summary: 'Writes a project that deploys the server to Cloudflare',
  details:
    'The Worker is named after DIR. It needs no Rust, and holds its own copy of this package. No file is ever overwritten.',
  async run(args) {
    const [folder] = parseOptions(args, {}, 1).positionals;
    if (!folder?.trim()) throw new UsageError('DIR is missing');
    const worker = workerName(folder);
    const files = projectFiles(worker);
    checkFree(folder, [...Object.keys(files).filter((name) => !name.startsWith(VENDORED)), VENDORED]);

    for (const name of ['LICENSE', 'pkg/dist']) {
      cpSync(join(PACKAGE, name), join(folder, VENDORED, name), { recursive: true });
    }
    for (const [name, text] of Object.entries(files)) {
      writeFileSync(join(folder, name), text, { flag: 'wx', mode: name === '.dev.vars' ? 0o600 : 0o666 });
    }
    console.log(
      `The project is written, for a Worker named ${worker}. Go to its folder:\n\n    cd ${shellPath(folder)}\n\n${STEPS}`,
    );
  },
};
