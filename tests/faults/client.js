// One process with a wrong clock. It mints from every source until it is killed, and sends each ID to its parent.
import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Api } from '../support/server.js';
import { isStriped, SOURCES } from './sources.js';

const api = new Api(process.argv[2]);
const send = (message) => new Promise((resolve) => process.send(message, resolve));
process.on('disconnect', () => process.exit());

const trueNow = Date.now;
function upsetClock() {
  const setAt = trueNow();
  const errorMs = randomInt(2 ** randomInt(1, 36)) * (randomInt(2) ? 1 : -1);
  const rate = [0, 0.5, 1, 1, 1, 2][randomInt(6)];
  Date.now = () => Math.floor(setAt + errorMs + (trueNow() - setAt) * rate);
}
upsetClock();
process.on('message', upsetClock);

/** What the tabs of this device share. */
const records = new Map();
const store = {
  async update(key, change) {
    const changed = change(records.get(key));
    if (changed !== undefined) records.set(key, changed);
  },
};

/** Repeats `step` for ever. Only the errors of an outage are to be expected. */
async function repeat(name, pauseMs, step) {
  for (;;) {
    try {
      await step();
    } catch (error) {
      if (!['unavailable', 'not_ready'].includes(error.code)) await send({ problem: `${name}: ${error.stack}` });
    }
    await sleep(randomInt(pauseMs));
  }
}

function hold(name, { offline, batch }) {
  let ids;
  let last = -1n;
  const calls = [() => ids.take(randomInt(1, batch)), async () => [await ids.next()], () => [ids.nextSync()]];
  repeat(name, 100, async () => {
    ids ??= await api.open(name, { timeoutMs: 5_000, offline: offline && { ...offline, store } });
    const minted = BigInt64Array.from(await calls[randomInt(calls.length)]());
    await send({ name, via: 'lease', minted });
    for (const id of isStriped(name) ? [] : minted) {
      if (id <= last) throw new Error(`${id} follows ${last}`);
      last = id;
    }
    // A new holder, as after a page load.
    if (randomInt(50) === 0) [ids, last] = [ids.close(), -1n];
  });
}

/** The Worker's own holder draws on the same sources. */
function fetchIds(name) {
  repeat(name, 1_000, async () => {
    const answer = await api.request('POST', `/v1/sources/${name}/ids?count=${randomInt(1, 200)}`).catch(() => {});
    if (!answer || answer.status === 503) return;
    if (answer.status !== 200) throw new Error(answer.text);
    await send({ name, via: 'http', minted: BigInt64Array.from(answer.json.ids, BigInt) });
  });
}

for (const [name, source] of Object.entries(SOURCES)) {
  hold(name, source);
  // A second tab.
  if (source.offline) hold(name, source);
  fetchIds(name);
}
