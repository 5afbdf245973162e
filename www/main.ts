// Shows the part that the address names. Each starts when it is first shown, so that nothing is leased before then.
import { startConsole } from './console/console.ts';
import { byId } from './lib/dom.ts';
import { startChoose } from './parts/choose.ts';
import { startDesigner } from './parts/designer.ts';
import { startInspect } from './parts/inspect.ts';
import { startMint } from './parts/mint.ts';
import { startRace } from './parts/race.ts';
import { startTill } from './till/till.ts';

const unstarted = new Map([
  ['mint', [startMint]],
  ['inspect', [startInspect]],
  ['choose', [startChoose, startDesigner]],
  ['offline', [startTill]],
  ['console', [startConsole]],
  ['race', [startRace]],
]);
const NAMES = [...unstarted.keys()];

function show(): HTMLElement {
  const current = NAMES.find((name) => location.hash === `#${name}`) ?? 'mint';
  for (const name of NAMES) byId(`part-${name}`).hidden = name !== current;
  for (const link of document.querySelectorAll<HTMLAnchorElement>('nav a')) {
    link.ariaCurrent = link.hash === `#${current}` ? 'page' : null;
    if (link.ariaCurrent) document.title = `${link.text} · mintid`;
  }
  for (const start of unstarted.get(current) ?? []) start();
  unstarted.delete(current);
  return byId(`part-${current}`);
}

show();
addEventListener('hashchange', () => {
  show().querySelector('h1')?.focus({ preventScroll: true });
  scrollTo(0, 0);
});
