// Every kind of source, with few worker IDs, so that they change hands all the time.

/** `batch` is the most that a call takes. */
export const SOURCES = {
  snowflake: { definition: { kind: 'snowflake', workers: [0, 3] }, batch: 30_000 },
  sonyflake: { definition: { kind: 'snowflake', layout: 'sonyflake2', workers: [0, 1] }, batch: 1_000 },
  'offline-snowflake': {
    definition: { kind: 'snowflake', layout: 'devices', workers: [0, 7], offline: { workers: 6, maxMs: 5_000 } },
    offline: { ms: 3_000 },
    batch: 500,
  },
  sequence: { definition: { kind: 'sequence', start: '9007199254740000' }, batch: 20_000 },
  'offline-sequence': { definition: { kind: 'sequence' }, offline: { count: 5_000 }, batch: 1_000 },
  striped: { definition: { kind: 'sequence', step: 3, stripes: 3 }, batch: 20_000 },
  tickets: { definition: { kind: 'sequence', order: 'strict' }, batch: 100 },
  'striped-tickets': { definition: { kind: 'sequence', order: 'strict', stripes: 2 }, batch: 100 },
};

/** Such a source is restriped during the run, and its IDs rise only within a stripe. */
export const isStriped = (name) => 'stripes' in SOURCES[name].definition;
