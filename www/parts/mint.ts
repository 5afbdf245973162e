import { inspect } from 'mintid';
import { segments } from '../lib/anatomy.ts';
import { bitBar } from '../lib/bit-bar.ts';
import { isDemo } from '../lib/client.ts';
import { byId, download, field, fill, say, showFor, typed } from '../lib/dom.ts';
import { parseWhole } from '../lib/input.ts';
import { standalone, WITH_TOKEN } from '../lib/snippets.ts';
import { onSubmit, Task } from '../lib/task.ts';
import { choice, codeBlock, copies, whole } from '../lib/widgets.ts';
import { grouped, quoted } from '../lib/words.ts';
import { showPublicCode } from './mint-code.ts';
import { LEASED, type LeasedFormat, LOCAL, type LocalFormat, type Minted } from './mint-formats.ts';
import { codeFor, mintLeased } from './mint-leased.ts';

const LISTED = 1_000;
const MOST_LOCAL = 1_000_000n;
/** What one request may ask for, and what the slowest demo layout gives in a second. */
const MOST_LEASED = 10_000n;

const form = byId<HTMLFormElement>('mint-form');
const task = new Task(byId('mint-status'), form);

let format: LocalFormat | LeasedFormat = LOCAL[0];
let shown: Minted;

const count = (most: bigint) => Number(parseWhole('The count', typed(form, 'count'), 1n, most));

function mintLocal(local: LocalFormat): Minted {
  const { exported, many } = local;
  const [howMany, prefix] = [count(MOST_LOCAL), typed(form, 'prefix')];
  const options = exported === 'typeid' ? [quoted(prefix)] : [];
  const call = howMany === 1 ? `(${options})` : `.many(${[howMany, ...options].join(', ')})`;
  return { ...local, ids: many(howMany, prefix), code: standalone(exported, exported + call) };
}

/** Choosing a format mints too, but not from a real source, whose numbers may matter. */
async function mintFromSource(leased: LeasedFormat, isSubmitted: boolean): Promise<Minted> {
  const [source = '', token = '', key = '', ref = ''] = ['source', 'token', 'key', 'ref'].map((name) =>
    typed(form, name),
  );
  const order = { format: leased, source, token, key, ref, count: leased.kind === 'series' ? 1 : count(MOST_LEASED) };
  if (source && isSubmitted) return mintLeased(order);
  if (source) return { ...leased, ids: [], note: `Press Mint to draw on ${source}.`, code: codeFor(order) };
  // A server that is out of reach may be a demo, and a stored reserve can do without it.
  if (await isDemo().catch((error) => leased.offline ?? Promise.reject(error))) {
    if (format === leased) field(form, 'source').placeholder = leased.demo.source;
    return mintLeased({ ...order, source: leased.demo.source });
  }
  const note = 'Name a source, give a token for it, and press Mint. The console creates both.';
  return { ...leased, ids: [], note, code: codeFor({ ...order, source: 'orders' }) };
}

function show(minted: Minted): void {
  shown = minted;
  const { name, about, ids, note = '', layout, code } = minted;
  const [first = ''] = ids;
  const isLocal = 'exported' in minted;
  say(byId('mint-name'), name);
  say(byId('mint-about'), about);
  say(byId('mint-note'), note);
  fill(byId('mint-first'), first !== '' && whole(first));
  byId('mint-actions').hidden = ids.length === 0;
  byId('mint-list').hidden = ids.length < 2;
  byId<HTMLTextAreaElement>('mint-list').value = ids.slice(0, LISTED).join('\n');
  const cut = ids.length > LISTED ? ` The first ${grouped(LISTED)} are listed; Copy and Download give all.` : '';
  say(byId('mint-summary'), ids.length > 1 ? `${grouped(ids.length)} IDs.${cut}` : '');
  const hasFields = first !== '' && (isLocal ? minted.exported !== 'nanoid' : layout !== undefined);
  fill(byId('mint-bits'), hasFields && bitBar(segments(inspect(first, { layout })[0], layout)));
  showPublicCode('kind' in minted && (minted.kind === 'sequence' || minted.kind === 'strict') ? first : undefined);
  fill(byId('mint-code'), code !== '' && codeBlock(isLocal ? 'The same in your code' : WITH_TOKEN, code));
}

function mint(isSubmitted: boolean): Promise<unknown> {
  const chosen = format;
  showFor(form, 'exported' in chosen ? chosen.exported : chosen.kind);
  byId('mint-count').hidden = chosen.name === 'Series';
  field(form, 'source').placeholder = '';
  show({ ...chosen, ids: [], code: '' });
  if ('exported' in chosen) return task.run('Minting…', () => mintLocal(chosen), show);
  return task.run('Asking the server…', () => mintFromSource(chosen, isSubmitted), show);
}

export function startMint(): void {
  const chip = (each: typeof format) => {
    const choose = () => {
      format = each;
      mint(false);
    };
    return choice('format', each === format, choose, each.name);
  };
  byId('mint-local').append(...LOCAL.map(chip));
  byId('mint-leased').append(...LEASED.map(chip));
  onSubmit(form, () => mint(true));
  copies(byId('mint-copy'), () => shown.ids.join('\n'));
  byId('mint-download').onclick = () =>
    download(`${shown.name.toLowerCase().replaceAll(' ', '-')}.txt`, 'text/plain', [shown.ids.join('\n'), '\n']);
  mint(false);
}
