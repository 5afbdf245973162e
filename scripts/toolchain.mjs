// Finds or installs the build tools. This runs before anything is set up, so it is plain JavaScript for Node 20.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { exclusively } from './exclusive.mjs';

const WASM_TARGET = 'wasm32-unknown-unknown';
const CONDA_PACKAGES = ['rust=1.96.0', `rust-std-${WASM_TARGET}=1.96.0`, 'nodejs>=24.16,<25'];
const CARGO_TOOLS = [
  { crate: 'wasm-bindgen-cli', version: '0.2.129', bin: 'wasm-bindgen' },
  { crate: 'worker-build', version: '0.8.7', bin: 'worker-build' },
];

export const CACHE =
  process.env.MINTID_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'mintid');

/** @param {string} command @param {string[]} args */
export function outputOf(command, ...args) {
  const { status, stdout } = spawnSync(command, args, { encoding: 'utf8' });
  return status === 0 ? stdout.trim() : '';
}

/** Output goes to standard error, so that `npm pack --json` stays readable.
 * @param {string} command @param {string[]} args @param {NodeJS.ProcessEnv} [env] */
export function install(command, args, env) {
  console.error(`> ${command} ${args.join(' ')}`);
  execFileSync(command, args, { stdio: ['ignore', 2, 2], env: { ...process.env, ...env } });
}

/** @param {string} command @param {number} major @param {number} minor */
export function hasVersion(command, major, minor) {
  const [, foundMajor, foundMinor] = /(\d+)\.(\d+)/.exec(outputOf(command, '--version')) ?? [];
  return Number(foundMajor) > major || (Number(foundMajor) === major && Number(foundMinor) >= minor);
}

/** @param {string} folder */
function prependPath(folder) {
  process.env.PATH = folder + delimiter + process.env.PATH;
}

const hasNode = () => hasVersion('node', 22, 19);
const hasRustc = () => hasVersion('rustc', 1, 91);
const hasRust = () =>
  hasRustc() &&
  existsSync(outputOf('rustc', '--print', 'target-libdir', '--target', WASM_TARGET)) &&
  outputOf('cargo', 'clippy', '--version') !== '' &&
  outputOf('cargo', 'fmt', '--version') !== '';
const suffices = () => hasNode() && hasRust();

export const hasMicromamba = () => outputOf('micromamba', '--version') !== '';

/** @param {string} prefix @param {string[]} packages */
export function installFromConda(prefix, packages) {
  rmSync(prefix, { recursive: true, force: true });
  install('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', ...packages]);
}

function ensureCompilers() {
  if (suffices()) return;
  const prefix = join(CACHE, 'toolchain');
  prependPath(join(prefix, 'bin'));
  if (suffices()) return;
  if (hasMicromamba()) {
    installFromConda(prefix, CONDA_PACKAGES);
  } else if (hasNode() && hasRustc() && outputOf('rustup', '--version')) {
    install('rustup', ['target', 'add', WASM_TARGET]);
    install('rustup', ['component', 'add', 'clippy', 'rustfmt']);
  }
  if (suffices()) return;
  const missing = [
    hasNode() ? '' : '\n  - Node 22.19 or later, from https://nodejs.org',
    hasRust() ? '' : '\n  - Rust 1.91 or later, from https://rustup.rs (or run `rustup update`)',
  ];
  throw new Error(`To build mintid, install:${missing.join('')}\nOr install micromamba, and this script fetches them.`);
}

function ensureCargoTools() {
  const scratch = join(CACHE, 'build');
  for (const { crate, version, bin } of CARGO_TOOLS) {
    const root = join(CACHE, `${crate}-${version}`);
    prependPath(join(root, 'bin'));
    if (outputOf(bin, '--version').includes(version)) continue;
    // A debug build is several times quicker to compile, and these tools run for a second or two.
    install('cargo', ['install', '--debug', '--locked', '--root', root, `${crate}@${version}`, '--bin', bin], {
      CARGO_TARGET_DIR: scratch,
      CARGO_PROFILE_DEV_DEBUG: 'false',
    });
  }
  rmSync(scratch, { recursive: true, force: true });
}

/** Installs a folder's pinned development dependencies, unless they are there.
 * @param {string} folder */
export function ensurePackages(folder) {
  /** @param {string[]} path */
  const manifest = (...path) => {
    const file = join(folder, ...path, 'package.json');
    return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};
  };
  const pinned = Object.entries(manifest().devDependencies);
  exclusively(join(CACHE, 'npm.lock'), () => {
    if (pinned.every(([name, version]) => manifest('node_modules', name).version === version)) return;
    // On Windows npm is a batch file, which only the shell can run.
    const [npm = '', ...before] = process.platform === 'win32' ? ['cmd', '/c', 'npm'] : ['npm'];
    install(npm, [...before, 'ci', '--prefix', folder, '--ignore-scripts', '--include=dev', '--no-audit', '--no-fund']);
  });
}

/** Puts every tool on this process's PATH, installing those that are missing.
 * @param {string} root */
export function ensureToolchain(root) {
  ensureCompilers();
  ensureCargoTools();
  ensurePackages(root);
  prependPath(join(root, 'node_modules', '.bin'));
}
