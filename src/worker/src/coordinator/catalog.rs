//! The names of all sources. An isolate looks here first, so that a made-up name wakes no object.
//!
//! It also notes how each source last stood, so that a metrics scrape need not wake it, and so that a source that loses
//! its storage is not taken for a new one.

use std::cell::Cell;

use mintid::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use worker::SqlStorageValue;

use super::sql::{Database, failed, number};
use crate::messages::{CatalogCommand, CatalogEntry};
use crate::text::to_json;

/// How long a stripe that has said it is granting goes on without saying so again.
pub const ACTIVE_MS: u64 = 60_000;

const STRAYS: &str = "strays";
const KEPT_STRAYS: usize = 500;

const SCHEMA: &str = "CREATE TABLE sources (name TEXT PRIMARY KEY, kind TEXT NOT NULL) WITHOUT ROWID";
/// A catalog of format 1 may have neither.
const LATER_TABLES: &str = "
    CREATE TABLE IF NOT EXISTS notes (
        name TEXT PRIMARY KEY, revision INTEGER NOT NULL DEFAULT 0, retired INTEGER NOT NULL DEFAULT 0, snapshot TEXT,
        gauges TEXT, read_at INTEGER NOT NULL DEFAULT 0, active_until INTEGER NOT NULL DEFAULT 0
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS settings (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID";

pub struct Catalog {
    database: Database,
    has_tables: Cell<bool>,
}

#[derive(Deserialize)]
struct PageRow {
    name: String,
    kind: String,
    retired: Option<u8>,
    gauges: Option<String>,
    outdated: Option<u8>,
}

#[derive(Deserialize)]
struct TextRow {
    text: Option<String>,
}

impl Catalog {
    pub fn new(database: Database) -> Self {
        Self { database, has_tables: false.into() }
    }

    /// Whether there is anything to read. Reading leaves nothing behind.
    fn is_readable(&self) -> Result<bool> {
        if self.has_tables.get() || self.database.has_tables()? { self.prepare().map(|()| true) } else { Ok(false) }
    }

    fn prepare(&self) -> Result<()> {
        if !self.has_tables.get() {
            self.database.prepare(SCHEMA).and_then(|()| self.database.write(LATER_TABLES, []))?;
            self.has_tables.set(true);
        }
        Ok(())
    }

    fn text(&self, query: &str, key: &str) -> Result<Option<String>> {
        if self.is_readable()? {
            Ok(self.database.row(query, [key.into()])?.and_then(|row: TextRow| row.text))
        } else {
            Ok(None)
        }
    }

    pub fn has(&self, name: &str) -> Result<bool> {
        Ok(self.text("SELECT name AS text FROM sources WHERE name = ?", name)?.is_some())
    }

    /// A page of names, retired ones too.
    pub fn names(&self, after: &str, limit: u32) -> Result<Vec<String>> {
        Ok(self.page(after, Some(limit), true, false)?.into_iter().map(|entry| entry.name).collect())
    }

    /// Something about the whole server.
    pub fn setting<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let json = self.text("SELECT value AS text FROM settings WHERE key = ?", key)?;
        json.map(|json| serde_json::from_str(&json).map_err(failed)).transpose()
    }

    pub fn set_setting(&self, key: &str, value: &impl Serialize) -> Result<()> {
        self.prepare()?;
        self.database.write("REPLACE INTO settings VALUES (?, ?)", [key.into(), to_json(value).into()])
    }

    fn strays(&self) -> Result<Vec<String>> {
        Ok(self.setting(STRAYS)?.unwrap_or_default())
    }

    /// Notes that a caller has woken the object of a name that no source has.
    pub fn note_stray(&self, name: &str) -> Result<()> {
        let mut names = self.strays()?;
        if names.iter().any(|known| known == name) {
            return Ok(());
        }
        names.insert(0, name.to_owned());
        names.truncate(KEPT_STRAYS);
        self.set_setting(STRAYS, &names)
    }

    pub fn handle(&self, command: CatalogCommand, now_ms: u64) -> Result<Value> {
        use CatalogCommand::*;
        let database = &self.database;
        if matches!(command, Note { .. } | Gauges { .. } | Active(_)) {
            self.prepare()?;
        }
        match command {
            Has(name) => return Ok(self.has(&name)?.into()),
            Page { after, limit, retired, gauges, declared } => {
                let mut entries = self.page(&after, limit, retired, gauges)?;
                for (name, kind) in declared {
                    if name > after && !self.has(&name)? {
                        let place = entries.partition_point(|entry| entry.name < name);
                        entries.insert(place, CatalogEntry { name, kind, ..CatalogEntry::default() });
                    }
                }
                entries.truncate(limit.unwrap_or(u32::MAX) as usize);
                return Ok(json!(entries));
            }
            Snapshot(name) => return Ok(self.text("SELECT snapshot AS text FROM notes WHERE name = ?", &name)?.into()),
            Probe { within_ms } => {
                if self.setting::<u64>("probedAt")?.is_none_or(|at_ms| now_ms.abs_diff(at_ms) >= within_ms) {
                    self.set_setting("probedAt", &now_ms)?;
                }
            }
            WasAsked(name) => return Ok(self.strays()?.contains(&name).into()),
            Note { name, kind, revision, retired, snapshot, gauges } => {
                let name = SqlStorageValue::from(name);
                database.write("INSERT OR IGNORE INTO sources VALUES (?, ?)", [name.clone(), kind.into()])?;
                database.write(
                    "INSERT INTO notes VALUES (?1, ?2, ?3, ?4, ?5, ?6, 0) ON CONFLICT DO UPDATE
                     SET revision = ?2, retired = ?3, snapshot = coalesce(?4, snapshot), gauges = ?5, read_at = ?6
                     WHERE revision <= ?2",
                    [name, number(revision), number(retired), snapshot.into(), gauges.into(), number(now_ms)],
                )?
            }
            Gauges { read_at_ms, by_name } => by_name.into_iter().try_for_each(|(name, gauges)| {
                database.write(
                    "INSERT INTO notes (name, gauges, read_at) VALUES (?1, ?2, ?3)
                     ON CONFLICT DO UPDATE SET gauges = ?2, read_at = ?3",
                    [name.into(), gauges.into(), number(read_at_ms)],
                )
            })?,
            Active(name) => database
                .write("UPDATE notes SET active_until = ? WHERE name = ?", [number(now_ms + ACTIVE_MS), name.into()])?,
        }
        Ok(Value::Null)
    }

    fn page(&self, after: &str, limit: Option<u32>, retired: bool, gauges: bool) -> Result<Vec<CatalogEntry>> {
        if !self.is_readable()? {
            return Ok(Vec::new());
        }
        let (column, order) = if gauges { ("gauges", "read_at, name") } else { ("NULL", "name") };
        let query = format!(
            "SELECT name, kind, retired, {column} AS gauges, read_at <= active_until AS outdated
             FROM sources LEFT JOIN notes USING (name) WHERE name > ? AND coalesce(retired, 0) <= ? ORDER BY {order} LIMIT ?"
        );
        let rows = self.database.rows(&query, [after.into(), number(retired), number(limit.unwrap_or(u32::MAX))])?;
        let cataloged = |PageRow { name, kind, retired, gauges, outdated }| CatalogEntry {
            name,
            kind,
            retired: retired == Some(1),
            gauges,
            is_outdated: outdated != Some(0),
        };
        Ok(rows.into_iter().map(cataloged).collect())
    }
}
