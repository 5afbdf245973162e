import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { after, test } from 'node:test';
import { assertProblem } from '../support/checks.js';
import { startServer } from '../support/server.js';
import { startWorker } from '../support/worker.js';

const server = await startServer({ after });
const INVOICES = { kind: 'series', format: 'INV-{yyyy}-{n:5}', reset: 'year', timeZone: 'Europe/Berlin' };
const upTo = (count) => Array.from({ length: count }, (_, index) => String(index + 1));

async function newSeries(definition, api = server) {
  const name = await api.newSource({ kind: 'series', ...definition });
  const path = `/v1/sources/${name}`;
  const post = (body, options) => api.request('POST', `${path}/numbers`, { body, ...options });
  const get = (query, options) => api.request('GET', `${path}/numbers?${new URLSearchParams(query)}`, options);
  const text = async (body, options) => {
    const answer = await post(body, options);
    assert.ok(answer.status < 300, answer.text);
    return answer.json.text;
  };
  return { name, path, post, get, text, register: async (query) => (await get(query)).json.numbers };
}

test('each key and period counts by itself, and a ref keeps its number', async () => {
  const { post, text } = await newSeries(INVOICES);
  const first = await post({ key: 'acme', ref: 'order-1', date: '2026-05-01' });
  assert.equal(first.status, 201);
  const { at, ...rest } = first.json;
  assert.deepEqual(rest, {
    text: 'INV-2026-00001',
    n: '1',
    key: 'acme',
    period: '2026',
    ref: 'order-1',
    subject: 'admin',
  });
  assert.ok(Math.abs(at - Date.now()) < 60_000);

  assert.equal(await text({ key: 'globex', ref: 'order-1', date: '2026-05-01' }), 'INV-2026-00001');
  assert.equal(await text({ key: 'acme', date: '2027-01-01' }), 'INV-2027-00001');
  assert.equal(await text({ key: 'acme', date: ' 2026-12-31\r\n' }), 'INV-2026-00002');
  const again = await post({ key: 'acme', ref: 'order-1', date: '2027-01-01' });
  assert.deepEqual([again.status, again.json], [200, first.json]);
});

test('a request with no ref always gets a new number', async () => {
  const { text } = await newSeries({ start: '9007199254740992' });
  assert.deepEqual(
    [await text(), await text({}), await text()],
    ['9007199254740992', '9007199254740993', '9007199254740994'],
  );
});

test('requests at the same time leave no gap, and those that share a ref share one number', async () => {
  const { post, register } = await newSeries({ stripes: 3 });
  const bodies = upTo(240).map((index) => ({ key: `key-${index % 4}`, ref: `ref-${index % 80}` }));
  const answers = await Promise.all(bodies.map((body) => post(body)));
  assert.equal(answers.filter(({ status }) => status === 201).length, 80);
  for (const key of new Set(bodies.map((body) => body.key))) {
    const entries = await register({ key });
    assert.deepEqual(
      entries.map(({ n }) => n),
      upTo(20),
    );
    for (const { json } of answers.filter(({ json }) => json.key === key)) assert.deepEqual(json, entries[json.n - 1]);
  }
});

test('numbers and refs outlast a kill', async (t) => {
  const own = await startServer(t);
  const { post, text } = await newSeries({}, own);
  const first = await post({ ref: 'a' });
  await own.restart();
  assert.equal(await text({ ref: 'b' }), '2');
  assert.deepEqual((await post({ ref: 'a' })).json, first.json);
});

test("periods follow the source's zone, and a clock that steps back goes on with the earlier one", async (t) => {
  const worker = await startWorker(t, { wrapper: 'clock-worker.js' });
  const daily = { format: '{yyyy}-{mm}-{dd} {n}', reset: 'day' };
  const cases = {
    'Europe/Berlin': [
      // The day of 23 hours, that of 25, and the new year.
      ['2026-03-28T22:59:59.999Z', '2026-03-28 1'],
      ['2026-03-28T23:00:00.000Z', '2026-03-29 1'],
      ['2026-03-29T21:59:59.999Z', '2026-03-29 2'],
      ['2026-03-29T22:00:00.000Z', '2026-03-30 1'],
      ['2026-10-24T22:00:00.000Z', '2026-10-25 1'],
      ['2026-10-25T22:59:59.999Z', '2026-10-25 2'],
      ['2026-12-31T22:59:59.999Z', '2026-12-31 1'],
      ['2026-12-31T23:00:00.000Z', '2027-01-01 1'],
      ['2026-12-31T22:59:58.000Z', '2026-12-31 2'],
      ['2026-12-31T23:00:01.000Z', '2027-01-01 2'],
    ],
    // Its clocks go back from midnight to 23:00.
    'America/Santiago': [
      ['2026-04-05T02:59:59.999Z', '2026-04-04 1'],
      ['2026-04-05T03:00:00.000Z', '2026-04-04 2'],
      ['2026-04-05T04:00:00.000Z', '2026-04-05 1'],
    ],
    ' asia/kathmandu ': [
      ['2028-02-28T18:14:59.999Z', '2028-02-28 1'],
      ['2028-02-28T18:15:00.000Z', '2028-02-29 1'],
    ],
    'Pacific/Kiritimati': [['2026-12-31T10:00:00.000Z', '2027-01-01 1']],
  };
  for (const [timeZone, times] of Object.entries(cases)) {
    const { text } = await newSeries({ ...daily, timeZone }, worker);
    for (const [now, expected] of times) assert.equal(await text({}, { headers: { 'x-now': now } }), expected, now);
  }
});

test('a lost reply from the coordinator spends nothing more', async (t) => {
  const worker = await startWorker(t, { wrapper: 'faulty-link.js' });
  const { post, text } = await newSeries({}, worker);
  await text();
  const faults = (...list) => ({ headers: { 'x-faults': JSON.stringify({ '*': list }) } });
  const retried = await post({}, faults('lostRetryableReply'));
  assert.deepEqual([retried.status, retried.json.n], [201, '2']);
  assertProblem(await post({ ref: 'a' }, faults('lostReply')), 503, 'unavailable');
  assert.deepEqual([await text({ ref: 'a' }), await text()], ['3', '4']);
});

test('a bad definition is refused with its cause, and leaves no source', async () => {
  const cases = [
    [{ format: 'INV-' }, /format: "INV-" has no \{n\}/],
    [{ format: '{n}-{n:2}' }, /more than once/],
    [{ format: '{year}-{n}' }, /unknown placeholder \{year\}/],
    [{ format: '{n:0}' }, /width must be from 1 to 32/],
    [{ format: 'a}{n' }, /brace/],
    [{ format: `{n}${'x'.repeat(254)}` }, /257 bytes/],
    [{ format: '{n}', reset: 'year' }, /add \{yyyy\} or \{yy\}/],
    [{ format: '{yy}{dd}{n}', reset: 'day' }, /add \{mm\}/],
    [{ reset: 'week' }, /reset: .*week/],
    [{ timeZone: 'Europe/Berlim' }, /timeZone is "Europe\/Berlim"; it must be an IANA name/],
    [{ timeZone: '' }, /timeZone is ""/],
    [{ stripes: 0 }, /1 to 64/],
    [{ step: 2 }, /unknown field `step`/],
  ];
  for (const [definition, cause] of cases) {
    const answer = await server.request('PUT', '/v1/sources/refused', { body: { kind: 'series', ...definition } });
    assertProblem(answer, 400, 'invalid_argument', cause);
  }
  assertProblem(await server.request('GET', '/v1/sources/refused'), 404, 'unknown_source');
});

test('a definition may be typed in any case, and only its quota may change', async () => {
  const { path } = await newSeries(INVOICES);
  const put = (changes) => server.request('PUT', path, { body: { ...INVOICES, ...changes } });
  const typed = await put({ kind: 'Series', format: 'INV-{YYYY}-{ N:5 }', reset: ' Year', timeZone: 'europe/berlin' });
  assert.deepEqual([typed.status, typed.json.format], [200, INVOICES.format]);
  assert.equal((await put({ quota: { numbers: '5' } })).json.quota.numbers, '5');
  const changes = { format: '{yy}{n}', reset: 'never', timeZone: 'UTC', start: '2', stripes: 2 };
  for (const [key, value] of Object.entries(changes)) {
    assertProblem(await put({ [key]: value }), 409, 'conflict', new RegExp(`${key} cannot change`));
  }
});

test('a bad request is refused with its cause, and spends nothing', async () => {
  const { path, post, text } = await newSeries({ format: '{yy}-{n}', reset: 'year' });
  const cases = [
    [{ date: '2026-02-30' }, /"2026-02-30"; that month has days 01 to 28/],
    [{ date: '2026-13-01' }, /month must be from 01 to 12/],
    [{ date: '30/01/2026' }, /YYYY-MM-DD/],
    [{ date: '2026-01-30T10:00:00Z' }, /with no time/],
    [{ date: '2126-01-30' }, /to a year from now/],
    [{ date: '1996-01-30' }, /from 2000 to 2099/],
    [{ key: 'é'.repeat(129) }, /key "é+"… has 258 bytes; it may have at most 256/],
    [{ ref: 'r'.repeat(257) }, /ref .* has 257 bytes/],
    [{ key: 7 }, /key: .*expected a string/],
    [{ reference: 'a' }, /unknown field `reference`/],
    ['{"key":"\\ud800"}', /not valid JSON/],
  ];
  for (const [body, cause] of cases) assertProblem(await post(body), 400, 'invalid_argument', cause);
  assertProblem(await server.request('POST', `${path}/numbers?key=acme`), 400, 'invalid_argument', /JSON body/);
  for (const route of ['leases', 'ids']) {
    assertProblem(await server.request('POST', `${path}/${route}`), 409, 'conflict', /series.*\/numbers/);
  }
  assertProblem(await server.request('POST', `${path}/stripes`, { body: { count: 2 } }), 409, 'conflict', /series/);
  const sequence = await server.newSource({ kind: 'sequence' });
  assertProblem(await server.request('POST', `/v1/sources/${sequence}/numbers`), 409, 'conflict', /sequence/);
  assert.deepEqual((await server.ok('GET', `${path}/keys`)).keys, []);
  assert.equal(await text({ date: '2026-01-30' }), '26-1');
});

test('keys and refs stay text, in the number and the register, and stay out of the log', async () => {
  const { path, text, register } = await newSeries({ format: '{key}|{n}', stripes: 2 });
  const keys = [
    "'; DROP TABLE register; --",
    '{n}{key}',
    '007',
    '7',
    '7.0',
    'a\0b',
    'a\0c',
    'a',
    'A',
    'a b',
    '%41#?&+',
  ];
  keys.push('line\n{"event":"forged"}', 'a\ufeffa', '__proto__', '🧾'.repeat(64), `a${'\u0001'.repeat(254)}a`);
  for (const key of keys) {
    assert.equal(await text({ key, ref: key }), `${key}|1`);
    assert.equal(await text({ key, ref: key }), `${key}|1`);
    const entries = await register({ key, ref: key });
    assert.deepEqual(
      entries.map((entry) => [entry.key, entry.ref]),
      [[key, key]],
    );
  }
  const inOrder = keys.toSorted((one, other) => Buffer.compare(Buffer.from(one), Buffer.from(other)));
  assert.deepEqual(
    (await server.ok('GET', `${path}/keys`)).keys.map(({ key }) => key),
    inOrder,
  );
  assert.doesNotMatch(server.log.join(), /DROP TABLE|forged/);
});

test('text that is composed differently is one key and one ref', async () => {
  const { name, post, text, register } = await newSeries({ format: '{key}-{n}', stripes: 8 });
  const [composed, decomposed] = ['NFC', 'NFD'].map((form) => 'Café 한'.normalize(form));
  assert.equal(await text({ key: decomposed, ref: composed }), `${composed}-1`);
  assert.equal((await post({ key: composed, ref: decomposed })).status, 200);
  const body = { subject: 'cafe', sources: [name], scopes: ['mint'], ttlMs: 60_000, keys: [decomposed] };
  const { token } = await server.ok('POST', '/v1/tokens', body);
  assert.equal(await text({ key: composed }, { token }), `${composed}-2`);
  assert.equal((await register({ key: decomposed })).length, 2);
});

test('the register comes by the page, in order, for one period or all', async () => {
  const { get, text } = await newSeries({ format: '{yy}{mm}-{n}', reset: 'month' });
  for (const date of ['2026-02-01', '2026-01-31']) for (const _ of upTo(11)) await text({ key: 'a', date });
  await text({ key: 'b', date: '2026-01-31' });
  async function pages(query) {
    const found = [];
    for (let after = ''; after !== null; ) {
      const { json } = await get({ key: 'a', ...query, after });
      found.push(json.numbers.map((entry) => entry.text));
      after = json.next;
    }
    return found;
  }
  const [january, february] = ['2601', '2602'].map((month) => upTo(11).map((n) => `${month}-${n}`));
  assert.deepEqual(await pages({ limit: 11 }), [january, february]);
  assert.deepEqual((await pages({ limit: 4 })).flat(), [...january, ...february]);
  assert.deepEqual(await pages({ period: '2026-02', limit: 10 }), [february.slice(0, 10), ['2602-11']]);
  assert.deepEqual(await pages({ key: 'nobody' }), [[]]);
  assert.deepEqual(await pages({ ref: 'unknown' }), [[]]);
  const refusals = [
    [{ period: '2026' }, /period is "2026"; .* YYYY-MM/],
    [{ limit: 1001 }, /limit is "1001"; it must be from 1 to 1000/],
    [{ after: '3' }, /together with `period`/],
  ];
  for (const [query, cause] of refusals) assertProblem(await get(query), 400, 'invalid_argument', cause);
});

test('the CSV runs no formula, and says where the next page starts', async () => {
  const { get, text, register } = await newSeries({ format: '{key}-{n}' });
  const key = '=cmd|"x",';
  const refs = { '+1': "'+1", '-1': "'-1", '@a': "'@a", '\t=1': "'\t=1", ' =1': "' =1", "'a": "''a", 'a\nü': 'a\nü' };
  for (const ref of [...Object.keys(refs), 'last']) await text({ key, ref });
  const times = (await register({ key })).map(({ at }) => new Date(at).toISOString());
  const csv = await get({ key, limit: 7 }, { headers: { accept: 'text/csv' } });
  const lines = Object.values(refs).map(
    (ref, index) =>
      `"'=cmd|""x"",-${index + 1}","${index + 1}","'=cmd|""x"",","","${ref}","${times[index]}","admin",""`,
  );
  const header = '"text","n","key","period","ref","at","subject","skippedFrom"';
  assert.equal(csv.text, [header, ...lines, ''].join('\r\n'));
  assert.equal(csv.headers.get('content-type'), 'text/csv; charset=utf-8');
  assert.equal(csv.headers.get('mintid-next'), '7');
});

test('keys are listed by the page across stripes, and a fixed hash places them', async (t) => {
  const worker = await startWorker(t, { wrapper: 'faulty-link.js' });
  const { name, path, post } = await newSeries({ ...INVOICES, stripes: 4 }, worker);
  const keys = ['', ...upTo(9)];
  for (const key of keys) {
    await post({ key: key || undefined, date: '2027-01-01' });
    const { headers } = await post({ key: key || undefined, date: '2026-01-01' });
    const stripe = createHash('sha256').update(key).digest().readUInt32BE() % 4;
    assert.equal(JSON.parse(headers.get('x-calls')).at(-1).name, stripe ? `${name}#${stripe}` : name);
  }
  const found = [];
  for (let from = ''; from !== null; ) {
    const page = await worker.ok('GET', `${path}/keys?limit=1&from=${from}`);
    found.push(...page.keys.map(({ key, period, last }) => [key, period, last]));
    from = page.next;
  }
  assert.deepEqual(
    found,
    keys.flatMap((key) => ['2026', '2027'].map((period) => [key, period, '1'])),
  );
});

test('advance takes over one counter, never lowers it, and shows in the register', async () => {
  const { path, post, text, register } = await newSeries(INVOICES);
  const advance = (body) => server.request('POST', `${path}/advance`, { body });
  const acme = { key: 'acme', date: '2026-06-01' };
  await text(acme);
  for (const past of ['4100', '4100', '7']) await advance({ past, key: 'acme', period: '2026' });
  assert.equal(await text(acme), 'INV-2026-04101');
  assert.equal(await text({ ...acme, key: 'globex' }), 'INV-2026-00001');
  assert.deepEqual(
    (await register({ key: 'acme' })).map(({ n, skippedFrom, text }) => [skippedFrom, n, text]),
    [
      [undefined, '1', 'INV-2026-00001'],
      ['2', '4100', null],
      [undefined, '4101', 'INV-2026-04101'],
    ],
  );

  await advance({ past: '999999' });
  assert.match(await text(), /^INV-\d{4}-1000000$/);
  assertProblem(await advance({ past: '1', period: '2026-06' }), 400, 'invalid_argument', /written YYYY$/);
  await advance({ past: '9223372036854775806', key: 'end' });
  assert.equal((await post({ key: 'end' })).json.n, '9223372036854775807');
  assertProblem(await post({ key: 'end' }), 409, 'exhausted');
});

test('a token with keys may use only those, and only the admin reads the register', async () => {
  const { name, path, post, get } = await newSeries({});
  const request = { subject: 'acme-app', sources: [name], scopes: ['mint'], ttlMs: 60_000 };
  const sign = async (more) => (await server.ok('POST', '/v1/tokens', { ...request, ...more })).token;
  const token = await sign({ keys: ['acme'] });
  await post({ key: 'globex', ref: 'secret' });
  assert.equal((await post({ key: 'acme' }, { token })).json.subject, 'acme-app');
  for (const body of [{ key: 'globex', ref: 'secret' }, {}]) {
    assertProblem(await post(body, { token }), 403, 'forbidden', /key/);
  }
  assertProblem(await post({ key: 'acme' }, { token: await sign({ keys: [] }) }), 403, 'forbidden');
  assertProblem(await post({}, { token: await sign({ scopes: ['lease'] }) }), 403, 'forbidden', /mint/);
  assertProblem(await post({}, { token: null }), 401, 'unauthorized');
  assert.equal((await post({ key: 'globex' }, { token: await sign() })).json.n, '2');
  assertProblem(await get({ key: 'acme' }, { token }), 403, 'forbidden');
  assertProblem(await server.request('GET', `${path}/keys`, { token }), 403, 'forbidden');
});

test('a quota counts the entries of one subject over all keys, and never a retry', async () => {
  const { name, post } = await newSeries({ quota: { numbers: '2', periodMs: 366 * 86_400_000 } });
  const [token, other] = [await server.token('greedy', [name]), await server.token('modest', [name])];
  const statuses = [];
  for (const key of ['a', 'a', 'b', 'c', 'a']) statuses.push((await post({ key, ref: 'r' }, { token })).status);
  assert.deepEqual(statuses, [201, 200, 201, 429, 200]);
  assert.ok((await post({}, { token })).json.retryAfterMs > 0);
  assert.equal((await post({ key: 'c' }, { token: other })).json.n, '1');
});

test('a number writes three rows, and the metrics show the storage', async () => {
  const { name, text } = await newSeries({});
  await text();
  const before = await server.metric('isolate_rows_written_total');
  await text({ key: 'new' });
  assert.equal((await server.metric('isolate_rows_written_total')) - before, 3);
  const metrics = (await server.request('GET', '/metrics')).text;
  assert.match(metrics, new RegExp(`^mintid_register_bytes\\{source="${name}",stripe="0"\\} [1-9]\\d+$`, 'm'));
});

test('a batch has a result for each request, from one call to each stripe', async () => {
  const name = await server.newSource({ kind: 'series', stripes: 4 });
  const path = `/v1/sources/${name}/numbers`;
  const request = { subject: 'till', sources: [name], scopes: ['mint'], ttlMs: 60_000, keys: ['a', 'b', 'c'] };
  const { token } = await server.ok('POST', '/v1/tokens', request);
  const requests = [
    { key: 'a', ref: '1' },
    { key: 'other' },
    { key: 'b' },
    { key: 'c', date: 'soon' },
    { key: 'a', ref: '1' },
    { key: 'a' },
  ];
  const { id, results } = await server.ok('POST', path, { id: 'first', requests }, token);
  assert.equal(id, 'first');
  assert.deepEqual(
    results.map(({ code, key, n, repeated }) => code ?? `${key}${n}${repeated ? ' again' : ''}`),
    ['a1', 'forbidden', 'b1', 'invalid_argument', 'a1 again', 'a2'],
  );
  assert.deepEqual(results[0], await server.ok('POST', path, requests[0]));
  assert.deepEqual(await server.ok('POST', path, '\ufeff {"requests":[]}'), { results: [] });

  for (const [body, status, detail] of [
    [{ requests: [{}, { reference: 'a' }] }, 400, /requests\[1\].*unknown field `reference`/],
    [{ requests: {} }, 400, /requests/],
    [{ requests: Array(501).fill({}) }, 413, /501 items/],
  ]) {
    const answer = await server.request('POST', path, { body });
    assert.equal(answer.status, status);
    assert.match(answer.json.detail, detail);
  }
});

test('requests for one number that wait together share a call to the object', async () => {
  const path = `/v1/sources/${await server.newSource({ kind: 'series' })}/numbers`;
  const calls = () => server.metric('isolate_coordinator_calls_total');
  const [first, before] = [await calls(), await calls()];
  const issued = await Promise.all(Array.from({ length: 200 }, (_, ref) => server.ok('POST', path, { ref: `${ref}` })));
  const made = (await calls()) - before - (before - first);
  assert.ok(made <= 100, `${made} calls`);
  assert.ok(issued.every(({ ref }, index) => ref === `${index}`));
  assert.equal(new Set(issued.map(({ n }) => n)).size, 200);
});
