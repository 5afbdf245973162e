//! The promise of a series, checked from what callers were told and what the register shows.

use std::collections::{BTreeMap, BTreeSet};

use mintid_ledger::series::Entry;

use crate::{Rule, Violation};

#[derive(Default)]
pub struct Oracle {
    /// What each key and ref was told, unless a restore has forgotten it since.
    told: BTreeMap<(String, String), Entry>,
    /// The ref that each key's text has ever gone to.
    refs_by_text: BTreeMap<(String, String), String>,
    /// The same for each key, period and number.
    refs_by_number: BTreeMap<(String, String, u64), String>,
    /// The jumps that the operator has asked for, by key, period and last number.
    pub advances: BTreeSet<(String, String, u64)>,
    pub has_restored: bool,
    pub violations: Vec<Violation>,
}

impl Oracle {
    pub fn require(&mut self, rule: Rule, holds: bool, detail: impl FnOnce() -> String) {
        if !holds && self.violations.iter().all(|violation| violation.rule != rule) {
            self.violations.push(Violation { rule, detail: detail() });
        }
    }

    pub fn answered(&mut self, entry: &Entry) {
        let (key, reference) = (entry.key.clone(), entry.reference.clone().unwrap_or_default());
        let first = self.told.entry((key.clone(), reference.clone())).or_insert_with(|| entry.clone()).clone();
        self.require(Rule::OneNumber, first == *entry, || format!("{first:?} became {entry:?}"));

        let text = (key.clone(), entry.text.clone().unwrap_or_default());
        let owners = [
            self.refs_by_text.entry(text).or_insert_with(|| reference.clone()).clone(),
            self.refs_by_number.entry((key, entry.period.clone(), entry.n.0)).or_insert(reference.clone()).clone(),
        ];
        self.require(Rule::Unique, owners.iter().all(|owner| *owner == reference), || {
            format!("{entry:?} had gone to {owners:?}")
        });
    }

    /// A restore with no log loses the refs that its backup lacks. Their numbers must still never repeat.
    pub fn forget_all_but(&mut self, kept: &[Entry]) {
        self.told.retain(|_, entry| kept.contains(entry));
    }

    /// Checks the whole register of a key.
    pub fn audit(&mut self, key: &str, start: u64, entries: &[Entry]) {
        for period in entries.chunk_by(|one, other| one.period == other.period) {
            let mut next = start;
            for entry in period {
                let first = entry.skipped_from.unwrap_or(entry.n).0;
                self.require(Rule::Dense, first == next, || format!("{next} is missing before {entry:?}"));
                let was_ordered = entry.skipped_from.is_none()
                    || self.advances.contains(&(key.to_owned(), entry.period.clone(), entry.n.0))
                    || (self.has_restored && entry.subject == "restore");
                self.require(Rule::Dense, was_ordered, || format!("nobody asked for the jump {entry:?}"));
                next = entry.n.0 + 1;
            }
        }
        let mut refs = BTreeSet::new();
        let twice = entries.iter().filter_map(|entry| entry.reference.as_ref()).find(|name| !refs.insert(*name));
        self.require(Rule::OneNumber, twice.is_none(), || format!("{twice:?} is in the register twice"));
        let missing = self.told.values().find(|entry| entry.key == key && !entries.contains(entry)).cloned();
        self.require(Rule::Dense, missing.is_none(), || format!("the register lacks {missing:?}"));
    }
}
