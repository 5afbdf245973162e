// An invoice app that works with no network.
import { connect, type OfflineIds } from 'mintid';
import { demoToken } from '../lib/demo.ts';
import { attempt, byId, el, field, fill, onSubmit, say } from '../lib/dom.ts';
import { codeBlock, table } from '../lib/widgets.ts';
import { grouped, quoted } from '../lib/words.ts';
import { type Invoice, loadInvoices, saveInvoice } from './invoices.ts';
import { isOnline, overNetwork, watchNetwork } from './network.ts';

/** Small, so that a visitor can watch it run out. */
const RESERVE = 60;
const LISTED = 10;
const REDRAW_MS = 500;
const SOURCE_KEY = 'mintid till source';

const access = byId<HTMLFormElement>('till-access');
const form = byId<HTMLFormElement>('till-form');
const problem = byId('till-problem');
const refusal = byId('till-refusal');

let till: { source: string; ids: OfflineIds } | undefined;
let typedToken: string | undefined;

async function token(): Promise<string> {
  const found = typedToken ?? (await overNetwork(demoToken));
  if (found) return found;
  access.hidden = false;
  throw new Error('there is no token');
}

async function send(url: string, init: RequestInit): Promise<Response> {
  const response = await overNetwork(() => fetch(url, init));
  if (response.status === 401 || response.status === 403) access.hidden = false;
  return response;
}

async function open(source: string): Promise<void> {
  const client = connect({ url: location.origin, token, fetch: send });
  const ids = await client.open(source, { offline: { count: RESERVE } });
  till?.ids.close();
  till = { source, ids };
  localStorage.setItem(SOURCE_KEY, source);
  const code = `const client = connect({ url, token });
const ids = await client.open(${quoted(source)}, {
  offline: { count: ${RESERVE} },
});
ids.onLow(({ left }) => warn(left));
await ids.next();`;
  fill(byId('till-code'), codeBlock('All that it takes', code));
  drawInvoices();
  await drawStock();
  byId('till').hidden = false;
}

async function issue(count: number): Promise<void> {
  if (!till) return;
  const { source, ids } = till;
  const sale = { customer: field(form, 'customer').value.trim(), amount: field(form, 'amount').valueAsNumber };
  try {
    for (let issued = 0; issued < count; issued++) {
      saveInvoice(source, { number: String(await ids.next()), ...sale, offline: !isOnline() });
    }
  } catch (error) {
    const isSpent = (error as { code?: string }).code === 'unavailable' && !isOnline();
    throw isSpent ? new Error('no numbers are left: go online to get more') : error;
  } finally {
    drawInvoices();
    await drawStock();
  }
}

async function drawStock(): Promise<void> {
  if (!till) return;
  const { left, wanted, low } = await till.ids.stock();
  const network = byId('till-network');
  say(network, isOnline() ? 'Online' : 'Offline');
  network.classList.toggle('off', !isOnline());
  say(byId('till-left'), grouped(left));
  say(byId('till-low'), low ? `${left === 0 ? 'Empty' : 'Running low'}. It refills when the network is back.` : '');
  const pips = byId('till-pips');
  pips.classList.toggle('low', low);
  while (pips.children.length < wanted) pips.append(el('i', ''));
  for (const [index, pip] of [...pips.children].entries()) pip.classList.toggle('full', index < left);
}

function drawInvoices(): void {
  const invoices = till ? loadInvoices(till.source) : [];
  const cells = ({ number, customer, amount, offline }: Invoice) => [
    el('code', '', number),
    customer,
    amount.toLocaleString('en', { minimumFractionDigits: 2 }),
    el('span', offline ? 'badge off' : 'badge', offline ? 'Offline' : 'Online'),
  ];
  const total = `${grouped(invoices.length)} issued on this device. A reload skips up to 10 numbers, and repeats none.`;
  fill(
    byId('till-invoices'),
    invoices.length > 0 && table(['Number', 'Customer', 'Amount', 'Issued'], invoices.slice(0, LISTED).map(cells)),
    el('p', { className: 'hint', role: 'status' }, invoices.length > 0 ? total : 'No invoices yet.'),
  );
}

async function install(): Promise<void> {
  try {
    await navigator.serviceWorker.register('/service-worker.js');
    await navigator.serviceWorker.ready;
    say(byId('till-installed'), 'This page is saved. Stop the server or go offline, then reload it.');
  } catch {
    say(byId('till-installed'), 'This page could not be saved for offline use, which needs HTTPS or localhost.');
  }
}

async function resume(): Promise<void> {
  const source = localStorage.getItem(SOURCE_KEY) ?? ((await demoToken()) && 'demo-invoices');
  access.hidden = Boolean(source);
  if (!source) return;
  field(access, 'source').value = source;
  await open(source);
}

function wipe(): void {
  till?.ids.close();
  for (const key of Object.keys(localStorage)) if (key.startsWith('mintid ')) localStorage.removeItem(key);
  indexedDB.deleteDatabase('mintid').onsuccess = () => location.reload();
}

export function startTill(): void {
  addEventListener('online', () => (till ? say(refusal, '') : attempt(problem, resume)));
  // Another tab has issued an invoice.
  addEventListener('storage', drawInvoices);
  byId('till-wipe').onclick = () => attempt(problem, wipe);
  onSubmit(form, ({ submitter }) => attempt(refusal, () => issue(Number(submitter?.getAttribute('value') ?? 1))));
  onSubmit(access, () =>
    attempt(problem, async () => {
      typedToken = field(access, 'token').value;
      await open(field(access, 'source').value.trim());
      access.hidden = true;
    }),
  );
  // Other tabs and top-ups change the stock too. If storage fails, the next invoice says so.
  setInterval(() => byId('till').checkVisibility() && drawStock().catch(() => {}), REDRAW_MS);
  attempt(problem, () => {
    watchNetwork(byId('till-cut'));
    return resume();
  });
  install();
}
