// The crate beside other crates. Each call is safe to make from any thread; bench/rust holds them.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { run } from '../scripts/shell.ts';
import { race } from './calls.ts';
import { figure, type Row, type Suite } from './report.ts';
import { BenchServer } from './server.ts';

const FAST_RNG = 'fast-rng';
const TOKIO = 'tokio';

/** A label, the name in `bench/rust/src/main.rs`, and the cargo feature that it needs. */
type Entry = [name: string, call: string, feature?: string];

const RACES: [ours: Entry, ...peers: Entry[]][] = [
  [
    ['`uuidv4()`', 'uuidv4'],
    ['`uuid` new_v4', 'uuid-v4'],
  ],
  [
    ['`uuidv4()`, with `fast-rng`', 'uuidv4', FAST_RNG],
    ['`uuid` new_v4, with `fast-rng`', 'uuid-v4', FAST_RNG],
  ],
  [
    ['`uuidv7()`', 'uuidv7'],
    ['`uuid` now_v7', 'uuid-v7'],
  ],
  [
    ['`uuidv7()`, with `fast-rng`', 'uuidv7', FAST_RNG],
    ['`uuid` now_v7, with `fast-rng`', 'uuid-v7', FAST_RNG],
  ],
  [
    ['`ulid()`', 'ulid'],
    ['`ulid` Generator in a mutex', 'ulid-shared'],
    ['`ulid` generate, in no order', 'ulid-random'],
    ['`ferroid` on the system clock', 'ferroid-ulid'],
    ['`ferroid` on its ticker thread', 'ferroid-ulid-ticker'],
  ],
  [
    ['`ulid()` as a string', 'ulid-text'],
    ['`ulid` generate', 'ulid-random-text'],
  ],
  [
    ["`Ids::next()`, at the layout's ceiling", 'snowflake'],
    ['`ferroid`', 'ferroid-snowflake'],
  ],
  [
    ['`next().await` on tokio, with a lease in hand', 'leased-tokio', TOKIO],
    ['the blocking `next()`', 'leased', TOKIO],
  ],
];

const folder = (feature: string) => `${process.env.CARGO_TARGET_DIR ?? 'target'}/bench${feature && `-${feature}`}`;
const contender = ([name, call, feature = '']: Entry) => ({ name, call, setup: feature });

export const rust: Suite = {
  title: 'One ID, in Rust',
  async measure() {
    for (const feature of ['', FAST_RNG, TOKIO]) {
      const where = ['--locked', '--package', 'mintid-bench', '--target-dir', folder(feature)];
      run('cargo', ['build', '-q', '--release', ...where, '--features', feature]);
    }
    await using server = await BenchServer.start();
    await server.define('sequence', { kind: 'sequence' });
    const env = { MINTID_URL: server.url, MINTID_TOKEN: server.token };
    const time = async (feature: string, call: string) =>
      Number((await promisify(execFile)(`${folder(feature)}/release/mintid-bench`, [call], { env })).stdout);

    const rows: Row[] = [];
    for (const [ours, ...peers] of RACES) {
      const raced = await race(
        contender(ours),
        peers.map((peer) => contender(peer)),
        ({ setup, call }) => time(setup, call),
      );
      rows.push(...raced);
    }
    const { calls } = await server.costOf(() => time(TOKIO, 'crowd'));
    return [...rows, { what: 'Leases for 1,000 tasks that start together, on tokio', ours: figure(calls) }];
  },
};
