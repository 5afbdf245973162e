// The forms that move, stop and start a source.

import type { Source } from 'mintid/admin';
import { byId, say, typed } from '../lib/dom.ts';
import { parseWhole } from '../lib/input.ts';
import { counted, grouped } from '../lib/words.ts';
import { type Change, proposes } from './plan.ts';
import type { Desk } from './session.ts';

const FOR_GOOD = 'This cannot be undone.';
const MAX_STRIPES = 64n;

function advance({ admin }: Desk, form: HTMLFormElement, { name, kind }: Source): Change {
  const past = parseWhole('The number', typed(form, 'past'));
  const key = typed(form, 'key');
  const counter = kind === 'series' ? { ...(key && { key }), period: typed(form, 'period') || undefined } : {};
  return {
    action: 'Advance',
    about: `Every later number will be above ${grouped(past)}. ${FOR_GOOD}`,
    step: { advance: { past, ...counter } },
    work: () => admin().advance(name, past, counter),
    done: `Advanced past ${grouped(past)}.`,
  };
}

function restripe({ admin }: Desk, form: HTMLFormElement, { name }: Source): Change {
  const count = Number(parseWhole('The number of stripes', typed(form, 'count'), 1n, MAX_STRIPES));
  return {
    action: 'Restripe',
    about: 'It serves throughout. With several stripes, order holds only within each.',
    step: { stripes: { count } },
    work: () => admin().stripes(name, count),
    done: `It has ${counted(count, 'stripe')} now.`,
  };
}

function lifecycle({ admin }: Desk, { name, state }: Source, button: string): Change {
  if (button === 'retire') {
    const about =
      'Callers will be told that it does not exist. Its marks stay, so the same definition resumes above them.';
    return { action: 'Retire', about, step: { retire: {} }, work: () => admin().retire(name), done: '' };
  }
  if (state.paused) {
    const about = 'It will grant again, from where it stopped. It spends nothing.';
    return { action: 'Resume', about, work: () => admin().resume(name), done: 'Resumed.' };
  }
  const about = 'It will grant nothing until it is resumed. Holders go on with what they have. It spends nothing.';
  return { action: 'Pause', about, work: () => admin().pause(name), done: 'Paused.' };
}

export function startSteps(desk: Desk): void {
  for (const [id, read] of Object.entries({ advance, restripe })) {
    const form = byId<HTMLFormElement>(`${id}-form`);
    proposes(desk, form, (source) => read(desk, form, source));
  }
  proposes(desk, byId('lifecycle-form'), (source, button) => lifecycle(desk, source, button));
}

export function updateSteps({ state }: Source): void {
  say(byId('console-pause'), state.paused ? 'Resume…' : 'Pause…');
}
