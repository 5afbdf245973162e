// The admin routes. The token lives in this object and nowhere else.
import { type Client, connect } from 'mintid';

export interface Listing {
  name: string;
  kind: 'snowflake' | 'sequence';
}

export interface Pool {
  total: number;
  inUse: number;
}

export interface SnowflakeSource {
  name: string;
  kind: 'snowflake';
  layout: unknown;
  state: { spent: number; endsAt: string; now: number; workers: { online: Pool; offline: Pool } };
}

export interface SequenceSource {
  name: string;
  kind: 'sequence';
  order: string;
  start: string;
  max: string;
  state: { spent: number; next: string | null };
}

export type Source = SnowflakeSource | SequenceSource;

interface Granted {
  subject: string;
  offline: boolean;
  at: number;
}

export type WindowLease = Granted & { worker: number; from: number; until: number };
export type RunLease = Granted & { first: string; count: number };

export const sourcePath = (name: string) => `/v1/sources/${encodeURIComponent(name)}`;

export class Admin {
  readonly client: Client;
  readonly #token: string;

  constructor(token: string) {
    // First, because it refuses a token that no header can carry, and does not quote it.
    this.client = connect({ url: location.origin, token });
    this.#token = token.trim();
  }

  async send<Reply>(method: string, path: string, body?: string): Promise<Reply> {
    const headers = { authorization: `Bearer ${this.#token}`, 'content-type': 'application/json' };
    const response = await fetch(path, { method, headers, body }).catch(() => {
      throw new Error('the server cannot be reached');
    });
    const reply = await response.json().catch(() => undefined);
    if (response.ok && reply) return reply;
    throw new Error(reply?.detail ?? `the server answered ${response.status}`);
  }

  async list(): Promise<Listing[]> {
    return (await this.send<{ sources: Listing[] }>('GET', '/v1/sources')).sources;
  }

  describe(name: string): Promise<Source> {
    return this.send('GET', sourcePath(name));
  }

  /** The newest first. */
  async leases(name: string): Promise<WindowLease[] | RunLease[]> {
    return (await this.send<{ leases: WindowLease[] | RunLease[] }>('GET', `${sourcePath(name)}/leases`)).leases;
  }
}
