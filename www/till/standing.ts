// How the till stands, in one statement that follows from the present state alone.
import type { Stock } from 'mintid';
import { codeOf, explain } from '../lib/explain.ts';
import { outageBehind } from '../lib/network.ts';
import { whyOffline } from './network.ts';
import { needsRefill, type Reserve } from './reserve.ts';

/** The refusals that another token or source can mend. */
const NEEDS_ACCESS: unknown[] = ['unauthorized', 'forbidden', 'unknown_source'];

const HALTED = `The server gave numbers that it had given before, so it has lost data, and this device has stopped.
Its operator must restore it with mintid restore, or advance the source past every number that any device has had.`;

export const MISSING = `The server no longer has this sequence. If it was retired, bring it back in the console.
If the server has lost its storage, restore it with mintid restore: a sequence that is created again repeats its numbers.`;

export interface Standing {
  /** Why the server is out of reach, if it is. */
  outage: string | undefined;
  statement: string;
  needsAccess: boolean;
}

function level(stock?: Stock): string {
  if (!stock) return 'This device has no reserve yet.';
  return stock.left === 0 ? 'Empty.' : stock.low ? 'Running low.' : 'Half is gone.';
}

function outlook({ failure, hasToken }: Reserve, outage?: string): string {
  if (codeOf(failure) === 'storage_failed') return explain(failure);
  if (!hasToken) return `To be filled, it needs ${outage ? 'the server, and ' : ''}a token. A reload forgets that.`;
  if (outage) return 'It is filled when the server is back.';
  if (!failure) return 'Filling…';
  return `It cannot be filled. ${codeOf(failure) === 'unknown_source' ? MISSING : explain(failure)}`;
}

/** With no `reserve`, the till has no source yet. */
export function standing(reserve?: Reserve, stock?: Stock): Standing {
  // The server may answer a probe, and still leave requests for numbers hanging.
  const outage = whyOffline() ?? outageBehind(reserve?.failure);
  if (reserve?.isHalted) return { outage, statement: HALTED, needsAccess: false };
  const isDue = needsRefill(stock);
  const parts = [
    outage && `No server: ${outage}.`,
    isDue && level(stock),
    isDue && reserve && outlook(reserve, outage),
  ];
  const lacksAccess = !reserve?.hasToken || NEEDS_ACCESS.includes(codeOf(reserve.failure));
  return { outage, statement: parts.filter(Boolean).join(' '), needsAccess: isDue && lacksAccess };
}
