// Holds /openapi.json to the real server, with requests that schemathesis generates from it.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { ensurePythonTool } from '../../scripts/programs.ts';
import { ADMIN_TOKEN, scratchFolder, startServer } from '../support/server.js';

const CHECKS =
  'status_code_conformance,content_type_conformance,response_headers_conformance,response_schema_conformance';

const SOURCES = {
  snowflake: { kind: 'snowflake', offline: { workers: 100, maxMs: 60_000 } },
  orders: { kind: 'sequence', maxPerDay: '1000000000' },
  tickets: { kind: 'sequence', order: 'strict' },
  invoices: { kind: 'series', format: '{yyyy}-{n}', reset: 'year', stripes: 2 },
};

test('every answer is one that the document describes', async (t) => {
  const schemathesis = ensurePythonTool('schemathesis', '4.32.5');
  const server = await startServer(t);
  const cwd = scratchFolder();

  async function check(parameters, ...args) {
    const lines = Object.entries({ ...parameters, 'query.token': ADMIN_TOKEN }).map(
      ([key, value]) => `"${key}" = "${value}"`,
    );
    writeFileSync(join(cwd, 'schemathesis.toml'), ['[parameters]', ...lines].join('\n'));
    const options = [
      '--checks',
      CHECKS,
      '--seed',
      '1',
      '--max-examples',
      '10',
      '--suppress-health-check',
      'all',
      '--no-color',
    ];
    const child = spawn(
      schemathesis,
      ['run', `${server.url}/openapi.json`, '-H', `Authorization: Bearer ${ADMIN_TOKEN}`, ...options, ...args],
      { cwd },
    );
    const [report, , [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    assert.equal(status, 0, report);
    assert.match(report, /\d+ generated, \d+ passed/);
  }

  // Made-up names reach only the errors, so each kind of source is tried by its own name first.
  for (const [name, definition] of Object.entries(SOURCES)) {
    await server.define(name, definition);
    await check(
      { 'path.name': name, 'path.key': name, 'query.bizType': name },
      '--phases',
      'fuzzing',
      '--mode',
      'positive',
      '--include-path-regex',
      'name|key|tinyid',
      '--exclude-path-regex',
      'stripes|pause|restore',
      '--exclude-method',
      'DELETE',
    );
  }
  await check({}, '--phases', 'examples,fuzzing');
  assert.deepEqual(server.events('fault'), []);
});
