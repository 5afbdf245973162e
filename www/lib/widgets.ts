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

export function figures(...items: [name: string, value: string, note?: string][]): HTMLElement {
  const item = ([name, value, note]: (typeof items)[number]) =>
    el('div', '', el('dt', '', name), el('dd', 'figure', value), note && el('dd', 'hint', note));
  return el('dl', 'figures', ...items.map(item));
}

/** A bar filled to `share`, from 0 to 1. Text beside it must say the same. */
export function meter(share: number): HTMLElement {
  return el('span', 'meter', share > 0 && styled(el('span', ''), { width: `${share * 100}%` }));
}

export function table(headings: string[], rows: Child[][]): HTMLElement {
  const row = (tag: 'th' | 'td', cells: Child[]) => el('tr', '', ...cells.map((cell) => el(tag, '', cell)));
  const body = el('tbody', '', ...rows.map((cells) => row('td', cells)));
  return el('table', '', el('thead', '', row('th', headings)), body);
}
