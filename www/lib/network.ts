// Every request of the page goes through here, so each has a timeout, and one place knows if the server is in reach.

export const PATIENCE_MS = 5_000;
/** How often the server is looked for, and how long each look may take. */
export const PROBE_MS = 2_000;

/** Nothing answered, or something other than mintid did. */
export class Outage extends Error {}

/** Why the server is out of reach, as the latest request found. */
let outage: string | undefined;
let [lastBegun, lastHeard] = [0, 0];
let probing: Promise<void> | undefined;

export const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

export const currentOutage = () => outage;
export const hasHeard = () => lastHeard > 0;

/** Why the server was out of reach, if that is what caused `error`. */
export function outageBehind(error: unknown): string | undefined {
  for (let cause = error; cause instanceof Error; cause = cause.cause)
    if (cause instanceof Outage) return cause.message;
  // A client that runs out of time while it retries has no single cause.
  return Object(error).code === 'unavailable' ? outage : undefined;
}

async function exchange(url: string, init: RequestInit, patienceMs: number): Promise<Response | string> {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), patienceMs);
  try {
    const response = await fetch(url, { ...init, signal: controller.signal });
    // A body can hang too.
    await response.clone().arrayBuffer();
    const isNoDemo = url === '/demo.json' && response.status === 404;
    const isOurs = isNoDemo || /json|csv/.test(response.headers.get('content-type') ?? '');
    return isOurs ? response : `something else answered in its place, with status ${response.status}`;
  } catch {
    if (controller.signal.aborted) return `it did not answer within ${patienceMs / 1_000} seconds`;
    return navigator.onLine ? 'the connection failed' : 'this device has no network';
  } finally {
    clearTimeout(timer);
  }
}

export async function request(url: string, init: RequestInit = {}, patienceMs = PATIENCE_MS): Promise<Response> {
  const turn = ++lastBegun;
  const outcome = await exchange(url, init, patienceMs);
  // One that has hung says nothing of the time since a later one was answered.
  if (turn > lastHeard) [lastHeard, outage] = [turn, typeof outcome === 'string' ? outcome : undefined];
  if (typeof outcome === 'string') throw new Outage(outcome);
  return outcome;
}

/** Brings `currentOutage` up to date. */
export function probe(): Promise<void> {
  const end = () => {
    probing = undefined;
  };
  probing ??= request('/healthz', {}, PROBE_MS).then(end, end);
  return probing;
}

/** Resolves to whether the server came back while `isWanted`. */
export async function serverReturns(isWanted: () => boolean): Promise<boolean> {
  do {
    await sleep(PROBE_MS);
    if (!isWanted()) return false;
    if (!document.hidden) await probe();
  } while (outage !== undefined);
  return isWanted();
}
