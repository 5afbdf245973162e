// Compiles the Worker into src/worker/build.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { compile } from './build-wasm.ts';
import { run, unlessFresh } from './shell.ts';

/** On Windows, `.bin` holds only scripts for a shell. */
const ESBUILD = process.platform === 'win32' ? `@esbuild/win32-${process.arch}/esbuild.exe` : '.bin/esbuild';
const WASM_OPT = 'node_modules/binaryen/bin/wasm-opt';

/** Builds a Worker crate into `build` in its folder. */
export async function buildWorker(folder: string, profile: 'small' | 'release'): Promise<void> {
  const crate = /^name = "(.*)"/m.exec(readFileSync(`${folder}/Cargo.toml`, 'utf8'))?.[1] ?? '';
  await unlessFresh(`${folder}/build/.stamp`, [compile(crate, profile), import.meta.filename], () => {
    // Unless it is told where its tools are, worker-build downloads them.
    const tools = { WASM_BINDGEN_BIN: 'wasm-bindgen', ESBUILD_BIN: resolve('node_modules', ESBUILD) };
    run(
      'worker-build',
      [...(profile === 'release' ? ['--release'] : ['--profile', profile]), '--no-opt', folder],
      tools,
      2,
    );
    // The functions' names are a seventh of the upload. Optimising too would take a minute, and gain nothing gzipped.
    const wasm = `${folder}/build/index_bg.wasm`;
    run('node', [WASM_OPT, '--enable-exception-handling', '--strip-debug', '--strip-producers', wasm, '-o', wasm]);
  });
}
