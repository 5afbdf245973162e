//! Taking in what an application's code declares of a source, before the command that brought it is carried out.

use mintid::{Code, Error, Result};
use mintid_ledger::{Definition, DeployHistory, Record, lost_stripe};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::sql::{Database, failed};
use crate::calendar;
use crate::platform::now_ms;
use crate::source::Named;
use crate::text::to_json;

/// The first release has no such table, and passes over it.
const TABLE: &str = "CREATE TABLE IF NOT EXISTS declared (id INTEGER PRIMARY KEY, json TEXT NOT NULL)";

fn load(database: &Database) -> Result<DeployHistory> {
    #[derive(Deserialize)]
    struct Row {
        json: String,
    }
    if database.row::<Row>("SELECT '' AS json FROM sqlite_master WHERE name = 'declared'", [])?.is_none() {
        return Ok(DeployHistory::default());
    }
    let row = database.row::<Row>("SELECT json FROM declared", [])?;
    row.map_or(Ok(DeployHistory::default()), |row| serde_json::from_str(&row.json).map_err(failed))
}

/// Creates or changes the source as an operator would, through its other stripes and the catalog. It is cut off and run
/// again without harm, since the declaration is noted last.
pub async fn take_in(database: &Database, source: Named<'_>, keys: Map<String, Value>) -> Result<()> {
    if load(database)?.has_seen(&keys) {
        return Ok(());
    }
    if source.bindings.coordinators().is_none() {
        return Err(Error::invalid("the Worker that exports Coordinator must also have a binding to it"));
    }
    let Some(record) = apply(database, &source, &keys).await? else { return Ok(()) };
    source.tell_catalog(&record).await?;
    // Another call may have brought the same declaration meanwhile.
    let mut declared = load(database)?;
    if !declared.has_seen(&keys) {
        declared.note(keys);
        database.write(TABLE, [])?;
        database.write("REPLACE INTO declared VALUES (0, ?)", [to_json(&declared).into()])?;
    }
    Ok(())
}

/// The source as it then stands, unless it is retired or being restored.
async fn apply(database: &Database, source: &Named<'_>, keys: &Map<String, Value>) -> Result<Option<Record>> {
    // In this order, because a source is listed only after it is stored.
    let is_listed = source.is_listed().await?;
    let defined = match source.handle(&None).find().await? {
        Some(record) if record.retired || record.is_restoring() => return Ok(None),
        Some(record) => {
            let patch = load(database)?.patch(keys, &record.kind, now_ms())?;
            source.handle(&record.location).patch(&patch).await?
        }
        None if is_listed => return Err(Error { code: Code::Unavailable, ..lost_stripe(0) }),
        None => {
            let definition = Definition::from_keys(keys.clone())?;
            calendar::check_zone(&definition.kind)?;
            source.handle(&definition.location).define(definition).await?
        }
    };
    Ok(Some(defined.record))
}
