// What the invoice app shows.
import type { Stock } from 'mintid';
import { byId, el, fill, redraw, say } from '../lib/dom.ts';
import { hasHeard } from '../lib/network.ts';
import { connected } from '../lib/snippets.ts';
import { badge, codeBlock, scroller, table, whole } from '../lib/widgets.ts';
import { grouped, quoted } from '../lib/words.ts';
import type { Invoice } from './invoices.ts';
import { isCut } from './network.ts';
import { OFFLINE, type Reserve } from './reserve.ts';
import { standing } from './standing.ts';

/** With no `stock`, the reserve is not open. */
export function drawReserve(reserve?: Reserve, stock?: Stock): void {
  const { outage, statement, needsAccess } = standing(reserve, stock);
  const network = outage ? 'Offline' : hasHeard() ? 'Online' : 'Checking';
  say(byId('till-network'), network);
  byId('till-network').classList.toggle('off', network !== 'Online');
  say(byId('till-left'), stock ? grouped(stock.left) : 'No');
  say(byId('till-standing'), statement);
  byId('till-access').hidden = !needsAccess;
  byId('till-restored').hidden = !reserve?.isHalted;
  byId<HTMLInputElement>('till-cut').checked = isCut();
  const pips = byId('till-pips');
  pips.classList.toggle('low', Boolean(stock?.low));
  while (pips.children.length < OFFLINE.count) pips.append(el('i', ''));
  for (const [index, pip] of [...pips.children].entries()) pip.classList.toggle('full', index < (stock?.left ?? 0));
}

export function drawInvoices(invoices: Invoice[]): void {
  const cells = ({ number, customer, amount, offline }: Invoice) => [
    whole(number, 'code'),
    customer,
    whole(amount.toLocaleString('en', { minimumFractionDigits: 2 })),
    badge(offline ? 'Offline' : 'Online', offline),
  ];
  const total = `${grouped(invoices.length)} issued on this device, newest first.`;
  redraw(
    byId('till-invoices'),
    el('p', 'hint', invoices.length > 0 ? total : 'No invoices yet.'),
    invoices.length > 0 && scroller('Invoices', table(['Number', 'Customer', 'Amount', 'Issued'], invoices.map(cells))),
  );
}

export function drawCode(source: string): void {
  const opening = `const ids = await client.open(${quoted(source)}, {
  offline: { count: ${OFFLINE.count}, slice: ${OFFLINE.slice} },
});
ids.onLow(({ left }) => console.warn(left));`;
  const caption = 'All that it takes. In a browser, get the token from your back end';
  fill(byId('till-code'), codeBlock(caption, connected(opening, 'await ids.next()')));
}
