// The forms that change a source's definition. They send only what was changed, so another operator's edit is kept.
import type { Patch, Source } from 'mintid/admin';
import { byId, el, field, redraw, say, typed } from '../lib/dom.ts';
import { isObject, parseObject } from '../lib/input.ts';
import { type Change, proposes } from './plan.ts';
import type { Desk } from './session.ts';

type Json = Record<string, unknown>;

/** The others are fixed, or have an operation of their own. */
const OFFERED = ['max', 'maxPerDay', 'public', 'quota', 'blocked', 'workers', 'offline'];

const form = byId<HTMLFormElement>('edit-form');
const text = field(form, 'definition');
const blocking = byId<HTMLFormElement>('block-form');
const unblocking = byId<HTMLFormElement>('blocked-form');

export const definitionOf = ({ name: _name, state: _state, warnings: _warnings, ...definition }: Source) => definition;

/** As JSON: the keys that the editor offers, or all the others. */
function keysOf(source: Source, areOffered: boolean): string {
  const isWanted = ([key]: [string, unknown]) => (OFFERED.includes(key) && !source.state.retired) === areOffered;
  const keys = Object.fromEntries(Object.entries(definitionOf(source)).filter(isWanted));
  return JSON.stringify(keys, (_, value) => (typeof value === 'bigint' ? String(value) : value), 2);
}

/** The JSON merge patch that turns `from` into `to`. */
function difference(from: Json, to: Json): Json {
  const change = (key: string) => {
    const [old, now] = [from[key], to[key] ?? null];
    return [key, isObject(old) && isObject(now) ? difference(old, now) : now];
  };
  const keys = Object.keys({ ...from, ...to }).filter((key) => JSON.stringify(from[key]) !== JSON.stringify(to[key]));
  return Object.fromEntries(keys.map(change));
}

function edit({ admin }: Desk, { name }: Source): Change {
  const patch = difference(JSON.parse(text.defaultValue), parseObject('The definition', text.value)) as Patch;
  if (Object.keys(patch).length === 0) throw new Error('Nothing has been changed yet. Edit the definition first.');
  return { action: 'Change', step: { set: patch }, work: () => admin().set(name, patch), done: 'Saved.' };
}

function setBlocked({ admin }: Desk, source: Source, subject: string, isBlocked: boolean): Change {
  if (!subject) throw new Error('Name the subject, as its token has it.');
  const patch = ({ blocked = [] }: Source) => {
    const others = blocked.filter((each) => each !== subject);
    return { blocked: isBlocked ? [...others, subject] : others };
  };
  return {
    action: isBlocked ? 'Block' : 'Unblock',
    object: `${subject} on ${source.name}`,
    step: { set: patch(source) },
    // The list may have changed while the plan was shown.
    work: async () => admin().set(source.name, patch(await admin().get(source.name))),
    done: `${subject} is ${isBlocked ? 'blocked' : 'unblocked'}.`,
  };
}

export function startEditor(desk: Desk): void {
  proposes(desk, form, (source) => edit(desk, source));
  proposes(desk, blocking, (source) => setBlocked(desk, source, typed(blocking, 'subject'), true));
  proposes(desk, unblocking, (source, subject) => setBlocked(desk, source, subject, false));
}

export function updateEditor(source: Source): void {
  say(byId('console-fixed'), keysOf(source, false));
  const latest = keysOf(source, true);
  // Text that is being edited stays, with the definition that it started from.
  if (text.value === text.defaultValue && text.value !== latest) text.value = text.defaultValue = latest;
  const row = (subject: string) => {
    const button = el('button', { type: 'submit', value: subject, ariaLabel: `Unblock ${subject}` }, 'Unblock…');
    return el('div', 'card-head', el('span', '', subject), button);
  };
  const rows = source.blocked?.map(row) ?? [];
  redraw(byId('console-blocked'), ...rows, rows.length === 0 && el('p', 'hint', 'Nobody is blocked.'));
}
