// The invoice app's own data. A real app would send it to its back end when the network allows.

export interface Invoice {
  /** As text, because JSON has no 64-bit integers. */
  number: string;
  customer: string;
  amount: number;
  offline: boolean;
}

const prefix = (source: string) => `mintid invoice ${source} `;

/** Under a key of its own, so that two tabs never overwrite each other's. */
export function saveInvoice(source: string, invoice: Invoice): void {
  localStorage.setItem(prefix(source) + invoice.number.padStart(19, '0'), JSON.stringify(invoice));
}

/** The highest number first. */
export function loadInvoices(source: string): Invoice[] {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix(source)));
  const newestFirst = keys.sort().reverse();
  return newestFirst.map((key) => JSON.parse(localStorage.getItem(key) as string));
}
