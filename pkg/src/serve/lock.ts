import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, rmSync } from 'node:fs';
import { connect, createServer, type Server } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const ATTEMPTS = 8;

/**
 * Two servers on one folder would issue the same IDs. Each listens on a socket of its own in the folder and then looks
 * for others that answer. The kernel closes a socket when its last owner dies, so a crash leaves no lock behind.
 */
export interface FolderLock {
  /** For a child process to inherit, so that the lock lasts as long as either does. */
  descriptor: number;
  release(): void;
}

/** A socket's path is limited to about 100 bytes, so it is given relative to the folder. */
function inFolder<Result>(folder: string, act: () => Result): Result {
  const previous = process.cwd();
  process.chdir(folder);
  try {
    return act();
  } finally {
    process.chdir(previous);
  }
}

async function answers(folder: string, name: string): Promise<boolean> {
  const socket = inFolder(folder, () => connect(name));
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    if (!['ECONNREFUSED', 'ENOENT'].includes((error as NodeJS.ErrnoException).code ?? '')) return true;
    rmSync(join(folder, name), { force: true });
    return false;
  } finally {
    socket.destroy();
  }
}

export async function lockFolder(folder: string): Promise<FolderLock> {
  // A server that was just killed needs a moment to go, and two that start together both step back.
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const own = `lock-${randomBytes(8).toString('hex')}.sock`;
    const server = inFolder(folder, () => createServer((socket) => socket.destroy()).listen(own)).unref();
    await once(server, 'listening');
    const release = () => void inFolder(folder, () => server.close());
    const others = readdirSync(folder).filter((name) => /^lock-\w+\.sock$/.test(name) && name !== own);
    const alive = await Promise.all(others.map((name) => answers(folder, name)));
    // A rival removes a socket that it finds not yet listening, which would leave this server unseen.
    if (!alive.includes(true) && (await answers(folder, own))) {
      return { descriptor: (server as Server & { _handle: { fd: number } })._handle.fd, release };
    }
    release();
    await sleep(50 + Math.random() * 100);
  }
  throw new Error(`another server is using ${folder}; stop it, or pass another --data`);
}
