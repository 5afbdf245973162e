//! Taking in what an application's code declares of a source, before the command that brought it is carried out.

use mintid::{Code, Error, Result};
use mintid_ledger::journal::Host;
use mintid_ledger::{Definition, Deploy, DeployHistory, Record, lost_stripe};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::forwarding::Forwarding;
use super::host::Server;
use super::sql::{Database, failed};
use crate::calendar;
use crate::messages::Declared;
use crate::platform::now_ms;
use crate::source::Named;
use crate::text::to_json;

const NO_JOURNAL: &str = "embed creates a source only with a journal, since a renamed Worker would otherwise start it again. \
    If this Worker replaces another, bind that one's D1 database as MINTID_JOURNAL and run mintid restore. If it has data of its \
    own, such as staging, bind a database of its own, or pass journal: false";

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
pub async fn take_in(database: &Database, server: &Server, name: &str, declared: Declared) -> Result<()> {
    let (source, Declared { keys, needs_journal }) = (Named { bindings: &server.bindings, name }, declared);
    let deploy = load(database)?.judge(&keys, now_ms());
    if deploy == Deploy::Known {
        return Ok(());
    }
    if source.bindings.coordinators().is_none() {
        return Err(Error::invalid("the Worker that exports Coordinator must also have a binding to it"));
    }
    if deploy != Deploy::Running {
        let may_create = !needs_journal || server.journal().is_some();
        let Some(record) = apply(database, &source, &keys, deploy, may_create).await? else { return Ok(()) };
        source.tell_catalog(&record).await?;
    }
    // The source has gone to another object, which takes the declaration in for itself.
    if Forwarding::new(database.clone()).region()?.is_some() {
        return Ok(());
    }
    let mut history = load(database)?;
    history.note(keys, now_ms());
    database.write(TABLE, [])?;
    database.write("REPLACE INTO declared VALUES (0, ?)", [to_json(&history).into()]).map(drop)
}

/// The source as it then stands, or `None` if the declaration has to wait.
async fn apply(
    database: &Database,
    source: &Named<'_>,
    keys: &Map<String, Value>,
    deploy: Deploy,
    may_create: bool,
) -> Result<Option<Record>> {
    // In this order, because a source is listed only after it is stored.
    let is_listed = source.is_listed().await?;
    let defined = match source.handle(None).find().await? {
        Some(record) if record.retired || record.is_restoring() => return Ok(None),
        Some(mut record) if deploy == Deploy::Rollback => {
            for patch in load(database)?.patches_back(keys, &record.kind) {
                match source.handle(record.location).patch(&patch).await {
                    Ok(patched) => record = patched.record,
                    Err(error) if matches!(error.code, Code::Conflict | Code::InvalidArgument) => {}
                    Err(_) => return Ok(None),
                }
            }
            return Ok(Some(record));
        }
        Some(record) => {
            let patch = load(database)?.patch(keys, &record.kind, now_ms())?;
            source.handle(record.location).patch(&patch).await?
        }
        None if is_listed => return Err(Error { code: Code::Unavailable, ..lost_stripe(0) }),
        None if !may_create => return Err(Error::new(Code::Conflict, NO_JOURNAL)),
        None => {
            let definition = Definition::from_keys(keys.clone())?;
            calendar::check_zone(&definition.kind)?;
            source.create(definition).await?
        }
    };
    Ok(Some(defined.record))
}
