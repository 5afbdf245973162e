use std::cell::Cell;
use std::rc::Rc;

use mintid::{Code, Error, Result};
use mintid_ledger::STORAGE_FORMAT;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use worker::{SqlStorage, SqlStorageValue};

/// An object's SQLite database. It stays empty until the first write, so that asking after a name leaves nothing.
#[derive(Clone)]
pub struct Database {
    sql: SqlStorage,
    /// The stored version, once it is known that there are tables.
    format: Rc<Cell<Option<u32>>>,
    rows_written: Rc<Cell<u64>>,
}

pub fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::StorageFailed, format!("the coordinator's storage failed: {cause}"))
}

pub fn number(value: impl Into<u64>) -> SqlStorageValue {
    (value.into() as f64).into()
}

/// Padded, so that text order is numeric order.
pub fn wide(value: u64) -> SqlStorageValue {
    format!("{value:019}").into()
}

impl Database {
    pub fn new(sql: SqlStorage) -> Self {
        Self { sql, format: Rc::default(), rows_written: Rc::default() }
    }

    /// Whether anything is stored. A newer format is an error.
    pub fn has_tables(&self) -> Result<bool> {
        #[derive(Deserialize)]
        struct Row {
            version: u32,
        }
        if self.format.get().is_some() {
            return Ok(true);
        }
        if self.row::<Row>("SELECT 0 AS version FROM sqlite_master WHERE name = 'format'", [])?.is_none() {
            return Ok(false);
        }
        match self.row("SELECT version FROM format", [])? {
            Some(Row { version: version @ 1..=STORAGE_FORMAT }) => self.format.set(Some(version)),
            _ => return Err(failed("it was written by a newer version of mintid")),
        }
        Ok(true)
    }

    /// Creates the tables unless they are there, and gives them this release's format, which earlier ones refuse.
    pub fn prepare(&self, schema: &str) -> Result<()> {
        if !self.has_tables()? {
            self.write(
                &format!(
                    "{schema}; CREATE TABLE format (version INTEGER); INSERT INTO format VALUES ({STORAGE_FORMAT})"
                ),
                [],
            )?;
        } else if self.format.get() != Some(STORAGE_FORMAT) {
            self.write("UPDATE format SET version = ?", [number(STORAGE_FORMAT)])?;
        }
        self.format.set(Some(STORAGE_FORMAT));
        Ok(())
    }

    pub fn rows<T: DeserializeOwned>(&self, query: &str, values: impl Into<Vec<SqlStorageValue>>) -> Result<Vec<T>> {
        self.sql.exec(query, values.into()).and_then(|cursor| cursor.to_array()).map_err(failed)
    }

    pub fn row<T: DeserializeOwned>(&self, query: &str, values: impl Into<Vec<SqlStorageValue>>) -> Result<Option<T>> {
        Ok(self.rows(query, values)?.pop())
    }

    pub fn write(&self, query: &str, values: impl Into<Vec<SqlStorageValue>>) -> Result<()> {
        let cursor = self.sql.exec(query, values.into()).map_err(failed)?;
        self.rows_written.set(self.rows_written.get() + cursor.rows_written() as u64);
        Ok(())
    }

    pub fn bytes(&self) -> u64 {
        self.sql.database_size() as u64
    }

    pub fn take_rows_written(&self) -> u64 {
        self.rows_written.take()
    }
}
