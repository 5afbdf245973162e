use std::collections::BTreeMap;

use super::snapshot::Snapshot;
use crate::state::{Record, State};

/// What each stripe has stored, if anything.
pub type States = BTreeMap<u32, State>;

/// A source as its stripes have it.
pub struct Survey {
    pub states: States,
    /// The record of stripe 0, or else the latest that another stripe has.
    pub record: Option<Record>,
    /// The first stripe that has lost its storage.
    pub lost: Option<u32>,
}

impl Survey {
    pub fn new(states: States, is_listed: bool) -> Self {
        let first = states.get(&0).map(|state| &state.record);
        let latest = || states.values().map(|state| &state.record).max_by_key(|record| record.age());
        let record = first.or_else(latest).cloned();
        let lost = match first {
            None => (is_listed || record.is_some()).then_some(0),
            Some(record) if record.unconfirmed => None,
            Some(record) => record.members().into_iter().find(|stripe| !states.contains_key(stripe)),
        };
        Self { states, record, lost }
    }

    pub fn snapshot(&self, at_ms: u64) -> Option<Snapshot> {
        self.record.as_ref().map(|record| Snapshot::new(record, &self.states, at_ms))
    }

    /// The record, unless a stripe is lost.
    pub fn whole(&self) -> Option<&Record> {
        self.record.as_ref().filter(|_| self.lost.is_none())
    }
}
