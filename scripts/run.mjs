// The entry of every npm script: sets up the tools, then runs a task under them.
import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { ensureToolchain } from './toolchain.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));

try {
  ensureToolchain(root);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
}

const task = spawn('node', ['scripts/tasks.ts', ...process.argv.slice(2)], { cwd: root, stdio: 'inherit' });
for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM'])) process.on(signal, () => task.kill(signal));
task.on('exit', (code) => process.exit(code ?? 1));
