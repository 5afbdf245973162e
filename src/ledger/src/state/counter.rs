use serde::{Deserialize, Serialize};

use crate::stored::journal::Span;
use mintid::MAX_ID;

/// One stripe's progress.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Counter {
    /// Every position below this is spent. It only rises.
    pub mark: u64,
    pub sealed: bool,
    /// The latest UTC day in which anything was granted, and how many numbers.
    pub day: u64,
    pub granted_that_day: u64,
}

/// What a stripe reports of itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub(crate) stripe: u32,
    pub(crate) generation: u32,
    /// That of its copy of the record.
    #[serde(default)]
    pub(crate) revision: u32,
    pub(crate) counter: Counter,
    /// Whether it waits for its generation to be confirmed.
    #[serde(default)]
    pub(crate) waiting: bool,
    /// Once it is sealed: the marks of its online worker IDs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) workers: Vec<Span>,
}

impl Tally {
    pub(crate) fn serves(&self) -> bool {
        !self.counter.sealed && !self.waiting
    }
}

impl Counter {
    /// The day to charge, when the clock reads `day`. A step back over midnight starts no new day. A stored day that is
    /// further ahead came of a wrong clock, and counts as this one.
    pub fn today(&self, day: u64) -> u64 {
        if self.day == day + 1 { self.day } else { day }
    }

    pub fn granted_on(&self, day: u64) -> u64 {
        if self.day >= day { self.granted_that_day } else { 0 }
    }

    /// A counter that has spent as much as any of these, in all and on the latest day.
    pub fn highest(counters: impl IntoIterator<Item = Self>) -> Self {
        counters.into_iter().fold(Self::default(), |one, other| {
            let day = one.day.max(other.day);
            Self {
                mark: one.mark.max(other.mark),
                sealed: false,
                day,
                granted_that_day: one.granted_on(day).max(other.granted_on(day)),
            }
        })
    }

    /// A counter above all of these, that has granted on the latest day what they have together.
    pub fn sum(counters: impl IntoIterator<Item = Self> + Clone) -> Self {
        let highest = Self::highest(counters.clone());
        let granted = counters.into_iter().map(|counter| counter.granted_on(highest.day)).fold(0, u64::saturating_add);
        Self { granted_that_day: granted.min(MAX_ID), ..highest }
    }

    pub fn raise(&mut self, mark: u64) {
        self.mark = self.mark.max(mark);
    }
}
