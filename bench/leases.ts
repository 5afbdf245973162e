import { connect } from 'mintid';
import { type Contender, inOwnProcess, race } from './calls.ts';
import { withNextval } from './databases.ts';
import { compare, ratesOf } from './http.ts';
import { CONNECTIONS, callRate } from './load.ts';
import { figure, type Row, type Suite } from './report.ts';
import { BenchServer } from './server.ts';

const CEILING_PER_SECOND = 4_096_000;

/** Code that opens a source as `ids`. */
function opening(server: BenchServer, source: string, fetch = 'undefined'): string {
  const options = `{ url: '${server.url}', token: '${server.token}', fetch: ${fetch} }`;
  return `import { connect } from 'mintid'; const ids = await connect(${options}).open('${source}');`;
}

/** The first second is left out: in it a holder runs up its lead, and so beats the ceiling. */
function takeRate(server: BenchServer): Row {
  const rate = inOwnProcess<number>(`${opening(server, 'snowflake')}
    const takeFor = async (ms) => {
      const start = performance.now();
      let count = 0;
      while (performance.now() - start < ms) count += (await ids.take(10_000)).length;
      return (count * 1000) / (performance.now() - start);
    };
    await takeFor(1000);
    console.log(await takeFor(5000));`);
  const peer = `the layout's ceiling: ${figure(CEILING_PER_SECOND)}/s`;
  return {
    what: 'Snowflakes by `take`, over 5 s',
    ours: `${figure(rate)}/s`,
    peer,
    ratio: rate / CEILING_PER_SECOND,
  };
}

/** Times stretches of calls that keep their result. `between` runs outside the timing, where a renewal can arrive. */
function timeStretches({ setup, call }: Contender): number {
  return inOwnProcess(`${setup}
    const kept = new Array(64).fill(0n);
    const stretch = () => { for (let i = 0; i < 100_000; i++) kept[i & 63] = ${call}; };
    const time = async (stretches) => {
      let ms = 0;
      for (let done = 0; done < stretches; done++) {
        await between();
        const start = performance.now();
        stretch();
        ms += performance.now() - start;
      }
      return (ms * 10) / stretches;
    };
    await time(10);
    console.log(await time(30));`);
}

function nextSync(server: BenchServer): Promise<Row[]> {
  const pause = 'const between = () => new Promise((resolve) => setTimeout(resolve, 20));';
  const setup = `${opening(server, 'sequence')} ${pause} for (let i = 0; i < 30; i++) await ids.take(100_000);`;
  const counter = { name: 'a `bigint` counter, `n++`', setup: `${pause} let n = 2n ** 53n;`, call: 'n++' };
  return race({ name: '`nextSync()` on a segment', setup, call: 'ids.nextSync()' }, [counter], timeStretches);
}

function steadyLoad(server: BenchServer): Row {
  const slow = '(url, init) => sleep(100).then(() => fetch(url, init))';
  const waits = inOwnProcess<number>(`import { setTimeout as sleep } from 'node:timers/promises';
    ${opening(server, 'sequence', slow)}
    const start = performance.now();
    let waits = 0;
    for (let minted = 0, ms = 0; ms < 30_000; ms = performance.now() - start) {
      for (; minted < ms * 100; minted++) {
        try { ids.nextSync(); } catch { waits += ms > 3000; await ids.next(); }
      }
      await sleep(1);
    }
    console.log(waits);`);
  const what = 'Calls that wait, at 100,000 IDs/s and a 100 ms round trip, from 3 s to 30 s';
  return { what, ours: figure(waits) };
}

async function tickets(server: BenchServer): Promise<Row> {
  await server.define('strict', { kind: 'sequence', order: 'strict' });
  const ids = await connect(server).open('strict');
  const callers = Array.from({ length: CONNECTIONS }, () => () => ids.next());
  return withNextval(async (peer) => {
    const rate = await ratesOf([callers, peer], callRate);
    return compare('Strict tickets, from 32 callers', rate(callers), 'Postgres `nextval`', rate(peer));
  });
}

export const leases: Suite = {
  title: 'Leased IDs in Node',
  async measure() {
    await using server = await BenchServer.serve();
    await server.define('snowflake', { kind: 'snowflake' });
    await server.define('sequence', { kind: 'sequence', start: String(2n ** 53n) });
    // First, since the others block this process for so long that its connection would be stale.
    const strict = await tickets(server);
    return [takeRate(server), ...(await nextSync(server)), steadyLoad(server), strict];
  },
};
