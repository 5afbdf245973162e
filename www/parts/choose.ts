import { byId, el, fill } from '../lib/dom.ts';
import { WITH_TOKEN } from '../lib/snippets.ts';
import { choice, codeBlock } from '../lib/widgets.ts';
import { type Answer, FIRST_QUESTION, type Question } from './questions.ts';

function answer({ name, why, price, advice = [], code, source }: Answer): void {
  const verdict = el('p', 'hint', 'Use');
  const cost = el('p', '', el('strong', '', 'The price: '), price);
  fill(
    byId('choose-answer'),
    el(
      'div',
      'card stack verdict',
      el('div', '', verdict, el('h2', 'figure', name)),
      el('p', '', why),
      cost,
      ...advice.map((text) => el('p', 'hint', text)),
    ),
    source && codeBlock(`Create the source ${source.name} in the console`, source.definition),
    codeBlock(source ? WITH_TOKEN : 'In your code', code),
  );
}

/** Replaces the questions from `depth` on. Each starts at its first option, so there is always an answer. */
function ask(step: Question | Answer, depth: number): void {
  const questions = byId('choose-questions');
  for (const stale of [...questions.children].slice(depth)) stale.remove();
  if (!('question' in step)) {
    answer(step);
    return;
  }
  const options = Object.entries(step.options);
  const chips = options.map(([text, next], index) =>
    choice(`q${depth}`, index === 0, () => ask(next, depth + 1), text),
  );
  questions.append(el('fieldset', 'chips question', el('legend', '', step.question), ...chips));
  if (options[0]) ask(options[0][1], depth + 1);
}

export function startChoose(): void {
  ask(FIRST_QUESTION, 0);
}
