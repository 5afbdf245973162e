// Whether the server can be reached, and a switch that makes it seem that it cannot.

const CUT_KEY = 'mintid till cut off';
const PROBE_MS = 2_000;

let isReachable = true;

/** Stored, so that it holds for every tab and through a reload. */
const isCut = () => localStorage.getItem(CUT_KEY) === 'true';

export const isOnline = () => navigator.onLine && isReachable && !isCut();

export function overNetwork<Result>(request: () => Promise<Result>): Promise<Result> {
  return isCut() ? Promise.reject(new Error('the network is cut')) : request();
}

/** The browser sends this when a real network returns, and mintid tops up. */
const announceReturn = () => dispatchEvent(new Event('online'));

async function probe(): Promise<void> {
  const wasReachable = isReachable;
  // The service worker answers only GET.
  isReachable = await fetch('/', { method: 'HEAD' }).then(Boolean, () => false);
  if (isReachable && !wasReachable) announceReturn();
}

export function watchNetwork(cutSwitch: HTMLInputElement): void {
  const follow = () => Object.assign(cutSwitch, { checked: isCut() });
  follow();
  addEventListener('storage', follow);
  cutSwitch.onchange = () => {
    localStorage.setItem(CUT_KEY, String(cutSwitch.checked));
    if (!cutSwitch.checked) announceReturn();
  };
  setInterval(() => !document.hidden && location.hash === '#offline' && probe(), PROBE_MS);
  probe();
}
