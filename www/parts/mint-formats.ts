import { ksuid, nanoid, type OpenOptions, typeid, ulid, uuidv4, uuidv7 } from 'mintid';

interface Described {
  name: string;
  about: string;
}

export interface LocalFormat extends Described {
  /** Its name in the package. */
  exported: string;
  many(count: number, prefix: string): string[];
}

export interface LeasedFormat extends Described {
  /** The source that `mintid serve --demo` has for it, and that source's layout. */
  demo: { source: string; layout?: string };
  options?: OpenOptions;
}

export const LOCAL: [LocalFormat, ...LocalFormat[]] = [
  {
    name: 'UUIDv7',
    about: 'Sorts by time, and every database has a type for it.',
    exported: 'uuidv7',
    many: (count) => uuidv7.many(count),
  },
  {
    name: 'UUIDv4',
    about: 'All random, so it reveals nothing.',
    exported: 'uuidv4',
    many: (count) => uuidv4.many(count),
  },
  { name: 'ULID', about: 'Sorts by time, in 26 characters.', exported: 'ulid', many: (count) => ulid.many(count) },
  {
    name: 'KSUID',
    about: 'Sorts to the second, with 128 random bits.',
    exported: 'ksuid',
    many: (count) => ksuid.many(count),
  },
  {
    name: 'TypeID',
    about: 'A UUIDv7 that says what it names.',
    exported: 'typeid',
    many: (count, prefix) => typeid.many(count, prefix),
  },
  {
    name: 'Nano ID',
    about: 'All random, and short enough for a URL.',
    exported: 'nanoid',
    many: (count) => nanoid.many(count),
  },
];

export const LEASED: LeasedFormat[] = [
  {
    name: 'Snowflake',
    about: 'Minted here, inside a lease on one worker ID and a window of time.',
    demo: { source: 'demo', layout: 'standard' },
  },
  {
    name: 'Offline Snowflake',
    about: 'The same, from a lease of a week that this browser keeps.',
    demo: { source: 'demo-devices', layout: 'devices' },
    options: { offline: { ms: 7 * 86_400_000 } },
  },
  {
    name: 'Sequence',
    about: 'Small numbers, from a run that this tab has leased.',
    demo: { source: 'demo-invoices' },
  },
  {
    name: 'Ticket',
    about: 'From a strict sequence: each is above all earlier ones, on any machine.',
    demo: { source: 'demo-tickets' },
  },
];
