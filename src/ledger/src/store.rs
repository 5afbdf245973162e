use std::ops::RangeInclusive;

use super::entry::{Entry, Extent};
use super::journal::Receipt;
use super::state::State;
use crate::definition::Pool;
use crate::series::register::Register;
use mintid::Result;

/// How far one worker ID has been leased.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mark {
    /// The end of its last window.
    pub until_ms: u64,
    /// Whose quota that window counts against.
    pub subject: Option<String>,
    /// Whether it was raised to a ceiling in the journal, and not by a lease.
    pub is_jump: bool,
}

/// A coordinator's durable storage: lookups and writes, with no rule in them.
///
/// No reply may leave before the writes that came before it are durable.
pub trait Store {
    /// The state, if the source has been defined.
    fn state(&mut self) -> Result<Option<State>>;
    /// Replaces the state. It is the first write that a store ever gets.
    fn set_state(&mut self, state: &State) -> Result<()>;

    /// The stripe's note of its record in the journal, if it has one.
    fn receipt(&mut self) -> Result<Option<Receipt>>;

    /// Replaces or removes that note.
    fn set_receipt(&mut self, receipt: Option<&Receipt>) -> Result<()>;

    /// A worker's mark, if it has ever been leased.
    fn mark(&mut self, worker: u32) -> Result<Option<Mark>>;
    /// Replaces a worker's mark.
    fn set_mark(&mut self, pool: Pool, worker: u32, mark: &Mark) -> Result<()>;
    /// Gives each worker from `first` through `last` whose mark is lower, or who has none, this mark as a jump.
    fn raise_marks(&mut self, pool: Pool, first: u32, last: u32, until_ms: u64) -> Result<()>;
    /// Puts each mark in the pool whose range has its worker ID, or else in none.
    fn regroup(&mut self, pools: &[RangeInclusive<u64>; 2]) -> Result<()>;

    /// The first `limit` marks of the workers from `first` through `last`, in order.
    fn marks(&mut self, first: u32, last: u32, limit: u32) -> Result<Vec<(u32, Mark)>>;
    /// The worker of `pool` with the lowest mark, in O(log n).
    fn lowest_mark(&mut self, pool: Pool) -> Result<Option<(u32, Mark)>>;
    /// How many marks of `pool` lie in `(after_ms, through_ms]`.
    fn count_marks(&mut self, pool: Pool, after_ms: u64, through_ms: u64) -> Result<u64>;
    /// The highest `limit` marks of `pool` that lie in `(after_ms, through_ms]`, highest first.
    fn highest_marks(&mut self, pool: Pool, after_ms: u64, through_ms: u64, limit: u32) -> Result<Vec<(u32, Mark)>>;
    /// How many of a subject's marks in `pool` lie in `(after_ms, through_ms]`, and the lowest of those.
    fn subject_marks(
        &mut self,
        pool: Pool,
        subject: &str,
        after_ms: u64,
        through_ms: u64,
    ) -> Result<(u64, Option<u64>)>;

    /// How many numbers a subject has leased in the period that starts at `period_ms`.
    fn usage(&mut self, period_ms: u64, subject: &str) -> Result<u64>;
    /// Replaces that figure, and forgets every earlier period.
    fn set_usage(&mut self, period_ms: u64, subject: &str, used: u64) -> Result<()>;

    /// Adds to the history of `pool`, and forgets all but its last `keep` entries.
    fn remember(&mut self, pool: Pool, entry: &Entry, extent: Extent, keep: u32) -> Result<()>;
    /// How many entries the history has ever had.
    fn count_history(&mut self) -> Result<u64>;
    /// The last `limit` entries of `pool`, newest first: of those whose extent covers `within`, if that is given.
    fn history(&mut self, pool: Pool, within: Option<Extent>, limit: u32) -> Result<Vec<Entry>>;
    /// The last `limit` entries of the offline pool that have this subject, newest first.
    fn reserves(&mut self, subject: &str, limit: u32) -> Result<Vec<Entry>> {
        let entries = self.history(Pool::Offline, None, u32::MAX)?;
        Ok(entries.into_iter().filter(|entry| entry.subject == subject).take(limit as usize).collect())
    }

    /// The register. Only a series needs one.
    fn register(&mut self) -> Result<&mut dyn Register>;
}

/// Stores `new` in place of `old`, unless they are the same.
pub(super) fn replace_state(store: &mut impl Store, old: Option<&State>, new: &State) -> Result<()> {
    debug_assert!(old.is_none_or(|old| new.covers(old)), "a mark fell from {old:?} to {new:?}");
    if old == Some(new) { Ok(()) } else { store.set_state(new) }
}
