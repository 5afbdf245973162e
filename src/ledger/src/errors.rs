//! Refusals that several parts of the ledger share.

use crate::definition::{Kind, Region};
use mintid::{Code, Error};

/// The error for a name that no source has.
pub fn unknown_source() -> Error {
    Error::new(Code::UnknownSource, "no source has that name")
}

/// The error for a lease on a strict sequence.
pub fn strict_source() -> Error {
    Error::new(Code::StrictSource, "a strict sequence grants no leases: ask it for IDs")
}

/// The error for a stripe that is known to have had storage, and has none.
pub fn lost_stripe(stripe: u32) -> Error {
    let stripe =
        Region::of_stripe(stripe).map_or_else(|| format!("stripe {stripe}"), |region| format!("region {region}"));
    let message = format!(
        "the source has lost the storage of {stripe}, and would repeat IDs if that started afresh: \
         run mintid restore"
    );
    Error::new(Code::Conflict, message)
}

/// The error for an operation that belongs to another kind of source.
pub fn not_for(kind: &Kind) -> Error {
    let hint = match kind {
        Kind::Series(_) => ", which numbers documents: use series().issue(), mintid issue or POST …/numbers",
        _ => "",
    };
    Error::new(Code::Conflict, format!("that does not apply to a {} source{hint}", kind.name()))
}

pub(super) fn interrupted() -> Error {
    Error::new(Code::Unavailable, "the source is being restriped or changed; try again").retry_after(100)
}
