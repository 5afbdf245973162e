// What the npm scripts do, once the tools are in place.
import { spawn } from 'node:child_process';
import { globSync, rmSync, statSync } from 'node:fs';
import { buildPackage, DIST } from './build-package.ts';
import { buildPage } from './build-page.ts';
import { buildPlain } from './build-plain.ts';
import { buildWasm, GENERATED, MODULES } from './build-wasm.ts';
import { buildWorker } from './build-worker.ts';
import { writeExports } from './entries.ts';
import { run, runBehind, unlessFresh } from './shell.ts';
import { passSignalsTo } from './signals.mjs';
import { needsRelease, plainFiles, quickFiles, releaseFiles } from './suites.ts';

const FUZZ = ['--manifest-path', 'tests/fuzz/Cargo.toml'];
const SIMULATOR = ['-q', '--locked', '--package', 'mintid-simulator', '--profile', 'simulate'];

/** All but `mintid/js`, which takes as long again and which the server does not need. */
async function build(): Promise<void> {
  await buildWasm();
  await buildWorker('src/worker', 'small');
  const sources = ['package*.json', '{pkg/src,scripts,www}/**', 'src/worker/build/.stamp'];
  const stamps = Object.keys(MODULES).map((name) => `${GENERATED}/${name}.stamp`);
  const files = globSync([...sources, ...stamps]).filter((path) => statSync(path).isFile());
  await unlessFresh(`${DIST}/.stamp`, files.sort(), async () => {
    rmSync(DIST, { recursive: true, force: true });
    await buildPackage();
    await buildPage();
  });
}

async function buildAll(): Promise<void> {
  await build();
  await buildPlain();
}

function runTests(files: string[], env?: NodeJS.ProcessEnv): void {
  run('node', ['scripts/run-tests.ts', ...files], env);
}

function lintRust(): void {
  run('cargo', ['fmt', '--all', '--check']);
  const clippy = ['clippy', '-q', '--locked'];
  run('cargo', [...clippy, '--workspace', '--all-features', '--all-targets', '--', '-D', 'warnings']);
  // This crate and the two that it uses have all of the code that only wasm compiles.
  run('cargo', [...clippy, '--package', 'mintid-mint', '--target', 'wasm32-unknown-unknown', '--', '-D', 'warnings']);
  run('cargo', ['fmt', ...FUZZ, '--check']);
  const fuzzClippy = ['clippy', '-q', ...FUZZ, '--no-default-features', '--target-dir', 'target'];
  run('cargo', [...fuzzClippy, '--', '-D', 'warnings']);
}

function lintJavaScript(): void {
  run('biome', ['ci', '--error-on-warnings', '--colors=off']);
  run('tsc', ['-p', '.']);
}

async function testQuickly(): Promise<void> {
  // The build leaves a core idle much of the time, and so do the tests that wait for servers.
  const rustChecks = runBehind('node', [import.meta.filename, 'check-rust']);
  await build();
  lintJavaScript();
  runTests(quickFiles());
  await rustChecks();
}

const TASKS: Record<string, (args: string[]) => Promise<void> | void> = {
  build: buildAll,
  async start(args) {
    await build();
    const server = spawn('node', [`${DIST}/cli.js`, 'serve', '--demo', ...args], { stdio: 'inherit' });
    passSignalsTo(server);
    server.on('exit', (code) => process.exit(code ?? 1));
  },
  async lint() {
    await build();
    lintRust();
    lintJavaScript();
  },
  'check-rust'() {
    const core = ['test', '-q', '--locked', '--package', 'mintid'];
    run('cargo', [...core, '--package', 'mintid-ledger', '--all-features']);
    // Again with the default entropy, which `fast-rng` replaces.
    run('cargo', [...core, '--test', 'system']);
    lintRust();
    run('cargo', ['test', ...SIMULATOR]);
  },
  async test(files) {
    if (files.length === 0) return testQuickly();
    await (files.some(needsRelease) ? buildAll() : build());
    run('node', ['--test', ...files]);
  },
  async 'test:release'() {
    await buildAll();
    runTests(releaseFiles());
    // The condition reaches the processes that the tests start too.
    runTests(plainFiles(), { NODE_OPTIONS: '--conditions=react-native' });
  },
  async bench(suites) {
    await buildAll();
    run('node', ['bench/main.ts', ...suites]);
  },
  async faults(args) {
    await build();
    run('node', ['tests/faults/long.js', ...args]);
  },
  simulate(args) {
    run('cargo', ['run', ...SIMULATOR, '--', ...args]);
  },
  format() {
    writeExports();
    run('cargo', ['fmt', '--all']);
    run('cargo', ['fmt', ...FUZZ]);
    run('biome', ['check', '--write']);
  },
};

const [name = '', ...args] = process.argv.slice(2);
const task = TASKS[name];
if (!task) throw new Error(`There is no task named ${name}`);
await task(args);
