// The invoice app's own data. A real app would send it to its back end when the network allows.
import { MintError } from 'mintid';

export interface Sale {
  customer: string;
  amount: number;
  offline: boolean;
  /** Rises with each sale on this device. Numbers do not tell the order, and a clock may be wrong. */
  position?: number;
}

export interface Invoice extends Sale {
  /** As text, because JSON has no 64-bit integers. */
  number: string;
}

const DIGITS = 19;
const prefix = (source: string) => `mintid invoice ${source} `;

/** Takes a number only if there is room for its invoice. Each has a key of its own, so that tabs never collide. */
export async function saveInvoice(source: string, sale: Sale, takeNumber: () => Promise<bigint>): Promise<bigint> {
  const trial = `mintid room for ${prefix(source)}${'0'.repeat(DIGITS)}`;
  localStorage.setItem(trial, JSON.stringify({ number: '0'.repeat(DIGITS), ...sale }));
  localStorage.removeItem(trial);
  const number = String(await takeNumber());
  const key = prefix(source) + number.padStart(DIGITS, '0');
  if (key in localStorage) {
    // The rest of the reserve was given before too.
    indexedDB.deleteDatabase('mintid');
    throw new MintError('rewound', `there is already an invoice ${number}`);
  }
  localStorage.setItem(key, JSON.stringify({ number, ...sale }));
  return BigInt(number);
}

/** The newest first. */
export function loadInvoices(source: string): Invoice[] {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix(source)));
  const highestFirst = keys.sort().reverse();
  const invoices: Invoice[] = highestFirst.map((key) => JSON.parse(localStorage.getItem(key) as string));
  return invoices.sort((a, b) => (b.position ?? 0) - (a.position ?? 0));
}
