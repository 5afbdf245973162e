// An unlocked console. The admin token lives in this object and nowhere else.
import type { Client } from 'mintid';
import { type Admin, connectAdmin, type RegisterQuery, type Source } from 'mintid/admin';
import { connectHere, refusalIn } from '../lib/client.ts';
import { request } from '../lib/network.ts';

/** A step may have to reach many stripes. */
const PATIENCE_MS = 10_000;

export interface Session {
  admin: Admin;
  client: Client;
  /** A series' register as the server writes it for a spreadsheet, in parts. */
  register(name: string, query: RegisterQuery): Promise<string[]>;
}

/** What the console gives its forms. They can be used only while it is unlocked. */
export interface Desk extends Pick<Session, 'register'> {
  admin(): Admin;
  /** The selected source, as it was last seen. */
  source(): Source;
  /** Shows the present state of all sources, and selects `name` if that is given. */
  refresh(name?: string): Promise<unknown>;
}

async function register(token: string, name: string, query: RegisterQuery): Promise<string[]> {
  const headers = { authorization: `Bearer ${token}`, accept: 'text/csv' };
  // Without this mark, which decoding removes, Excel does not read the file as UTF-8.
  const parts = ['\ufeff'];
  for (let after: string | null = ''; after !== null; ) {
    const search = new URLSearchParams({ ...(query as Record<string, string>), after });
    const response = await request(`/v1/sources/${name}/numbers?${search}`, { headers }, PATIENCE_MS);
    if (!response.ok) throw await refusalIn(response);
    const text = await response.text();
    parts.push(after ? text.slice(text.indexOf('\n') + 1) : text);
    after = response.headers.get('mintid-next');
  }
  return parts;
}

export async function openSession(token: string): Promise<Session> {
  const admin = connectAdmin({ url: location.origin, token, fetch: (url, init) => request(url, init, PATIENCE_MS) });
  await admin.list({ limit: 1 });
  return { admin, client: connectHere(token), register: (name, query) => register(token, name, query) };
}
