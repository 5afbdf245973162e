// Stands in front of the Worker and spoils its calls to Durable Objects as the header x-faults says: a JSON object
// from an object's name, or *, to the faults of its next calls. The header x-calls of the response lists the calls.
import worker from './index.js';

export { Coordinator } from './index.js';

const fail = (flags) => Promise.reject(Object.assign(new Error('injected'), flags));

/** As many as fit in a header. */
const MAX_LISTED = 100;

const FAULTS = {
  none: (send, url) => send(url),
  retryable: () => fail({ retryable: true }),
  overloaded: () => fail({ retryable: true, overloaded: true }),
  broken: () => fail({}),
  lostReply: (send, url) => send(url).then(() => fail({})),
  lostRetryableReply: (send, url) => send(url).then(() => fail({ retryable: true })),
  silent: () => new Promise(() => {}),
  newerMessage: (send, url) => send(url.replace(/\/\d+\?/, '/99?')),
  newerReply: async () => Response.json({ other: 'shape' }),
};

export default {
  async fetch(request, env, context) {
    const [faults, calls] = [JSON.parse(request.headers.get('x-faults') ?? '{}'), []];
    let inFlight = 0;
    const getByName = (name, options) => {
      let used = false;
      return {
        fetch(url, init) {
          calls.push({ name, at: Date.now(), reused: used, inFlight: ++inFlight, ...options });
          used = true;
          return FAULTS[(faults[name] ?? faults['*'])?.shift() ?? 'none'](
            (to) => env.COORDINATOR.getByName(name).fetch(to, init),
            url,
          ).finally(() => inFlight--);
        },
      };
    };
    const response = await worker.fetch(request, { ...env, COORDINATOR: { getByName } }, context);
    response.headers.set('x-calls', JSON.stringify(calls.slice(0, MAX_LISTED)));
    response.headers.set('x-call-count', calls.length);
    return response;
  },
};
