import { connect, type Ids, inspect } from 'mintid';
import { segments } from '../lib/anatomy.ts';
import { bitBar } from '../lib/bit-bar.ts';
import { demoToken } from '../lib/demo.ts';
import { attempt, byId, el, field, fill, onSubmit, say } from '../lib/dom.ts';
import { choice, codeBlock, copies } from '../lib/widgets.ts';
import { grouped, quoted } from '../lib/words.ts';
import { LEASED, type LeasedFormat, LOCAL, type LocalFormat } from './mint-formats.ts';

const LISTED = 1_000;

const form = byId<HTMLFormElement>('mint-form');
const typed = (name: string) => field(form, name).value.trim();

let format: LocalFormat | LeasedFormat = LOCAL[0];
let minted: string[] = [];
/** Counts attempts, so that a slow one does not replace a later one's IDs. */
let turn = 0;
/** Kept open, because each opening takes a lease. */
const opened = new Map<string, Ids>();

function code(count: number, source: string): string {
  if ('exported' in format) {
    const prefix = format.exported === 'typeid' ? [quoted(typed('prefix'))] : [];
    const call = count === 1 ? `(${prefix})` : `.many(${[count, ...prefix].join(', ')})`;
    return `import { ${format.exported} } from 'mintid';\n\n${format.exported}${call};`;
  }
  const options = format.options ? `, { offline: { ms: ${format.options.offline?.ms} } }` : '';
  return `import { connect } from 'mintid';

const client = connect({ url: ${quoted(location.origin)}, token });
const ids = await client.open(${quoted(source || 'orders')}${options});
await ids.${count === 1 ? 'next()' : `take(${count})`};`;
}

async function lease({ name, options }: LeasedFormat, source: string, count: number): Promise<string[]> {
  const key = JSON.stringify([name, source, typed('token')]);
  const token = typed('token') || (async () => (await demoToken()) ?? '');
  const ids = opened.get(key) ?? (await connect({ url: location.origin, token }).open(source, options));
  opened.set(key, ids);
  return Array.from(await ids.take(count), String);
}

function show(ids: string[], layout?: string): void {
  minted = ids;
  const [first = ''] = ids;
  say(byId('mint-first'), first);
  byId('mint-actions').hidden = ids.length === 0;
  byId('mint-list').hidden = ids.length < 2;
  byId<HTMLTextAreaElement>('mint-list').value = ids.slice(0, LISTED).join('\n');
  const cut = ids.length > LISTED ? ` The first ${grouped(LISTED)} are listed; Copy and Download give all.` : '';
  say(byId('mint-summary'), ids.length > 1 ? `${grouped(ids.length)} IDs.${cut}` : '');
  const hasFields = first !== '' && ('exported' in format ? format.exported !== 'nanoid' : layout !== undefined);
  fill(byId('mint-bits'), hasFields && bitBar(segments(inspect(first, { layout })[0])));
}

/** Choosing a format mints too, but not from a real source, whose numbers may matter. */
async function mint(isSubmitted: boolean): Promise<void> {
  const [chosen, myTurn] = [format, ++turn];
  const count = Number(typed('count'));
  say(byId('mint-name'), chosen.name);
  say(byId('mint-about'), chosen.about);
  byId('mint-prefix').hidden = chosen.name !== 'TypeID';
  // A server that is out of reach may be a demo, and a stored lease may do without it.
  const isDemo = 'demo' in chosen && (await demoToken().then(Boolean, () => !typed('source')));
  if (myTurn !== turn) return;
  const asks = 'demo' in chosen && !isDemo;
  byId('mint-source').hidden = byId('mint-token').hidden = !asks;
  const source = isDemo ? chosen.demo.source : typed('source');
  fill(byId('mint-code'), codeBlock('The same in your code', code(count, source)));
  try {
    if ('exported' in chosen) return show(chosen.many(count, typed('prefix')));
    if (!source || (asks && !isSubmitted)) {
      show([]);
      return say(byId('mint-summary'), 'Name a source, give a token for it, and press Mint. The console creates both.');
    }
    const ids = await lease(chosen, source, count);
    if (myTurn === turn) show(ids, isDemo ? chosen.demo.layout : undefined);
  } catch (error) {
    if (myTurn !== turn) return;
    show([]);
    throw error;
  }
}

function download(): void {
  const href = URL.createObjectURL(new Blob([minted.join('\n'), '\n'], { type: 'text/plain' }));
  el('a', { href, download: `${format.name.toLowerCase().replaceAll(' ', '-')}.txt` }).click();
  URL.revokeObjectURL(href);
}

export function startMint(): void {
  const run = (isSubmitted = false) => attempt(byId('mint-problem'), () => mint(isSubmitted));
  const chip = (each: typeof format) => {
    const choose = () => {
      format = each;
      run();
    };
    return choice('format', each === format, choose, each.name);
  };
  byId('mint-local').append(...LOCAL.map(chip));
  byId('mint-leased').append(...LEASED.map(chip));
  onSubmit(form, () => run(true));
  copies(byId('mint-copy'), () => minted.join('\n'));
  byId('mint-download').onclick = download;
  run();
}
