// `mintid serve` on an empty folder and with a low limit on open files, for the length of a measurement.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { connectAdmin } from '../pkg/src/admin/client.ts';
import { newSecrets } from '../pkg/src/cli/serve/secrets.ts';
import { scratchFolder } from './workers.ts';

const CLI = 'pkg/dist/cli.js';
const OPEN_FILES = 1_024;

export type Served = Awaited<ReturnType<typeof serve>>;

export async function serve(args: string[] = [], variables: Record<string, string> = {}) {
  const secrets = newSecrets();
  const command = [process.execPath, CLI, 'serve', '--port', '0', '--data', scratchFolder(), ...args];
  const child = spawn('sh', ['-c', `ulimit -n ${OPEN_FILES} && exec "$@"`, 'sh', ...command], {
    env: { ...process.env, ...secrets, ...variables },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const closed = once(child, 'close');
  const [line] = await once(createInterface(child.stdout), 'line');
  const [url, token] = [/http:\S+(?=,)/.exec(line)?.[0] ?? '', secrets.MINTID_ADMIN_TOKEN];
  return {
    pid: child.pid as number,
    port: Number(new URL(url).port),
    token,
    admin: connectAdmin({ url, token }),
    send: (method: string, path: string) =>
      fetch(url + path, { method, headers: { authorization: `Bearer ${token}` } }),
    mintid: (...args: string[]) =>
      promisify(execFile)(process.execPath, [CLI, ...args], {
        env: { ...process.env, MINTID_URL: url, MINTID_TOKEN: token },
      }),
    /** A crash, since a clean stop would close each source's record first. */
    async [Symbol.asyncDispose]() {
      child.kill('SIGKILL');
      await closed;
    },
  };
}
