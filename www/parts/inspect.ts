import { convert, inspect, ksuid, type Layout, type Reading, typeid, ulid, uuidv7 } from 'mintid';
import { isDraftUuid, segments } from '../lib/anatomy.ts';
import { bitBar } from '../lib/bit-bar.ts';
import { byId, type Child, el, fill } from '../lib/dom.ts';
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

/** How many times are shown side by side, when the ID does not tell which is its own. */
const RIVALS = 4;
const UNKNOWN = '';
const CUSTOM = 'custom';

const input = byId<HTMLInputElement>('inspect-id');
const chooser = byId<HTMLSelectElement>('inspect-as');
const customLayout = byId<HTMLTextAreaElement>('inspect-layout');
const task = new Task(byId('inspect-status'));

/** The reading that the visitor chose. It holds for later IDs, which mostly come from the same place. */
let chosen = UNKNOWN;

const heading = (text: string) => el('h2', { ariaLive: 'polite' }, text);
const warns = ({ warnings }: Reading, pattern: RegExp) => warnings.some((warning) => pattern.test(warning));
const timeIn = (reading: Reading) => (warns(reading, /so it carries no time/) ? undefined : reading.time);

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

function describe(reading: Reading, isGuess: boolean, layout?: Layout): Child[] {
  const time = timeIn(reading);
  const isFact = !isGuess && !warns(reading, /guess|plain number/);
  const minted = time && [isFact ? 'Minted ' : 'It would date from ', el(isFact ? 'strong' : 'span', '', utc(time))];
  const warnings = reading.warnings.filter((warning) => !(isGuess && /about as likely/.test(warning)));
  return [
    isGuess ? el('h3', '', title(reading)) : heading(title(reading)),
    !(isGuess && reading.layout) && el('p', 'id', whole(reading.canonical)),
    minted
      ? el('p', '', ...minted, el('span', 'hint', ` · ${relative(time.getTime())}`))
      : el('p', 'hint', 'It carries no time that can be read.'),
    ...warnings.map(sentence).map(warning),
    time === reading.time && bitBar(segments(reading, layout)),
    notations(reading),
  ];
}

/** The first reading, with those that may as well be the true one. Layouts that share a time differ in their fields. */
function closest(readings: [Reading, ...Reading[]]): Reading[] {
  const [first] = readings;
  const isGuess = warns(first, /guess/);
  if (!first.layout) return isGuess ? readings : [first];
  const possible = readings.filter((reading) => reading === first || !warns(reading, /its time is/));
  const times = [...new Set(possible.map(({ time }) => Number(time)))].slice(0, isGuess ? RIVALS : 1);
  return possible.filter(({ time }) => times.includes(Number(time)));
}

function guess(readings: [Reading, ...Reading[]]): Child[] {
  const [[first], close] = [readings, closest(readings)];
  if (readings.length > 1 && warns(first, /plain number/)) {
    return [heading('It may be a plain number, which carries no time')];
  }
  if (close.length === 1 && !(first.layout && readings.length > 1)) return describe(first, false);
  return [
    heading('The likeliest readings. None is certain'),
    el('div', 'columns', ...close.map((reading) => el('div', 'card stack', ...describe(reading, true)))),
  ];
}

function offer(readings: [Reading, ...Reading[]]): void {
  const label = (reading: Reading, time = timeIn(reading)) => `${nameOf(reading)} · ${time ? day(time) : 'no time'}`;
  const isNumber = readings.some(({ format }) => format === 'snowflake');
  fill(
    chooser,
    el('option', { value: UNKNOWN }, 'I do not know'),
    ...readings.map((reading) => el('option', { value: nameOf(reading) }, label(reading))),
    isNumber && el('option', { value: CUSTOM }, 'A custom layout'),
  );
  chooser.value = chosen;
  if (chooser.selectedIndex < 0) chooser.value = UNKNOWN;
  byId('inspect-choice').hidden = readings.length < 2 && !isNumber;
  byId('inspect-custom').hidden = chooser.value !== CUSTOM;
}

/** A layout, alone or in a source's definition. */
function typedLayout(): Layout {
  const parsed = parseObject('The layout', customLayout.value);
  if (parsed.kind === undefined) return (parsed.layout ?? parsed) as Layout;
  if (/^snowflake$/i.test(String(parsed.kind))) return (parsed.layout ?? 'standard') as Layout;
  throw new Error('Only a source of the kind snowflake has a layout. The numbers of any other carry no fields.');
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
  const known = layout === undefined ? picked : inspect(input.value, { layout })[0];
  fill(byId('inspect-reading'), ...(known ? describe(known, false, layout) : guess(readings)));
}

export function startInspect(): void {
  const run = () => task.run(undefined, read);
  for (const [name, example] of Object.entries(EXAMPLES)) {
    const onclick = () => {
      [input.value, chosen] = [example(), UNKNOWN];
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
