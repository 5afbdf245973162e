// Writes a run's figures into the manual.
import { readFileSync, writeFileSync } from 'node:fs';
import { figure, type Row, table } from './report.ts';

const PAGE = 'docs/benchmarks.md';
const CHART = 'docs/speed.svg';
const [LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT, TOP] = [330, 360, 26, 52];

/** Replaces what stands between the suite's markers. */
export function recordTable(suite: string, rows: Row[]): void {
  const marked = new RegExp(`(<!-- ${suite} -->\\n).*?(<!-- end -->)`, 's');
  const page = readFileSync(PAGE, 'utf8');
  if (!marked.test(page)) throw new Error(`${PAGE} has no place for the suite ${suite}`);
  writeFileSync(
    PAGE,
    page.replace(marked, (_, start, end) => `${start}${table(rows)}\n${end}`),
  );
}

const plain = (markdown: string) => markdown.replaceAll('`', '').replaceAll('&', '&amp;').replaceAll('<', '&lt;');

/** One bar for each ratio, on a logarithmic scale that starts at a tie. */
export function recordChart(rows: Row[]): void {
  const decades = Math.ceil(Math.log10(Math.max(...rows.map(({ ratio = 1 }) => ratio))));
  const x = (ratio: number) => LABEL_WIDTH + Math.round((BAR_WIDTH * Math.log10(Math.max(ratio, 1))) / decades);
  const height = TOP + rows.length * ROW_HEIGHT + 8;
  const grid = Array.from({ length: decades + 1 }, (_, decade) => {
    const at = x(10 ** decade);
    return `<path d="M${at} ${TOP - 6}V${height - 6}" stroke="#8884"/><text x="${at}" y="${TOP - 12}" text-anchor="middle">${figure(10 ** decade)} ×</text>`;
  });
  const bars = rows.map(({ what, peer = '', ratio = 1 }, index) => {
    const y = TOP + index * ROW_HEIGHT;
    return [
      `<text x="${LABEL_WIDTH - 10}" y="${y + 14}" text-anchor="end"><tspan font-weight="600">${plain(what)}</tspan> vs ${plain(peer.replace(/: [^:]*$/, ''))}</text>`,
      `<rect x="${LABEL_WIDTH}" y="${y}" width="${x(ratio) - LABEL_WIDTH}" height="18" rx="2" fill="#0f9d76"/>`,
      `<text x="${x(ratio) + 6}" y="${y + 14}">${figure(ratio)} ×</text>`,
    ].join('');
  });
  const title = 'How many times faster than each peer: one ID as a string, in Node';
  const svg = [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${LABEL_WIDTH + BAR_WIDTH + 60} ${height}" font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">`,
    `<title>${title}</title><rect width="100%" height="100%" rx="6" fill="#fff"/><text x="12" y="20" font-weight="600">${title}</text>`,
    ...grid,
    ...bars,
    '</svg>\n',
  ];
  writeFileSync(CHART, svg.join('\n'));
}
