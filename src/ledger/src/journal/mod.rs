//! The journal: a record, away from the stripes' own storage, of how far each of them may have gone.
//!
//! # Why no ID is granted twice
//!
//! It is the ledger's one rule a level up. A stripe takes room from the journal as a holder takes a lease from a stripe.
//!
//! 1. **A stripe grants only below a ceiling that it has stored itself.** It writes its record by compare-and-swap, and
//!    uses the new ceiling once it knows that the write has happened. So the record bounds all that was ever granted.
//! 2. **A stripe that finds a record it did not write jumps above that ceiling** before it writes one of its own. So two
//!    stripes that write in turn, on a lost server and its heir or on two copies of one, have room that never overlaps.
//! 3. **Storage is believed only as far as it can be checked.** A stripe that wakes in another boot than the one that
//!    raised its ceiling jumps too, since its file may have gone back below it. The exception is a *closed* record that
//!    the file itself remembers writing: nothing is granted under one, so nothing can have been forgotten.
//! 4. **A ceiling comes down only when a record is closed**, after the stripe has stopped using it, and only to its marks.
//! 5. **Nobody hears of a generation or a seal that is not in the journal.** So the stripes of a source agree on who has
//!    which numbers and worker IDs, whichever of them lose their storage.
//! 6. **A series' entry is in the journal before it is in the register.** Batch n + 1 is made from a register that holds
//!    batches 1 to n, and is written only if absent. So every server replays one history, and a loser has shown nothing.
//!
//! None of this rests on a clock, nor on who owns the journal. Ownership only stops a server that has been replaced, and
//! keeps one from using another's journal by mistake. What it does rest on is that the journal keeps its word on
//! conditional writes, that the journal and the storage do not go back together, and that storage does not go back within
//! one boot.
//!
//! | File | Has |
//! | --- | --- |
//! | `stripe` | A ledger behind a journal: which commands wait for it |
//! | `record` | Reading, adopting and writing a stripe's record |
//! | `ceiling` | How far ahead a ceiling goes |
//! | `batches` | A series' entries |
//! | `ownership` | The server's record: joining, takeover and attaching |
//! | `store` | The few things that a host supplies |

mod batches;
pub(crate) mod ceiling;
pub(crate) mod errors;
mod ownership;
mod record;
mod store;
mod stripe;

pub use self::ceiling::JournalUse;
pub use self::ownership::{Ownership, Standing};
pub use self::store::{Host, Identity, JournalStore, Object, has_source, list_sources, stripe_of_key};
pub use self::stripe::Stripe;
pub use crate::stored::journal::{Membership, Receipt, ServerRecord};
