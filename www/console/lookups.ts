// The forms that only read: the lease of an ID, and a series' keys and register.
import type { KeySummary, RegisterEntry, RegisterQuery } from 'mintid/admin';
import { byId, type Child, download, el, field, fill, redraw, typed } from '../lib/dom.ts';
import { parseSpelled, parseWhole, spelled } from '../lib/input.ts';
import { onPress, onSubmit, statusOf, Task } from '../lib/task.ts';
import { scroller, table, whole } from '../lib/widgets.ts';
import { grouped } from '../lib/words.ts';
import { Feed } from './feed.ts';
import { leaseTable, when } from './leases.ts';
import type { Desk } from './session.ts';

const PAGE_SIZE = 50;
const REFRESH_MS = 5_000;

interface Page<Item> {
  items: Item[];
  next?: string | null;
}

interface Lookup<Item> {
  /** Reads the form, and gives a function that loads the page at a place. */
  read(): (place?: string) => Promise<Page<Item>>;
  draw(items: Item[]): Child;
  none(): string;
}

/** Makes `form` show what it finds, a page at a time, and keeps that up to date. */
function looksUp<Item>(form: HTMLFormElement, { read, draw, none }: Lookup<Item>): void {
  const [line, found, more] = [el('p', ''), el('div', ''), el('button', { type: 'button', hidden: true }, 'Show more')];
  line.dataset.feed = '';
  form.append(el('p', 'staleness warning'), line, found, more);
  let [loadPage, pages] = [undefined as ReturnType<typeof read> | undefined, 0];
  const load = async () => {
    const [from, all] = [loadPage as ReturnType<typeof read>, [] as Page<Item>[]];
    do all.push(await from(all.at(-1)?.next ?? undefined));
    while (all.length < pages && all.at(-1)?.next);
    return all;
  };
  const show = (all: Page<Item>[]) => {
    const items = all.flatMap((page) => page.items);
    redraw(found, items.length > 0 ? draw(items) : el('p', 'hint', none()));
    more.hidden = !all.at(-1)?.next;
  };
  const feed = new Feed({ card: form, everyMs: REFRESH_MS, load, draw: show });
  const empty = () => {
    feed.stop();
    fill(found);
    more.hidden = true;
  };
  form.addEventListener('reset', empty);
  onPress(more, () => ++pages && feed.refresh());
  onSubmit(form, () => {
    empty();
    [loadPage, pages] = [read(), 1];
    feed.refresh();
  });
}

function startFinder({ admin, source }: Desk): void {
  const form = byId<HTMLFormElement>('find-form');
  looksUp(form, {
    read() {
      const id = typed(form, 'wanted').replace(/^["']|n?["',]*$/g, '');
      return async () => ({ items: [...(await admin().leases(source().name, parseWhole('The ID', id)))] });
    },
    draw: leaseTable,
    none() {
      const selected = source();
      if (selected.kind === 'sequence' && selected.order === 'strict') return 'A strict sequence keeps no history.';
      return 'No lease on record holds this ID. It is of another source, was never granted, or is older than the history.';
    },
  });
}

function entryCells({ text, n, skippedFrom, key, ref, subject, at }: RegisterEntry): Child[] {
  const number = text === null ? `${grouped(skippedFrom ?? n)} to ${grouped(n)} skipped` : whole(text, 'code');
  return [number, spelled(key), ref === null ? '' : spelled(ref), subject, when(at)];
}

/** A ref with no key is sought under every key. */
function registerQuery(form: HTMLFormElement): RegisterQuery {
  const given = ['key', 'period', 'ref'].filter((name) => typed(form, name));
  const query = Object.fromEntries(given.map((name) => [name, parseSpelled(typed(form, name))]));
  return 'ref' in query && !('key' in query) ? { ...query, anyKey: true } : query;
}

function startRegister({ admin, source, register }: Desk): void {
  const [keys, form] = [byId<HTMLFormElement>('keys-form'), byId<HTMLFormElement>('register-form')];
  const keyCells = ({ key, period, last, at }: KeySummary) => {
    const value = spelled(key);
    const onclick = () => {
      form.reset();
      field(form, 'key').value = value;
      form.requestSubmit();
    };
    // With its own `value`, a redraw cannot keep this button, and its handler, for another key.
    const button = el('button', { type: 'button', className: 'link', value, onclick }, key ? value : 'No key');
    return [button, period || 'All time', whole(grouped(last)), when(at)];
  };
  looksUp(keys, {
    read() {
      const first = parseSpelled(typed(keys, 'from'));
      return async (from = first) => {
        const page = await admin().keys(source().name, { from, limit: PAGE_SIZE });
        return { items: page.keys, next: page.next };
      };
    },
    draw: (items) => scroller('Keys', table(['Key', 'Period', 'Last number', 'Issued'], items.map(keyCells))),
    none: () => 'No key has a number yet.',
  });
  looksUp(form, {
    read() {
      const query = registerQuery(form);
      return async (after) => {
        const page = await admin().numbers(source().name, { ...query, after, limit: PAGE_SIZE });
        return { items: page.numbers, next: page.next };
      };
    },
    draw: (items) => scroller('Register', table(['Number', 'Key', 'Ref', 'Subject', 'Issued'], items.map(entryCells))),
    none: () => 'No number matches. Give a key, or a ref to seek under every key.',
  });
  const saving = new Task(statusOf(form), form);
  onPress(byId('register-download'), () => {
    const { name } = source();
    const query = registerQuery(form);
    const file = [name, query.key, query.period, query.ref].filter(Boolean).join('-');
    const save = (parts: string[]) => download(`${file}.csv`, 'text/csv', parts);
    return saving.run('Reading the register…', () => register(name, query), save);
  });
}

export function startLookups(desk: Desk): void {
  startFinder(desk);
  startRegister(desk);
}
