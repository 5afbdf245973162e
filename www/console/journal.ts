// How the server's journal stands, and what a source has in it.
import type { JournalHealth, Source } from 'mintid/admin';
import { type Child, el } from '../lib/dom.ts';
import { warning } from '../lib/widgets.ts';
import { counted, grouped, moment, sentence } from '../lib/words.ts';

const STATUSES: Record<JournalHealth['status'], string> = {
  ok: 'The journal has every source. If it is kept away from the data, a lost server can be restored from it.',
  filling: 'The journal is still being filled, and cannot restore a lost server yet.',
  unreachable: 'The journal is out of reach. Sources grant until their room is gone, and a series issues nothing.',
  refused: 'The server grants nothing.',
  none: 'There is no journal, so only a backup can restore this server. Bind a D1 database as MINTID_JOURNAL.',
};

export function journalHealth({ status, cause, owner }: JournalHealth): Child[] {
  const health = cause ? `${STATUSES[status]} ${sentence(cause)}` : STATUSES[status];
  return [
    status === 'ok' ? el('p', 'hint', health) : warning(health),
    owner !== null && el('p', 'hint', `Its owner is ${owner.label}, since ${moment(owner.since)}.`),
  ];
}

function room(source: Source): string {
  const { room, roomUntil } = source.state.journal ?? {};
  if (source.kind === 'series') return 'Each new number waits for a write there.';
  if (source.kind === 'sequence' && room) {
    return `Room below its ceiling: ${counted(room, 'number')}${source.state.stripes.length > 1 ? ' or more in each stripe' : ''}.`;
  }
  if (source.kind === 'snowflake' && roomUntil && roomUntil > source.state.now) {
    return `Room below its ceiling: until ${moment(roomUntil)}.`;
  }
  return 'No room below its ceiling, which its next lease raises.';
}

export function journalUse(source: Source): Child[] {
  const { journal } = source.state;
  if (!journal) return [];
  return [
    journal.behind && warning('The last change is in force, but is not in the journal yet.'),
    el('p', 'hint', `${grouped(Math.ceil(journal.bytes / 1_000))} kB in the journal. ${room(source)}`),
  ];
}
