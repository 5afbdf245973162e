import { type CustomLayout, createSnowflake, inspect } from 'mintid';
import { largest, segments } from '../lib/anatomy.ts';
import { bitBar } from '../lib/bit-bar.ts';
import { byId, field, fill } from '../lib/dom.ts';
import { onSubmit, Task } from '../lib/task.ts';
import { codeBlock, figures } from '../lib/widgets.ts';
import { counted, day, grouped, rounded, span } from '../lib/words.ts';

/** No field may be wider, since each is read as a JavaScript number. */
const MAX_FIELD_BITS = 53;
/** The server refuses a new source with less. */
const LEAST_LEFT_MS = 365 * 86_400_000;
const PARTS = ['design-figures', 'design-bits', 'design-definition'];

const form = byId<HTMLFormElement>('design-form');
const task = new Task(byId('design-status'));
const chosen = (name: string) => Number(field(form, name).value);
const spareBits = () => chosen('bits') - chosen('worker') - chosen('sequence');

function designed(): CustomLayout {
  const epochMs = field(form, 'epoch').valueAsNumber;
  if (!(epochMs >= 0 && epochMs <= Date.now())) throw new Error('Choose an epoch between 1970 and today.');
  const fields = [
    ['time', Math.min(spareBits(), MAX_FIELD_BITS)],
    ['worker', chosen('worker')],
    ['sequence', chosen('sequence')],
  ] as const;
  return { epochMs, tickMs: chosen('tick'), fields };
}

function definition({ epochMs, tickMs, fields }: CustomLayout): string {
  return `{
  "kind": "snowflake",
  "layout": {
    "epochMs": ${epochMs},
    "tickMs": ${tickMs},
    "fields": [
${fields.map(([name, bits]) => `      ["${name}", ${bits}]`).join(',\n')}
    ]
  }
}`;
}

async function draw(): Promise<[CustomLayout, bigint]> {
  // What no longer holds is hidden in its place, so that the page does not jump under a slider.
  for (const id of PARTS) byId(id).classList.add('void');
  const layout = designed();
  const last = largest(layout);
  const [workers, perTick] = [Number(last.fields.worker) + 1, Number(last.fields.sequence) + 1];
  const leftMs = (last.time?.getTime() ?? Infinity) - Date.now();
  const left = leftMs === Infinity ? 'No end' : leftMs > 0 ? span(leftMs) : 'None';
  fill(
    byId('design-figures'),
    figures(
      ['Time left', left, last.time && `${leftMs > 0 ? 'until' : 'since'} ${day(last.time)}`],
      ['Workers', grouped(workers), 'minting at once'],
      ['Rate', rounded((perTick * 1_000) / layout.tickMs), 'a second, each'],
    ),
  );
  fill(byId('design-bits'), bitBar(segments(last, layout)));
  for (const id of ['design-figures', 'design-bits']) byId(id).classList.remove('void');
  if (leftMs < LEAST_LEFT_MS) {
    const fault = leftMs > 0 ? 'ends within a year, so the server refuses it' : 'has already run out of time';
    throw new Error(`This layout ${fault}. Take fewer worker or sequence bits, a longer tick, or a later epoch.`);
  }
  return [layout, await createSnowflake({ worker: workers - 1, layout }).next()];
}

function finish([layout, id]: [CustomLayout, bigint]): void {
  fill(byId('design-bits'), bitBar(segments(inspect(id, { layout })[0], layout)));
  fill(byId('design-definition'), codeBlock('Its definition, for the console', definition(layout)));
  byId('design-definition').classList.remove('void');
  const unused = spareBits() - MAX_FIELD_BITS;
  if (unused > 0)
    task.tell(`Time takes at most ${MAX_FIELD_BITS} bits, so this leaves ${counted(unused, 'bit')} unused.`);
}

export function startDesigner(): void {
  const run = () => task.run(undefined, draw, finish);
  form.oninput = run;
  onSubmit(form, run);
  run();
}
