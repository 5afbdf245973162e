import { convert, inspect, ksuid, type Layout, type Reading, typeid, ulid, uuidv7 } from 'mintid';
import { isDraftUuid, segments } from '../lib/anatomy.ts';
import { bitBar } from '../lib/bit-bar.ts';
import { byId, el, fill } from '../lib/dom.ts';
import { parseObject } from '../lib/input.ts';
import { Task } from '../lib/task.ts';
import { warning, whole } from '../lib/widgets.ts';
import { day, relative, sentence, utc } from '../lib/words.ts';

const NAMES = {
  uuid: 'UUID',
  ulid: 'ULID',
  ksuid: 'KSUID',
  typeid: 'TypeID',
  objectid: 'MongoDB ObjectId',
  snowflake: 'Snowflake',
};
const NOTATIONS = {
  uuid: 'As a UUID',
  ulid: 'As a ULID',
  hex: 'In hex',
  base62: 'In base 62',
  base64url: 'In base64url',
  'guid-bytes': 'As .NET bytes',
} as const;
/** From Discord's API reference. */
const DISCORD_ID = '175928847299117063';
const EXAMPLES: Record<string, () => string> = {
  'A Discord ID': () => DISCORD_ID,
  UUIDv7: () => uuidv7(),
  // From RFC 9562.
  UUIDv1: () => 'c232ab00-9414-11ec-b3c8-9f6bdeced846',
  ULID: () => ulid(),
  KSUID: () => ksuid(),
  TypeID: () => typeid('user'),
  ObjectId: () => '507f1f77bcf86cd799439011',
};

const LIKELIEST = '';
const CUSTOM = 'custom';

const input = byId<HTMLInputElement>('inspect-id');
const chooser = byId<HTMLSelectElement>('inspect-as');
const customLayout = byId<HTMLTextAreaElement>('inspect-layout');
const task = new Task(byId('inspect-status'));

/** The reading that the visitor chose. It holds for later IDs, which mostly come from the same place. */
let chosen = LIKELIEST;

function nameOf(reading: Reading): string {
  const { layout, format, from } = reading;
  if (isDraftUuid(reading)) return 'UUIDv7, as drafted in 2021';
  return layout ?? (from ? `${NAMES[format]}, from ${from}` : NAMES[format]);
}

function title(reading: Reading): string {
  const { format, version, layout, from } = reading;
  if (isDraftUuid(reading)) return nameOf(reading);
  if (layout) return `If it is a Snowflake of the ${layout} layout`;
  if (format === 'snowflake') return 'If it is a Snowflake of your layout';
  const name = format === 'uuid' && version ? `UUIDv${version}` : NAMES[format];
  return from ? `${name}, from ${from}` : name;
}

function notations({ format, canonical }: Reading): HTMLElement | undefined {
  if (format === 'snowflake' || format === 'ksuid' || format === 'objectid') return undefined;
  const others = (Object.keys(NOTATIONS) as (keyof typeof NOTATIONS)[]).filter((to) => to !== format);
  const entry = (to: (typeof others)[number]) => [
    el('dt', '', NOTATIONS[to]),
    el('dd', '', whole(convert(canonical, to))),
  ];
  return el('dl', 'pairs', ...others.flatMap(entry));
}

function showReading(reading: Reading, layout?: Layout): void {
  const { canonical, time, warnings } = reading;
  fill(
    byId('inspect-reading'),
    el('h2', { ariaLive: 'polite' }, title(reading)),
    el('p', 'id', whole(canonical)),
    time
      ? el('p', '', 'Minted ', el('strong', '', utc(time)), el('span', 'hint', ` · ${relative(time.getTime())}`))
      : el('p', 'hint', 'It carries no time that can be read.'),
    ...warnings.map(sentence).map(warning),
    bitBar(segments(reading, layout)),
    notations(reading),
  );
}

function offer(readings: [Reading, ...Reading[]]): void {
  const label = (reading: Reading) => `${nameOf(reading)} · ${reading.time ? day(reading.time) : 'no time'}`;
  const isNumber = readings.some(({ format }) => format === 'snowflake');
  fill(
    chooser,
    el('option', { value: LIKELIEST }, `Best guess: ${label(readings[0])}`),
    ...readings.map((reading) => el('option', { value: nameOf(reading) }, label(reading))),
    isNumber && el('option', { value: CUSTOM }, 'A custom layout'),
  );
  chooser.value = chosen;
  if (chooser.selectedIndex < 0) chooser.value = LIKELIEST;
  byId('inspect-choice').hidden = readings.length < 2 && !isNumber;
  byId('inspect-custom').hidden = chooser.value !== CUSTOM;
}

/** A layout, alone or in a source's definition. */
function typedLayout(): Layout {
  const parsed = parseObject('The layout', customLayout.value);
  return (parsed.layout ?? parsed) as Layout;
}

function read(): void {
  fill(byId('inspect-reading'));
  byId('inspect-choice').hidden = true;
  if (input.value.trim() === '') return;
  const readings = inspect(input.value);
  offer(readings);
  const picked = readings.find((reading) => nameOf(reading) === chosen);
  const layout = chooser.value === CUSTOM ? typedLayout() : picked?.layout;
  // Read again, because with its layout given it is no guess, and has no warning that it is one.
  showReading(layout === undefined ? (picked ?? readings[0]) : inspect(input.value, { layout })[0], layout);
}

export function startInspect(): void {
  const run = () => task.run(undefined, read);
  for (const [name, example] of Object.entries(EXAMPLES)) {
    const onclick = () => {
      [input.value, chosen] = [example(), LIKELIEST];
      run();
    };
    byId('inspect-examples').append(el('button', { type: 'button', onclick }, name));
  }
  chooser.onchange = () => {
    chosen = chooser.value;
    run();
  };
  input.oninput = customLayout.oninput = run;
  input.onfocus = () => input.select();
  input.value = DISCORD_ID;
  run();
}
