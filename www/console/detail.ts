// How the selected source stands.
import type {
  Admin,
  HeldWorker,
  PoolUse,
  SequenceSource,
  SeriesSource,
  SnowflakeSource,
  Source,
  WindowLease,
} from 'mintid/admin';
import { type Child, el } from '../lib/dom.ts';
import { badge, type Figure, figures, meter, table, warning, whole } from '../lib/widgets.ts';
import { day, grouped, moment, percent, sentence, span } from '../lib/words.ts';
import { journalUse } from './journal.ts';
import { type Lease, leaseTable } from './leases.ts';
import { timeline } from './timeline.ts';

const LISTED = 5;
const POOLS = { online: 'Online', offline: 'Offline' } as const;

export interface Detail {
  source: Source;
  leases: Lease[];
  held: HeldWorker[];
}

export async function loadDetail(admin: Admin, name: string): Promise<Detail> {
  const source = await admin.get(name, { retired: true });
  const [leases, held] = await Promise.all([
    source.kind === 'series' ? [] : admin.leases(name),
    source.kind === 'snowflake' && !source.state.retired ? admin.workers(name) : [],
  ]);
  return { source, leases, held };
}

export const spentShare = ({ state }: SequenceSource) => percent(state.spent, state.next === null && state.spent >= 1);

const section = (title: string, ...content: Child[]) => el('div', '', el('h3', '', title), ...content);

function use(name: string, { inUse, total }: PoolUse): Figure {
  return total === 0 ? [name, 'None'] : [name, `${grouped(inUse)} in use`, `of ${grouped(total)}`];
}

function snowflake({ layout, state }: SnowflakeSource, leases: WindowLease[], held: HeldWorker[]): Child[] {
  const { workers, now, endsAt, spent } = state;
  const pools = (['online', 'offline'] as const).filter((pool) => workers[pool].total > 0);
  const wait = (pool: keyof typeof POOLS) => {
    const until = workers[pool].fencedUntil;
    return (
      until > 0 && warning(`After a restore: no new ${pool} lease for ${span(until - now)}, until ${moment(until)}.`)
    );
  };
  const picture = (pool: keyof typeof POOLS) => {
    const isOfPool = ({ offline }: { offline: boolean }) => offline === (pool === 'offline');
    const shown = { use: workers[pool], held: held.filter(isOfPool), recent: leases.filter(isOfPool) };
    return timeline(`${POOLS[pool]} leases`, shown, now);
  };
  const lifetime = `until ${day(new Date(endsAt))}, ${percent(spent)} gone`;
  return [
    el('div', 'stack', ...pools.map(wait)),
    figures(
      ['Layout', typeof layout === 'string' ? layout : 'custom', lifetime],
      use('Online workers', workers.online),
      use('Offline workers', workers.offline),
    ),
    ...(state.retired ? [] : pools.map(picture)),
  ];
}

function stripes({ state }: SequenceSource): Child {
  const rows = state.stripes.map(({ serving, mark }, index) => [
    String(index),
    mark === null ? 'None' : whole(grouped(mark)),
    serving ? 'Serving' : 'Not serving: restripe again',
  ]);
  return section(`Stripes, in generation ${state.generation}`, table(['Stripe', 'Mark', 'State'], rows));
}

function regions(source: Source): Child {
  const all = source.kind !== 'series' && source.state.regions;
  if (!all) return undefined;
  const total = all.reduce((sum, { leases }) => sum + leases, 0);
  const rows = all.map(({ region, up, leases }) => [
    region ?? 'Its first home',
    badge(up ? 'Up' : 'Down', !up),
    up ? whole(grouped(leases)) : 'Unknown',
    all.every((each) => each.up) ? percent(leases / (total || 1)) : 'Unknown',
  ]);
  return section('Regions', table(['Region', 'Health', 'Leases', 'Share'], rows));
}

function sequence(source: SequenceSource): Child[] {
  const { order, start, max, step, state } = source;
  const { today } = state;
  const isStriped = state.stripes.length > 1;
  const left = state.next === null ? 0n : (max - state.next) / BigInt(step) + 1n;
  const ends = [start, max].map((number) => whole(grouped(number)));
  return [
    figures(
      ['Spent', spentShare(source)],
      ['Next number', state.next === null ? 'None' : grouped(state.next)],
      ['Left', grouped(left), isStriped ? 'or more, on slower stripes' : undefined],
      ['Order', order, order === 'strict' && isStriped ? 'within each stripe' : undefined],
      today !== undefined && ['Today, in UTC', grouped(today.granted), `of a cap of ${grouped(today.cap)}`],
    ),
    el('div', '', meter(state.spent), el('div', 'axis hint', ...ends)),
    isStriped && !state.regions && stripes(source),
  ];
}

function series({ format, reset, timeZone, state }: SeriesSource): Child[] {
  const bytes = state.registerBytes.reduce<number>((sum, size) => sum + (size ?? 0), 0);
  return [
    figures(
      ['Format', format],
      ['Starts again', reset === 'never' ? 'Never' : `Each ${reset}`, `in ${timeZone}`],
      ['Register', `${grouped(Math.ceil(bytes / 1_000))} kB`],
    ),
  ];
}

function pause({ state }: Source): Child {
  if (state.retired) return warning('Retired: callers are told that it does not exist.');
  if (state.restoring) return warning('A restore holds this source. Run mintid restore again to finish it.');
  return state.paused && warning('Paused: it grants nothing until it is resumed.');
}

function outOfStep({ state }: Source): Child {
  return state.outOfStep && warning('The last change was cut off before every stripe had it. Make it again.');
}

function ofKind({ source, leases, held }: Detail): Child[] {
  if (source.kind === 'snowflake') return snowflake(source, leases as WindowLease[], held);
  return source.kind === 'sequence' ? sequence(source) : series(source);
}

export function drawDetail(detail: Detail): Child[] {
  const { source, leases } = detail;
  return [
    el('div', 'stack', pause(source), outOfStep(source), ...(source.warnings ?? []).map(sentence).map(warning)),
    ...ofKind(detail),
    regions(source),
    ...journalUse(source),
    leases.length > 0 && section('Latest leases', leaseTable(leases.slice(0, LISTED))),
  ];
}
