// The forms that create sources and tokens.
import { attempt, byId, el, field, fill, onSubmit, say } from '../lib/dom.ts';
import { codeBlock } from '../lib/widgets.ts';
import { type Admin, sourcePath } from './admin.ts';

const HOUR_MS = 3_600_000;
const TEMPLATES = {
  Snowflakes: '{ "kind": "snowflake", "layout": "standard" }',
  'Offline Snowflakes':
    '{ "kind": "snowflake", "layout": "devices",\n  "offline": { "workers": 260000, "maxMs": 2592000000 } }',
  'Invoice numbers': '{ "kind": "sequence", "start": "1001", "max": "999999" }',
  'Strict tickets': '{ "kind": "sequence", "order": "strict" }',
};

export function startSourceForm(admin: () => Admin, created: (name: string) => Promise<void>): void {
  const form = byId<HTMLFormElement>('source-form');
  const [template, definition] = [field(form, 'template'), field(form, 'definition')];
  fill(template, ...Object.entries(TEMPLATES).map(([name, value]) => el('option', { value }, name)));
  template.onchange = () => {
    definition.value = template.value;
  };
  definition.value = template.value;
  onSubmit(form, () =>
    attempt(byId('source-problem'), async () => {
      const name = field(form, 'source').value.trim();
      say(byId('source-done'), '');
      // An address would read these as a path.
      if (/^\.{0,2}$/.test(name)) throw new Error("a source's name must start with a letter or a digit");
      await admin().send('PUT', sourcePath(name), definition.value);
      await created(name);
      say(byId('source-done'), `${name} is ready.`);
    }),
  );
}

export function startTokenForm(admin: () => Admin): void {
  const form = byId<HTMLFormElement>('token-form');
  const typed = (name: string) => field(form, name).value.trim();
  onSubmit(form, () =>
    attempt(byId('token-problem'), async () => {
      fill(byId('token-made'));
      const [subject, source] = [typed('subject'), typed('source')];
      const ttlMs = Number(typed('hours')) * HOUR_MS;
      const body = JSON.stringify({ subject, sources: [source], scopes: typed('scopes').split(' '), ttlMs });
      const { token } = await admin().send<{ token: string }>('POST', '/v1/tokens', body);
      fill(byId('token-made'), codeBlock(`For ${subject} on ${source}`, token));
    }),
  );
}

export function offerSources(names: string[], selected: string | undefined): void {
  const options = names.map((name) => el('option', { selected: name === selected }, name));
  fill(field(byId('token-form'), 'source'), ...options);
}
