//! A lease as the history keeps it.

use serde::{Deserialize, Serialize};

use crate::stored::LeaseV1;
use mintid::{Segment, Window};

/// A lease that was granted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "LeaseV1", try_from = "LeaseV1")]
pub struct Entry {
    /// What was granted.
    pub granted: Granted,
    /// The token's subject, or `admin` or `isolate`.
    pub subject: String,
    /// `token`, `admin` or `isolate`, since a token's subject may be any word.
    pub via: String,
    /// Whether it was asked for as a reserve.
    pub offline: bool,
    /// When it was granted.
    pub at_ms: u64,
}

/// A lease without what all of a source's leases share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Granted {
    /// A window of a Snowflake source.
    Snowflake(Window),
    /// A segment of a sequence.
    Sequence(Segment),
}

/// What a store can search by: a span of one worker's time, or of a sequence's numbers under worker 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// The worker ID.
    pub worker: u32,
    /// The first millisecond or number.
    pub low: u64,
    /// The last one.
    pub high: u64,
}
