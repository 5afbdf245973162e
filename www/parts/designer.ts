import { type CustomLayout, createSnowflake, inspect } from 'mintid';
import { largest, segments } from '../lib/anatomy.ts';
import { bitBar } from '../lib/bit-bar.ts';
import { attempt, byId, field, fill, onSubmit } from '../lib/dom.ts';
import { codeBlock, figures } from '../lib/widgets.ts';
import { day, grouped, rounded, span } from '../lib/words.ts';

const form = byId<HTMLFormElement>('design-form');
const chosen = (name: string) => Number(field(form, name).value);

function designed(): CustomLayout {
  const epochMs = field(form, 'epoch').valueAsNumber;
  if (!(epochMs >= 0)) throw new Error('the epoch must be a date, in 1970 or later');
  const fields = [
    ['time', chosen('bits') - chosen('worker') - chosen('sequence')],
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

async function draw(): Promise<void> {
  for (const id of ['design-figures', 'design-bits', 'design-definition']) fill(byId(id));
  const layout = designed();
  const last = largest(layout);
  const [workers, perTick] = [Number(last.fields.worker) + 1, Number(last.fields.sequence) + 1];
  const lifetime = last.time ? span(last.time.getTime() - layout.epochMs) : 'For ever';
  fill(
    byId('design-figures'),
    figures(
      ['Lifetime', lifetime, last.time && `until ${day(last.time)}`],
      ['Workers', grouped(workers), 'minting at once'],
      ['Rate', rounded((perTick * 1_000) / layout.tickMs), 'a second, each'],
    ),
  );
  fill(byId('design-bits'), bitBar(segments(last, layout)));
  // Minting one is the check: it refuses a layout that has run out or has not begun.
  const sample = await createSnowflake({ worker: workers - 1, layout }).next();
  fill(byId('design-bits'), bitBar(segments(inspect(sample, { layout })[0], layout)));
  fill(byId('design-definition'), codeBlock('Its definition, for the console', definition(layout)));
}

export function startDesigner(): void {
  const run = () => attempt(byId('design-problem'), draw);
  form.oninput = run;
  onSubmit(form, run);
  run();
}
