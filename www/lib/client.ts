// The package's client, for the server that this page came from.
import { type Client, connect, MintError } from 'mintid';
import { PATIENCE_MS, request } from './network.ts';

/** Longer than one request may take, so that a call which gives up knows why. */
export const CALL_TIMEOUT_MS = PATIENCE_MS + 1_000;

export type Send = (url: string, init: RequestInit) => Promise<Response>;

/** The demo's sources: none if the server does not run with `--demo`, and unknown until it has said. */
let demoSources: string[] | undefined;

/** A fresh token of the demo's, if it has `source`. */
async function demoToken(source: string, send: Send): Promise<string> {
  if (demoSources?.includes(source) === false) return '';
  const response = await send('/demo.json', {});
  const { token = '', sources = [] } = response.ok ? await response.json() : {};
  demoSources = sources;
  return sources.includes(source) ? token : '';
}

/** Rejects if the server has yet to say, and is out of reach. */
export async function isDemo(send: Send = request): Promise<boolean> {
  await demoToken('', send);
  return Boolean(demoSources?.length);
}

/** With no token of the visitor's, it uses the demo's if that is good for `source`. */
export function connectHere(token: string, source = '', send: Send = request): Client {
  // If the server is out of reach, the request that follows says so.
  const demo = () => demoToken(source, send).catch(() => '');
  return connect({ url: location.origin, token: token || demo, fetch: send });
}

/** The error in a response of the server's, if it is one. */
export async function refusalIn(response: Response): Promise<MintError | undefined> {
  if (response.ok) return undefined;
  const { code, detail } = await response.clone().json();
  return new MintError(code, detail);
}

/** Posts to a source's route that the client has no method for. */
export async function post(source: string, route: string, token: string, body = {}, send: Send = request) {
  const headers = { authorization: `Bearer ${token}` };
  const init = { method: 'POST', headers, body: JSON.stringify(body) };
  const response = await send(`/v1/sources/${encodeURIComponent(source)}/${route}`, init);
  const refusal = await refusalIn(response);
  if (refusal) throw refusal;
  return response;
}
