import { launchChromium } from '../scripts/chromium.ts';
import { type Contender, race, timeInBrowser } from './calls.ts';
import type { Row, Suite } from './report.ts';

type Race = [ours: Contender, ...peers: [peer: Contender, target?: number][]];

const imported = (from: string, name: string, args = ''): Contender => ({
  name: from === 'mintid' ? `\`${name}(${args})\`` : `\`${from}\` ${name}`,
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
const dropIn = (name: string, target: number, args?: string): Race => [
  imported('mintid/uuid', name, args),
  [imported('uuid', name, args), target],
];

/** The races whose peers run everywhere. */
const PORTABLE: Race[] = [
  [mintid('ulid'), [made('ulid', 'monotonicFactory'), 4]],
  [
    mintid('typeid', "'user'"),
    // Its fastest call: `typeid()` makes an object too.
    [imported('typeid-js', 'typeidUnboxed', "'user'"), 12],
  ],
  [mintid('nanoid'), [{ ...imported('nanoid', 'nanoid'), name: '`nanoid`' }, 1]],
  [
    { ...mintid('nanoid', "{ alphabet: '0123456789' }"), name: '`nanoid()` of digits' },
    [made('nanoid', 'customAlphabet', "'0123456789'")],
  ],
  dropIn('v7', 15),
  dropIn('v5', 3, "'www.example.com', v5.DNS"),
];

const IN_NODE: Race[] = [
  [mintid('uuidv4'), [builtIn('randomUUID'), 5]],
  [mintid('uuidv7'), [builtIn('randomUUIDv7'), 3], [imported('uuid', 'v7'), 20]],
  [mintid('ksuid'), [{ name: '`ksuid`', setup: "import KSUID from 'ksuid'", call: 'KSUID.randomSync().string' }, 30]],
  ...PORTABLE,
];

const IN_BROWSER: Race[] = [
  [mintid('uuidv4'), [{ name: '`crypto.randomUUID`', setup: '', call: 'crypto.randomUUID()' }]],
  [mintid('uuidv7'), [imported('uuid', 'v7')]],
  // The `ksuid` package needs Node.
  [mintid('ksuid')],
  ...PORTABLE,
];

export const formats: Suite = {
  title: 'One ID as a string, in Node',
  async measure() {
    const rows: Row[] = [];
    for (const [ours, ...peers] of IN_NODE) rows.push(...(await race(ours, peers)));
    return rows;
  },
};

export const chromium: Suite = {
  title: 'One ID as a string, in Chromium',
  async measure() {
    const browser = await launchChromium();
    const rows: Row[] = [];
    try {
      for (const [ours, ...peers] of IN_BROWSER) {
        const untargeted = peers.map(([peer]): [Contender] => [peer]);
        rows.push(...(await race(ours, untargeted, (contender) => timeInBrowser(browser, contender))));
      }
    } finally {
      await browser.close();
    }
    return rows;
  },
};
