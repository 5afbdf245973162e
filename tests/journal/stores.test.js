// What the journal's rules take for granted of a store, on each of the three.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { getPlatformProxy } from 'wrangler';
import { d1Store } from '../../pkg/src/journal/d1.ts';
import { folderStore } from '../../pkg/src/journal/folder.ts';
import { s3Store } from '../../pkg/src/journal/s3.ts';
import { checkStore } from '../../pkg/src/journal/store.ts';
import { freePort } from '../../scripts/postgres.ts';
import { minioFor, NEEDS_MINIO } from '../support/minio.js';
import { scratchFolder, startServer, TestServer } from '../support/server.js';
import { takeNumbers } from './writer.js';

const minio = NEEDS_MINIO.skip ? undefined : await minioFor({ after });
const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);

async function localD1() {
  const configPath = join(scratchFolder(), 'wrangler.json');
  const database = { binding: 'MINTID_JOURNAL', database_name: 'journal', database_id: 'local' };
  writeFileSync(configPath, JSON.stringify({ compatibility_date: '2026-01-01', d1_databases: [database] }));
  process.env.CLOUDFLARE_CF_FETCH_ENABLED = 'false';
  const { env, dispose } = await getPlatformProxy({ configPath, persist: false, remoteBindings: false });
  return { store: d1Store(env.MINTID_JOURNAL), dispose };
}

/** Each number went to one writer at most, and is missing only where a writer was left in doubt. */
function assertTakenOnce(results, last) {
  const numbers = results.flatMap(({ numbers }) => numbers);
  assert.equal(new Set(numbers).size, numbers.length, 'two writers replaced the same version');
  assert.ok(last >= Math.max(...numbers), 'a write was lost');
  assert.ok(last <= results.reduce((total, { doubts }) => total + doubts, numbers.length), 'a refused write was kept');
  assert.ok(
    results.some(({ refusals }) => refusals > 0),
    'the writers never met',
  );
}

const STORES = [
  ['D1', {}, localD1],
  ['a folder', {}, () => ({ store: folderStore(scratchFolder()) })],
  ['S3', NEEDS_MINIO, () => ({ store: s3Store(`${minio.newAddress()}/Our IDs & more/`, minio.env) })],
];

for (const [kind, options, open] of STORES) {
  describe(`a journal in ${kind}`, options, () => {
    let store;
    let dispose;
    before(async () => ({ store, dispose } = await open()));
    after(() => dispose?.());

    test('is empty at first, and passes the check of each start', async () => {
      assert.equal(await store.get('server'), undefined);
      assert.deepEqual(await store.list('sources/', '', 10), []);
      await checkStore(store);
      await checkStore(store);
    });

    test('creates a key only if it is absent', async () => {
      const version = await store.put('create/key', 'first');
      for (const body of ['first', 'second']) assert.equal(await store.put('create/key', body), undefined);
      assert.deepEqual(await store.get('create/key'), { body: 'first', version });
    });

    test('replaces only the latest version, and never an absent key', async () => {
      const versions = [];
      // Past the tenth, where numbers and their text sort differently.
      for (const count of upTo(12)) versions.push(await store.put('replace/key', `${count}`, versions.at(-1)));
      const version = versions.pop();
      for (const stale of [undefined, ...versions]) assert.equal(await store.put('replace/key', '', stale), undefined);
      assert.deepEqual(await store.get('replace/key'), { body: '12', version });
      assert.equal(await store.put('replace/absent', 'body', version), undefined);
      assert.deepEqual(await store.list('replace/', '', 10), ['key']);
    });

    test('lets one of many writers create a key', async () => {
      for (const key of upTo(5).map((round) => `race/${round}`)) {
        const versions = await Promise.all(upTo(8).map((writer) => store.put(key, `${writer}`)));
        const winners = versions.flatMap((version, index) => (version ? { body: `${index + 1}`, version } : []));
        assert.deepEqual(winners, [await store.get(key)]);
      }
    });

    test('lets one of many writers replace each version', async () => {
      const results = await Promise.all(upTo(4).map(() => takeNumbers(store, 'race/counter', 3)));
      assertTakenOnce(results, Number((await store.get('race/counter')).body));
    });

    test('keeps apart names that differ in case or punctuation, and lists them in pages, in byte order', async () => {
      const long = 'A'.repeat(128);
      const names = ['a', 'A', 'a.b', 'a-b', 'a_b', 'A.B', 'a.', 'a..b', 'a@1', 'a@10', 'a@2', '0', 'Z', 'z', long];
      for (const name of names) await store.put(`names/${name}`, name, await store.put(`names/${name}`, 'old'));
      for (const neighbour of ['names0/a', 'names-a/a', 'Names/b', 'namesake']) await store.put(neighbour, 'other');
      for (const name of names) assert.equal((await store.get(`names/${name}`)).body, name);

      names.sort();
      assert.deepEqual(await store.list('names/', '', 100), names);
      for (const [index, name] of names.entries()) {
        assert.deepEqual(await store.list('names/', name, 2), names.slice(index + 1, index + 3));
      }
      assert.deepEqual(await store.list('names/', 'b', 2), ['z']);
    });

    test("takes the longest key, which is a series' batch", async () => {
      const folder = `batches/${'A.'.repeat(64)}@63@${crypto.randomUUID()}/`;
      await store.put(`${folder}000000000001`, 'rows');
      assert.deepEqual(await store.list(folder, '000000000000', 1), ['000000000001']);
    });

    test('keeps a body of 1.5 MB, and text of any kind, as it is', async () => {
      for (const [index, body] of ['é€😀\r\n<Code>&"\''.repeat(75_000), '007', ''].entries()) {
        const version = await store.put(`bodies/${index}`, body);
        const stored = await store.get(`bodies/${index}`);
        assert.ok(stored.body === body && stored.version === version, `body ${index}`);
      }
    });
  });
}

test('several processes share a folder, and leave few files in it', async () => {
  const [root, writer] = [scratchFolder(), fileURLToPath(new URL('writer.js', import.meta.url))];
  const run = async () => JSON.parse((await promisify(execFile)(process.execPath, [writer, root, 'key', 50])).stdout);
  const [results, store] = [await Promise.all(upTo(4).map(run)), folderStore(root)];
  const { body, version } = await store.get('key');
  assertTakenOnce(results, Number(body));
  await store.put('key', 'last', version);
  assert.equal(readdirSync(root, { recursive: true }).length, 3);
});

test("a folder's other files are no keys", async () => {
  const root = scratchFolder();
  const store = folderStore(root);
  await store.put('sources/orders', 'body');
  for (const file of ['.DS_Store', 'orders (copy)']) writeFileSync(join(root, 'sources', file), '');
  assert.deepEqual(await store.list('sources/', '', 10), ['orders']);
});

test('a folder that has gone is not made again by a write', async () => {
  const root = scratchFolder();
  rmSync(root, { recursive: true });
  await assert.rejects(folderStore(root).put('sources/orders', 'body'), { code: 'ENOENT' });
});

test('a binding that is not D1 is named', async () => {
  for (const binding of ['text', { get() {}, put() {} }]) {
    await assert.rejects(d1Store(binding).get('server'), /MINTID_JOURNAL is not a D1 database; bind one/);
  }
});

test('S3 is asked again after a hang-up, which may leave a write in doubt', NEEDS_MINIO, async (t) => {
  const [address, steps] = [minio.newAddress(), []];
  const proxy = await minio.behind(() => steps.shift()?.());
  t.after(proxy.stop);
  const [store, direct] = [s3Store(address, proxy.env), s3Store(address, minio.env)];
  const hangUp = () => Promise.reject();

  steps.push(hangUp);
  const version = await store.put('lost-request', 'body');
  steps.push(hangUp);
  assert.deepEqual(await store.get('lost-request'), { body: 'body', version });
  steps.push(() => direct.put('lost-reply', 'body').then(hangUp));
  await assert.rejects(store.put('lost-reply', 'body'), /did not answer/);
});

describe('mintid serve --journal s3://…', NEEDS_MINIO, () => {
  async function assertRefused(variables, message, address = minio.newAddress()) {
    const [server, env] = [new TestServer({ args: ['--journal', address] }), { ...minio.env, ...variables }];
    const started = server.start(env).then(() => server.kill());
    await assert.rejects(started, message);
    assert.equal(await server.stop(), 1);
    assert.equal(server.log.length, 1, server.log.join('\n'));
    for (const name of ['ACCESS_KEY_ID', 'SECRET_ACCESS_KEY', 'SESSION_TOKEN']) {
      for (const part of env[`AWS_${name}`].match(/\S+/g) ?? []) assert.ok(!server.log[0].includes(part), name);
    }
  }

  /** The variables that lead to a server which is not quite S3. */
  async function impostor(t, answer) {
    const server = createServer(answer).listen(0, '127.0.0.1');
    t.after(() => server.close().closeAllConnections());
    await once(server, 'listening');
    return { AWS_ENDPOINT_URL: `http://127.0.0.1:${server.address().port}` };
  }
  const failing = (status, code) => (request, response) =>
    response
      .writeHead(status)
      .end(`<Error><Code>${code}</Code><Message>${request.headers.authorization}</Message></Error>`);

  test('keeps its journal there, with variables as people paste them', async (t) => {
    const address = minio.newAddress();
    const env = Object.fromEntries(Object.entries(minio.env).map(([name, value]) => [name, ` ${value}\r\n`]));
    const server = await startServer(t, { args: ['--journal', `${address.replace('s3', 'S3')}/`], env });
    await server.define('orders', { kind: 'sequence' });
    assert.deepEqual(await s3Store(address, minio.env).list('sources/', '', 10), ['orders']);
  });

  test('refuses a wrong bucket', async () => {
    await assertRefused({}, /404 NoSuchBucket; create the bucket, or check its name/, 's3://another/ids');
    await assertRefused({}, /InvalidBucketName; create the bucket, or check its name/, 's3://a/ids');
    const withSecret = `s3://me:${minio.env.AWS_SECRET_ACCESS_KEY}@journals/ids`;
    await assertRefused({}, /must have the form s3:\/\/BUCKET\/PREFIX/, withSecret);
  });

  test('refuses bad credentials', async () => {
    await assertRefused({ AWS_ACCESS_KEY_ID: 'a-wrong-key' }, /InvalidAccessKeyId; check AWS_ACCESS_KEY_ID/);
    await assertRefused({ AWS_SECRET_ACCESS_KEY: 'a-wrong-secret' }, /SignatureDoesNotMatch; check .*AWS_SECRET_/);
    await assertRefused({ AWS_SECRET_ACCESS_KEY: '' }, /set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY/);
    await assertRefused({ AWS_SESSION_TOKEN: 'a-stale-token' }, /InvalidToken\w*; check .*AWS_SESSION_TOKEN/);
    await assertRefused({ AWS_SESSION_TOKEN: 'first-half\nsecond-half' }, /not be signed; check .*AWS_SESSION_TOKEN/);
  });

  test('refuses a store that does not answer, or stops half way', async (t) => {
    const silence = /did not answer \((ECONNREFUSED|TimeoutError)\); check the network and AWS_ENDPOINT_URL/;
    const endpoints = [
      { AWS_ENDPOINT_URL: `http://127.0.0.1:${await freePort()}` },
      await impostor(t, () => {}),
      await impostor(t, (_, response) => response.write('<')),
    ];
    await Promise.all(endpoints.map((variables) => assertRefused(variables, silence)));
  });

  for (const header of ['if-match', 'if-none-match']) {
    test(`refuses a store that ignores ${header}`, async (t) => {
      const proxy = await minio.behind((conditions) => conditions.delete(header));
      t.after(proxy.stop);
      await assertRefused(proxy.env, /ignores conditional writes; use a store that honours/);
    });
  }

  test('refuses a store that takes no conditions, or turns every replacement down', async (t) => {
    await assertRefused(await impostor(t, failing(501, 'NotImplemented')), /501 NotImplemented; use a store that/);
    const proxy = await minio.behind((conditions) => conditions.has('if-match') && conditions.set('if-match', '"0"'));
    t.after(proxy.stop);
    await assertRefused(proxy.env, /refuses a write whose condition holds; use a store that honours/);
  });

  test('refuses a store that is failing, or that is no S3', async (t) => {
    await assertRefused(await impostor(t, failing(503, 'SlowDown')), /503 SlowDown; try again/);
    const page = await impostor(t, (_, response) => response.end('<html>Sign in</html>'));
    await assertRefused(page, /does not answer as S3 does; check .*AWS_ENDPOINT_URL/);
  });
});
