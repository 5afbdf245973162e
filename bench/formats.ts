import type { Browser } from 'playwright-core';
import { launchChromium } from '../scripts/chromium.ts';
import {
  afterTimers,
  type Contender,
  eachInANewMillisecond,
  inALoop,
  inBrowser,
  inNode,
  type Pace,
  race,
  type Timer,
} from './calls.ts';
import type { Row, Suite } from './report.ts';

type Race = [ours: Contender, ...peers: Contender[]];

const imported = (from: string, name: string, args = ''): Contender => ({
  name: /^mintid(\/js)?$/.test(from) ? `\`${name}(${args})\`` : `\`${from}\` ${name}`,
  setup: `import { ${name} } from '${from}'`,
  call: `${name}(${args})`,
});

const made = (from: string, factory: string, args = ''): Contender => ({
  name: `\`${from}\` ${factory}`,
  setup: `import { ${factory} } from '${from}'; const mint = ${factory}(${args})`,
  call: 'mint()',
});

const builtIn = (name: string): Contender => ({ ...imported('node:crypto', name), name: `\`crypto.${name}\`` });
const mintid = (name: string, args?: string) => imported('mintid', name, args);
const dropIn = (name: string, args?: string): Race => [
  imported('mintid/uuid', name, args),
  imported('uuid', name, args),
];

const OURS = {
  uuidv4: mintid('uuidv4'),
  uuidv7: mintid('uuidv7'),
  ksuid: mintid('ksuid'),
  ulid: mintid('ulid'),
  typeid: mintid('typeid', "'user'"),
  nanoid: mintid('nanoid'),
};

const PEERS = {
  nodeV4: builtIn('randomUUID'),
  nodeV7: builtIn('randomUUIDv7'),
  webV4: { name: '`crypto.randomUUID`', setup: '', call: 'crypto.randomUUID()' },
  uuidv7: imported('uuid', 'v7'),
  ksuid: { name: '`ksuid`', setup: "import KSUID from 'ksuid'", call: 'KSUID.randomSync().string' },
  ulid: made('ulid', 'monotonicFactory'),
  // Its fastest call: `typeid()` makes an object too.
  typeid: imported('typeid-js', 'typeidUnboxed', "'user'"),
  nanoid: { ...imported('nanoid', 'nanoid'), name: '`nanoid`' },
} satisfies Record<string, Contender>;

/** The races whose peers run everywhere. */
const PORTABLE: Race[] = [
  [OURS.ulid, PEERS.ulid],
  [OURS.typeid, PEERS.typeid],
  [OURS.nanoid, PEERS.nanoid],
  [
    { ...mintid('nanoid', "{ alphabet: '0123456789' }"), name: '`nanoid()` of digits' },
    made('nanoid', 'customAlphabet', "'0123456789'"),
  ],
  dropIn('v7'),
  dropIn('v5', "'www.example.com', v5.DNS"),
];

const IN_NODE: Race[] = [
  [OURS.uuidv4, PEERS.nodeV4],
  [OURS.uuidv7, PEERS.nodeV7, PEERS.uuidv7],
  [OURS.ksuid, PEERS.ksuid],
  ...PORTABLE,
];

const IN_BROWSER: Race[] = [
  [OURS.uuidv4, PEERS.webV4],
  [OURS.uuidv7, PEERS.uuidv7],
  // The `ksuid` package needs Node.
  [OURS.ksuid],
  ...PORTABLE,
];

const SPARSE_IN_NODE: Race[] = [
  [OURS.uuidv4, PEERS.nodeV4],
  [OURS.uuidv7, PEERS.nodeV7],
  [OURS.ksuid, PEERS.ksuid],
  [OURS.ulid, PEERS.ulid],
  [OURS.typeid, PEERS.typeid],
  [OURS.nanoid, PEERS.nanoid],
];

const SPARSE_IN_BROWSER: Race[] = [
  [OURS.uuidv4, PEERS.webV4],
  [OURS.uuidv7, PEERS.uuidv7],
  [OURS.ksuid],
  [OURS.ulid, PEERS.ulid],
  [OURS.typeid, PEERS.typeid],
  [OURS.nanoid, PEERS.nanoid],
];

/** For the suites that have two rows a format, to keep the whole run short. */
const FEWER_ROUNDS = 7;

async function run(races: Race[], time: Timer, { when, rounds }: { when?: string; rounds?: number } = {}) {
  const rows: Row[] = [];
  for (const [ours, ...peers] of races) {
    rows.push(...(await race({ ...ours, name: when ? `${ours.name}, ${when}` : ours.name }, peers, time, rounds)));
  }
  return rows;
}

/** A format with no time is refilled seldom, by its peer too, so a round has to be long to count that on both sides. */
const timersFor = ([ours]: Race) => (ours === OURS.uuidv4 || ours === OURS.nanoid ? 1_600 : 300);

async function runSparse(races: Race[], timer: (pace: Pace) => Timer): Promise<Row[]> {
  const rounds = FEWER_ROUNDS;
  const rows = await run(races, timer(eachInANewMillisecond), { when: 'each in a new millisecond', rounds });
  for (const each of races) {
    rows.push(...(await run([each], timer(afterTimers(timersFor(each))), { when: 'after a timer', rounds })));
  }
  return rows;
}

async function inChromium(measure: (browser: Browser) => Promise<Row[]>): Promise<Row[]> {
  const browser = await launchChromium();
  return measure(browser).finally(() => browser.close());
}

export const formats: Suite = {
  title: 'One ID as a string, in Node',
  measure: () => run(IN_NODE, inNode(inALoop)),
};

export const chromium: Suite = {
  title: 'One ID as a string, in Chromium',
  measure: () => inChromium((browser) => run(IN_BROWSER, inBrowser(inALoop, browser))),
};

export const plain: Suite = {
  title: 'Without WebAssembly, in Node',
  async measure() {
    const ours = imported('mintid/js', 'uuidv7');
    const interpreted = inNode(inALoop, '--jitless');
    return [
      ...(await run([[ours, PEERS.uuidv7]], inNode(inALoop), { when: 'with a JIT' })),
      ...(await run([[ours, PEERS.uuidv7]], interpreted, { when: 'with `--jitless`', rounds: FEWER_ROUNDS })),
    ];
  },
};

export const sparse: Suite = {
  title: 'One ID now and then, in Node',
  measure: () => runSparse(SPARSE_IN_NODE, inNode),
};

export const sparseChromium: Suite = {
  title: 'One ID now and then, in Chromium',
  measure: () => inChromium((browser) => runSparse(SPARSE_IN_BROWSER, (pace) => inBrowser(pace, browser))),
};
