//! A series' register: one row for each number. It is also the counter, since a key's next number follows its last row. So
//! a number and its entry are one write, and cannot come apart.

use std::collections::BTreeMap;
use std::ops::Bound;

use serde::{Deserialize, Serialize};

use super::date::Date;
use super::message::Document;
use crate::stored::RowV1;
use mintid::internal::Decimal;
use mintid::{IssuedNumber, Result};

/// A line of the register: a number that was issued, or a jump over numbers that were not issued here.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// The number as the format writes it. A jump has none.
    pub text: Option<String>,
    /// The number, or the last that a jump passed over.
    pub n: Decimal,
    /// Whose counter it came from.
    pub key: String,
    /// Empty, or a year, a month or a day.
    pub period: String,
    /// What was numbered. A jump has none.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// When it was written.
    #[serde(rename = "at")]
    pub at_ms: u64,
    /// The token's subject, or `admin`, or `restore`.
    pub subject: String,
    /// The first number that a jump passed over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped_from: Option<Decimal>,
}

/// An entry as it is stored, backed up and journaled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "RowV1", from = "RowV1")]
pub struct Row {
    /// What the register shows.
    pub entry: Entry,
    /// How many of the series' [`Skip`]s this counter had made by then.
    pub skips: u32,
}

impl Row {
    /// Roughly its size as JSON.
    pub(crate) fn bytes(&self) -> usize {
        let Entry { text, key, reference, subject, .. } = &self.entry;
        120 + key.len() + subject.len() + [text, reference].into_iter().flatten().map(String::len).sum::<usize>()
    }
}

/// An operator's bound on what a restore has made a series forget.
///
/// Whole keys may be forgotten, so it cannot be written into each counter. A counter makes the jump when it is next used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Skip {
    /// No key has had more numbers than this, in one period, since the backup.
    pub count: Decimal,
    /// No forgotten number has a later date. A period that begins after it starts as usual.
    pub through: Date,
}

impl Skip {
    /// Unless the operator gives a date, it allows for documents that were dated up to a month ahead.
    pub(crate) fn new(count: Decimal, through: Option<Date>, now_ms: u64) -> Self {
        Self { count, through: through.unwrap_or_else(|| Date::in_utc(now_ms).plus_days(31)) }
    }
}

/// Where a row stands. The register is ordered by key (as UTF-8 bytes), period and number.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    /// The key.
    pub key: String,
    /// The period.
    pub period: String,
    /// The number.
    pub n: Decimal,
}

impl Place {
    pub(crate) fn new(key: &str, period: &str, n: u64) -> Self {
        Self { key: key.to_owned(), period: period.to_owned(), n: Decimal(n) }
    }

    /// After every row of a period, and before those of the next.
    pub(crate) fn end_of_period(key: &str, period: &str) -> Self {
        Self::new(key, &format!("{period} "), 0)
    }

    /// After every row of a key, and before those of the next.
    pub(crate) fn end_of_key(key: &str) -> Self {
        Self::new(key, "~", 0)
    }
}

impl Entry {
    /// Where it stands in the register.
    pub fn place(&self) -> Place {
        Place::new(&self.key, &self.period, self.n.0)
    }

    /// What a caller is told of it.
    pub(super) fn into_number(self, repeated: bool) -> IssuedNumber {
        let mut number = IssuedNumber::default();
        (number.text, number.reference) = (self.text.unwrap_or_default(), self.reference.unwrap_or_default());
        (number.n, number.key, number.period) = (self.n.0, self.key, self.period);
        (number.at_ms, number.subject, number.repeated) = (self.at_ms, self.subject, repeated);
        number
    }
}

/// The storage of one stripe's register: lookups in O(log n) and one kind of write, with no rule in them.
pub trait Register {
    /// Adds a row, all of it or nothing.
    fn append(&mut self, row: &Row) -> Result<()>;
    /// The row of a key that has this ref.
    fn find(&mut self, key: &str, reference: &str) -> Result<Option<Row>>;
    /// The first `limit` rows that have this ref, under any key. It reads the whole index.
    fn search(&mut self, reference: &str, limit: u32) -> Result<Vec<Row>>;
    /// The last row of a counter.
    fn last(&mut self, key: &str, period: &str) -> Result<Option<Row>>;
    /// The first `limit` rows from one place through another, or to the end. `from` is no later than `through`.
    fn range(&mut self, from: &Place, through: Option<&Place>, limit: u32) -> Result<Vec<Row>>;
    /// How much storage the stripe takes.
    fn bytes(&mut self) -> Result<u64>;

    /// Adds rows in order. Storage that charges for each call can do better than one at a time.
    fn append_all(&mut self, rows: &[Row]) -> Result<()> {
        rows.iter().try_for_each(|row| self.append(row))
    }

    /// The rows that these documents have, in any order.
    fn find_all(&mut self, documents: &[Document]) -> Result<Vec<Row>> {
        documents.iter().filter_map(|document| self.find(&document.key, &document.reference).transpose()).collect()
    }
}

/// The register of a [`MemoryStore`](crate::MemoryStore).
#[derive(Clone, Debug, Default)]
pub(crate) struct MemoryRegister {
    rows: BTreeMap<Place, Row>,
    places_by_ref: BTreeMap<(String, String), Place>,
}

impl Register for MemoryRegister {
    fn append(&mut self, row: &Row) -> Result<()> {
        if let Some(reference) = &row.entry.reference {
            self.places_by_ref.insert((row.entry.key.clone(), reference.clone()), row.entry.place());
        }
        self.rows.insert(row.entry.place(), row.clone());
        Ok(())
    }

    fn find(&mut self, key: &str, reference: &str) -> Result<Option<Row>> {
        Ok(self.places_by_ref.get(&(key.to_owned(), reference.to_owned())).map(|place| self.rows[place].clone()))
    }

    fn search(&mut self, reference: &str, limit: u32) -> Result<Vec<Row>> {
        let found = self.places_by_ref.iter().filter(|((_, known), _)| known == reference);
        Ok(found.take(limit as usize).map(|(_, place)| self.rows[place].clone()).collect())
    }

    fn last(&mut self, key: &str, period: &str) -> Result<Option<Row>> {
        let mut rows = self.rows.range(Place::new(key, period, 0)..Place::end_of_period(key, period));
        Ok(rows.next_back().map(|(_, row)| row.clone()))
    }

    fn range(&mut self, from: &Place, through: Option<&Place>, limit: u32) -> Result<Vec<Row>> {
        let rows = self.rows.range((Bound::Included(from), through.map_or(Bound::Unbounded, Bound::Included)));
        Ok(rows.take(limit as usize).map(|(_, row)| row.clone()).collect())
    }

    fn bytes(&mut self) -> Result<u64> {
        Ok((self.rows.len() * size_of::<Row>()) as u64)
    }
}
