// Noticing that the data folder is a copy. No copy can keep the time at which a file came into being, so the server keeps
// making a file anew and noting that time in the stamp.
import { createHash, randomUUID } from 'node:crypto';
import { existsSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { syncFolder } from '../../sync-folder.ts';
import { UNIQUE_KEY } from './workerd.ts';

const STAMP = 'stamp.json';
/** They take turns, so that the stamp names one that is whole, whenever a crash comes. */
const WITNESSES = ['stamp.a', 'stamp.b'];
export const DEFAULT_JOURNAL = 'journal';

interface Stamp {
  at: number;
  witness: string;
  born: string | undefined;
  /** Absent until the folder has been served with a journal. */
  server?: string;
}

export interface Copy {
  /** When the original was last served from. */
  at: number;
  /** Tells this copy from any other. */
  id: string;
}

/** Linux's birth time outlasts a `chown`, which containers do at each start. Elsewhere a copy can keep it. */
function birthOf(file: string): string | undefined {
  const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
  // A copy on Windows can keep every time, but gets another file ID.
  if (stats && process.platform === 'win32') return `${stats.ino}/${stats.ctimeNs}`;
  return stats && String((process.platform === 'linux' && stats.birthtimeNs) || stats.ctimeNs);
}

/** One that is damaged counts as missing. */
function readStamp(folder: string): Stamp | undefined {
  try {
    const stamp: Stamp = JSON.parse(readFileSync(join(folder, STAMP), 'utf8'));
    return Number.isSafeInteger(stamp.at) && WITNESSES.includes(stamp.witness) ? stamp : undefined;
  } catch {
    return undefined;
  }
}

function findCopy(folder: string, stamp: Stamp | undefined): Copy | undefined {
  if (stamp && birthOf(join(folder, stamp.witness)) === stamp.born) return undefined;
  if (stamp) return { at: stamp.at, id: `${stamp.at}/${birthOf(join(folder, STAMP))}` };
  // The first release left no stamp. Any later one left more than that file.
  const trace = [STAMP, ...WITNESSES, DEFAULT_JOURNAL].map((name) => join(folder, name)).find(existsSync);
  if (!trace || !existsSync(join(folder, UNIQUE_KEY))) return undefined;
  return { at: Math.floor(statSync(trace).mtimeMs), id: `unstamped/${birthOf(trace)}` };
}

/** A data folder's stamp, for as long as a server runs on it. */
export class Stamper {
  readonly copy: Copy | undefined;
  /** Who the server is. A copy is another server. */
  readonly server: string;
  readonly hasHadJournal: boolean;
  readonly #folder: string;
  #fingerprint: string;
  #stamping: Promise<unknown> = Promise.resolve();

  constructor(folder: string) {
    const stamp = readStamp(folder);
    this.copy = findCopy(folder, stamp);
    const heir = this.copy && createHash('sha256').update(`${stamp?.server} ${this.copy.id}`).digest('hex');
    this.server = heir ?? stamp?.server ?? randomUUID();
    this.hasHadJournal = stamp?.server !== undefined;
    this.#folder = folder;
    this.#fingerprint = this.#takeFingerprint();
  }

  #takeFingerprint(): string {
    const [folder, stamp] = ['.', STAMP].map((name) => statSync(join(this.#folder, name), { throwIfNoEntry: false }));
    return [folder?.ino, stamp?.ino, stamp?.mtimeMs].join();
  }

  /** Throws once the folder has been removed, swapped for another, or had a copy unpacked over it. */
  check(): void {
    if (this.#takeFingerprint() === this.#fingerprint) return;
    throw new Error(`${this.#folder} is no longer the folder that the server started on; start the server again`);
  }

  /** Replaces both witnesses, so that a backup that is unpacked over this folder does not find its own. Calls take turns. */
  stamp(): Promise<void> {
    const stamped = this.#stamping.then(() => this.#stampNow());
    this.#stamping = stamped.catch(() => {});
    return stamped;
  }

  async #stampNow(): Promise<void> {
    const [folder, server] = [this.#folder, this.server];
    for (const witness of readStamp(folder)?.witness === WITNESSES[0] ? WITNESSES.toReversed() : WITNESSES) {
      const at = Date.now();
      this.#replace(witness, `${at}\n`);
      await syncFolder(folder);
      this.#replace(STAMP, `${JSON.stringify({ at, witness, born: birthOf(join(folder, witness)), server })}\n`);
      this.#fingerprint = this.#takeFingerprint();
      await syncFolder(folder);
    }
  }

  /** It checks each time, since a folder that was swapped in meanwhile must not get this one's stamp. */
  #replace(name: string, text: string): void {
    this.check();
    const draft = join(this.#folder, 'stamp.new');
    writeFileSync(draft, text, { flush: true });
    renameSync(draft, join(this.#folder, name));
  }
}
