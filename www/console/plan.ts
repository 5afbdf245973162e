// Showing what a step would change and spend, before it is taken.
import type { Plan, Position, Source, Step } from 'mintid/admin';
import { confirmStep } from '../lib/confirm.ts';
import { byId, type Child, el } from '../lib/dom.ts';
import { onSubmit, statusOf, Task } from '../lib/task.ts';
import { prose, table, warning, whole } from '../lib/widgets.ts';
import { counted, grouped, moment, percent, sentence, span } from '../lib/words.ts';
import type { Desk } from './session.ts';

export interface Change {
  /** The verb, such as `Advance`. */
  action: string;
  /** What the verb acts on; the source by default. */
  object?: string;
  /** What the verb means. What follows from it on this source is for the plan to say. */
  about?: string;
  /** For the server to plan. Pausing and resuming have none. */
  step?: Step;
  work(): Promise<unknown>;
  done: string;
}

const nextNumber = ({ next }: Position) => (next === null ? 'None' : grouped(next));
const share = ({ spent, next }: Position) => percent(spent, next === null);
const setting = (json: unknown) => (typeof json === 'object' && json ? JSON.stringify(json) : String(json ?? 'None'));

export function describePlan({ kind, before, after, skipped, waits, changes, warnings, counter }: Plan): Child[] {
  const rows = changes.map(({ key, from, to }) => [key, setting(from), setting(to)]);
  if (before && before.next !== after.next) rows.push(['Next number', nextNumber(before), nextNumber(after)]);
  if (before && kind === 'sequence' && before.spent !== after.spent) rows.push(['Spent', share(before), share(after)]);
  const alerts = [
    skipped > 0n && `${counted(skipped, 'number')} will be skipped for good.`,
    before?.next != null && after.next === null && 'This exhausts it: no caller will get another number.',
    ...waits.map(({ pool, ms, until }) => `No new ${pool} lease for ${span(ms)}, until ${moment(until)}.`),
    ...warnings.map(sentence),
  ];
  const cells = rows.map((row) => row.map((text) => whole(text)));
  return [
    counter && el('p', '', `Of the key ${JSON.stringify(counter.key)}${counter.period && `, in ${counter.period}`}:`),
    rows.length > 0 && table(['What', 'Now', 'After'], cells),
    ...alerts.map((text) => text && warning(text)),
    skipped === 0n && waits.length === 0 && el('p', 'hint', 'It spends nothing.'),
  ];
}

/** Makes `form` plan a change to the selected source, ask, and make it. `read` throws if the form is wrong. */
export function proposes(desk: Desk, form: HTMLFormElement, read: (source: Source, button: string) => Change): void {
  const task = new Task(statusOf(form), form);
  onSubmit(form, async (button) => {
    const source = desk.source();
    const { name } = source;
    const planned = await task.run('Asking for the plan…', async () => {
      const change = read(source, button);
      const plan = change.step && (await desk.admin().plan(name, change.step));
      if (change.step && 'set' in change.step && plan?.changes.length === 0) {
        throw new Error(['This would change nothing.', ...plan.warnings.map(sentence)].join(' '));
      }
      return { change, plan };
    });
    // The operator may have left for another screen meanwhile.
    if (!planned || !form.checkVisibility()) return;
    const { action, object = name, about, work, done } = planned.change;
    const content = [about && prose(about), ...(planned.plan ? describePlan(planned.plan) : [])];
    if (!(await confirmStep({ title: `${action} ${object}?`, content, action, work }))) return;
    form.reset();
    task.tell(done);
    await desk.refresh();
    // The step may have put its own form away.
    if (!form.checkVisibility()) byId('console-name').focus();
  });
}
