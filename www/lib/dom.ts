// All content is made of nodes and text. Nothing is ever parsed as HTML.

export type Child = Node | string | false | undefined;

export function byId<Found extends HTMLElement = HTMLElement>(id: string): Found {
  return document.getElementById(id) as Found;
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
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

export function onSubmit(form: HTMLFormElement, act: (event: SubmitEvent) => unknown): void {
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    act(event);
  });
}

/** Runs `work`, and shows in `problem` why it failed, if it does. */
export async function attempt(problem: HTMLElement, work: () => unknown): Promise<void> {
  try {
    await work();
    say(problem, '');
  } catch (error) {
    say(problem, (error as Error).message);
  }
}

/** Attempts `work` on a click, and ignores clicks until it ends. */
export function onPress(button: HTMLElement, problem: HTMLElement, work: () => unknown): void {
  button.onclick = async () => {
    // Not `disabled`, which would take the keyboard's focus away.
    if (button.ariaDisabled) return;
    button.ariaDisabled = 'true';
    await attempt(problem, work);
    button.ariaDisabled = null;
  };
}
