import { checkText, checkWellFormed, invalid } from '../arguments.ts';
import type { Server } from '../client/http.ts';

interface RouteOptions {
  query?: object;
  body?: unknown;
  /** The keys of the answer, at any depth, whose decimal strings are 64-bit values. */
  wide?: string[];
}

export const PLAN_VALUES = ['next', 'skipped'];

export type Send = <Answer>(method: string, path: string, options?: RouteOptions) => Promise<Answer>;

export function sourcePath(name: string, action = ''): string {
  // A URL would drop these from its path, and so reach another route.
  if (/^\.{0,2}$/.test(checkText('name', name))) throw invalid(`${JSON.stringify(name)} cannot be a source's name`);
  return `/v1/sources/${encodeURIComponent(checkWellFormed('name', name))}${action && `/${action}`}`;
}

/** JSON in which a `bigint` is a decimal string. */
export function toJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, (_, item) => (typeof item === 'bigint' ? String(item) : item), indent);
}

function withBigints(answer: unknown, keys: string[]): unknown {
  const revive = (key: string, item: unknown) => (typeof item === 'string' && keys.includes(key) ? BigInt(item) : item);
  return keys.length === 0 ? answer : JSON.parse(JSON.stringify(answer), revive);
}

export function sender(server: Server, timeoutMs: number): Send {
  return async (method, path, { query = {}, body, wide = [] } = {}) => {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const search = given
      .map(([key, value]) => `${key}=${encodeURIComponent(checkWellFormed(key, `${value}`))}`)
      .join('&');
    const wellFormed = (key: string, item: unknown) => (typeof item === 'string' ? checkWellFormed(key, item) : item);
    const plain = body === undefined ? body : JSON.parse(toJson(body), wellFormed);
    const reply = await server.send(method, search ? `${path}?${search}` : path, plain, timeoutMs);
    return withBigints(reply.body, wide) as never;
  };
}
