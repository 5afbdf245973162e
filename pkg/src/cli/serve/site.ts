// Who a server is, by its folder and its journal.
import { realpathSync } from 'node:fs';
import { hostname } from 'node:os';
import { sep } from 'node:path';
import { setDamagedFilesAside } from './damage.ts';
import { isBucket, type JournalService, openJournal, serveJournal } from './journal.ts';
import { Stamper } from './stamp.ts';

export interface OpenSite {
  stamper: Stamper;
  journal: JournalService;
  /** Whether the folder or its journal is a copy, so that the server waits for a restore. */
  isCopy: boolean;
  /** To be called once it has had one. */
  noteRestored(): Promise<void>;
  /** What `pkg/src/worker/site.ts` reads. */
  describe(boot: string): string;
}

/** `data` must be locked. `place` is the journal's. */
export async function openSite(data: string, place: string): Promise<OpenSite> {
  const stamper = new Stamper(data);
  setDamagedFilesAside(data, stamper.hasHadJournal);
  // Before the journal's folder is made, which would pass for the trace of a lost stamp.
  if (!stamper.copy) await stamper.stamp();
  const journal = await serveJournal(await openJournal(place), () => stamper.check());

  // A journal that lies in the data folder gets into archives, and may be put to use without that folder.
  const ofJournal = isBucket(place) ? undefined : new Stamper(place);
  const hasJournal = Boolean(ofJournal && (ofJournal.copy || realpathSync(place).startsWith(realpathSync(data) + sep)));
  const stampJournal = async () => (hasJournal ? ofJournal?.stamp() : undefined);
  const copy = stamper.copy ?? ofJournal?.copy;
  if (!copy) await stampJournal();

  const site = {
    server: stamper.server,
    label: `${hostname()}:${data}`,
    copy: copy && JSON.stringify({ ...copy, hasJournal }),
    secret: journal.secret,
  };
  const describe = (boot: string) => JSON.stringify({ ...site, boot });
  return { stamper, journal, isCopy: copy !== undefined, noteRestored: stampJournal, describe };
}
