//! A lease as the history keeps it.

use serde::{Deserialize, Serialize};

use crate::stored::LeaseV1;
use mintid::{Run, Segment, Window};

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

impl Granted {
    /// The IDs of both as one, if no other ID lies between them.
    pub(crate) fn join(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Snowflake(one), Self::Snowflake(other)) => {
                let (from_ms, until_ms) = (one.from_ms.min(other.from_ms), one.until_ms.max(other.until_ms));
                let meets =
                    one.worker == other.worker && one.from_ms <= other.until_ms && other.from_ms <= one.until_ms;
                meets.then_some(Self::Snowflake(Window { from_ms, until_ms, ..one }))
            }
            (Self::Sequence(one), Self::Sequence(Segment { run: other, .. })) => {
                let (low, high) = if one.run.first <= other.first { (one.run, other) } else { (other, one.run) };
                let meets = low.step == high.step && Run { count: low.count + 1, ..low }.holds(high.first);
                let count = low.count.max((high.highest() - low.first) / low.step + 1);
                meets.then_some(Self::Sequence(Segment { run: Run { count, ..low }, ..one }))
            }
            _ => None,
        }
    }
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
