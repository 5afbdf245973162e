//! What the Worker and a stripe of a series say to each other.

use serde::{Deserialize, Serialize};

use super::date::Date;
use super::register::{Place, Row};
use crate::request::Caller;
use mintid::internal::Decimal;
use mintid::{IssuedNumber, Result};

/// A message to the stripe that keeps a key. Keys and refs are normalised. Each may be lost, late or repeated.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the fields are those of a request, an entry or a place")]
pub enum Command {
    /// Send the number that each document has, and issue the next one if it has none.
    Issue { documents: Vec<Document>, caller: Caller },
    /// Never issue this number or a lower one.
    Advance(Place),
    /// Say which number would be issued next.
    Peek { key: String, period: String },
    /// Send the row that has this ref.
    Find { key: String, reference: String },
    /// Send the rows that have this ref, under any key.
    Search { reference: String, limit: u32 },
    /// Send rows, in order.
    Range { from: Place, through: Option<Place>, limit: u32 },
    /// List counters, in order.
    Keys { from: String, limit: u32 },
    /// Add these rows from a backup, where the register ends before them.
    Load(Vec<Row>),
}

/// A stripe's answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reply {
    /// Each document's number, already stored, or why it has none.
    Issued(Vec<Result<IssuedNumber>>),
    /// The number that would be issued next, unless the counter has reached its end.
    Next(Option<Decimal>),
    /// Rows, in order.
    Rows(Vec<Row>),
    /// Counters, in order.
    Keys(Vec<KeySummary>),
    /// How many rows could not be loaded, because the register has since used their number or ref in another way.
    Conflicts(u64),
}

/// What is to be numbered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Document {
    /// Whose counter.
    pub key: String,
    /// What names it within that key.
    #[serde(rename = "ref")]
    pub reference: String,
    /// What picks the period and fills in the format.
    pub date: Date,
}

/// A counter, and where its register ends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeySummary {
    /// The key.
    pub key: String,
    /// The period.
    pub period: String,
    /// The last number that was issued or jumped over in that period.
    pub last: Decimal,
    /// When that was.
    #[serde(rename = "at")]
    pub at_ms: u64,
}
