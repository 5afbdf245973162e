import { attempt, byId, el, field, fill, onPress, onSubmit, say } from '../lib/dom.ts';
import { choice, meter } from '../lib/widgets.ts';
import { percent } from '../lib/words.ts';
import { Admin, type Listing, type Source } from './admin.ts';
import { detail } from './detail.ts';
import { offerSources, startSourceForm, startTokenForm } from './forms.ts';
import { runHolders } from './traffic.ts';

const POLL_MS = 1_000;
/** Each look at a source is a request to its Durable Object, so those not selected are looked at seldom. */
const POLLS_PER_LISTING = 30;

const unlockForm = byId<HTMLFormElement>('console-unlock');
const problem = byId('console-problem');

let admin: Admin | undefined;
let selected: string | undefined;
/** The line under each source's name. */
let summaries = new Map<string, HTMLElement>();

function unlocked(): Admin {
  if (!admin) throw new Error('the console is locked');
  return admin;
}

function summarize({ name, kind, state }: Source): void {
  const summary = summaries.get(name);
  if (summary && kind === 'sequence') fill(summary, `Sequence · ${percent(state.spent)} spent`, meter(state.spent));
}

async function drawSelected(): Promise<void> {
  const name = selected;
  if (!admin || !name) return;
  const [source, leases] = await Promise.all([admin.describe(name), admin.leases(name)]);
  if (name !== selected) return;
  say(byId('console-name'), name);
  byId('console-traffic').hidden = source.kind !== 'snowflake';
  fill(byId('console-detail'), ...detail(source, leases));
  summarize(source);
}

function drawTiles(sources: Listing[]): void {
  const summary = ({ kind }: Listing) => el('span', 'hint', kind === 'snowflake' ? 'Snowflakes' : 'Sequence');
  summaries = new Map(sources.map((source) => [source.name, summary(source)]));
  const tile = ({ name }: Listing) => {
    const select = () => {
      selected = name;
      attempt(problem, drawSelected);
    };
    return choice('source', name === selected, select, el('strong', '', name), summaries.get(name));
  };
  fill(byId('console-sources'), ...sources.map(tile));
  offerSources([...summaries.keys()], selected);
}

async function drawAll(toSelect = selected): Promise<void> {
  const sources = await unlocked().list();
  const names = sources.map(({ name }) => name);
  // Drawing the same tiles again would take the keyboard's focus away.
  const isSame = toSelect === selected && names.join() === [...summaries.keys()].join();
  selected = toSelect ?? names[0];
  if (!isSame) drawTiles(sources);
  await drawSelected();
  const sequences = sources.filter(({ kind }) => kind === 'sequence');
  await Promise.all(sequences.map(({ name }) => unlocked().describe(name).then(summarize)));
}

function setAdmin(next: Admin | undefined): void {
  admin = next;
  unlockForm.reset();
  fill(byId('token-made'));
  unlockForm.hidden = Boolean(admin);
  byId('console').hidden = !admin;
  (admin ? byId('console-lock') : field(unlockForm, 'token')).focus();
}

async function unlock(): Promise<void> {
  const candidate = new Admin(field(unlockForm, 'token').value);
  await candidate.list();
  setAdmin(candidate);
  await drawAll();
}

async function poll(): Promise<never> {
  for (let polls = 1; ; polls++) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (document.hidden || !byId('console').checkVisibility()) continue;
    await attempt(problem, polls % POLLS_PER_LISTING === 0 ? drawAll : drawSelected);
  }
}

export function startConsole(): void {
  onSubmit(unlockForm, () => attempt(problem, unlock));
  byId('console-lock').onclick = () => setAdmin(undefined);
  const startTraffic = () => runHolders(unlocked().client, selected as string, () => !admin);
  onPress(byId('console-traffic'), byId('traffic-problem'), startTraffic);
  startSourceForm(unlocked, drawAll);
  startTokenForm(unlocked);
  poll();
}
