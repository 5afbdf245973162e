//! The ledger's storage in SQLite.
//!
//! SQL numbers are doubles here. Times and worker IDs fit those; 64-bit values are kept as text.

use std::ops::RangeInclusive;

use mintid::Result;
use mintid_ledger::journal::Receipt;
use mintid_ledger::series::Register;
use mintid_ledger::{Entry, Extent, Mark, Pool, State, Store};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use worker::SqlStorageValue;

use super::register::SqlRegister;
use super::sql::{Database, failed, number, wide};
use crate::text::to_json;

/// Every index entry is a row on the bill, so the index by subject leaves out leases that no quota applies to.
const SCHEMA: &str = "
    CREATE TABLE state (id INTEGER PRIMARY KEY, json TEXT NOT NULL);
    CREATE TABLE marks (worker INTEGER PRIMARY KEY, pool INTEGER NOT NULL, until INTEGER NOT NULL, subject TEXT);
    CREATE INDEX marks_by_until ON marks (pool, until);
    CREATE INDEX marks_by_subject ON marks (subject, pool, until) WHERE subject IS NOT NULL;
    CREATE TABLE usage (period INTEGER, subject TEXT, used TEXT NOT NULL, PRIMARY KEY (period, subject)) WITHOUT ROWID;
    CREATE TABLE history (
        pool INTEGER, n INTEGER, worker INTEGER NOT NULL, low TEXT NOT NULL, high TEXT NOT NULL, json TEXT NOT NULL,
        PRIMARY KEY (pool, n)
    ) WITHOUT ROWID";

/// The two rows of the table `state`.
const STATE: u32 = 0;
const RECEIPT: u32 = 1;
/// The subject of a mark that a jump has raised. No token can have it.
const JUMP: &str = "";

pub struct SqlStore {
    database: Database,
    /// These two as last read or written. Only this object writes them, and the runtime ends an object whose write is lost.
    state: Option<Option<State>>,
    receipt: Option<Option<Receipt>>,
    register: Option<SqlRegister>,
}

#[derive(Deserialize)]
struct JsonRow {
    json: String,
}

#[derive(Deserialize)]
struct MarkRow {
    worker: u32,
    until: u64,
    subject: Option<String>,
}

#[derive(Deserialize)]
struct CountRow {
    count: u64,
    lowest: Option<u64>,
}

impl JsonRow {
    fn parse<T: DeserializeOwned>(self) -> Result<T> {
        serde_json::from_str(&self.json).map_err(failed)
    }
}

impl MarkRow {
    fn split(self) -> (u32, Mark) {
        let is_jump = self.subject.as_deref() == Some(JUMP);
        (self.worker, Mark { until_ms: self.until, subject: self.subject.filter(|_| !is_jump), is_jump })
    }
}

impl SqlStore {
    pub fn new(database: Database) -> Self {
        Self { database, state: None, receipt: None, register: None }
    }

    fn count(&self, query: &str, values: impl Into<Vec<SqlStorageValue>>) -> Result<CountRow> {
        self.database.row(query, values)?.ok_or_else(|| failed("a count gave no row"))
    }
}

fn load<T: Clone + DeserializeOwned>(database: &Database, id: u32, kept: &mut Option<Option<T>>) -> Result<Option<T>> {
    if kept.is_none() && database.has_tables()? {
        *kept =
            Some(database.row("SELECT json FROM state WHERE id = ?", [number(id)])?.map(JsonRow::parse).transpose()?);
    }
    Ok(kept.clone().flatten())
}

fn save<T: Clone + Serialize>(
    database: &Database,
    id: u32,
    kept: &mut Option<Option<T>>,
    value: Option<&T>,
) -> Result<()> {
    *kept = None;
    database.prepare(SCHEMA)?;
    match value {
        Some(value) => database.write("REPLACE INTO state VALUES (?, ?)", [number(id), to_json(value).into()])?,
        None => database.write("DELETE FROM state WHERE id = ?", [number(id)])?,
    }
    *kept = Some(value.cloned());
    Ok(())
}

impl Store for SqlStore {
    fn state(&mut self) -> Result<Option<State>> {
        load(&self.database, STATE, &mut self.state)
    }

    fn set_state(&mut self, state: &State) -> Result<()> {
        save(&self.database, STATE, &mut self.state, Some(state))
    }

    fn receipt(&mut self) -> Result<Option<Receipt>> {
        load(&self.database, RECEIPT, &mut self.receipt)
    }

    fn set_receipt(&mut self, receipt: Option<&Receipt>) -> Result<()> {
        save(&self.database, RECEIPT, &mut self.receipt, receipt)
    }

    fn raise_marks(&mut self, pool: Pool, first: u32, last: u32, until_ms: u64) -> Result<()> {
        self.database.write(
            "WITH RECURSIVE span (id) AS (SELECT ?1 UNION ALL SELECT id + 1 FROM span WHERE id < ?2)
             INSERT INTO marks SELECT id, ?3, ?4, ?5 FROM span WHERE true
             ON CONFLICT DO UPDATE SET until = ?4, subject = ?5 WHERE until < ?4",
            [number(first), number(last), number(pool as u8), number(until_ms), JUMP.into()],
        )
    }

    fn regroup(&mut self, [online, offline]: &[RangeInclusive<u64>; 2]) -> Result<()> {
        let pool = "CASE WHEN worker BETWEEN ?1 AND ?2 THEN 0 WHEN worker BETWEEN ?3 AND ?4 THEN 1 ELSE 2 END";
        let edges = [online.start(), online.end(), offline.start(), offline.end()].map(|edge| number(*edge));
        self.database.write(&format!("UPDATE marks SET pool = {pool} WHERE pool != {pool}"), edges)
    }

    fn mark(&mut self, worker: u32) -> Result<Option<Mark>> {
        let row = self.database.row("SELECT worker, until, subject FROM marks WHERE worker = ?", [number(worker)])?;
        Ok(row.map(|row: MarkRow| row.split().1))
    }

    fn set_mark(&mut self, pool: Pool, worker: u32, mark: &Mark) -> Result<()> {
        let values = [number(worker), number(pool as u8), number(mark.until_ms), mark.subject.clone().into()];
        self.database.write("REPLACE INTO marks VALUES (?, ?, ?, ?)", values)
    }

    fn marks(&mut self, first: u32, last: u32, limit: u32) -> Result<Vec<(u32, Mark)>> {
        let query = "SELECT worker, until, subject FROM marks WHERE worker BETWEEN ? AND ? ORDER BY worker LIMIT ?";
        let rows = self.database.rows(query, [number(first), number(last), number(limit)])?;
        Ok(rows.into_iter().map(MarkRow::split).collect())
    }

    fn lowest_mark(&mut self, pool: Pool) -> Result<Option<(u32, Mark)>> {
        let query = "SELECT worker, until, subject FROM marks WHERE pool = ? ORDER BY until LIMIT 1";
        Ok(self.database.row(query, [number(pool as u8)])?.map(MarkRow::split))
    }

    fn count_marks(&mut self, pool: Pool, after_ms: u64, through_ms: u64) -> Result<u64> {
        let query = "SELECT count(*) AS count FROM marks WHERE pool = ? AND until > ? AND until <= ?";
        Ok(self.count(query, [number(pool as u8), number(after_ms), number(through_ms)])?.count)
    }

    fn highest_marks(&mut self, pool: Pool, after_ms: u64, through_ms: u64, limit: u32) -> Result<Vec<(u32, Mark)>> {
        let query = "SELECT worker, until, subject FROM marks WHERE pool = ? AND until > ? AND until <= ? ORDER BY until DESC LIMIT ?";
        let rows =
            self.database.rows(query, [number(pool as u8), number(after_ms), number(through_ms), number(limit)])?;
        Ok(rows.into_iter().map(MarkRow::split).collect())
    }

    fn subject_marks(
        &mut self,
        pool: Pool,
        subject: &str,
        after_ms: u64,
        through_ms: u64,
    ) -> Result<(u64, Option<u64>)> {
        let query = "SELECT count(*) AS count, min(until) AS lowest FROM marks INDEXED BY marks_by_subject
                     WHERE subject = ? AND pool = ? AND until > ? AND until <= ?";
        let row = self.count(query, [subject.into(), number(pool as u8), number(after_ms), number(through_ms)])?;
        Ok((row.count, row.lowest))
    }

    fn usage(&mut self, period_ms: u64, subject: &str) -> Result<u64> {
        let query = "SELECT used AS json FROM usage WHERE period = ? AND subject = ?";
        self.database.row(query, [number(period_ms), subject.into()])?.map_or(Ok(0), JsonRow::parse)
    }

    fn set_usage(&mut self, period_ms: u64, subject: &str, used: u64) -> Result<()> {
        self.database.write(
            "REPLACE INTO usage VALUES (?, ?, ?)",
            [number(period_ms), subject.into(), used.to_string().into()],
        )?;
        self.database.write("DELETE FROM usage WHERE period < ?", [number(period_ms)])
    }

    fn register(&mut self) -> Result<&mut dyn Register> {
        let register = self.register.take().map_or_else(|| SqlRegister::open(self.database.clone()), Ok)?;
        Ok(self.register.insert(register))
    }

    fn remember(&mut self, pool: Pool, entry: &Entry, extent: Extent, keep: u32) -> Result<()> {
        self.database.write(
            "INSERT INTO history VALUES (?1, (SELECT coalesce(max(n), 0) + 1 FROM history WHERE pool = ?1), ?2, ?3, ?4, ?5)",
            [number(pool as u8), number(extent.worker), wide(extent.low), wide(extent.high), to_json(entry).into()],
        )?;
        self.database.write(
            "DELETE FROM history WHERE pool = ?1 AND n <= (SELECT max(n) FROM history WHERE pool = ?1) - ?2",
            [number(pool as u8), number(keep)],
        )
    }

    fn reserves(&mut self, subject: &str, limit: u32) -> Result<Vec<Entry>> {
        // Looking for the text spares SQLite from parsing every row.
        let query = "SELECT json FROM history WHERE pool = ? AND instr(json, ?) ORDER BY n DESC LIMIT ?";
        let values = [number(Pool::Offline as u8), format!(r#""subject":{}"#, to_json(&subject)).into(), number(limit)];
        self.database.rows(query, values)?.into_iter().map(JsonRow::parse).collect()
    }

    fn count_history(&mut self) -> Result<u64> {
        let last = |pool: u8| format!("coalesce((SELECT max(n) FROM history WHERE pool = {pool}), 0)");
        Ok(self.count(&format!("SELECT {} + {} AS count", last(0), last(1)), [])?.count)
    }

    fn history(&mut self, pool: Pool, within: Option<Extent>, limit: u32) -> Result<Vec<Entry>> {
        let (pool, limit) = (number(pool as u8), number(limit));
        let rows = match within {
            None => self.database.rows("SELECT json FROM history WHERE pool = ? ORDER BY n DESC LIMIT ?", [pool, limit]),
            Some(Extent { worker, low, high }) => self.database.rows(
                "SELECT json FROM history WHERE pool = ? AND worker = ? AND low <= ? AND high >= ? ORDER BY n DESC LIMIT ?",
                [pool, number(worker), wide(low), wide(high), limit],
            ),
        };
        rows?.into_iter().map(JsonRow::parse).collect()
    }
}
