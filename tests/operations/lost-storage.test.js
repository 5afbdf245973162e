// The scripts that go on running after a server has lost its storage must not make that worse.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { mintid } from '../support/cli.js';
import { scratchFolder, startServer } from '../support/server.js';

const input = JSON.stringify({ invoices: { kind: 'series' } });
const names = async (server) => (await server.ok('GET', '/v1/sources')).sources.map(({ name }) => name);

test('apply needs --new on a server with no sources, and only there', async (t) => {
  const server = await startServer(t);
  const apply = (...flags) => mintid(server, ['apply', '-', ...flags], { input });
  for (const flags of [[], ['--yes']]) {
    const { status, stderr } = await apply(...flags);
    assert.equal(status, 1);
    assert.match(stderr, /nothing was changed.*mintid restore.*pass --new/s);
  }
  assert.match((await apply('--dry-run')).stdout, /a new series.*The server has no sources/s);
  assert.deepEqual(await names(server), []);

  const first = await apply('--new');
  assert.deepEqual([first.status, first.stderr, await names(server)], [0, '', ['invoices']]);
  assert.match((await apply('--new')).stderr, /leave --new out/);
  await server.ok('DELETE', '/v1/sources/invoices');
  assert.equal((await apply()).status, 0);
});

test('on a terminal, a yes does as well', async (t) => {
  const [server, file] = [await startServer(t), join(scratchFolder(), 'sources.json')];
  writeFileSync(file, input);
  assert.match((await mintid(server, ['apply', file], { typed: 'n' })).stdout, /no sources.*Go ahead/s);
  assert.equal((await mintid(server, ['apply', file, '--yes'], { typed: 'y' })).status, 1);
  assert.deepEqual(await names(server), []);
  await mintid(server, ['apply', file], { typed: 'y' });
  assert.deepEqual(await names(server), ['invoices']);
});

test('backup keeps a file for as long as it knows more than the server', async (t) => {
  const [old, fresh] = await Promise.all([startServer(t), startServer(t)]);
  const file = join(scratchFolder(), 'ids.backup');
  const issue = (server, key, ref) => server.ok('POST', '/v1/sources/invoices/numbers', { key, ref });
  const block = (server) => server.ok('PATCH', '/v1/sources/tickets', { blocked: ['eve'] });
  for (const server of [old, fresh]) {
    await server.define('invoices', { kind: 'series', stripes: 2 });
    await server.define('tickets', { kind: 'sequence', order: 'strict' });
  }
  await old.define('events', { kind: 'snowflake' });
  await old.ids('tickets', 50);
  await block(old);
  await issue(old, 'acme', 'order-1');
  assert.equal((await mintid(old, ['backup', file])).status, 0);
  const good = readFileSync(file, 'utf8');

  async function assertKept(cause, ...flags) {
    const { status, stderr } = await mintid(fresh, ['backup', file, ...flags]);
    assert.match(stderr, cause);
    assert.deepEqual([status, readFileSync(file, 'utf8'), readdirSync(dirname(file))], [1, good, ['ids.backup']]);
  }
  await assertKept(/is kept, since it has spent numbers of tickets.*mintid restore/, '--final');
  // That paused nothing.
  await fresh.ids('tickets', 50);
  await assertKept(/changes to tickets/);
  await block(fresh);
  await assertKept(/the source events/);
  await fresh.define('events', { kind: 'snowflake' });
  await assertKept(/entries in the register of invoices/);
  // A longer register is no better, if it has given the number to another document.
  for (const ref of ['order-2', 'order-3']) await issue(fresh, 'acme', ref);
  await assertKept(/entries in the register of invoices/);
});

test('backup replaces the file of a server that has only gone on, or been restored from it', async (t) => {
  const [old, fresh] = await Promise.all([startServer(t), startServer(t)]);
  const file = join(scratchFolder(), 'ids.backup');
  const succeed = async (server, ...args) => {
    const { status, stderr } = await mintid(server, args);
    assert.equal(status, 0, stderr);
  };
  await old.define('events', { kind: 'snowflake' });
  await old.define('invoices', { kind: 'series' });
  await old.define('orders', { kind: 'sequence', stripes: 3 });
  for (const count of [2, 5]) {
    await old.lease('events');
    await old.lease('orders', { count: 100 });
    await old.ok('POST', '/v1/sources/invoices/numbers', {});
    await succeed(old, 'backup', file);
    await old.ok('POST', '/v1/sources/orders/stripes', { count });
  }
  await succeed(old, 'backup', file, '--final');
  await succeed(fresh, 'restore', file, '--moved');
  await succeed(fresh, 'backup', file);
});
