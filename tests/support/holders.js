import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { eventually } from './checks.js';
import { ADMIN_TOKEN } from './server.js';

/** Starts holder-process.js. `stop` gives every ID that it minted, in order. */
export function holderProcess(t, url, source) {
  const script = fileURLToPath(new URL('holder-process.js', import.meta.url));
  const child = spawn(process.execPath, [script, url, source], {
    env: { ...process.env, MINTID_TOKEN: ADMIN_TOKEN },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  t.after(() => child.kill('SIGKILL'));
  const [chunks, closed] = [[], once(child, 'close')];
  child.stdout.on('data', (chunk) => chunks.push(chunk));
  const minted = () => {
    const bytes = new Uint8Array(Buffer.concat(chunks));
    return new BigInt64Array(bytes.buffer, 0, bytes.length >> 3);
  };
  return {
    child,
    minted,
    progress: () => chunks.length,
    async stop() {
      child.stdin.end();
      assert.deepEqual(await closed, [0, null]);
      return minted();
    },
  };
}

/** Calls `draw` over and over in this process and keeps the IDs that it gives. With `tolerant`, failures are counted. */
export function drawer(t, draw, { tolerant = false } = {}) {
  const ids = [];
  let running = true;
  t.after(() => (running = false));
  const done = (async () => {
    while (running) {
      try {
        ids.push(...(await draw()));
      } catch (error) {
        if (!tolerant) throw error;
        await sleep(50);
      }
      await sleep(1);
    }
    return ids;
  })();
  let failure;
  done.catch((error) => (failure = error));
  return {
    progress: () => (failure ? assert.ifError(failure) : ids.length),
    stop() {
      running = false;
      return done;
    },
  };
}

/** Waits until each has minted something more. */
export async function allAdvance(minters) {
  const before = minters.map((minter) => minter.progress());
  await eventually(() => minters.every((minter, index) => minter.progress() > before[index]), 60_000);
}

export const stopAll = (minters) => Promise.all(minters.map((minter) => minter.stop()));
