//! Ending one set of stripes and starting the next above it.

use crate::definition::check_stripes;
use crate::definition::{Kind, Sequence};
use crate::state::{Counter, Record, Tally};
use mintid::{Error, Result};

/// The next generation's record. `tallies` are those of all the old stripes, each sealed.
pub fn next_generation(record: &Record, source: &Sequence, count: u32, tallies: &[Tally]) -> Result<Record> {
    check_stripes(count)?;
    let is_sealed = |stripe| {
        tallies
            .iter()
            .any(|tally| tally.stripe == stripe && tally.counter.sealed && tally.generation >= record.generation)
    };
    Error::require((0..source.stripes).all(is_sealed), "every old stripe must be sealed first")?;

    let opening = Counter::above(tallies.iter().map(|tally| tally.counter), source.stripes, count);
    Ok(Record {
        kind: Kind::Sequence(Sequence { stripes: count, ..source.clone() }),
        generation: tallies.iter().map(|tally| tally.generation).max().unwrap_or(0) + 1,
        opening,
        starts: Vec::new(),
        unconfirmed: count > 1,
        ..record.clone()
    })
}
