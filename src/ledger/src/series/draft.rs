//! Rows that are not in the register yet, because they have to be in the journal first.

use std::collections::BTreeMap;

use mintid::Result;

use super::register::{Place, Row};
use crate::store::Store;

/// What some commands would add to a stripe.
#[derive(Debug, Default)]
pub(crate) struct Draft {
    rows: Vec<Row>,
    /// Where in `rows` each key has its refs, and the last row of each period.
    keys: BTreeMap<String, KeyIndex>,
    bytes: usize,
    /// What each subject has then used in a period.
    usage: BTreeMap<(u64, String), u64>,
}

#[derive(Debug, Default)]
struct KeyIndex {
    refs: BTreeMap<String, usize>,
    periods: BTreeMap<String, usize>,
}

impl Draft {
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn commit(self, store: &mut impl Store) -> Result<()> {
        self.usage.iter().try_for_each(|((period_ms, subject), used)| store.set_usage(*period_ms, subject, *used))?;
        if self.rows.is_empty() { Ok(()) } else { store.register()?.append_all(&self.rows) }
    }

    /// The row of a key that has this ref, if it is one of these.
    pub(super) fn find(&self, key: &str, reference: &str) -> Option<&Row> {
        Some(&self.rows[*self.keys.get(key)?.refs.get(reference)?])
    }
}

/// A stripe as it would be with a draft committed.
pub(super) struct Drafted<'a, S> {
    pub store: &'a mut S,
    pub draft: &'a mut Draft,
}

impl<S: Store> Drafted<'_, S> {
    pub fn usage(&mut self, period_ms: u64, subject: &str) -> Result<u64> {
        let drafted = self.draft.usage.get(&(period_ms, subject.to_owned())).copied();
        drafted.map_or_else(|| self.store.usage(period_ms, subject), Ok)
    }

    pub fn set_usage(&mut self, period_ms: u64, subject: &str, used: u64) {
        self.draft.usage.insert((period_ms, subject.to_owned()), used);
    }

    pub fn append(&mut self, row: Row) {
        let (at, index) = (self.draft.rows.len(), self.draft.keys.entry(row.entry.key.clone()).or_default());
        index.refs.extend(row.entry.reference.clone().map(|reference| (reference, at)));
        index.periods.insert(row.entry.period.clone(), at);
        self.draft.bytes += row.bytes();
        self.draft.rows.push(row);
    }

    pub fn find(&mut self, key: &str, reference: &str) -> Result<Option<Row>> {
        let drafted = self.draft.find(key, reference).cloned();
        drafted.map_or_else(|| self.store.register()?.find(key, reference), |row| Ok(Some(row)))
    }

    /// The number and the skips of a counter's last row.
    pub fn last(&mut self, key: &str, period: &str) -> Result<Option<(u64, u32)>> {
        let end = |row: &Row| (row.entry.n.0, row.skips);
        match self.draft.keys.get(key).and_then(|index| index.periods.get(period)) {
            Some(at) => Ok(Some(end(&self.draft.rows[*at]))),
            None => Ok(self.store.register()?.last(key, period)?.as_ref().map(end)),
        }
    }

    /// Whether the register has any row of a key.
    pub fn has_key(&mut self, key: &str) -> Result<bool> {
        Ok(!self.store.register()?.range(&Place::new(key, "", 0), Some(&Place::end_of_key(key)), 1)?.is_empty())
    }
}
