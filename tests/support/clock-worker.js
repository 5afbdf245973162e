// The Worker with a clock that the test sets: the header x-now gives the time from that request on.
import worker from './index.js';

export { Coordinator } from './index.js';

let nowMs = 0;
Date.now = () => nowMs;

export default {
  fetch(request, env, context) {
    nowMs = Date.parse(request.headers.get('x-now') ?? '') || nowMs;
    return worker.fetch(request, env, context);
  },
};
