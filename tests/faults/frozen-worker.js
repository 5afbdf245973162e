// The Worker under Cloudflare's clock, which moves only at I/O. With CLOCK=stopped it never moves at all.
import worker, { Coordinator as RunningCoordinator } from './index.js';

const trueNow = Date.now;
const trueSetTimeout = setTimeout;
let frozenMs = 0;
let isStopped = false;
const counts = { reads: 0, timers: 0 };

function onIo() {
  if (!isStopped) frozenMs = trueNow();
}

Date.now = () => {
  counts.reads++;
  return frozenMs;
};

globalThis.setTimeout = (callback, delayMs) =>
  trueSetTimeout(() => {
    counts.timers++;
    onIo();
    callback();
  }, delayMs);

export class Coordinator extends RunningCoordinator {
  fetch(request) {
    onIo();
    return super.fetch(request);
  }
}

export default {
  fetch(request, env, context) {
    onIo();
    isStopped = env.CLOCK === 'stopped';
    return request.url.endsWith('/clock') ? Response.json(counts) : worker.fetch(request, env, context);
  },
};
