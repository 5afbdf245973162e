// The list of sources, and its search.
import type { Listing, Source } from 'mintid/admin';
import { arrange, byId, el, redraw, say } from '../lib/dom.ts';
import { choice, meter } from '../lib/widgets.ts';
import { counted, grouped } from '../lib/words.ts';
import { spentShare } from './detail.ts';

const SHOWN = 30;
const KINDS = { snowflake: 'Snowflakes', sequence: 'Sequence', series: 'Series' };

const search = byId<HTMLInputElement>('console-search');

interface Tile {
  element: HTMLElement;
  summary: HTMLElement;
}

export class SourceList {
  readonly #select: (name: string) => void;
  /** Kept, so that a refresh leaves the focus where it is. */
  readonly #tiles = new Map<string, Tile>();
  #sources: Listing[] = [];
  #selected: string | undefined;

  constructor(select: (name: string) => void) {
    this.#select = select;
    search.oninput = () => this.#draw();
  }

  show(sources: Listing[]): void {
    this.#sources = sources;
    this.#draw();
  }

  mark(selected: string | undefined): void {
    this.#selected = selected;
    this.#draw();
  }

  clear(): void {
    search.value = '';
    this.#tiles.clear();
    this.show([]);
  }

  /** Those that have a tile now. */
  get shown(): Listing[] {
    const matches = this.#matches();
    const isPinned = ({ name }: Listing) => name === this.#selected || name === this.#query;
    return matches.filter((source, index) => index < SHOWN || isPinned(source));
  }

  summarize(source: Source): void {
    const summary = this.#tiles.get(source.name)?.summary;
    const isSequence = source.kind === 'sequence';
    const state = source.state.retired ? 'retired' : source.state.paused && 'paused';
    const words = [KINDS[source.kind], isSequence && `${spentShare(source)} spent`, state];
    if (summary) redraw(summary, words.filter(Boolean).join(' · '), isSequence && meter(source.state.spent));
  }

  get #query(): string {
    return search.value.trim().toLowerCase();
  }

  #matches(): Listing[] {
    const query = this.#query;
    return this.#sources.filter(({ name }) => name.toLowerCase().includes(query));
  }

  #tile({ name, kind, retired }: Listing): HTMLElement {
    let tile = this.#tiles.get(name);
    if (!tile) {
      const summary = el('span', 'hint', KINDS[kind]);
      tile = { summary, element: choice('source', false, () => this.#select(name), el('strong', '', name), summary) };
      this.#tiles.set(name, tile);
    }
    if (retired && name !== this.#selected) say(tile.summary, `${KINDS[kind]} · retired`);
    (tile.element.firstChild as HTMLInputElement).checked = name === this.#selected;
    return tile.element;
  }

  #draw(): void {
    const [shown, matches] = [this.shown, this.#matches()];
    arrange(
      byId('console-sources'),
      shown.map((source) => this.#tile(source)),
    );
    const all = counted(this.#sources.length, 'source');
    const found = this.#query ? `${grouped(matches.length)} of ${all} match.` : `${all}.`;
    const rest = shown.length < matches.length ? ` ${shown.length} are shown; search for the others.` : '';
    say(byId('console-count'), found + rest);
  }
}
