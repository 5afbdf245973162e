//! Bringing back a source that has forgotten what it granted.
//!
//! # Why a restored source repeats nothing
//!
//! All that is known of a source is of two kinds. A *sighting* says that at least this much was given out: a backup, the
//! note of an earlier restore, a stripe that has survived, a copied folder. A *bound* says that no more than this was: the
//! journal, the operator's word, or for Snowflakes the clock. However recent a sighting is, it bounds nothing.
//!
//! 1. **A source resumes only with a bound**, and then above every sighting and every bound. A skip counts from the highest
//!    sighting.
//! 2. **A sighting above a bound disproves it.** The source stays paused until it gets another.
//! 3. **What a restore still owes is stored in the source**, in the write that pauses it: a bound, and the rows of each
//!    file that it has begun with. Nothing else releases it, so a restore may be cut off at any step.
//! 4. **Marks only rise.** So evidence that comes in several runs, in any order, ends at least as high as if it came at once.
//!
//! # The machine
//!
//! ```text
//! serving ── begin ──> restoring { needs a bound?, owes the rows of which files? } ── finish ──> serving
//!                        ^                 │   rows, or begin with more evidence       once it needs and owes nothing
//!                        └─────────────────┘
//! ```
//!
//! `machine` decides each `begin`, with no I/O. [`Ownership`](crate::journal::Ownership) takes the journal over before the
//! first, and lets the server grant after the last. The command line and the simulator do what each answer asks.

mod evidence;
pub(crate) mod machine;
pub(crate) mod rows;
mod snapshot;
mod survey;

pub(crate) use self::evidence::{ANY_BACKUP, LastRestore, Restoring};
pub use self::evidence::{Backup, Evidence, FolderCopy, Restore, Words};
pub use self::machine::{Outcome, Reopening};
pub use self::rows::Rows;
pub use self::snapshot::{Count, Snapshot};
pub(crate) use self::survey::{States, Survey};
