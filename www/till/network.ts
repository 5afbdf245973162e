// Whether the till is online, and a switch that makes it seem that it is not.
import type { Send } from '../lib/client.ts';
import { currentOutage, Outage, request } from '../lib/network.ts';

const CUT_KEY = 'mintid till cut off';
const CUT = 'the switch has cut the network';

/** Stored, so that it holds for every tab and through a reload. */
export const isCut = () => localStorage.getItem(CUT_KEY) === 'true';
export const setCut = (cut: boolean) => localStorage.setItem(CUT_KEY, String(cut));

export function whyOffline(): string | undefined {
  if (isCut()) return CUT;
  return navigator.onLine ? currentOutage() : 'this device has no network';
}

export const overNetwork: Send = (url, init) => (isCut() ? Promise.reject(new Outage(CUT)) : request(url, init));

/** The browser sends this when a real network returns, and mintid tops up. */
export const announceReturn = () => dispatchEvent(new Event('online'));
