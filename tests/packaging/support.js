// Projects outside the checkout that install the packed tarball, and the means to run their tools.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { ensurePackages } from '../../scripts/toolchain.mjs';
import { eventually, timeOf } from '../support/checks.js';
import { scratchFolder } from '../support/server.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const TOOLS = join(import.meta.dirname, 'node_modules');
export const MANIFEST = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const PATIENCE_MS = 600_000;

/** So that no tool calls anybody. */
const QUIET = {
  CLOUDFLARE_CF_FETCH_ENABLED: 'false',
  DENO_NO_UPDATE_CHECK: '1',
  DO_NOT_TRACK: '1',
  NEXT_IGNORE_INCORRECT_LOCKFILE: '1',
  NEXT_TELEMETRY_DISABLED: '1',
  WRANGLER_HIDE_BANNER: 'true',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  WRANGLER_SEND_METRICS: 'false',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_prefer_offline: 'true',
  npm_config_update_notifier: 'false',
};

const ENV = {
  ...process.env,
  ...QUIET,
  NODE_TEST_CONTEXT: undefined,
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.includes('node_modules'))
    .join(delimiter),
  // Apart from the user's own Workers, logs and caches.
  WRANGLER_REGISTRY_PATH: scratchFolder(),
  WRANGLER_LOG_PATH: scratchFolder(),
  DENO_DIR: scratchFolder(),
};

/** A program of this folder's packages. */
export function tool(name) {
  ensurePackages(import.meta.dirname);
  return join(TOOLS, '.bin', name);
}

/** A program of the checkout's packages. */
export const rootTool = (name) => join(ROOT, 'node_modules/.bin', name);

/** A folder to run programs in. */
export class Project {
  constructor(folder = scratchFolder()) {
    this.folder = folder;
  }

  path(...names) {
    return join(this.folder, ...names);
  }

  read(name) {
    return readFileSync(this.path(name), 'utf8');
  }

  write(name, text) {
    writeFileSync(this.path(name), typeof text === 'string' ? text : JSON.stringify(text));
  }

  #spawn(command, args, env) {
    // In a process group of its own, so that one signal reaches what it has started.
    const options = { cwd: this.folder, env: { ...ENV, ...env }, stdio: ['ignore', 'pipe', 'pipe'], detached: true };
    const child = spawn(command, args, options);
    const job = { stdout: '', output: '', status: undefined };
    child.stdout.setEncoding('utf8').on('data', (text) => (job.stdout += text));
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => (job.output += stripVTControlCharacters(String(text))));
    }
    job.kill = () => job.status === undefined && process.kill(-child.pid, 'SIGKILL');
    process.on('exit', job.kill);
    job.closed = once(child, 'close').then(([status]) => {
      job.status = status;
      process.off('exit', job.kill);
    });
    return job;
  }

  /** Runs to the end, and gives `status`, `stdout`, and both streams as `output`. */
  async attempt(command, args, env) {
    const job = this.#spawn(command, args, env);
    const timer = setTimeout(job.kill, PATIENCE_MS);
    await job.closed.finally(() => clearTimeout(timer));
    return job;
  }

  /** The same, for a command that must succeed. */
  async run(command, args, env) {
    const job = await this.attempt(command, args, env);
    assert.equal(job.status, 0, `${command} ${args.join(' ')}\n${job.output}`);
    return job;
  }

  /** Starts a server that ends with `context`. Its `url` is the first loopback address after the word `ready`. */
  async serve(context, ready, command, args, env) {
    const job = this.#spawn(command, args, env);
    context.after(() => {
      job.kill();
      return job.closed;
    });
    const address = new RegExp(`${ready}.*(http://(127\\.0\\.0\\.1|localhost):\\d+)\\D`);
    await eventually(() => address.test(job.output) || job.status !== undefined, PATIENCE_MS);
    job.url = address.exec(job.output)?.[1] ?? assert.fail(job.output);
    return job;
  }
}

let packing;

/** The packed package. */
export function tarball() {
  const folder = scratchFolder();
  packing ??= new Project(ROOT)
    .run('npm', ['pack', '--ignore-scripts', '--pack-destination', folder])
    .then(() => join(folder, `mintid-${MANIFEST.version}.tgz`));
  return packing;
}

/** A project of the files in these folders. A bare name is one under `consumers`. */
function projectOf(folders) {
  const project = new Project();
  project.write('package.json', { private: true, type: 'module' });
  for (const folder of folders) {
    cpSync(folder.includes('/') ? folder : join(import.meta.dirname, 'consumers', folder), project.folder, {
      recursive: true,
    });
  }
  return project;
}

/** Such a project, with the tarball installed. */
export async function consumer(...folders) {
  const project = projectOf(folders);
  await project.run('npm', ['install', '--offline', await tarball()]);
  return project;
}

/** Such a project, with a link to the checkout in the tarball's place, for a test that is not about packaging. */
export function linkedConsumer(...folders) {
  const project = projectOf(folders);
  mkdirSync(project.path('node_modules'));
  symlinkSync(ROOT, project.path('node_modules/mintid'));
  return project;
}

const uuidOf = (version) =>
  new RegExp(`^[0-9a-f]{8}-[0-9a-f]{4}-${version}[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`);

const SHAPES = {
  uuidv4: uuidOf(4),
  uuidv7: uuidOf(7),
  ulid: /^[0-7][0-9A-HJKMNP-TV-Z]{25}$/,
  ksuid: /^[0-9A-Za-z]{27}$/,
  typeid: /^user_[0-7][0-9a-hjkmnp-tv-z]{25}$/,
  nanoid: /^[\w-]{21}$/,
  v4: uuidOf(4),
  v5: /^2ed6657d-e927-568b-95e1-2665a8aea6a2$/,
  v7: uuidOf(7),
  code: /^M7XK06BX 9223372036854775807$/,
  inspected: /^2024-06-12T00:00:00\.000Z$/,
  refusal: /^invalid_id$/,
};

/** Checks what `consumers/common/mint.js` gives. */
export function assertMinted(minted, { isWorker = false } = {}) {
  for (const [name, shape] of Object.entries(SHAPES)) assert.match(minted[name], shape, name);
  if (isWorker) return assert.match(minted.snowflake, /same worker ID.*embed/);
  const snowflake = BigInt(minted.snowflake);
  assert.equal((snowflake >> 12n) & 1023n, 7n);
  assert.ok(Math.abs(timeOf(snowflake) - Date.now()) < PATIENCE_MS, 'a Snowflake carries the present time');
}

/** Defines a sequence on `server`. Gives the settings for `lease` in `mint.js`, and a check of what that gives. */
export async function leasing(server) {
  await server.define('numbers', { kind: 'sequence', start: '9007199254740993' });
  let last = 2n ** 53n;
  return {
    connection: { url: server.url, token: await server.token('consumer', ['numbers']) },
    assertLeased(ids) {
      const first = BigInt(ids[0]);
      assert.ok(first > last);
      last = first + 2n;
      assert.deepEqual(ids, [first, first + 1n, last].map(String));
    },
  };
}
