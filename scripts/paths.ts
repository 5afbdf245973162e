// Panic messages name source files, and those of dependencies lie in the home folder of whoever builds.
import { execFileSync } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';

export const CARGO_HOME = process.env.CARGO_HOME ?? join(homedir(), '.cargo');

const escaped = (path: string) => Buffer.from(path).toString('latin1').replace(/\W/g, '\\$&');

/** Overwrites the folders before each crate's own with dots. The length is kept, since the wasm records it. */
export function hideMachinePaths(wasm: string): string {
  const registry = `${escaped(CARGO_HOME)}.registry.src.[\\w.-]+`;
  // Where the standard library's source is installed, rustc names that copy.
  const sysroot = execFileSync('rustc', ['--print', 'sysroot'], { encoding: 'utf8' }).trim();
  const library = `${escaped(sysroot)}.lib.rustlib.src`;
  return wasm.replace(new RegExp(`${registry}|${library}`, 'g'), (found) => '.'.repeat(found.length));
}
