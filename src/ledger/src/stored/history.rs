//! A lease in a stripe's history.

use mintid::internal::Decimal;
use mintid::{Error, Result, Run, Segment, Window};
use serde::{Deserialize, Serialize};

use crate::entry::{Entry, Granted};

/// Its keys are also those of the route that lists leases.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct LeaseV1 {
    kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    worker: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    first: Option<Decimal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stripe: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    generation: Option<u32>,
    subject: String,
    via: String,
    offline: bool,
    at: u64,
}

impl From<Entry> for LeaseV1 {
    fn from(Entry { granted, subject, via, offline, at_ms }: Entry) -> Self {
        let common = Self { subject, via, offline, at: at_ms, ..Self::default() };
        match granted {
            Granted::Snowflake(Window { worker, from_ms, until_ms }) => Self {
                kind: "snowflake".into(),
                worker: Some(worker),
                from: Some(from_ms),
                until: Some(until_ms),
                ..common
            },
            Granted::Sequence(Segment { run, stripe, generation }) => Self {
                kind: "sequence".into(),
                first: Some(Decimal(run.first)),
                count: Some(run.count),
                step: Some(run.step),
                stripe: Some(stripe),
                generation: Some(generation),
                ..common
            },
        }
    }
}

impl LeaseV1 {
    fn granted(&self) -> Option<Granted> {
        if self.kind == "snowflake" {
            return Some(Granted::Snowflake(Window {
                worker: self.worker?,
                from_ms: self.from?,
                until_ms: self.until?,
            }));
        }
        let run = Run { first: self.first?.0, count: self.count?, step: self.step? };
        Some(Granted::Sequence(Segment { run, stripe: self.stripe?, generation: self.generation? }))
    }
}

impl TryFrom<LeaseV1> for Entry {
    type Error = Error;

    fn try_from(stored: LeaseV1) -> Result<Self> {
        let granted = stored.granted().ok_or_else(|| Error::invalid("the lease lacks a key of its kind"))?;
        Ok(Self { granted, subject: stored.subject, via: stored.via, offline: stored.offline, at_ms: stored.at })
    }
}
