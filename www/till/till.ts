// An invoice app that works with no network.
import { isDemo } from '../lib/client.ts';
import { confirmStep } from '../lib/confirm.ts';
import { byId, el, field, say, typed } from '../lib/dom.ts';
import { codeOf, explain } from '../lib/explain.ts';
import { PROBE_MS, probe } from '../lib/network.ts';
import { onPress, onSubmit, Task } from '../lib/task.ts';
import { counted, runs } from '../lib/words.ts';
import { loadInvoices, saveInvoice } from './invoices.ts';
import { announceReturn, overNetwork, setCut, whyOffline } from './network.ts';
import { checkAccess, DEMO_SOURCE, NO_STOCK, Reserve } from './reserve.ts';
import { MISSING } from './standing.ts';
import { drawCode, drawInvoices, drawReserve } from './views.ts';

const REDRAW_MS = 500;
/** A wipe leaves it, since another tab may go on to fill the reserve again. */
const SOURCE_KEY = 'mintid till source';

const access = byId<HTMLFormElement>('till-access');
const form = byId<HTMLFormElement>('till-form');
const cutSwitch = byId<HTMLInputElement>('till-cut');
const connecting = new Task(byId('till-access-status'), access);
const issuing = new Task(byId('till-outcome'), form);

let reserve: Reserve | undefined;
/** What the last sale did issue, if it stopped for want of numbers. */
let shortSale: string | undefined;

const invoices = () => (reserve ? loadInvoices(reserve.source) : []);

function use(next: Reserve): void {
  reserve?.close();
  reserve = next;
  localStorage.setItem(SOURCE_KEY, next.source);
  field(access, 'source').defaultValue = next.source;
  drawCode(next.source);
  drawInvoices(invoices());
}

async function draw(): Promise<void> {
  try {
    const stock = await reserve?.stock();
    drawReserve(reserve, stock);
    if (shortSale !== undefined && stock?.left && issuing.hasFailed) issuing.tell(shortSale || undefined);
  } catch (error) {
    if (codeOf(error) !== 'closed') say(byId('till-standing'), explain(error));
  }
}

/** Goes on with the source of the last visit, or with the demo's. What fails here shows in the next drawing. */
async function supply(): Promise<void> {
  try {
    const source = reserve?.source ?? localStorage.getItem(SOURCE_KEY) ?? ((await isDemo(overNetwork)) && DEMO_SOURCE);
    if (source && !reserve) use(new Reserve(source));
    await reserve?.refill();
  } catch {}
  await draw();
}

async function connect(): Promise<void> {
  const [source, token] = [typed(access, 'source'), typed(access, 'token')];
  await checkAccess(source, token).catch((error) => {
    throw codeOf(error) === 'unknown_source' && source === reserve?.source ? new Error(MISSING) : error;
  });
  const candidate = new Reserve(source, token);
  await candidate.refill();
  use(candidate);
  announceReturn();
  await draw();
}

async function issue(count: number): Promise<void> {
  const [customer, amount] = [typed(form, 'customer'), field(form, 'amount').valueAsNumber];
  const [from, numbers] = [reserve, [] as bigint[]];
  issuing.clear();
  issuing.wait('Issuing…');
  shortSale = undefined;
  try {
    if (!customer) throw new Error('Name the customer.');
    if (!from) throw NO_STOCK;
    let position = invoices()[0]?.position ?? 0;
    while (numbers.length < count) {
      const sale = { customer, amount, offline: Boolean(whyOffline()), position: ++position };
      numbers.push(await saveInvoice(from.source, sale, () => from.next()));
    }
    issuing.tell(`Issued ${counted(count, 'invoice')}: ${runs(numbers)}.`);
  } catch (cause) {
    const isRewound = codeOf(cause) === 'rewound';
    if (from && isRewound) from.isHalted = true;
    const error = isRewound ? NO_STOCK : cause;
    const done = numbers.length > 0 ? `Issued ${numbers.length} of ${count}: ${runs(numbers)}.` : '';
    issuing.fail(error, done || 'Nothing was issued.');
    if (error === NO_STOCK) shortSale = done;
  }
  drawInvoices(invoices());
  draw();
}

async function wipe(): Promise<void> {
  reserve?.close();
  await new Promise((onsuccess, reject) => {
    const deletion = indexedDB.deleteDatabase('mintid');
    Object.assign(deletion, { onsuccess, onerror: () => reject(deletion.error) });
  });
  for (const key of Object.keys(localStorage)) if (key.startsWith('mintid invoice ')) localStorage.removeItem(key);
  location.reload();
}

function askToWipe(): Promise<boolean> {
  const loss = `Its ${counted(invoices().length, 'invoice')} will be deleted, and its reserve becomes a gap.`;
  const after = reserve?.isHalted
    ? el('p', 'warning', 'This does not mend the server, and the device could no longer tell when numbers repeat.')
    : el('p', 'hint', 'It then needs the network to get a new reserve.');
  return confirmStep({ title: 'Wipe this device?', content: [el('p', '', loss), after], action: 'Wipe', work: wipe });
}

async function install(): Promise<void> {
  try {
    // Registering waits for the network, which a page that is already saved should not.
    if (!navigator.serviceWorker.controller) await navigator.serviceWorker.register('/service-worker.js');
    await navigator.serviceWorker.ready;
    say(byId('till-installed'), 'This page is saved. Stop the server or go offline, then reload it.');
  } catch {
    say(byId('till-installed'), 'This page could not be saved for offline use, which needs HTTPS or localhost.');
  }
}

function everyWhileShown(ms: number, act: () => unknown): void {
  setInterval(() => !document.hidden && form.checkVisibility() && act(), ms);
}

export function startTill(): void {
  // Another tab has issued an invoice.
  addEventListener('storage', () => drawInvoices(invoices()));
  onPress(byId('till-wipe'), askToWipe);
  onPress(byId('till-restored'), () => {
    if (reserve) reserve.isHalted = false;
    field(form, 'customer').focus();
    return supply();
  });
  onSubmit(form, (count) => issue(Number(count)));
  onSubmit(access, () =>
    connecting.run('Checking the token…', connect, () => {
      access.reset();
      field(form, 'customer').focus();
    }),
  );
  cutSwitch.onchange = () => {
    try {
      setCut(cutSwitch.checked);
    } catch (error) {
      issuing.fail(error);
    }
    if (!cutSwitch.checked) announceReturn();
    supply();
  };
  // Each tab asks for itself, so that none goes on showing an answer that another has outdated.
  everyWhileShown(PROBE_MS, () => probe().then(supply));
  everyWhileShown(REDRAW_MS, draw);
  drawInvoices([]);
  probe();
  supply();
  install();
}
