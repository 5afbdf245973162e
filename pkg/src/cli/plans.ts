// Showing what a step would spend, and asking before it is taken.
import { createInterface } from 'node:readline/promises';
import type { Effect, Plan, Position } from '../admin/sources.ts';
import { print } from './print.ts';

export const CONSENT = { 'dry-run': { type: 'boolean' }, yes: { type: 'boolean', short: 'y' } } as const;
export const CONSENT_HELP = `--dry-run shows what would be spent, and changes nothing. On a terminal the plan is shown and you are asked,
unless you pass --yes.`;

export interface Consent {
  'dry-run'?: boolean | undefined;
  yes?: boolean | undefined;
}

const UNITS = [
  ['days', 86_400_000],
  ['hours', 3_600_000],
  ['minutes', 60_000],
] as const;

export const figure = (count: bigint | number) => count.toLocaleString('en-US');
export const counted = (count: bigint | number, noun: string) =>
  `${figure(count)} ${noun}${Number(count) === 1 ? '' : 's'}`;

function duration(ms: number): string {
  const [unit, unitMs] = UNITS.find(([, unitMs]) => ms >= 2 * unitMs) ?? ['seconds', 1_000];
  return `${Math.round(ms / unitMs)} ${unit}`;
}

function share({ spent }: Position): string {
  if (spent === 0 || spent === 1) return `${100 * spent}%`;
  return spent < 0.0001 ? 'under 0.01%' : `${(Math.floor(10_000 * spent) / 100).toFixed(2)}%`;
}

const nextNumber = ({ next }: Position) => (next === null ? 'none' : figure(next));
const value = (json: unknown) => (json === null ? 'none' : JSON.stringify(json));

/** What an effect spends and changes, a line for each. */
export function describeEffect({ kind, before, after, skipped, waits, changes }: Effect, resetKeys: string[] = []) {
  if (!before) return [`a new ${kind}`, ...changes.map(({ key, to }) => `${key}: ${value(to)}`)];
  const lines = changes.map(({ key, from, to }) => {
    return `${key}: ${value(from)} -> ${value(to)}${resetKeys.includes(key) ? ' (left out, so back to its default)' : ''}`;
  });
  if (before.next !== after.next) lines.push(`next number: ${nextNumber(before)} -> ${nextNumber(after)}`);
  if (skipped > 0n) lines.push(`${counted(skipped, 'number')} skipped for good`);
  if (kind === 'sequence' && share(before) !== share(after))
    lines.push(`range spent: ${share(before)} -> ${share(after)}`);
  if (before.next !== null && after.next === null) lines.push('EXHAUSTED: no caller gets another number');
  for (const { pool, until, ms } of waits) {
    lines.push(
      `no new ${pool} lease for ${duration(ms)}, until ${new Date(until).toISOString()}; holders use what they have`,
    );
  }
  return lines;
}

export function describePlan(name: string, plan: Plan): string {
  const lines = [...describeEffect(plan, plan.resetKeys), ...plan.warnings.map((warning) => `warning: ${warning}`)];
  const { key, period } = plan.counter ?? {};
  const counter = `${key === undefined ? '' : `, key ${JSON.stringify(key)}`}${period ? `, period ${period}` : ''}`;
  return section(name + counter, lines.length > 0 ? lines : ['nothing is spent, and nothing changes']);
}

export const section = (heading: string, lines: string[]) =>
  [`${heading}:`, ...lines.map((line) => `  ${line}`)].join('\n');

export const isAsked = ({ yes }: Consent) => !yes && process.stdin.isTTY && process.stdout.isTTY;

/** Whether to take the step. A script is never asked, and so is never shown a plan that it did not ask for. */
export async function consents(consent: Consent, plan: () => Promise<string>): Promise<boolean> {
  if (consent['dry-run']) {
    await print(`${await plan()}\nThis was a dry run: nothing was changed.`);
    return false;
  }
  if (!isAsked(consent)) return true;
  await print(await plan());
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  // Ctrl-C and Ctrl-D are a no.
  const answer = await terminal.question('Go ahead? [y/N] ').catch(() => '');
  terminal.close();
  if (/^y(es)?$/i.test(answer.trim())) return true;
  throw new Error('nothing was changed');
}
