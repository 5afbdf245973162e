// What the tests of backups, restores and the journal share.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { cpSync, globSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { buffer } from 'node:stream/consumers';
import { mintid } from '../support/cli.js';
import { scratchFolder } from '../support/server.js';

export const DAY_MS = 86_400_000;
export const STRICT = { kind: 'sequence', order: 'strict' };
export const TILLS = { kind: 'snowflake', layout: 'devices', offline: { workers: 1000, maxMs: 30 * DAY_MS } };

export const newFile = () => join(scratchFolder(), 'ids.backup');
export const post = (server, path, body) => server.request('POST', `/v1/sources/${path}`, { body });
export const issue = async (server, ref, key) =>
  (await server.ok('POST', '/v1/sources/invoices/numbers', { ref, key })).n;
export const stateOf = async (server, name) => (await server.ok('GET', `/v1/sources/${name}`)).state;

export async function succeeds(server, ...args) {
  const { status, stdout, stderr } = await mintid(server, args);
  assert.deepEqual([status, stderr], [0, ''], stdout + stderr);
  return stdout;
}

/** Gives all that the command has printed. */
export async function fails(server, ...args) {
  const { status, stdout, stderr } = await mintid(server, args);
  assert.equal(status, 1, stdout + stderr);
  return stdout + stderr;
}

export function copyOf(folder, into = scratchFolder()) {
  cpSync(folder, into, { recursive: true, preserveTimestamps: true });
  return into;
}

export function replaceWith(folder, copy) {
  rmSync(folder, { recursive: true });
  copyOf(copy, folder);
}

/** The files in a stopped server's folder that have this table. */
export function filesWith({ data }, table) {
  return globSync(join(data, '*/*.sqlite')).filter((file) => {
    const database = new DatabaseSync(file);
    const found = database.prepare('SELECT 1 FROM sqlite_master WHERE name = ?').get(table);
    database.close();
    return found;
  });
}

/** Passes requests on for as long as `lets` says so. Then one more arrives, and its answer does not. */
export async function cutter(t, server, lets) {
  let isCut = false;
  const proxy = createServer(async (request, response) => {
    const [{ method, url }, body] = [request, String(await buffer(request))];
    if (isCut) return response.destroy();
    const isLast = !lets(method, url);
    isCut = isLast;
    const answer = await server.request(method, url, { body: body || undefined });
    if (isLast) response.destroy();
    else response.writeHead(answer.status).end(answer.text);
  }).listen(0, '127.0.0.1');
  t.after(() => proxy.close().closeAllConnections());
  await once(proxy, 'listening');
  return { url: `http://127.0.0.1:${proxy.address().port}` };
}
