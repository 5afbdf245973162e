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

const FUZZ = ['--manifest-path', 'tests/fuzz/Cargo.toml'];
const NEEDS_PLAIN = /\b(packaging|engines)\b/;
const ON_BOTH_BUILDS = [
  'tests/formats/{callers,formats,id-type,inspect,pasted,uuid}.test.js',
  'tests/client/{client,offline,snowflake}.test.js',
];
/** Three files at a time, since most of them wait for servers and timers. More would starve those that watch the clock. */
const NODE_TEST = ['--test', '--test-concurrency=3'];
const SIMULATOR = ['-q', '--locked', '--package', 'mintid-simulator', '--profile', 'simulate'];

/** All but `mintid/js`, which takes as long again and which the server does not need. */
async function build(): Promise<void> {
  await buildWasm();
  await buildWorker('src/worker');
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

/** Runs tests with `mintid/js` in the place of `mintid`, in the processes that they start too. */
function testPlain(files: string[]): void {
  run('node', [...NODE_TEST, ...files], { NODE_OPTIONS: '--conditions=react-native' });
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

async function testAll(): Promise<void> {
  // The build leaves a core idle much of the time, and so do the tests that wait for servers.
  const rustChecks = runBehind('node', [import.meta.filename, 'check-rust']);
  await buildAll();
  lintJavaScript();
  run('node', [...NODE_TEST, 'tests/**/*.test.js']);
  testPlain(ON_BOTH_BUILDS);
  await rustChecks();
}

const TASKS: Record<string, (args: string[]) => Promise<void> | void> = {
  build: buildAll,
  async start(args) {
    await build();
    const server = spawn('node', [`${DIST}/cli.js`, 'serve', '--demo', ...args], { stdio: 'inherit' });
    for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => server.kill(signal));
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
    if (files.length === 0) return testAll();
    await (files.some((file) => NEEDS_PLAIN.test(file)) ? buildAll() : build());
    run('node', [...NODE_TEST, ...files]);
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
