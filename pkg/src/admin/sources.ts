// Sources, as the admin routes take and give them.
import type { CustomLayout, Layout } from '../reading/layout.ts';
import type { RegionState } from './regions.ts';

/** A 64-bit value to send. A `number` must be a safe integer. Answers always have a `bigint`. */
export type Wide = bigint | string | number;

export type Kind = 'snowflake' | 'sequence' | 'series';

interface CommonKeys {
  /** Token subjects that are refused with `forbidden`. A definition that leaves this out keeps them. */
  blocked?: string[];
  /** A Durable Object location hint, such as `weur`. It counts at creation only. */
  location?: string;
}

interface RegionalKeys extends CommonKeys {
  /** In place of `stripes` and `location`: places that each have a stripe. A definition that leaves this out keeps them. */
  regions?: string[];
}

export interface SnowflakeDefinition extends RegionalKeys {
  kind: 'snowflake';
  layout?: Layout;
  workers?: [first: number, last: number];
  offline?: { workers: number; maxMs: number };
  public?: boolean;
  quota?: { workers?: number; offlineWorkers?: number };
}

export interface SequenceDefinition<Value = Wide> extends RegionalKeys {
  kind: 'sequence';
  order?: 'cached' | 'strict';
  start?: Value;
  step?: number;
  max?: Value;
  stripes?: number;
  maxPerDay?: Value;
  public?: boolean;
  quota?: { numbers?: Value; periodMs?: number };
}

export interface SeriesDefinition<Value = Wide> extends CommonKeys {
  kind: 'series';
  format?: string;
  reset?: 'never' | 'year' | 'month' | 'day';
  timeZone?: string;
  start?: Value;
  stripes?: number;
  quota?: { numbers?: Value; periodMs?: number };
}

export type Definition = SnowflakeDefinition | SequenceDefinition | SeriesDefinition;

type Nullable<Keys> = {
  [Key in keyof Keys]?: null | (Key extends 'quota' ? Nullable<NonNullable<Keys[Key]>> : Keys[Key]);
};

/** The keys to change. One that is `null` goes back to its default. */
export type Patch = Nullable<SnowflakeDefinition> | Nullable<SequenceDefinition> | Nullable<SeriesDefinition>;

/** What a source has in the journal, and how far it can go on while that is out of reach. */
export interface JournalUse {
  /** Whether the journal lacks a change. */
  behind: boolean;
  bytes: number;
  /** For a sequence: the numbers that are left below its ceiling. */
  room?: number | null;
  /** For a Snowflake source: the Unix time that its ceiling reaches. */
  roomUntil?: number | null;
}

interface CommonState {
  /** The share that is gone, from 0 to 1. */
  spent: number;
  /** There if the source is in a journal. */
  journal?: JournalUse;
  /** There if the source has regions. */
  regions?: RegionState[];
  /** The stripes that a change did not reach before it was cut off. Make it again. */
  outOfStep?: number[];
  /** These three are there only when they are true. */
  paused?: true;
  /** Paused by a restore that has not finished. Only finishing the restore resumes it. */
  restoring?: true;
  retired?: true;
}

/** A definition with its defaults written out, and how the source stands. */
type Described<Keys, Optional extends keyof Keys, State> = Required<Omit<Keys, Optional | keyof CommonKeys>> &
  Pick<Keys, Optional> &
  CommonKeys & { name: string; state: CommonState & State; warnings?: string[] };

export interface PoolUse {
  total: number;
  inUse: number;
  /** The Unix time before which a restore with no journal allows no lease, or 0. */
  fencedUntil: number;
}

export type SnowflakeSource = Described<
  SnowflakeDefinition,
  'offline' | 'regions',
  { layout: CustomLayout; endsAt: string; now: number; workers: { online: PoolUse; offline: PoolUse } }
>;

export type SequenceSource = Described<
  SequenceDefinition<bigint>,
  'maxPerDay' | 'stripes' | 'regions',
  {
    next: bigint | null;
    generation: number;
    stripes: { serving: boolean; mark: bigint | null }[];
    /** The use of `maxPerDay` in the UTC day that ends at `until`. */
    today?: { granted: bigint; cap: bigint; until: number };
  }
>;

export type SeriesSource = Described<SeriesDefinition<bigint>, never, { registerBytes: (number | null)[] }>;

export type Source = SnowflakeSource | SequenceSource | SeriesSource;

/** A source that has just been defined or changed. */
export type DefineOutcome = Source & {
  /** The keys that the definition left out, and that went back to their defaults. */
  resetKeys?: string[];
};

export interface Listing {
  name: string;
  kind: Kind;
  retired?: true;
}

export interface ListOptions {
  /** The `next` of the page before. */
  after?: string | undefined;
  /** Up to 10,000; 1,000 by default. */
  limit?: number | undefined;
  /** Lists retired sources too. */
  retired?: boolean | undefined;
}

interface Granted {
  subject: string;
  via: 'token' | 'admin' | 'isolate';
  offline: boolean;
  at: number;
}

export type WindowLease = Granted & { kind: 'snowflake'; worker: number; from: number; until: number };
export type RunLease = Granted & {
  kind: 'sequence';
  first: bigint;
  count: number;
  step: number;
  stripe: number;
  generation: number;
};

/** A worker ID whose last window has not ended. */
export interface HeldWorker {
  worker: number;
  offline: boolean;
  /** The Unix time at which that window ends. */
  until: number;
  /** `null` if the admin or one of the Worker's isolates holds it. */
  subject: string | null;
}

/** Which counter of a series. By default the empty key, in the present period. */
export interface Counter {
  key?: string | undefined;
  period?: string | undefined;
}

/** A step to plan, with what its own method takes. */
export type Step =
  | { advance: { past: Wide } & Counter }
  | { stripes: { count: number } }
  | { define: Definition }
  | { set: Patch }
  | { retire: Record<string, never> };

export interface Position {
  /** The share that is gone, from 0 to 1. */
  spent: number;
  /** The next number. `null` at the end, and for a Snowflake source. */
  next: bigint | null;
}

/** The difference that a step makes. */
export interface Effect {
  kind: Kind;
  /** `null` for a new source. */
  before: Position | null;
  after: Position;
  /** How many numbers are spent without being issued. */
  skipped: bigint;
  /** Pools of worker IDs that grant nothing until a Unix time, which is `ms` from now. */
  waits: { pool: 'online' | 'offline'; until: number; ms: number }[];
  /** The keys that change, such as `quota.numbers`, with their values as JSON has them. */
  changes: { key: string; from: unknown; to: unknown }[];
}

export interface Plan extends Effect {
  /** The keys that a definition leaves out, and that would go back to their defaults. */
  resetKeys: string[];
  warnings: string[];
  /** In a series: the counter that would move. */
  counter?: { key: string; period: string };
}

export type Scope = 'mint' | 'lease' | 'backfill' | 'metrics';

export interface TokenRequest {
  subject: string;
  /** Names, or `*` for all. */
  sources: string[];
  scopes: Scope[];
  ttlMs: number;
  /** The only keys of a series that it may use. */
  keys?: string[] | undefined;
}

/** A line of a series' register: a number, or a jump from `skippedFrom` through `n`, which has no text or ref. */
export interface RegisterEntry {
  text: string | null;
  n: bigint;
  key: string;
  period: string;
  ref: string | null;
  at: number;
  subject: string;
  skippedFrom?: bigint;
}

export interface RegisterQuery extends Counter {
  ref?: string | undefined;
  /** With `ref`, in place of `key`: looks under every key. */
  anyKey?: boolean | undefined;
  /** The `next` of the page before. */
  after?: string | undefined;
  limit?: number | undefined;
}

/** One counter of a series. */
export interface KeySummary {
  key: string;
  period: string;
  last: bigint;
  at: number;
}
