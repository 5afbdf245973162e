// Compiles the npm package's wasm modules into pkg/generated.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { glueTypes, wrapGlue } from './glue.ts';
import { run, unlessFresh } from './shell.ts';

export const GENERATED = 'pkg/generated';
const WASM_TARGET = 'wasm32-unknown-unknown';
const SHRINK = 'scripts/shrink-wasm.ts';
/** A change to one of these makes every module stale. */
export const BINDING_SCRIPTS = [import.meta.filename, SHRINK, 'scripts/glue.ts', 'scripts/paths.ts'];

/** No visitor downloads a module for `tests`, so it is built quickly. */
type Goal = 'speed' | 'size' | 'tests';

/** Wasm does not tree-shake, so each job has a module of its own. */
export const MODULES: Record<string, Goal> = {
  mint: 'speed',
  read: 'size',
  lease: 'size',
  uuid: 'speed',
  codes: 'speed',
  testing: 'tests',
};

/** Compiles a crate to wasm and returns the file. */
export function compile(crate: string, profile: string, env?: NodeJS.ProcessEnv): string {
  run('cargo', ['build', '-q', '--locked', '-p', crate, '--profile', profile, '--target', WASM_TARGET], env);
  return join(process.env.CARGO_TARGET_DIR ?? 'target', WASM_TARGET, profile, `${crate.replaceAll('-', '_')}.wasm`);
}

/** Writes `NAME.wasm`, and returns wasm-bindgen's glue for it. */
export function bindAndShrink(compiled: string, name: string, goal: Goal): string {
  const glue = `${GENERATED}/${name}-glue`;
  const web = ['--target', 'web', '--omit-default-module-path'];
  run('wasm-bindgen', [compiled, ...web, '--out-dir', GENERATED, '--out-name', `${name}-glue`]);
  run('node', [SHRINK, `${glue}_bg.wasm`, `${glue}.js`, `${GENERATED}/${name}.wasm`, goal]);
  return readFileSync(`${glue}.js`, 'utf8');
}

export async function buildWasm(): Promise<void> {
  for (const [name, goal] of Object.entries(MODULES)) {
    const compiled = compile(`mintid-${name}`, goal === 'speed' ? 'release' : 'small');
    await unlessFresh(`${GENERATED}/${name}.stamp`, [compiled, ...BINDING_SCRIPTS], () => {
      writeFileSync(`${GENERATED}/${name}.js`, wrapGlue(bindAndShrink(compiled, name, goal), 'wasm'));
      writeFileSync(`${GENERATED}/${name}.d.ts`, glueTypes(name));
    });
  }
}
