import { MintError } from '../../error.ts';
import { isProof, spanOf } from '../../proof.ts';
import type { SourceReply, SourceRequest, Transport } from '../transport.ts';
import type { Change, StoredRecord } from './record.ts';

/** How many proofs of spent leases are kept, for IDs that have just been minted. */
const SPARE = 8;

const WHY_UNPROVED = {
  earlier: 'an earlier release of mintid leased this reserve',
  unsigned: 'the server signed none: it needs MINTID_TOKEN_KEY, and a release of mintid that has proofs',
};

type Held = { proofs: string[]; unproved: StoredRecord['unproved'] };

/** A top-up's reply, and how much stock there was before it. */
type TopUp = { body: { proof?: unknown; earlierProofs?: unknown }; left: number };

const listed = (proofs: unknown) => (Array.isArray(proofs) ? proofs.filter(isProof) : []);

function heldIn({ proofs, unproved, windows, runs }: StoredRecord = {}): Held {
  const isOld = !proofs && (windows || runs?.latest.length);
  return { proofs: listed(proofs), unproved: isOld ? 'earlier' : unproved };
}

/** Stock is spent oldest first, so the newest proofs whose sizes add up to it are the ones that it needs. */
function add({ proofs, unproved }: Held, { body: { proof, earlierProofs }, left }: TopUp): Held {
  if (!isProof(proof)) return { proofs, unproved: 'unsigned' };
  const fresh = [proof, ...listed(earlierProofs)];
  const spans = fresh.map(spanOf);
  let spare = SPARE;
  const kept = proofs.filter((old) => {
    const { first, last, step, size } = spanOf(old);
    const isWanted = left > 0 || spare-- > 0;
    left -= size;
    return isWanted && !spans.some((span) => span.step === step && span.has(first) && span.has(last));
  });
  return { proofs: [...fresh, ...kept], unproved: earlierProofs ? undefined : unproved };
}

/** Where the next slice starts. */
const frontOf = (record?: StoredRecord) => record?.windows?.cursorMs ?? record?.runs?.queue[0]?.first;

/** A reserve's proofs. They come with its top-ups, and are stored in the same write as their leases. */
export class Proofs {
  /** In the store as it was last seen, or else all that there are. */
  #held = heldIn();
  /** Those that were stored when this tab took its latest slices, which other tabs may since have dropped. */
  #ofSlices: string[] = [];
  #unstored: TopUp | undefined;
  readonly #isStored: boolean;

  constructor(isStored: boolean) {
    this.#isStored = isStored;
  }

  /** Sends a top-up, when `left` is in stock. It asks in the query, because an earlier server refuses unknown keys. */
  async post(transport: Transport, request: SourceRequest, left: number): Promise<SourceReply> {
    const { proofs, unproved } = this.#held;
    const query = `&proof=1${proofs[0] ? `&extend=${proofs[0]}` : ''}${unproved ? '&earlier=true' : ''}`;
    const reply = await transport.post({ ...request, path: request.path + query });
    const topUp = { body: Object(reply.body), left };
    if (this.#isStored) this.#unstored = topUp;
    else this.#held = add(this.#held, topUp);
    return reply;
  }

  /** Makes a transaction keep the proofs. Like its lease, a top-up's proof is offered to one transaction only. */
  around(change: Change): Change {
    const topUp = this.#unstored;
    this.#unstored = undefined;
    return (record) => {
      // First, since it refuses a record that is damaged or of a newer release.
      const changed = change(record);
      this.#held = heldIn(record);
      if (!changed) {
        this.#unstored ??= topUp;
        return undefined;
      }
      if (topUp) this.#held = add(this.#held, topUp);
      const { proofs } = this.#held;
      if (!frontOf(changed) || frontOf(changed) !== frontOf(record)) {
        this.#ofSlices = [...new Set([...proofs, ...this.#ofSlices])].slice(0, proofs.length + SPARE);
      }
      return { ...changed, ...(topUp ? this.#held : { proofs: record?.proofs, unproved: record?.unproved }) };
    };
  }

  find(id: bigint): string | undefined {
    return [...this.#held.proofs, ...this.#ofSlices].find((proof) => spanOf(proof).has(id));
  }

  /** The error for an ID that `find` has nothing for. */
  lacks(id: bigint): MintError {
    const why = this.#held.unproved && WHY_UNPROVED[this.#held.unproved];
    return why
      ? new MintError('unavailable', `${id} has no proof yet, as ${why}. Proofs come with the next top-up`)
      : new MintError('not_found', `this reserve has no proof of ${id}; ask for one just after it mints the ID`);
  }
}
