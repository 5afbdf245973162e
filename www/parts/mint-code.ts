// The public code of the number that Mint shows.
import { nanoid } from 'mintid';
import { publicCodes } from 'mintid/codes';
import { byId, el, fill } from '../lib/dom.ts';
import { Task } from '../lib/task.ts';
import { codeBlock, whole } from '../lib/widgets.ts';

const secret = byId<HTMLInputElement>('mint-secret');
const task = new Task(byId('mint-public-status'));

const snippet = (number: string) => `import { publicCodes } from 'mintid/codes';

const codes = publicCodes({ secret: process.env.CODES_SECRET });
console.log(codes.encode(${number}n));`;

/** With no `number`, what is shown is no running number. */
export function showPublicCode(number?: string): void {
  const result = byId('mint-public-code');
  byId('mint-public').hidden = !number;
  if (!number) return;
  secret.value ||= nanoid() + nanoid();
  const show = (code: string) => fill(result, el('p', 'id', whole(code)), codeBlock('In your code', snippet(number)));
  const run = () => {
    fill(result);
    task.run(undefined, () => publicCodes({ secret: secret.value }).encode(number), show);
  };
  secret.oninput = run;
  run();
}
