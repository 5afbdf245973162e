import { type Child, el } from '../lib/dom.ts';
import { figures, meter, table } from '../lib/widgets.ts';
import { day, grouped, percent, relative, span } from '../lib/words.ts';
import type { Pool, RunLease, SequenceSource, SnowflakeSource, Source, WindowLease } from './admin.ts';
import { timeline } from './timeline.ts';

const LISTED = 5;

function latest<Lease>(leases: Lease[], headings: string[], cells: (lease: Lease) => Child[]): Child {
  if (leases.length === 0) return undefined;
  return el('div', '', el('h3', '', 'Latest leases'), table(headings, leases.slice(0, LISTED).map(cells)));
}

function use({ inUse, total }: Pool): [value: string, note?: string] {
  return total === 0 ? ['None'] : [`${grouped(inUse)} in use`, `of ${grouped(total)}`];
}

function snowflake({ layout, state }: SnowflakeSource, leases: WindowLease[]): Child[] {
  const { online, offline } = state.workers;
  const pool = (isOffline: boolean) => leases.filter((lease) => lease.offline === isOffline);
  return [
    figures(
      ['Layout', typeof layout === 'string' ? layout : 'custom', `until ${day(new Date(state.endsAt))}`],
      ['Online workers', ...use(online)],
      ['Offline workers', ...use(offline)],
    ),
    timeline('Online leases', pool(false), state.now),
    offline.total > 0 && timeline('Offline leases', pool(true), state.now),
    latest(leases, ['Worker', 'Length', 'Subject', 'Granted'], ({ worker, from, until, subject, at }) => [
      el('code', '', String(worker)),
      span(until - from, 'short'),
      subject,
      relative(at, state.now, 'short'),
    ]),
  ];
}

function sequence({ order, start, max, state }: SequenceSource, leases: RunLease[]): Child[] {
  const [first, last] = [start, max].map((number) => grouped(BigInt(number)));
  return [
    figures(
      ['Spent', percent(state.spent)],
      ['Next number', state.next === null ? 'None' : grouped(BigInt(state.next))],
      ['Order', order],
    ),
    el('div', '', meter(state.spent), el('div', 'axis hint', el('span', '', first), el('span', '', last))),
    latest(leases, ['First', 'Numbers', 'Subject', 'Granted'], ({ first, count, subject, at }) => [
      el('code', '', first),
      grouped(count),
      subject,
      relative(at, Date.now(), 'short'),
    ]),
  ];
}

export function detail(source: Source, leases: WindowLease[] | RunLease[]): Child[] {
  if (source.kind === 'snowflake') return snowflake(source, leases as WindowLease[]);
  return sequence(source, leases as RunLease[]);
}
