//! What a stripe keeps in its one row.

mod counter;
mod generation;
mod record;

use serde::{Deserialize, Serialize};

pub use self::counter::{Counter, Tally};
pub use self::record::{Record, Switch};
use crate::stored::StateV3;

/// All that a coordinator keeps in one row. A store keeps it whole and does not look inside.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "StateV3", from = "StateV3")]
pub struct State {
    pub(super) record: Record,
    pub(super) counter: Counter,
    pub(super) pools: [PoolState; 2],
    pub(super) log: LogPosition,
    /// Whether the store has yet to get the marks that the record hands to this stripe.
    pub(super) lacks_marks: bool,
}

/// How much of the journal a series' register holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct LogPosition {
    pub batches: u64,
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct PoolState {
    /// The pool's first this many worker IDs all have a mark.
    pub marked: u64,
    /// A mark for all workers at once, which a restore by the clock raises.
    pub floor_ms: u64,
}

impl State {
    /// The source as this stripe knows it.
    pub fn into_record(self) -> Record {
        self.record
    }

    /// Whether this stripe grants to anyone.
    pub(super) fn serves(&self, stripe: u32) -> bool {
        self.tally(stripe).serves() && self.record.admit(None).is_ok()
    }

    /// A stripe at the start of the record's generation. What it has spent before stays spent.
    pub(super) fn opening(record: Record, stripe: u32, old: Option<&Self>) -> Self {
        let mut counter = record.opening_of(stripe);
        counter.raise(old.map_or(0, |old| old.counter.mark));
        let (pools, log) = old.map(|old| (old.pools, old.log)).unwrap_or_default();
        Self { counter, pools, log, lacks_marks: record.hands_marks_on(), record: record.clone() }.under(record)
    }

    /// The stripe under a later record of the same generation.
    pub(super) fn under(mut self, record: Record) -> Self {
        for (pool, floor_ms) in self.pools.iter_mut().zip(record.floors) {
            pool.floor_ms = pool.floor_ms.max(floor_ms);
        }
        Self { record, ..self }
    }

    pub(super) fn floors(&self) -> [u64; 2] {
        self.pools.map(|pool| pool.floor_ms)
    }

    pub(super) fn tally(&self, stripe: u32) -> Tally {
        let waiting = stripe > 0 && self.record.unconfirmed;
        let Record { generation, revision, .. } = self.record;
        Tally { stripe, generation, revision, counter: self.counter, waiting, workers: Vec::new() }
    }

    /// Whether all that `old` has spent is spent here too.
    pub(super) fn covers(&self, old: &Self) -> bool {
        self.counter.mark >= old.counter.mark
            && self.record.generation >= old.record.generation
            && self.record.skips.len() >= old.record.skips.len()
            && self.pools.iter().zip(&old.pools).all(|(new, old)| new.floor_ms >= old.floor_ms)
    }
}
