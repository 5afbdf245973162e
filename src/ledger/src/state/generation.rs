//! Ending one set of stripes, and starting the next above it.
//!
//! Each old stripe is sealed, and says how far it had got. The next record carries that to every new stripe: one mark for a
//! sequence, and for a Snowflake source the marks of its worker IDs. So a number or a worker ID changes stripe only once its
//! old stripe grants no more, and goes on above all that was granted there.

use mintid::{Error, Result};

use super::{Counter, Record, State, Tally};
use crate::definition::{Kind, Pool, Region};
use crate::snowflake::spans;

impl State {
    /// Stripe 0's next record, divided as `wanted` is. `tallies` are those of all the old stripes, each sealed.
    pub(crate) fn next_generation(&self, wanted: &Kind, tallies: &[Tally], now_ms: u64) -> Result<Record> {
        let old = &self.record;
        // A stripe of an earlier generation has been counted into this one.
        let current = tallies.iter().filter(|tally| tally.generation >= old.generation);
        let is_sealed = |stripe| current.clone().any(|tally| tally.stripe == stripe && tally.counter.sealed);
        Error::require(old.members().into_iter().all(is_sealed), "every old stripe must be sealed first")?;

        let kind = old.kind.clone().divided_as(wanted);
        // Another change may have come since this one was checked.
        kind.check_change(&old.kind).and(kind.check_parts(old.location))?;

        let [online_ms, offline_ms] = self.floors();
        let mut record = Record {
            kind,
            opening: Counter::sum(current.map(|tally| tally.counter)),
            starts: Vec::new(),
            // Online worker IDs may become offline ones.
            floors: [online_ms, offline_ms.max(online_ms)],
            ..old.clone()
        };
        record.unconfirmed = record.members().len() > 1;
        record.wait_out_lost_leases();
        tallies.iter().for_each(|tally| record.rise_above(tally, now_ms));
        Ok(record)
    }
}

impl Record {
    /// Makes a generation that has not begun start above a sealed stripe.
    pub(crate) fn rise_above(&mut self, sealed: &Tally, now_ms: u64) {
        self.generation = self.generation.max(sealed.generation + 1);
        self.opening.raise(sealed.counter.mark);
        self.workers = spans::merge(&self.workers, &sealed.workers, now_ms);
        self.past_regions.extend(Region::of_stripe(sealed.stripe));
    }

    /// Raises each pool's floor above any window that a lost server can have granted under this definition.
    pub(crate) fn wait_out_lost_leases(&mut self) {
        let (Kind::Snowflake(source), Some(lost_ms)) = (&self.kind, self.clock_bound_ms) else { return };
        for (floor_ms, pool) in self.floors.iter_mut().zip(Pool::BOTH) {
            let end_ms = source.horizon_ms(pool).map(|horizon_ms| source.layout.tick_at_or_after(lost_ms + horizon_ms));
            *floor_ms = end_ms.unwrap_or(0).max(*floor_ms);
        }
    }

    /// Whether a stripe's worker IDs may have been another's, or in another pool.
    pub(crate) fn hands_marks_on(&self) -> bool {
        matches!(self.kind, Kind::Snowflake(_)) && self.generation > 0
    }

    /// How a stripe of this generation starts.
    pub(crate) fn opening_of(&self, stripe: u32) -> Counter {
        let part = self.part(stripe);
        Counter {
            mark: self.opening.mark.max(self.starts.get(part.index as usize).copied().unwrap_or(0)),
            granted_that_day: part.share(self.opening.granted_that_day),
            ..self.opening
        }
    }
}
