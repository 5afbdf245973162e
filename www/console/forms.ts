// The forms that create sources and tokens.
import type { Definition, Source, TokenRequest } from 'mintid/admin';
import { confirmStep } from '../lib/confirm.ts';
import { byId, el, field, fill, typed } from '../lib/dom.ts';
import { codeOf } from '../lib/explain.ts';
import { parseList, parseObject } from '../lib/input.ts';
import { onSubmit, statusOf, Task } from '../lib/task.ts';
import { codeBlock } from '../lib/widgets.ts';
import { describePlan } from './plan.ts';
import type { Desk } from './session.ts';

const HOUR_MS = 3_600_000;
const TEMPLATES = {
  Snowflakes: '{ "kind": "snowflake", "layout": "standard" }',
  'Offline Snowflakes':
    '{ "kind": "snowflake", "layout": "devices",\n  "offline": { "workers": 260000, "maxMs": 2592000000 } }',
  'Snowflakes in regions': '{ "kind": "snowflake", "regions": ["enam", "weur", "apac"] }',
  'Invoice numbers': '{ "kind": "sequence", "start": "1001", "max": "999999" }',
  'Strict tickets': '{ "kind": "sequence", "order": "strict" }',
  'A yearly series': '{ "kind": "series", "format": "INV-{yyyy}-{n:5}",\n  "reset": "year", "timeZone": "UTC" }',
};

const sourceForm = byId<HTMLFormElement>('source-form');
const tokenForm = byId<HTMLFormElement>('token-form');

function offerExisting({ refresh }: Desk, task: Task, { name, state }: Source): void {
  const onclick = async () => {
    await refresh(name);
    byId<HTMLDetailsElement>('console-definition').open = true;
    (state.retired ? byId('console-name') : field(byId('edit-form'), 'definition')).focus();
  };
  const button = el('button', { type: 'button', className: 'link', onclick }, state.retired ? 'Show it' : 'Edit it');
  task.tell(`${name} ${state.retired ? 'is retired' : 'already exists'}, and was not changed. `, button);
}

async function create(desk: Desk, task: Task): Promise<void> {
  const [admin, name] = [desk.admin(), typed(sourceForm, 'source')];
  const found = await task.run('Creating…', async () => {
    const definition = parseObject('The definition', typed(sourceForm, 'definition')) as unknown as Definition;
    const existing = await admin.get(name, { retired: true }).catch((error) => {
      if (codeOf(error) !== 'unknown_source') throw error;
    });
    if (existing) return existing;
    const [plan, work] = [await admin.plan(name, { define: definition }), () => admin.define(name, definition)];
    if (plan.warnings.length === 0) await work();
    return { plan, work };
  });
  if (!found) return;
  if ('state' in found) return offerExisting(desk, task, found);
  const question = { title: `Create ${name}?`, content: describePlan(found.plan), action: 'Create', work: found.work };
  if (found.plan.warnings.length > 0 && !(await confirmStep(question))) return;
  await desk.refresh(name);
  task.tell(`${name} is ready.`);
}

export function startSourceForm(desk: Desk): void {
  const task = new Task(statusOf(sourceForm), sourceForm);
  const [template, definition] = [field(sourceForm, 'template'), field(sourceForm, 'definition')];
  fill(template, ...Object.entries(TEMPLATES).map(([name, value]) => el('option', { value }, name)));
  template.onchange = () => {
    definition.value = template.value;
  };
  definition.defaultValue = template.value;
  onSubmit(sourceForm, () => create(desk, task));
}

function tokenRequest(): TokenRequest {
  const keys = parseList(typed(tokenForm, 'keys'));
  return {
    subject: typed(tokenForm, 'subject'),
    sources: parseList(typed(tokenForm, 'sources')),
    scopes: typed(tokenForm, 'scopes').split(' ') as TokenRequest['scopes'],
    ttlMs: Number(typed(tokenForm, 'hours')) * HOUR_MS,
    keys: keys.length > 0 ? keys : undefined,
  };
}

export function startTokenForm({ admin }: Desk): void {
  const task = new Task(statusOf(tokenForm), tokenForm);
  const made = byId('token-made');
  tokenForm.addEventListener('reset', () => fill(made));
  onSubmit(tokenForm, () => {
    const request = tokenRequest();
    const caption = `For ${request.subject} on ${request.sources.join(', ')}`;
    fill(made);
    return task.run(
      'Signing…',
      () => admin().token(request),
      (token) => fill(made, codeBlock(caption, token)),
    );
  });
}

/** The token form follows the selected source, until the operator starts to fill it in. */
export function suggestSource(name: string): void {
  if (!typed(tokenForm, 'subject')) field(tokenForm, 'sources').defaultValue = name;
}
