// The programs that the tests and the benchmark run. Each is taken from the machine, or else put in the cache, with no root.
import { existsSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { chromium } from 'playwright-core';
import { environment, hasApt, unpack } from './debian.ts';
import { exclusively } from './exclusive.mjs';
import { CACHE, hasMicromamba, hasVersion, install, installFromConda, outputOf } from './toolchain.mjs';

export interface Program {
  path: string;
  /** To add to its environment. */
  env?: Record<string, string>;
}

function onPath(...names: string[]): Program | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const path = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  return path === undefined ? path : { path };
}

function fromConda(command: string, name: string, version: string): Program | undefined {
  const prefix = join(CACHE, `${name}-${version}`);
  const path = join(prefix, 'bin', command);
  exclusively(join(CACHE, 'conda.lock'), () => {
    if (!outputOf(path, '--version') && hasMicromamba()) installFromConda(prefix, [`${name}=${version}`]);
  });
  return existsSync(path) ? { path } : undefined;
}

/** `pattern` is where Debian puts the program. */
function installed(pattern: string): Program | undefined {
  const [path] = globSync(pattern);
  return path === undefined ? path : { path };
}

function fromDebian(pattern: string, ...packages: string[]): Program | undefined {
  if (!hasApt()) return undefined;
  const root = unpack(packages);
  const found = installed(root + pattern);
  return found && { ...found, env: environment(root) };
}

/** Ubuntu has apt too, but its browsers are snaps. */
const isDebian = () => existsSync('/etc/os-release') && /^ID=debian$/m.test(readFileSync('/etc/os-release', 'utf8'));

function missing(what: string): never {
  throw new Error(`The tests need ${what}. Install it, or install micromamba, and they fetch it themselves`);
}

/** A program of one major version: from conda-forge where there is micromamba, else from the PATH, if it is there. */
export function findProgram(command: string, condaName: string, version: string): string | undefined {
  const fits = (program = '') => /\d+/.exec(outputOf(program, '--version'))?.[0] === version.split('.')[0];
  return fromConda(command, condaName, version)?.path ?? [command].find(fits);
}

function fromPlaywright(): Program {
  const path = chromium.executablePath();
  const cli = join(import.meta.dirname, '../node_modules/playwright-core/cli.js');
  if (!existsSync(path)) install('node', [cli, 'install', '--no-shell', 'chromium']);
  return { path };
}

export function ensureChromium(): Program {
  return (
    onPath('chromium', 'chromium-browser', 'google-chrome') ??
    (isDebian() ? fromDebian('/usr/lib/chromium/chromium', 'chromium') : undefined) ??
    fromPlaywright()
  );
}

export function findFirefox(): Program | undefined {
  return (
    onPath('firefox-esr', 'firefox') ??
    (isDebian()
      ? fromDebian('/usr/lib/firefox-esr/firefox-esr', 'firefox-esr')
      : fromConda('firefox', 'firefox', '157'))
  );
}

/** WebKitGTK starts its helpers from a fixed path. One of the same length, from the working folder, takes its place. */
function relocateWebKit(root: string): void {
  for (const library of globSync(`${root}/usr/lib/*/libwebkit2gtk-4.1.so.*.*`)) {
    const text = readFileSync(library, 'latin1');
    writeFileSync(library, text.replace(/\/usr(?=\/lib\/[\w-]+\/webkit2gtk-4\.1)/g, '././'), 'latin1');
  }
}

/** WebKitGTK's small browser, to run in `cwd`, and GTK's display server that needs no screen. Only apt has them. */
export function findWebKit(): (Program & { cwd: string; displayServer: string }) | undefined {
  if (!hasApt()) return undefined;
  const root = unpack(['libwebkit2gtk-4.1-0', 'libgtk-3-bin'], relocateWebKit);
  const found = installed(`${root}/usr/lib/*/webkit2gtk-4.1/MiniBrowser`);
  return found && { ...found, env: environment(root), cwd: `${root}/usr`, displayServer: `${root}/usr/bin/broadwayd` };
}

/** The folder of PostgreSQL's programs. */
export function ensurePostgres(): { folder: string; env: Program['env'] } {
  const inDebian = '/usr/lib/postgresql/*/bin/initdb';
  const { path, env } =
    installed(inDebian) ??
    onPath('initdb') ??
    fromConda('initdb', 'postgresql', '17') ??
    fromDebian(inDebian, 'postgresql') ??
    missing('PostgreSQL');
  return { folder: dirname(path), env };
}

/** Debian has no MinIO. */
export function findMinio(): Program | undefined {
  return fromConda('minio', 'minio-server', '2025.01.20.14.49.07') ?? onPath('minio');
}

/** conda-forge's Prometheus comes without it. */
export function ensurePromtool(): Program {
  const found = onPath('promtool') ?? fromDebian('/usr/bin/promtool', 'prometheus');
  if (!found) throw new Error("The tests need Prometheus's promtool on the PATH, or apt, with which they fetch it");
  return found;
}

export function ensurePython(): string {
  if (hasVersion('python3', 3, 10)) return 'python3';
  return fromConda('python3', 'python', '3.13')?.path ?? missing('Python 3.10');
}

/** Installs a Python command into the cache, unless it is there, and returns its path. */
export function ensurePythonTool(name: string, version: string): string {
  const root = join(CACHE, `${name}-${version}`);
  const tool = join(root, 'bin', name);
  if (existsSync(tool)) return tool;
  const hasPip = (python: string) => outputOf(python, '-m', 'ensurepip', '--version') !== '';
  const own = hasVersion('python3', 3, 10) ? 'python3' : undefined;
  const python =
    (own && hasPip(own) ? own : fromConda('python3', 'python', '3.13')?.path) ?? own ?? missing('Python 3.10');
  // Debian's Python comes without the means to install pip.
  const wheel = hasPip(python) ? undefined : fromDebian('/usr/share/python-wheels/pip-*.whl', 'python3-pip-whl');
  install(python, ['-m', 'venv', ...(wheel ? ['--without-pip'] : []), root]);
  const pip = wheel ? [join(wheel.path, 'pip')] : ['-m', 'pip'];
  install(join(root, 'bin', 'python'), [...pip, 'install', '--quiet', `${name}==${version}`]);
  return tool;
}
