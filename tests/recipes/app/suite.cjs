// The same tests for every runner. Each passes its own functions, and the package as it loads it.
const assert = require('node:assert/strict');

const JUNE = Date.UTC(2026, 5, 1);
const SOURCES = {
  orders: { kind: 'sequence', start: '1000' },
  tickets: { kind: 'sequence', order: 'strict' },
  events: { kind: 'snowflake' },
  invoices: { kind: 'series', format: 'INV-{n:3}' },
};

module.exports = ({ test, afterEach, useFakeTimers, useRealTimers, mintid, uuid, testing }) => {
  const { createSnowflake, MintError, timeOf, uuidv7 } = mintid;
  const { freeze, reset, testClient } = testing;

  afterEach(() => {
    useRealTimers();
    reset();
  });

  for (const timers of ['real', 'fake']) {
    const setUp = () => timers === 'fake' && useFakeTimers(JUNE);

    test(`freeze, with ${timers} timers`, () => {
      setUp();
      freeze({ seed: 1, now: new Date('2024-06-12') });
      assert.equal(uuidv7(), process.env.FROZEN_ID);
      const twice = [0, 1].map(() => {
        freeze();
        return uuid.v4();
      });
      assert.equal(twice[0], twice[1]);
    });

    test(`testClient, with ${timers} timers`, async () => {
      setUp();
      const client = testClient(SOURCES);
      const [orders, tickets] = [await client.open('orders'), await client.open('tickets')];
      const events = await client.open('events', { ready: 5_000 });
      for (let expected = 1000n; expected < 1200n; expected++) assert.equal(await orders.next(), expected);
      assert.equal((await orders.take(50_000)).at(-1), 51_199n);
      assert.equal((await Promise.all([tickets.next(), tickets.next(), tickets.next()])).join(), '1,2,3');
      assert.equal(new Set(Array.from({ length: 5_000 }, () => events.nextSync())).size, 5_000);
      assert.ok(Math.abs(timeOf(await events.next(), { layout: 'standard' }) - Date.now()) < 10_000);
      assert.equal((await client.series('invoices').issue()).text, 'INV-001');
      await assert.rejects(
        client.open('typo'),
        (error) => error instanceof MintError && error.code === 'unknown_source',
      );
    });
  }

  const fixed = createSnowflake({ worker: 1 });
  const years = () =>
    [timeOf(uuidv7()), timeOf(fixed.nextSync(), { layout: 'standard' })].map((time) => time.getUTCFullYear()).join();

  test('one test mints in the future', () => {
    useFakeTimers(Date.UTC(2090, 5));
    assert.equal(years(), '2090,2090');
  });

  test('and the next is back in the present', () => {
    useFakeTimers(JUNE);
    assert.equal(years(), '2026,2026');
  });
};
