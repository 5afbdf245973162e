//! A series' register in SQLite.

use std::collections::BTreeMap;

use mintid::Result;
use mintid::internal::Decimal;
use mintid_ledger::series::{Document, Entry, Place, Register, Row};
use serde::Deserialize;
use worker::SqlStorageValue;

use super::sql::{Database, number, wide};

/// A number writes two rows: its own, and one in the index. The index also holds jumps, which have no ref: with a
/// partial one, SQLite would compile each lookup again.
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS register (
        key TEXT, period TEXT, n TEXT, ref TEXT, text TEXT, at INTEGER NOT NULL, subject TEXT NOT NULL,
        skipped_from TEXT, skips INTEGER NOT NULL, PRIMARY KEY (key, period, n)
    ) WITHOUT ROWID;
    CREATE UNIQUE INDEX IF NOT EXISTS register_by_ref ON register (key, ref)";

/// The most that a Durable Object binds to one statement.
const MAX_VALUES: usize = 100;
const COLUMNS: usize = 9;
const MAX_KEPT_ROWS: usize = 1_024;

pub struct SqlRegister {
    database: Database,
    /// The last row of each key that was written lately. Only this object writes them.
    latest: BTreeMap<String, Row>,
}

#[derive(Deserialize)]
struct Columns {
    key: String,
    period: String,
    n: Decimal,
    r#ref: Option<String>,
    text: Option<String>,
    at: u64,
    subject: String,
    skipped_from: Option<Decimal>,
    skips: u32,
}

impl From<Columns> for Row {
    fn from(Columns { key, period, n, r#ref, text, at, subject, skipped_from, skips }: Columns) -> Self {
        Self { entry: Entry { text, n, key, period, reference: r#ref, at_ms: at, subject, skipped_from }, skips }
    }
}

fn values(place: &Place) -> [SqlStorageValue; 3] {
    [place.key.as_str().into(), place.period.as_str().into(), wide(place.n.0)]
}

fn columns(Row { entry, skips }: &Row) -> [SqlStorageValue; COLUMNS] {
    [
        entry.key.as_str().into(),
        entry.period.as_str().into(),
        wide(entry.n.0),
        entry.reference.clone().into(),
        entry.text.clone().into(),
        number(entry.at_ms),
        entry.subject.as_str().into(),
        entry.skipped_from.map_or(SqlStorageValue::Null, |first| wide(first.0)),
        number(*skips),
    ]
}

fn repeat(placeholders: &str, count: usize) -> String {
    vec![placeholders; count].join(", ")
}

impl SqlRegister {
    /// Creates the table if need be. Only a series has one.
    pub fn open(database: Database) -> Result<Self> {
        database.write(SCHEMA, [])?;
        Ok(Self { database, latest: BTreeMap::new() })
    }

    fn rows(&self, query: &str, values: impl Into<Vec<SqlStorageValue>>) -> Result<Vec<Row>> {
        Ok(self.database.rows::<Columns>(query, values)?.into_iter().map(Row::from).collect())
    }
}

impl Register for SqlRegister {
    fn append(&mut self, row: &Row) -> Result<()> {
        self.append_all(std::slice::from_ref(row))
    }

    fn append_all(&mut self, rows: &[Row]) -> Result<()> {
        // Nothing is kept past a write that fails half way.
        let mut latest = std::mem::take(&mut self.latest);
        for rows in rows.chunks(MAX_VALUES / COLUMNS) {
            // Without OR FAIL, SQLite would copy each page first, so that it could undo the whole statement.
            let query =
                format!("INSERT OR FAIL INTO register VALUES {}", repeat("(?, ?, ?, ?, ?, ?, ?, ?, ?)", rows.len()));
            self.database.write(&query, Vec::from_iter(rows.iter().flat_map(columns)))?;
        }
        if latest.len() > MAX_KEPT_ROWS {
            latest.clear();
        }
        let mut by_key = BTreeMap::new();
        by_key.extend(rows.iter().map(|row| (&row.entry.key, row)));
        latest.extend(by_key.into_iter().map(|(key, row)| (key.clone(), row.clone())));
        self.latest = latest;
        Ok(())
    }

    fn find_all(&mut self, documents: &[Document]) -> Result<Vec<Row>> {
        let mut found = Vec::new();
        for documents in documents.chunks(MAX_VALUES / 2) {
            let query = format!(
                "WITH asked (key, ref) AS (VALUES {})
                 SELECT register.* FROM asked CROSS JOIN register INDEXED BY register_by_ref USING (key, ref)",
                repeat("(?, ?)", documents.len())
            );
            let values = documents.iter().flat_map(|document| [&document.key, &document.reference]);
            found.extend(self.rows(&query, Vec::from_iter(values.map(|text| text.as_str().into())))?);
        }
        Ok(found)
    }

    fn find(&mut self, key: &str, reference: &str) -> Result<Option<Row>> {
        // Left to itself, SQLite walks all the rows of the key, since it takes those for few.
        let query = "SELECT * FROM register INDEXED BY register_by_ref WHERE key = ? AND ref = ?";
        Ok(self.rows(query, [key.into(), reference.into()])?.pop())
    }

    fn search(&mut self, reference: &str, limit: u32) -> Result<Vec<Row>> {
        let query = "SELECT * FROM register INDEXED BY register_by_ref WHERE ref = ? ORDER BY key LIMIT ?";
        self.rows(query, [reference.into(), number(limit)])
    }

    fn last(&mut self, key: &str, period: &str) -> Result<Option<Row>> {
        if let Some(row) = self.latest.get(key).filter(|row| row.entry.period == period) {
            return Ok(Some(row.clone()));
        }
        let query = "SELECT * FROM register WHERE key = ? AND period = ? ORDER BY n DESC LIMIT 1";
        Ok(self.rows(query, [key.into(), period.into()])?.pop())
    }

    fn range(&mut self, from: &Place, through: Option<&Place>, limit: u32) -> Result<Vec<Row>> {
        let end = if through.is_some() { "AND (key, period, n) <= (?, ?, ?)" } else { "" };
        let query =
            format!("SELECT * FROM register WHERE (key, period, n) >= (?, ?, ?) {end} ORDER BY key, period, n LIMIT ?");
        let bounds = [from].into_iter().chain(through).flat_map(values);
        self.rows(&query, Vec::from_iter(bounds.chain([number(limit)])))
    }

    fn bytes(&mut self) -> Result<u64> {
        Ok(self.database.bytes())
    }
}
