import { spawnSync } from 'node:child_process';
import { closeSync, constants, openSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** A server that was just killed needs a moment to go. */
const ATTEMPTS = 10;
const PAUSE_MS = 100;
/** The flags for taking the lock while opening, which Node passes on but does not name: macOS's, and libuv's on Windows. */
const O_EXLOCK = 0x20;
const UV_FS_O_EXLOCK = 0x1000_0000;
/** On Windows, a folder that is opened so cannot be listed. This name is among those that `.gitignore` has. */
const LOCK_FILE = 'stamp.lock';

/** Node has no `flock`, but the lock belongs to the open folder, so a child can take it for this process. */
function lockByCommand(folder: string): number | undefined {
  const descriptor = openSync(folder, 'r');
  // A child that inherited standard error would leave it blocking, and the log must never block this process.
  const { status, error } = spawnSync('flock', ['-n', '3'], { stdio: ['ignore', 'ignore', 'ignore', descriptor] });
  if (status === 0) return descriptor;
  closeSync(descriptor);
  if (error) throw new Error('serve needs the flock command, from util-linux, to lock its folder');
  return undefined;
}

/** `refusal` is the error's code when another has the lock. */
function lockByOpening(path: string, flags: number, refusal: string): number | undefined {
  const open = () => {
    try {
      return openSync(path, flags);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === refusal) return undefined;
      throw error;
    }
  };
  const descriptor = open();
  // A flag that is not understood is passed over in silence.
  if (descriptor === undefined || open() === undefined) return descriptor;
  throw new Error(`${path} cannot be locked; run serve on Node, with --data on a local disk`);
}

function tryLock(folder: string): number | undefined {
  const { O_CREAT, O_NONBLOCK, O_RDONLY, O_RDWR } = constants;
  switch (process.platform) {
    case 'darwin':
      return lockByOpening(folder, O_RDONLY | O_NONBLOCK | O_EXLOCK, 'EAGAIN');
    case 'win32':
      return lockByOpening(join(folder, LOCK_FILE), O_RDWR | O_CREAT | UV_FS_O_EXLOCK, 'EBUSY');
    default:
      return lockByCommand(folder);
  }
}

/**
 * Two servers on one folder would issue the same IDs. Returns a descriptor that holds the kernel's lock on the folder
 * until every process that has it is gone, so a crash leaves no lock behind and a backup copies none.
 */
export async function lockFolder(folder: string): Promise<number> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const descriptor = tryLock(folder);
    if (descriptor !== undefined) return descriptor;
    await sleep(PAUSE_MS);
  }
  throw new Error(`another server is using ${folder}; stop it, or pass another --data`);
}
