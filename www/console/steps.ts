// The forms that move, stop and start a source.

import { type Definition, REGIONS, type Source } from 'mintid/admin';
import { byId, say, typed } from '../lib/dom.ts';
import { parseSpelled, parseWhole } from '../lib/input.ts';
import { tick } from '../lib/widgets.ts';
import { counted, grouped } from '../lib/words.ts';
import { definitionOf } from './editor.ts';
import { type Change, proposes } from './plan.ts';
import type { Desk } from './session.ts';

const MAX_STRIPES = 64n;

function advance({ admin }: Desk, form: HTMLFormElement, { name, kind }: Source): Change {
  const past = parseWhole('The number', typed(form, 'past'));
  const key = parseSpelled(typed(form, 'key'));
  const counter = kind === 'series' ? { ...(key && { key }), period: typed(form, 'period') || undefined } : {};
  return {
    action: 'Advance',
    about: 'This cannot be undone.',
    step: { advance: { past, ...counter } },
    work: () => admin().advance(name, past, counter),
    done: `Advanced past ${grouped(past)}.`,
  };
}

function restripe({ admin }: Desk, form: HTMLFormElement, { name }: Source): Change {
  const count = Number(parseWhole('The number of stripes', typed(form, 'count'), 1n, MAX_STRIPES));
  return {
    action: 'Restripe',
    step: { stripes: { count } },
    work: () => admin().stripes(name, count),
    done: `It has ${counted(count, 'stripe')} now.`,
  };
}

const regionsOf = (source: Source) => (source.kind !== 'series' && source.regions) || [];

function regions({ admin }: Desk, form: HTMLFormElement, source: Source): Change {
  const ticked = new FormData(form).getAll('region').map(String);
  // Those that stay keep their order.
  const list = [...new Set([...regionsOf(source).filter((region) => ticked.includes(region)), ...ticked])];
  return {
    action: 'Change',
    object: `the regions of ${source.name}`,
    step: { set: { regions: list } },
    work: () => admin().regions(source.name, list),
    done: `Its regions are now ${list.join(', ') || 'none'}.`,
  };
}

function revive({ admin }: Desk, _: HTMLFormElement, source: Source): Change {
  const define = definitionOf(source) as Definition;
  const about = 'It will go on above all that it granted before.';
  return { action: 'Bring back', about, step: { define }, work: () => admin().define(source.name, define), done: '' };
}

function lifecycle({ admin }: Desk, { name, state }: Source, button: string): Change {
  if (button === 'retire') {
    const about = 'Callers will be told that it does not exist. Its marks stay, and it can be brought back.';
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
  byId('console-regions').append(...REGIONS.map((region) => tick('region', region)));
  for (const [id, read] of Object.entries({ advance, restripe, regions, revive })) {
    const form = byId<HTMLFormElement>(`${id}-form`);
    proposes(desk, form, (source) => read(desk, form, source));
  }
  proposes(desk, byId('lifecycle-form'), (source, button) => lifecycle(desk, source, button));
}

export function updateSteps(source: Source): void {
  say(byId('console-pause'), source.state.paused ? 'Resume…' : 'Pause…');
  // A box that the operator has ticked or cleared stays so.
  for (const box of byId('console-regions').querySelectorAll('input')) {
    box.defaultChecked = regionsOf(source).includes(box.value);
  }
}
