import { el, styled } from '../lib/dom.ts';
import { relative, span } from '../lib/words.ts';
import type { WindowLease } from './admin.ts';

const MAX_ROWS = 16;
const LEAST_REACH_MS = 30_000;

/** Workers against time, with a bar for each lease. It reaches as far back as the leases reach ahead. */
export function timeline(title: string, leases: WindowLease[], nowMs: number): HTMLElement {
  const aheadMs = Math.max(1, ...leases.map(({ until }) => until - nowMs));
  // In doubling steps, so that the scale seldom moves.
  const reachMs = LEAST_REACH_MS * 2 ** Math.max(0, Math.ceil(Math.log2(aheadMs / LEAST_REACH_MS)));
  const place = (unixMs: number) => Math.max(0, 50 + (50 * (unixMs - nowMs)) / reachMs);
  const inView = leases.filter(({ until }) => place(until) > 0);
  const byWorker = [...Map.groupBy(inView, ({ worker }) => worker)];
  const rows = byWorker.slice(0, MAX_ROWS).sort(([a], [b]) => a - b);

  const bar = ({ subject, from, until }: WindowLease) => {
    const properties = { className: until > nowMs ? 'live' : '', title: `${subject}, for ${span(until - from)}` };
    return styled(el('i', properties), { left: `${place(from)}%`, right: `${100 - place(until)}%` });
  };
  const row = ([worker, held]: (typeof rows)[number]) => [
    el('code', '', String(worker)),
    el('div', 'track', ...held.map(bar)),
  ];
  const ticks = [relative(nowMs - reachMs, nowMs, 'short'), 'now', relative(nowMs + reachMs, nowMs, 'short')];
  const axis = [el('span', 'hint', 'Worker'), el('div', 'axis hint', ...ticks.map((text) => el('span', '', text)))];
  const ariaLabel = `${inView.length} leases on ${byWorker.length} workers`;
  return el(
    'div',
    '',
    el('h3', '', title),
    rows.length > 0
      ? el('div', { className: 'timeline', role: 'img', ariaLabel }, ...axis, ...rows.flatMap(row))
      : el('p', 'blank hint', 'Nobody holds a lease now.'),
    byWorker.length > MAX_ROWS && el('p', 'hint', `These are the ${MAX_ROWS} workers that were leased last.`),
  );
}
