import { connected, standalone } from '../lib/snippets.ts';

export interface Answer {
  name: string;
  why: string;
  price: string;
  /** What its users most often need next. */
  advice?: string[];
  code: string;
  /** The source that it needs. */
  source?: { name: string; definition: string };
}

export interface Question {
  question: string;
  options: Record<string, Question | Answer>;
}

const local = (name: string, argument = '') => standalone(name, `${name}(${argument})`);

function leased(name: string, definition: string, options = '', result = 'await ids.next()') {
  const code = connected(`const ids = await client.open('${name}'${options && `, ${options}`});`, result);
  return { code, source: { name, definition } };
}

const REGIONS = 'To go on through the loss of a region, add "regions": ["enam", "weur", "apac"], now or later.';
const BACKFILL =
  'Old rows get IDs of their own dates from client.backfill(). For rows from before 2026, choose a layout with an earlier epoch now: it cannot change.';
const ONE_SOURCE = 'Keep one source for each table, and change it as your needs do. Two sources give the same IDs.';
const CODES = 'A running number shows your volume. Show outsiders its public code, from mintid/codes.';

const WIDE: Question = {
  question: 'How should it look?',
  options: {
    'Like a UUID': {
      name: 'UUIDv7',
      why: 'It needs no server, sorts by time, and every database has a type for it.',
      price: '16 bytes, and it shows when it was made.',
      code: local('uuidv7'),
    },
    Shorter: {
      name: 'ULID',
      why: 'As large as a UUIDv7 and as well ordered, in 26 characters.',
      price: 'No database has a type for it, and it shows when it was made.',
      code: local('ulid'),
    },
    'With its type in front': {
      name: 'TypeID',
      why: 'The type shows in logs, and TypeScript keeps a user ID from passing for an order ID.',
      price: 'It is text, unless you store the UUID alone.',
      code: local('typeid', "'user'"),
    },
    'Like our KSUIDs': {
      name: 'KSUID',
      why: 'It matches what you have, and needs no server.',
      price: '20 bytes, and no order within a second.',
      code: local('ksuid'),
    },
  },
};

const NARROW: Question = {
  question: 'Who mints it?',
  options: {
    'Servers that come and go': {
      name: 'A leased Snowflake',
      why: 'Each process leases a worker ID and a window of time, so no clock or crash can cause a repeat.',
      price: 'A coordinator, asked about once a minute by each busy process.',
      advice: [REGIONS, BACKFILL, ONE_SOURCE],
      ...leased('orders', '{ "kind": "snowflake" }'),
    },
    'Devices, even offline': {
      name: 'An offline Snowflake',
      why: 'Each device keeps a worker ID for a week, and shares it among its tabs.',
      price: 'The reserve can run out, and a copied browser profile repeats its original.',
      advice: ['If the table has a Snowflake source already, add "offline" to that one.', BACKFILL, ONE_SOURCE],
      ...leased(
        'notes',
        `{
  "kind": "snowflake",
  "layout": "devices",
  "offline": { "workers": 260000, "maxMs": 2592000000 }
}`,
        '{\n  offline: { ms: 7 * 86_400_000 },\n}',
      ),
    },
    'A few numbered machines': {
      name: 'A Snowflake with a fixed worker',
      why: 'It needs no coordinator.',
      price: 'You must never run one worker ID twice.',
      code: standalone('createSnowflake', 'await createSnowflake({ worker: 7 }).next()'),
    },
  },
};

const KEY: Question = {
  question: 'What must it fit in?',
  options: {
    '128 bits are fine': WIDE,
    'A 64-bit integer': NARROW,
    'A JavaScript number': {
      name: 'A Snowflake in 53 bits',
      why: 'It sorts by time, and survives JSON as a plain number.',
      price: 'At most 128 holders, at 25,600 IDs a second each.',
      advice: [BACKFILL, ONE_SOURCE],
      ...leased('events', '{ "kind": "snowflake", "layout": "js53" }', '', 'Number(await ids.next())'),
    },
  },
};

const SECRET: Question = {
  question: 'Where does it go?',
  options: {
    'In a URL': {
      name: 'Nano ID',
      why: 'Its 21 characters reveal nothing, and cannot be guessed.',
      price: 'Inserts land all over an index.',
      code: local('nanoid'),
    },
    'In a UUID column': {
      name: 'UUIDv4',
      why: 'Its 122 random bits reveal nothing, and cannot be guessed.',
      price: 'Inserts land all over an index.',
      code: local('uuidv4'),
    },
  },
};

const NUMBER: Question = {
  question: 'What matters most?',
  options: {
    Speed: {
      name: 'A cached sequence',
      why: 'Each process leases a run of numbers, and counts through it with no request.',
      price: 'Gaps, and order only within each process.',
      advice: [CODES, REGIONS, ONE_SOURCE],
      ...leased('customers', '{ "kind": "sequence", "start": "1001" }'),
    },
    'Working offline': {
      name: 'A sequence with a reserve',
      why: 'Each device keeps numbers that no other will get, and tops up when it can.',
      price: 'Gaps, and the reserve can run out.',
      advice: [CODES, ONE_SOURCE],
      ...leased('receipts', '{ "kind": "sequence", "start": "1001" }', '{\n  offline: { count: 500 },\n}'),
    },
    'Strict order': {
      name: 'A strict sequence',
      why: 'Each number is above all earlier ones, on any machine.',
      price: 'A request for each call. A lost reply still leaves a gap.',
      advice: [CODES, ONE_SOURCE],
      ...leased('tickets', '{ "kind": "sequence", "order": "strict" }'),
    },
    'No gaps, as on invoices': {
      name: 'A series',
      why: 'Each tenant counts by itself and starts again each year. The same ref always gets the same number, so a retry leaves no gap.',
      price: 'A request for each number, so it does not work offline.',
      code: connected(
        "const series = client.series('invoices');\nconst { text } = await series.issue({\n  key: 'acme',\n  ref: 'order-1',\n});",
        'text',
      ),
      source: {
        name: 'invoices',
        definition: '{\n  "kind": "series",\n  "format": "INV-{yyyy}-{n:5}",\n  "reset": "year"\n}',
      },
    },
  },
};

export const FIRST_QUESTION: Question = {
  question: 'What is the ID for?',
  options: { 'A database key': KEY, 'A link that nobody can guess': SECRET, 'A number that people read out': NUMBER },
};
