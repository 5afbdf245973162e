import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { connect, reseed, timeOf } from 'mintid';
import { testClient } from 'mintid/testing';
import { newFile, succeeds } from '../operations/support.js';
import { assertUnique } from '../support/checks.js';
import { ADMIN_TOKEN, scratchFolder, startServer } from '../support/server.js';

const TWEETS = { kind: 'snowflake', layout: 'twitter' };
const IN_2016 = Date.UTC(2016, 6, 1);
const clientOf = ({ url }, token = ADMIN_TOKEN) => connect({ url, token });
const times = (count, time) => Array.from({ length: count }, (_, index) => time(index));

const server = await startServer({ after });

test('old rows get IDs at their own times, in any order, that no live holder or other backfill has', async () => {
  const name = await server.newSource({ ...TWEETS, regions: ['weur', 'apac'] });
  const live = await (await server.open(name)).take(5000);
  const wanted = times(5000, (index) =>
    index % 2 ? IN_2016 - index : Number(timeOf(live[index], { layout: 'twitter' })),
  );
  const client = clientOf(server, await server.token('importer', [name], ['backfill']));
  const [one, other] = await Promise.all([client.backfill(name), client.backfill(name)]);
  const ids = [wanted.map((time) => one.at(time)), wanted.map((time) => other.at(new Date(time)))];
  assertUnique([[...live], ...ids]);
  assert.deepEqual(
    ids[0].map((id) => Number(timeOf(id, { layout: 'twitter' }))),
    wanted,
  );
  const { leases } = await server.ok('GET', `/v1/sources/${name}/leases?id=${ids[0][1]}`);
  assert.equal(leases[0].subject, 'importer');
});

test('it needs its own scope, a Snowflake source and a time inside the lease', async () => {
  const name = await server.newSource({ kind: 'snowflake', workers: [0, 0] });
  const holder = clientOf(server, await server.token('app', [name]));
  await assert.rejects(holder.backfill(name), { code: 'forbidden', message: /lacks the backfill scope/ });
  const importer = clientOf(server, await server.token('importer', [name], ['backfill']));
  await assert.rejects(importer.open(name), { code: 'forbidden', message: /lacks the lease scope/ });
  for (const order of ['cached', 'strict']) {
    await assert.rejects(clientOf(server).backfill(await server.newSource({ kind: 'sequence', order })), {
      code: 'conflict',
    });
  }

  const past = await importer.backfill(name);
  for (const [time, message] of [
    [IN_2016, /before the epoch.*presets that reach so far back are unix, twitter/],
    [Date.now() + 30_000, /after the backfill began/],
    [IN_2016 / 1000, /looks like seconds/],
    ['2026-06-01', /must be a valid Date/],
    [1e300, /after the backfill began/],
  ]) {
    assert.throws(() => past.at(time), { code: 'invalid_argument', message });
  }
  await assert.rejects(importer.backfill(name), { code: 'exhausted', message: /no worker ID is left/ });
  reseed();
  assert.throws(() => past.at(Date.now() - 1000), { code: 'closed' });
});

test('the journal remembers which worker IDs have a past, and a restore without it counts them all', async (t) => {
  const [journal, file] = [scratchFolder(), newFile()];
  const lost = await startServer(t, { args: ['--journal', journal] });
  await lost.define('posts', TWEETS);
  await succeeds(lost, 'backup', file);
  const fill = async (server) => {
    const past = await clientOf(server).backfill('posts');
    return times(100, () => past.at(IN_2016));
  };
  const ids = [await fill(lost), await fill(lost)];
  await lost.kill();

  const [heir, bare] = await Promise.all([startServer(t, { args: ['--journal', journal] }), startServer(t)]);
  await Promise.all([succeeds(heir, 'restore', '--take-over'), succeeds(bare, 'restore', file)]);
  assertUnique([...ids, await fill(heir)]);
  await assert.rejects(fill(bare), { code: 'exhausted', message: /restored with no journal/ });
});

test('a test client backfills too', async () => {
  const past = await testClient({ posts: TWEETS }).backfill('posts');
  assert.equal(Number(timeOf(past.at(IN_2016), { layout: 'twitter' })), IN_2016);
});
