import { spawn, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { constants, setPriority } from 'node:os';
import { dirname } from 'node:path';

/** Runs a command in view, and ends this process if it fails. */
export function run(command: string, args: string[], env: NodeJS.ProcessEnv = {}, output: 1 | 2 = 1): void {
  const { status, error } = spawnSync(command, args, {
    stdio: ['inherit', output, 'inherit'],
    env: { ...process.env, ...env },
  });
  if (status === 0) return;
  console.error(`Failed: ${command} ${args.join(' ')}`, error?.message ?? '');
  process.exit(status ?? 1);
}

/** Starts a command at a low priority, to use the time that others leave idle. The result waits for it, and ends as `run` does. */
export function runBehind(command: string, args: string[]): () => Promise<void> {
  const child = spawn(command, args, { stdio: 'inherit' });
  if (child.pid) setPriority(child.pid, constants.priority.PRIORITY_BELOW_NORMAL);
  process.on('exit', () => child.kill());
  const exited = once(child, 'exit');
  return async () => {
    const [status] = await exited;
    if (status === 0) return;
    console.error(`Failed: ${command} ${args.join(' ')}. It ran beside other steps, so its output is further up`);
    process.exit(status ?? 1);
  };
}

/** Runs a slow step, unless `stamp` shows that it last ran on the same input files. */
export async function unlessFresh(stamp: string, inputs: string[], step: () => unknown): Promise<void> {
  const digest = inputs.reduce((hash, file) => hash.update(readFileSync(file)), createHash('sha256')).digest('hex');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return;
  rmSync(stamp, { force: true });
  await step();
  mkdirSync(dirname(stamp), { recursive: true });
  writeFileSync(stamp, digest);
}
