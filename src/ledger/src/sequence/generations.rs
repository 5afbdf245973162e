//! Ending one set of stripes and starting the next above it.

use crate::definition::check_stripes;
use crate::definition::{Kind, Sequence};
use crate::state::{Counter, Record, Tally};
use mintid::{Error, MAX_ID, Result};

/// The next generation's record. `tallies` are those of all the old stripes, each sealed.
pub fn next_generation(
    record: &Record,
    source: &Sequence,
    count: u32,
    tallies: &[Tally],
    skip: u64,
    now_ms: u64,
) -> Result<Record> {
    check_stripes(count)?;
    let is_sealed = |stripe| {
        tallies
            .iter()
            .any(|tally| tally.stripe == stripe && tally.counter.sealed && tally.generation >= record.generation)
    };
    Error::require((0..source.stripes).all(is_sealed), "every old stripe must be sealed first")?;

    let mut opening = Counter::above(tallies.iter().map(|tally| tally.counter), source.stripes, count);
    opening.raise(opening.mark.saturating_add(skip).min(MAX_ID + 1));
    Ok(Record {
        kind: Kind::Sequence(Sequence { stripes: count, ..source.clone() }),
        generation: tallies.iter().map(|tally| tally.generation).max().unwrap_or(0) + 1,
        opening,
        starts: Vec::new(),
        unconfirmed: count > 1,
        // No stripe serves under an earlier definition any more.
        past_caps: record.past_caps.confirmed(now_ms),
        ..record.clone()
    })
}
