// workerd can neither lock nor sync a file, so `mintid serve` keeps the store, and its Worker calls it over loopback.
import type { JournalStore } from './store.ts';

export interface Call {
  method: keyof JournalStore;
  args: (string | number | undefined)[];
}

export interface Answer {
  value?: unknown;
  error?: string;
}

export function remoteStore(service: { fetch: typeof fetch }, secret: string): JournalStore {
  const forward =
    (method: Call['method']) =>
    async (...args: Call['args']) => {
      const init = { method: 'POST', headers: { authorization: secret }, body: JSON.stringify({ method, args }) };
      const { value, error }: Answer = await (await service.fetch('http://journal/', init)).json();
      if (error !== undefined) throw new Error(error);
      return value as never;
    };
  return { get: forward('get'), put: forward('put'), list: forward('list') };
}
