use serde::{Deserialize, Serialize};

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

    /// How each of `new_stripes` starts, after `old_stripes` that had these counters.
    pub fn above(counters: impl IntoIterator<Item = Self>, old_stripes: u32, new_stripes: u32) -> Self {
        let highest = Self::highest(counters);
        // The busiest stripe sets the new start, so the day is charged as if all had kept up with it.
        let charged = highest.granted_that_day.saturating_mul(old_stripes.into()).min(MAX_ID);
        Self { granted_that_day: charged.div_ceil(new_stripes.into()), ..highest }
    }

    pub fn raise(&mut self, mark: u64) {
        self.mark = self.mark.max(mark);
    }
}
