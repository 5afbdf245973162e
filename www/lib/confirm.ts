import { type Child, el } from './dom.ts';
import { outageBehind } from './network.ts';
import { onPress, Task } from './task.ts';

const IN_DOUBT = 'It may have been done all the same, and is safe to repeat.';

interface Question {
  title: string;
  content: Child[];
  /** The label of the button that agrees. */
  action: string;
  work(): Promise<unknown>;
}

/** Asks before a step, and stays open until that has ended, so that its outcome is seen. Resolves to whether it was done. */
export function confirmStep({ title, content, action, work }: Question): Promise<boolean> {
  const line = el('p', '');
  const task = new Task(line);
  const agree = el('button', { type: 'button', className: 'primary' }, action);
  const cancel = el('button', { type: 'button' }, 'Cancel');
  // With the focus there, a long plan is read from its top, and Enter agrees to nothing.
  const heading = el('h2', { tabIndex: -1, autofocus: true }, title);
  const buttons = el('div', 'row', cancel, agree);
  const dialog = el('dialog', { ariaLabel: title }, el('div', 'card stack', heading, ...content, line, buttons));
  const isWorking = () => Boolean(agree.dataset.busy);

  onPress(agree, async () => {
    task.clear();
    task.wait('Working…');
    await work().then(
      () => dialog.close('done'),
      (error) => task.fail(error, outageBehind(error) && IN_DOUBT),
    );
  });
  const leave = () => isWorking() || dialog.close();
  cancel.onclick = leave;
  addEventListener('hashchange', leave);
  dialog.addEventListener('cancel', (event) => isWorking() && event.preventDefault());
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      removeEventListener('hashchange', leave);
      task.clear();
      dialog.remove();
      resolve(dialog.returnValue === 'done');
    };
  });
}
