// The commands that call a server.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { after, test } from 'node:test';
import { decodeJwt } from 'jose';
import { ADMIN_TOKEN, CLI, startServer } from '../support/server.js';

const server = await startServer({ after });

function mintid(args, { input, ...variables } = {}) {
  const env = { ...process.env, MINTID_URL: server.url, MINTID_TOKEN: ADMIN_TOKEN, ...variables };
  return spawnSync(process.execPath, [CLI, ...args], { env, input, encoding: 'utf8' });
}

function json(...call) {
  const { status, stdout, stderr } = mintid(...call);
  assert.deepEqual([status, stderr], [0, '']);
  return JSON.parse(stdout);
}

test('a source is defined, drawn on, and looked after', () => {
  const saved = '\uFEFF{\r\n  "kind": "sequence",\r\n  "maxPerDay": "1000000"\r\n}\r\n\r\n';
  assert.equal(json(['source', 'define', 'orders'], { input: saved }).maxPerDay, '1000000');
  assert.deepEqual(json(['source', 'list']), { sources: [{ name: 'orders', kind: 'sequence' }] });
  assert.equal(mintid(['next', 'orders']).stdout, '1\n');
  assert.equal(mintid(['next', 'orders', '-n', '25000']).stdout.split('\n').at(-2), '25001');
  assert.equal(json(['source', 'leases', 'orders', '7']).leases[0].first, '1');
  assert.equal(json(['source', 'advance', 'orders', '9007199254740992']).state.next, '9007199254740993');
  assert.equal(json(['source', 'stripes', 'orders', '3']).stripes, 3);
  assert.equal(json(['source', 'GET', 'orders']).state.generation, 1);
});

test('a token from the command line works, within its scope', () => {
  json(['source', 'define', 'scoped', '{"kind":"sequence"}']);
  const token = (...args) => mintid(['token', '--subject', 'till', '--source', 'scoped, other', ...args]).stdout;
  const { sources, scopes, exp } = decodeJwt(token('--ttl', '2H').trim());
  assert.deepEqual(
    [sources, scopes, Math.round((exp - Date.now() / 1000) / 3600)],
    [['scoped', 'other'], ['lease'], 2],
  );
  assert.equal(mintid(['next', 'scoped'], { MINTID_TOKEN: token('--scope', 'Mint') }).stdout, '1\n');
  assert.match(mintid(['next', 'scoped'], { MINTID_TOKEN: token() }).stderr, /lacks the mint scope.*\(forbidden\)/);
});

test('a failed request ends with 1 and a wrong call with 2, each with its cause and no output', () => {
  for (const [args, status, message, variables] of [
    [['next', 'absent'], 1, /unknown_source/],
    [['next', 'a/b?c'], 1, /name/],
    [['source', 'define', 'x', '{"kind":"sequence","step":0}'], 1, /step/],
    [['source', 'list'], 1, /unauthorized/, { MINTID_TOKEN: '' }],
    [['source', 'list'], 2, /MINTID_URL must be/, { MINTID_URL: 'localhost' }],
    [['next'], 2, /name is missing/],
    [['next', 'orders', '-n', 'x'], 2, /-n/],
    [['source', 'drop', 'orders'], 2, /ACTION/],
    [['source', 'list', 'orders'], 2, /too many/],
    [['source', 'define', 'x', '{'], 2, /not valid JSON/],
    [['journal', 'detach'], 2, /status or attach/],
    [['restore', '--moved', '--skip', '5'], 2, /no --skip/],
    [['token', '--subject', 'a'], 2, /--source/],
    [['token', '--subject', 'a', '--source', 'b', '--ttl', '60'], 2, /unit/],
  ]) {
    const result = mintid(args, variables);
    assert.deepEqual([result.status, result.stdout], [status, ''], args.join(' '));
    assert.match(result.stderr, message);
  }
});
