// Locks and unlocks the console, and keeps track of which source is selected.
import type { Listing, Source } from 'mintid/admin';
import { byId, download, el, field, fill, redraw, say, showFor, typed } from '../lib/dom.ts';
import { codeOf } from '../lib/explain.ts';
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

const RETIRED =
  'Retired: callers are told that it does not exist. Create it with the same definition to bring it back.';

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
  draw: (health) => redraw(byId('journal-health'), journalHealth(health)),
});
const sourceFeed = new Feed({ card: byId('console-source'), everyMs: 1_000, load: loadSelected, draw: showSelected });

function showList(sources: Listing[]): void {
  list.show(sources);
  if (selected === undefined) select((sources.find(({ retired }) => !retired) ?? sources[0])?.name);
  // A summary that fails to load is left out. Selecting its source tells why.
  summarizeShown().catch(() => {});
}

async function summarizeShown(): Promise<void> {
  for (const { name, retired } of list.shown) if (!retired) list.summarize(await desk.admin().get(name));
}

/** `undefined` for a retired source. */
async function loadSelected(): Promise<Detail | undefined> {
  const name = selected as string;
  if (list.isRetired(name)) return undefined;
  try {
    return await loadDetail(desk.admin(), name);
  } catch (error) {
    if (codeOf(error) === 'unknown_source') await listFeed.refresh();
    if (list.isRetired(name)) return undefined;
    throw error;
  }
}

function showSelected(detail: Detail | undefined): void {
  const isFirst = seen === undefined;
  seen = detail?.source;
  tools.hidden = !seen;
  showFor(byId('console-source'), seen?.kind ?? '');
  redraw(byId('console-detail'), ...(detail ? drawDetail(detail) : [el('p', 'warning', RETIRED)]));
  if (!seen) return;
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
  showFor(byId('console-source'), '');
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
