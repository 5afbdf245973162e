import { type Admin, connectAdmin } from '../admin/client.ts';
import { Server } from '../client/http.ts';
import { UsageError } from './command.ts';

const DEFAULT_URL = 'http://127.0.0.1:8787';
/** A restore visits every stripe that there can be. */
export const PATIENCE_MS = 60_000;

export const REMOTE_HELP = `The server is MINTID_URL (${DEFAULT_URL} by default), and the token is MINTID_TOKEN.`;

/** Sends one request and returns the JSON of its answer. */
export type Remote = (method: string, path: string, body?: unknown) => Promise<unknown>;

export function fromEnvironment<Client>(
  connect: (options: { url: string; token: string | undefined }) => Client,
): Client {
  try {
    return connect({ url: process.env.MINTID_URL || DEFAULT_URL, token: process.env.MINTID_TOKEN });
  } catch (error) {
    throw new UsageError(`MINTID_${(error as Error).message.replace(/^\w+/, (name) => name.toUpperCase())}`);
  }
}

/** For the routes that any token may use. */
export function remote(): Remote {
  const server = fromEnvironment((options) => new Server(options));
  return async (method, path, body) => (await server.send(method, path, body, PATIENCE_MS)).body;
}

export function remoteAdmin(): Admin {
  return fromEnvironment((options) => connectAdmin({ ...options, timeoutMs: PATIENCE_MS }));
}

/** The server's refusal with its code, or any other error's message. */
export function explain(error: unknown): string {
  const { name, code, message } = error as Error & { code?: string };
  return name === 'MintError' ? `${message} (${code})` : message;
}
