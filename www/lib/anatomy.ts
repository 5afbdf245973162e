// Which bits of an ID mean what.
import { convert, inspect, type Layout, type Reading } from 'mintid';

export interface Segment {
  name: string;
  /** Its colour. */
  role: 'time' | 'worker' | 'machine' | 'sequence' | 'random' | 'fixed';
  /** Ones and zeros. */
  bits: string;
  value: string;
}

type Plan = [name: string, width: number][];

const ROLES: [RegExp, Segment['role']][] = [
  [/^time/, 'time'],
  [/sequence|counter/, 'sequence'],
  [/^(version|variant|sign)$/, 'fixed'],
  [/^(rand|hash|custom|unknown)/, 'random'],
  [/^(worker|node)$/, 'worker'],
];

const VERSION: Plan[number] = ['version', 4];
const VARIANT: Plan[number] = ['variant', 2];
const thirds = (a: string, b: string, c: string): Plan => [[a, 48], VERSION, [b, 12], VARIANT, [c, 62]];
const gregorian = (first: string, last: string): Plan => [
  [first, 32],
  ['time, middle', 16],
  VERSION,
  [last, 12],
  VARIANT,
  ['clock sequence', 14],
  ['node', 48],
];

/** RFC 9562, section 5. */
const UUID_PLANS: Record<number, Plan> = {
  1: gregorian('time, low', 'time, high'),
  2: gregorian('local ID', 'time, high').toSpliced(5, 1, ['clock sequence', 6], ['domain', 8]),
  3: thirds('hash', 'hash', 'hash'),
  4: thirds('random', 'random', 'random'),
  5: thirds('hash', 'hash', 'hash'),
  6: gregorian('time, high', 'time, low'),
  7: thirds('time', 'rand_a', 'rand_b'),
  8: thirds('custom', 'custom', 'custom'),
};

const DRAFT_PLAN: Plan = [['time', 36], ['time, fraction', 12], VERSION, ['rand_a', 12], VARIANT, ['rand_b', 62]];

export const isDraftUuid = ({ format, fields }: Reading) => format === 'uuid' && 'seconds' in fields;

/** In the ID with every bit set, each field is as large as it can be, which tells its width. */
export function largest(layout: Layout): Reading {
  for (let width = 64n; ; width--) {
    try {
      return inspect(2n ** width - 1n, { layout })[0];
    } catch (error) {
      if ((error as { code?: string }).code !== 'invalid_id') throw error;
    }
  }
}

function cut(value: bigint, plan: Plan, radix: 10 | 16): Segment[] {
  let shift = plan.reduce((sum, [, width]) => sum + width, 0);
  return plan.map(([name, width]) => {
    shift -= width;
    const part = BigInt.asUintN(width, value >> BigInt(shift));
    const role = ROLES.find(([pattern]) => pattern.test(name))?.[1] ?? 'machine';
    const isNumber = radix === 10 || name === 'time' || role === 'fixed';
    const text = isNumber ? String(part) : `0x${part.toString(16).padStart(Math.ceil(width / 4), '0')}`;
    return { name, role, bits: part.toString(2).padStart(width, '0'), value: text };
  });
}

/** `layout` is needed for a Snowflake whose layout is not a preset. */
export function segments(reading: Reading, layout: Layout | undefined = reading.layout): Segment[] {
  const { format, canonical, fields, version = 0 } = reading;
  if (layout) {
    const limits = Object.entries(largest(layout).fields);
    const plan: Plan = limits.map(([name, limit]) => [name, limit.toString(2).length]);
    return cut(BigInt(canonical), plan, 10);
  }
  const timed = (time: number, random: number): Plan => [
    ['time', time],
    ['random', random],
  ];
  if (format === 'objectid') return cut(BigInt(`0x${canonical}`), [...timed(32, 40), ['counter', 24]], 16);
  if (format === 'ksuid')
    return cut(BigInt(`0x${fields.timestamp?.toString(16)}${fields.payload}`), timed(32, 128), 16);
  const uuidPlan = isDraftUuid(reading) ? DRAFT_PLAN : UUID_PLANS[version];
  const plan = format === 'ulid' ? timed(48, 80) : (uuidPlan ?? [['unknown', 128]]);
  return cut(BigInt(`0x${convert(canonical, 'hex')}`), plan, 16);
}
