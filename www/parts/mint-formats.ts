import { ksuid, type Layout, nanoid, typeid, ulid, uuidv4, uuidv7 } from 'mintid';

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
  kind: 'snowflake' | 'sequence' | 'strict' | 'series';
  /** The source that `mintid serve --demo` has for it, and that source's layout. */
  demo: { source: string; layout?: string };
  offline?: { ms: number };
}

/** IDs, under the name of what they really are. */
export interface Minted extends Described {
  ids: string[];
  /** What the visitor should know of where they came from. */
  note?: string;
  layout?: Layout;
  /** Code that does the same. */
  code: string;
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
    kind: 'snowflake',
    about:
      'Minted here, inside a lease on one worker ID and a window of time. With regions, a source outlasts the loss of one. For old rows, use backfill.',
    demo: { source: 'demo', layout: 'standard' },
  },
  {
    name: 'Offline Snowflake',
    kind: 'snowflake',
    about:
      'Minted here, from a lease of a week that this browser keeps. A table that has a source needs no second one: add offline to it.',
    demo: { source: 'demo-devices', layout: 'devices' },
    offline: { ms: 7 * 86_400_000 },
  },
  {
    name: 'Sequence',
    kind: 'sequence',
    about: 'Small numbers, from a run that this tab has leased.',
    demo: { source: 'demo-invoices' },
  },
  {
    name: 'Ticket',
    kind: 'strict',
    about: 'From a strict sequence: each is above all earlier ones, on any machine.',
    demo: { source: 'demo-tickets' },
  },
  {
    name: 'Series',
    kind: 'series',
    about: 'Document numbers with no gaps. Each key counts by itself, and a ref keeps its number for ever.',
    demo: { source: 'demo-series' },
  },
];
