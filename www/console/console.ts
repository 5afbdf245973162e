// Locks and unlocks the console, and keeps track of which source is selected.
import type { Listing, Source } from 'mintid/admin';
import { byId, download, field, fill, redraw, say, showFor, typed } from '../lib/dom.ts';
import { onPress, onSubmit, Task } from '../lib/task.ts';
import { type Detail, drawDetail, loadDetail } from './detail.ts';
import { startEditor, updateEditor } from './editor.ts';
import { Feed } from './feed.ts';
import { startSourceForm, startTokenForm, suggestSource } from './forms.ts';
import { journalHealth } from './journal.ts';
import { SourceList } from './list.ts';
import { startLookups } from './lookups.ts';
import { type Desk, openSession, type Session } from './session.ts';
import { startSteps, updateSteps } from './steps.ts';
import { runHolders } from './traffic.ts';

const unlockForm = byId<HTMLFormElement>('console-unlock');
const tools = byId('console-tools');
const unlocking = new Task(byId('console-status'), unlockForm);
const traffic = new Task(byId('traffic-status'));
const backup = new Task(byId('backup-status'));
const list = new SourceList(select);

let session: Session | undefined;
let selected: string | undefined;
let seen: Source | undefined;

function unlocked(): Session {
  if (!session) throw new Error('The console is locked.');
  return session;
}

const desk: Desk = {
  admin: () => unlocked().admin,
  register: (name, query) => unlocked().register(name, query),
  source: () => seen as Source,
  async refresh(name) {
    await listFeed.refresh();
    if (session) await (name && name !== selected ? select(name) : sourceFeed.refresh());
  },
};

/** Each look at a source is a request to its Durable Object, so those not selected are looked at seldom. */
const listFeed = new Feed({
  card: byId('console-list'),
  everyMs: 30_000,
  load: () => desk.admin().listAll({ retired: true }),
  draw: showList,
});
const journalFeed = new Feed({
  card: byId('console-journal'),
  everyMs: 30_000,
  load: () => desk.admin().journal.health(),
  draw: (health) => redraw(byId('journal-health'), ...journalHealth(health)),
});
const sourceFeed = new Feed({
  card: byId('console-source'),
  everyMs: 1_000,
  load: () => loadDetail(desk.admin(), selected as string),
  draw: showSelected,
});

function showList(sources: Listing[]): void {
  list.show(sources);
  if (selected === undefined) select((sources.find(({ retired }) => !retired) ?? sources[0])?.name);
  // A summary that fails to load is left out. Selecting its source tells why.
  summarizeShown().catch(() => {});
}

async function summarizeShown(): Promise<void> {
  for (const { name, retired } of list.shown) if (!retired) list.summarize(await desk.admin().get(name));
}

/** What decides which tools a source has. */
function traits(source: Source): string[] {
  if (source.state.retired) return [source.kind, 'retired'];
  const isRegional = source.kind !== 'series' && source.regions !== undefined;
  const isLeased = source.kind === 'snowflake' || (source.kind === 'sequence' && source.order === 'cached');
  return [
    source.kind,
    'live',
    isRegional ? '' : `striped-${source.kind}`,
    `live-${source.kind}`,
    isLeased ? 'leased' : '',
  ];
}

function showSelected(detail: Detail): void {
  const isFirst = seen === undefined;
  seen = detail.source;
  tools.hidden = false;
  showFor(byId('console-source'), ...traits(seen));
  redraw(byId('console-detail'), ...drawDetail(detail));
  list.summarize(seen);
  updateEditor(seen);
  updateSteps(seen);
  if (isFirst && seen.kind === 'series') byId<HTMLFormElement>('keys-form').requestSubmit();
}

/** Nothing of the last source stays, so that none of it is taken for the new one's. */
async function select(name: string | undefined): Promise<void> {
  [selected, seen] = [name, undefined];
  sourceFeed.stop();
  traffic.clear();
  for (const form of tools.querySelectorAll('form')) form.reset();
  tools.hidden = true;
  showFor(byId('console-source'));
  fill(byId('console-detail'));
  say(byId('console-name'), name ?? 'No sources yet');
  list.mark(name);
  suggestSource(name ?? '');
  if (name !== undefined) await sourceFeed.refresh();
}

function setSession(next: Session | undefined): void {
  session = next;
  for (const form of byId('part-console').querySelectorAll('form')) form.reset();
  listFeed.stop();
  journalFeed.stop();
  fill(byId('journal-health'));
  backup.clear();
  list.clear();
  select(undefined);
  say(byId('console-name'), '');
  unlockForm.hidden = Boolean(session);
  byId('console').hidden = !session;
  (session ? byId('console-search') : field(unlockForm, 'token')).focus();
  if (session) for (const feed of [listFeed, journalFeed]) feed.refresh();
}

function saveBackup(file: string): void {
  const name = `mintid-${new Date().toISOString().replace(/\.\d+|[-:]/g, '')}.backup`;
  download(name, 'application/jsonl', [file]);
  backup.tell(`Saved as ${name}, for mintid restore.`);
}

export function startConsole(): void {
  onSubmit(unlockForm, () =>
    unlocking.run('Checking the token…', () => openSession(typed(unlockForm, 'token')), setSession),
  );
  byId('console-lock').onclick = () => setSession(undefined);
  onPress(byId('console-backup'), () => backup.run('Reading every source…', () => desk.admin().backup(), saveBackup));
  onPress(byId('console-traffic'), () => {
    const name = selected as string;
    return traffic.run('Six holders are minting…', () => runHolders(unlocked().client, name, () => selected !== name));
  });
  for (const start of [startSourceForm, startTokenForm, startEditor, startSteps, startLookups]) start(desk);
}
