import { type Contender, race } from './calls.ts';
import type { Suite } from './report.ts';

const imported = (from: string, name: string): Contender => ({
  name: from === 'mintid' ? `\`${name}()\`` : `\`${from}\` ${name}`,
  setup: `import { ${name} } from '${from}'`,
  call: `${name}()`,
});

const builtIn = (name: string): Contender => ({
  name: `\`crypto.${name}\``,
  setup: `import { ${name} } from 'node:crypto'`,
  call: `${name}()`,
});

export const formats: Suite = {
  title: 'One ID as a string, in Node',
  measure: async () => [
    ...(await race(imported('mintid', 'uuidv4'), [[builtIn('randomUUID'), 5]])),
    ...(await race(imported('mintid', 'uuidv7'), [
      [builtIn('randomUUIDv7'), 3],
      [imported('uuid', 'v7'), 20],
    ])),
  ],
};
