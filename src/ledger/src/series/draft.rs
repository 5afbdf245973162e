//! Rows that are not in the register yet, because they have to be in the journal first.

use std::collections::BTreeMap;

use mintid::Result;

use super::register::{MemoryRegister, Place, Register, Row};
use crate::store::Store;

/// What some commands would add to a stripe.
#[derive(Debug, Default)]
pub(crate) struct Draft {
    rows: Vec<Row>,
    index: MemoryRegister,
    bytes: usize,
    /// What each subject has then used in a period.
    usage: BTreeMap<(u64, String), u64>,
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
        self.rows.iter().try_for_each(|row| store.register()?.append(row))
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

    pub fn append(&mut self, row: &Row) -> Result<()> {
        self.draft.bytes += row.bytes();
        self.draft.rows.push(row.clone());
        self.draft.index.append(row)
    }

    pub fn find(&mut self, key: &str, reference: &str) -> Result<Option<Row>> {
        self.draft
            .index
            .find(key, reference)?
            .map_or_else(|| self.store.register()?.find(key, reference), |row| Ok(Some(row)))
    }

    /// The last row of a counter.
    pub fn last(&mut self, key: &str, period: &str) -> Result<Option<Row>> {
        self.draft
            .index
            .last(key, period)?
            .map_or_else(|| self.store.register()?.last(key, period), |row| Ok(Some(row)))
    }

    /// Whether the register has any row of a key.
    pub fn has_key(&mut self, key: &str) -> Result<bool> {
        Ok(!self.store.register()?.range(&Place::new(key, "", 0), Some(&Place::end_of_key(key)), 1)?.is_empty())
    }
}
