import { type Child, el, styled } from './dom.ts';

export function copies(button: HTMLButtonElement, text: () => string): HTMLButtonElement {
  button.ariaLive = 'polite';
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text());
      button.textContent = 'Copied';
    } catch {
      button.textContent = 'Not allowed here';
    }
    setTimeout(() => button.replaceChildren('Copy'), 1_500);
  };
  return button;
}

export function codeBlock(caption: string, code: string): HTMLElement {
  // Every second piece is a string or a keyword.
  const pieces = code.split(/('[^'\n]*'|"[^"\n]*"|\b(?:import|from|const|await)\b)/);
  const coloured = pieces.map((piece, index) =>
    index % 2 ? el('span', /^['"]/.test(piece) ? 'string' : 'keyword', piece) : piece,
  );
  const copy = copies(el('button', { type: 'button' }, 'Copy'), () => code);
  return el('div', 'code', el('div', 'card-head', el('span', '', caption), copy), el('pre', '', ...coloured));
}

/** A radio button that looks like a chip or a tile, as its fieldset decides. */
export function choice(name: string, checked: boolean, onchange: () => void, ...content: Child[]): HTMLElement {
  return el('label', 'choice', el('input', { type: 'radio', name, checked, onchange }), ...content);
}

/** A checkbox that looks like a chip. */
export const tick = (name: string, value: string) =>
  el('label', 'choice', el('input', { type: 'checkbox', name, value }), value);

/** A number or an ID. Where the card is narrow it shrinks, so that it need not break in the middle. */
export function whole(text: string, tag: 'span' | 'code' = 'span'): HTMLElement {
  const element = el(tag, 'whole', text);
  element.style.setProperty('--length', String(text.length));
  return element;
}

export const badge = (text: string, isWarning = false) => el('span', isWarning ? 'badge off' : 'badge', text);

/** A paragraph in which long numbers stay whole. */
export function prose(text: string, className = ''): HTMLElement {
  const pieces = text.split(/(\d[\d,]{10,}\d)/);
  return el('p', className, ...pieces.map((piece, index) => (index % 2 ? whole(piece) : piece)));
}

export const warning = (text: string) => prose(text, 'warning');

export type Figure = [name: string, value: string, note?: string];

export function figures(...items: (Figure | false)[]): HTMLElement {
  const item = ([name, value, note]: Figure) =>
    el('div', '', el('dt', '', name), el('dd', 'figure', whole(value)), note && el('dd', 'hint', note));
  return el('dl', 'figures', ...items.map((each) => each && item(each)));
}

/** A bar filled to `share`, from 0 to 1. Text beside it must say the same. */
export function meter(share: number): HTMLElement {
  return el('span', 'meter', share > 0 && styled(el('span', ''), { width: `${share * 100}%` }));
}

/** A box of limited height, which the keyboard can scroll too. */
export function scroller(ariaLabel: string, ...children: Child[]): HTMLElement {
  return el('div', { className: 'scroller', role: 'group', ariaLabel, tabIndex: 0 }, ...children);
}

/** In a narrow card each row becomes a list, whose cells show their own headings. */
export function table(headings: string[], rows: Child[][]): HTMLElement {
  const cell = (content: Child, index: number) => {
    const element = el('td', '', content);
    element.dataset.heading = headings[index];
    return element;
  };
  const head = el('thead', '', el('tr', '', ...headings.map((heading) => el('th', '', heading))));
  return el('table', '', head, el('tbody', '', ...rows.map((cells) => el('tr', '', ...cells.map(cell)))));
}
