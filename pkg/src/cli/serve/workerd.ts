import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { type Output, relay } from './output.ts';

export const COMPATIBILITY_DATE = '2026-01-01';
/** Names the objects' folder. With another key, a server would start empty. */
export const UNIQUE_KEY = 'mintid';
/** How long requests in flight get, since workerd would wait for idle connections too. */
const DRAIN_MS = 1_000;

export interface WorkerdOptions {
  host: string;
  /** 0 takes any free port. */
  port: number;
  /** Where the Durable Objects are kept. */
  data: string;
  /** The Worker's files by the names that they import each other under, the main module first. */
  modules: Record<string, string>;
  /** Its variables. They reach workerd through the environment, and so never touch the disk. */
  variables: Record<string, string>;
  /** The Worker that stands in for Cloudflare's static assets, and the folder that it serves. */
  page?: { module: string; folder: string };
  /** The address at which the journal's store is served. */
  journal?: string;
  /** A file descriptor for workerd to keep open while it lives. */
  keepOpen?: number;
  output?: Output;
  /** Hears each line that workerd itself writes to standard error. */
  onError?: (line: string) => void;
}

export interface Workerd {
  port: number;
  pid: number;
  /** Resolves to the exit status, or to `null` after a signal. */
  exited: Promise<number | null>;
  stop(): void;
  /** Lets it answer what it has begun and close its files, and then stops it. Windows stops it at once. */
  drain(): void;
}

function findWorkerd(): string {
  // Beside this package, or else in the project that runs it through npx.
  for (const from of [import.meta.url, join(process.cwd(), 'package.json')]) {
    try {
      return createRequire(from)('workerd').default;
    } catch {}
  }
  throw new Error('serve needs the workerd package. Run: npm install workerd');
}

function config({ modules, variables, page, journal }: WorkerdOptions): string {
  const module = (name: string) =>
    `(name = "${name}", ${name.endsWith('.wasm') ? 'wasm' : 'esModule'} = embed "${name}")`;
  const bindings = Object.keys(variables)
    .map((name) => `(name = "${name}", fromEnvironment = "${name}"),`)
    .join('');
  const pageServices = `
    (name = "files", disk = ()),
    (name = "page", worker = (
      modules = [${module('page.js')}],
      compatibilityDate = "${COMPATIBILITY_DATE}",
      bindings = [${bindings} (name = "FILES", service = "files"), (name = "MINTID", service = "mintid")],
    )),`;
  return `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [
        (name = "data", disk = (writable = true)),
        (name = "mintid", worker = (
          modules = [${Object.keys(modules).map(module).join()}],
          compatibilityDate = "${COMPATIBILITY_DATE}",
          bindings = [
            ${bindings} ${page ? '(name = "ASSETS", service = "page"),' : ''}
            ${journal ? '(name = "MINTID_SERVE", service = "journal"),' : ''}
            (name = "COORDINATOR", durableObjectNamespace = "Coordinator"),
          ],
          durableObjectNamespaces = [(className = "Coordinator", uniqueKey = "${UNIQUE_KEY}", enableSql = true)],
          durableObjectStorage = (localDisk = "data"),
        )),
        ${page ? pageServices : ''}
        ${journal ? `(name = "journal", external = (address = "${journal}", http = ())),` : ''}
      ],
      sockets = [(name = "http", http = (), service = "mintid")],
    );`;
}

/** Ends a child when this process dies, even by SIGKILL: the watcher's input closes then. */
function tieToThisProcess(pid: number, exited: Promise<unknown>): void {
  const script = `for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
    try { require('node:fs').readSync(0, Buffer.alloc(1)); } finally { process.kill(${pid}, 'SIGKILL'); }`;
  const watcher = spawn(process.execPath, ['-e', script], {
    env: { ...process.env, NODE_OPTIONS: '' },
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  exited.then(() => watcher.kill('SIGKILL'));
}

/** Windows may refuse while workerd has the files open. They hold no secret. */
function tryToRemove(folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch {}
}

function whyNotStarted({ host, port, data }: WorkerdOptions, lastWords: string[]): string {
  const said =
    lastWords.find((line) => /sqlite|bind\(|getaddrinfo|DNS/i.test(line)) ?? lastWords[0] ?? 'it gave no reason';
  if (/address already in use|only one usage of each socket address/i.test(said))
    return `${host}:${port} is in use; pass another --port`;
  if (/bind\(|getaddrinfo|DNS/.test(said))
    return `workerd could not listen on ${host}:${port}; check --host and --port: ${said}`;
  if (!/sqlite/i.test(said)) return `workerd could not start: ${said}`;
  return `workerd could not open its storage in ${data}: ${said}
Check that the disk has room and that this user may write every file there. Move a damaged file away: the journal rebuilds it.`;
}

export async function startWorkerd(options: WorkerdOptions): Promise<Workerd> {
  const { host, port, data, modules, variables, page, keepOpen = 'ignore', output = 'inherit' } = options;
  const binary = findWorkerd();
  const folder = mkdtempSync(join(tmpdir(), 'mintid-'));
  try {
    for (const [name, file] of Object.entries({ ...modules, ...(page && { 'page.js': page.module }) })) {
      copyFileSync(file, join(folder, name));
    }
    writeFileSync(join(folder, 'config.capnp'), config(options));
    mkdirSync(data, { recursive: true });
    const args = [
      ...['serve', join(folder, 'config.capnp'), '--control-fd=3', `--socket-addr=http=${host}:${port}`],
      ...[`--directory-path=data=${data}`, ...(page ? [`--directory-path=files=${page.folder}`] : [])],
    ];
    const child = spawn(binary, args, {
      env: { ...process.env, ...variables },
      stdio: ['ignore', 'pipe', 'pipe', 'pipe', keepOpen],
      // Ctrl-C must not reach it before the journal is closed.
      detached: true,
    });
    await once(child, 'spawn');
    const exited = once(child, 'close').then(([status]) => status as number | null);
    exited.then(() => tryToRemove(folder));
    tieToThisProcess(child.pid as number, once(child, 'exit'));
    relay(child.stdout as Readable, output, process.stdout);
    const lastWords = relay(child.stderr as Readable, output, process.stderr, options.onError);

    const listening = once(createInterface(child.stdio[3] as Readable), 'line');
    const [line] = await Promise.race([listening, exited.then(() => [])]);
    if (!line) throw new Error(whyNotStarted(options, lastWords));
    // Whatever was granted is on disk already.
    const stop = () => child.kill('SIGKILL');
    const drain = () => child.kill('SIGTERM') && setTimeout(stop, DRAIN_MS).unref();
    return { port: JSON.parse(line).port, pid: child.pid as number, exited, stop, drain };
  } finally {
    tryToRemove(folder);
  }
}
