// All content is made of nodes and text. Nothing is ever parsed as HTML.

export type Child = Node | string | false | undefined;

export function byId<Found extends HTMLElement = HTMLElement>(id: string): Found {
  return document.getElementById(id) as Found;
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

/** Like `fill`, but it keeps the nodes that have not changed, and with them the selection and the scroll position. */
export function redraw(parent: Element, ...children: Child[]): void {
  patchChildren(parent, el('div', '', ...children));
}

function patchChildren(parent: Element, model: Element): void {
  const [present, wanted] = [[...parent.childNodes], [...model.childNodes]];
  for (const extra of present.slice(wanted.length)) extra.remove();
  for (const [index, node] of wanted.entries()) {
    const old = present[index];
    if (!old) parent.append(node);
    else if (old.isEqualNode(node)) continue;
    else if (node instanceof Element && old.cloneNode().isEqualNode(node.cloneNode()))
      patchChildren(old as Element, node);
    else old.replaceWith(node);
  }
}

/** Makes `items` the children of `parent`. Those that are in place are not moved, which would take their focus. */
export function arrange(parent: Element, items: Element[]): void {
  for (const child of [...parent.children]) if (!items.includes(child)) child.remove();
  for (const [index, item] of items.entries()) {
    if (parent.children[index] !== item) parent.insertBefore(item, parent.children[index] ?? null);
  }
}

/** An element. A string in place of its properties is its class. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: string | Partial<HTMLElementTagNameMap[Tag]>,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === 'string' ? { className: properties } : properties);
  fill(element, ...children);
  return element;
}

/** Through the style object, which the Content-Security-Policy allows where it forbids the attribute. */
export function styled(element: HTMLElement, style: Partial<CSSStyleDeclaration>): HTMLElement {
  Object.assign(element.style, style);
  return element;
}

/** Leaves text that has not changed alone, so that a screen reader does not say it again. */
export function say(element: HTMLElement, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

export function field(form: HTMLFormElement, name: string): HTMLInputElement {
  return form.elements.namedItem(name) as HTMLInputElement;
}

export const typed = (form: HTMLFormElement, name: string) => field(form, name).value.trim();

/** Shows the elements under `root` whose `data-for` lists one of `names`, and hides the others that have one. */
export function showFor(root: Element, ...names: string[]): void {
  for (const each of root.querySelectorAll<HTMLElement>('[data-for]')) {
    each.hidden = !each.dataset.for?.split(' ').some((name) => names.includes(name));
  }
}

export function download(name: string, type: string, parts: BlobPart[]): void {
  const href = URL.createObjectURL(new Blob(parts, { type }));
  el('a', { href, download: name }).click();
  URL.revokeObjectURL(href);
}
