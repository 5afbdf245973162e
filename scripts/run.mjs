// The entry of every npm script: sets up the tools, then runs a task under them.
import { spawn, spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { passSignalsTo } from './signals.mjs';
import { ensureToolchain } from './toolchain.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));
const args = process.argv.slice(2);

/** Yarn 1 and Bun build a git dependency where it is installed, and Node runs no TypeScript under `node_modules`. */
function runInACopy() {
  const copy = mkdtempSync(join(tmpdir(), 'mintid-'));
  cpSync(root, copy, {
    recursive: true,
    preserveTimestamps: true,
    filter: (path) => path !== join(root, 'node_modules'),
  });
  const { status } = spawnSync('node', ['scripts/run.mjs', ...args], { cwd: copy, stdio: 'inherit' });
  if (status === 0) cpSync(join(copy, 'pkg/dist'), join(root, 'pkg/dist'), { recursive: true });
  rmSync(copy, { recursive: true });
  process.exit(status ?? 1);
}

if (root.split(sep).includes('node_modules')) runInACopy();

try {
  ensureToolchain(root);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
}

const task = spawn('node', ['scripts/tasks.ts', ...args], { cwd: root, stdio: 'inherit' });
passSignalsTo(task);
// npm passes a signal only to its shell, and some shells die of it without passing it on.
const shell = process.ppid;
if (args[0] === 'start') setInterval(() => process.ppid === shell || task.killed || task.kill(), 100).unref();
task.on('exit', (code) => process.exit(code ?? 1));
