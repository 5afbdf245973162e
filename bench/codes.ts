import { type Contender, race } from './calls.ts';
import type { Row, Suite } from './report.ts';

/** Each side gets the numbers in its own type, and reads codes that it made, parsed from JSON as a request's would be. */
function sides(name: string, setup: string, argument: string): [encoding: Contender, decoding: Contender] {
  const inputs = `${setup};
    const numbers = Array.from({ length: 1024 }, (_, index) => 1_000_000 + 997 * index).map((n) => ${argument});
    const texts = JSON.parse(JSON.stringify(numbers.map((number) => codes.encode(number))));
    let turn = 0;`;
  // The timing loop reads the tenth character of the result.
  const timed = (method: string, from: string): Contender => ({
    name: name.replace('METHOD', method),
    setup: inputs,
    call: `codes.${method}(${from}[turn++ & 1023]) ? 'any ten letters' : ''`,
  });
  return [timed('encode', 'numbers'), timed('decode', 'texts')];
}

const OURS = sides(
  '`METHOD`',
  "import { publicCodes } from 'mintid/codes'; const codes = publicCodes({ secret: 'x'.repeat(32) })",
  'BigInt(n)',
);
const SQIDS = sides('`sqids` METHOD', "import Sqids from 'sqids'; const codes = new Sqids({ minLength: 8 })", '[n]');

export const codes: Suite = {
  title: 'Public codes, in Node',
  async measure(): Promise<Row[]> {
    return [...(await race(OURS[0], [SQIDS[0]])), ...(await race(OURS[1], [SQIDS[1]]))];
  },
};
