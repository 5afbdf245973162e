//! The steps of `mintid backup` and `mintid restore`. Each request is about one source, so none can run out of
//! subrequests.

use mintid::{Code, Error, Result};
use mintid_ledger::json;
use mintid_ledger::{Evidence, Record, Restore, SourceHandle, unknown_source};
use serde::Deserialize;
use serde_json::{Value, json};
use worker::web_sys::Response;

use crate::http::call::Call;
use crate::http::respond;
use crate::link::{self, Stripes};
use crate::messages::JournalCommand;
use crate::platform::now_ms;
use crate::source::Named;
use crate::{cache, calendar};

/// Retired sources are backed up too, since their marks stay.
async fn record(source: &Named<'_>) -> Result<Record> {
    source.listed_record().await?.ok_or_else(unknown_source)
}

pub async fn snapshot(call: &Call, source: &Named<'_>) -> Result<Response> {
    let Evidence { server, standing, .. } = link::journal(&call.bindings, JournalCommand::Known).await?;
    // The marks of a copy are not those of the present.
    standing.hold.map_or(Ok(()), |hold| Err(Error::new(Code::Unavailable, hold)))?;
    let (is_final, now_ms) = (call.flag("final")?, now_ms());
    let mut snapshot = source.handle(record(source).await?.location).snapshot(is_final, now_ms).await?;
    (snapshot.server, snapshot.journal) = (Some(server), standing.journal);
    Ok(respond::json(&json!({ "hasRows": snapshot.has_rows(), "snapshot": snapshot })))
}

pub async fn export_rows(call: &Call, source: &Named<'_>) -> Result<Response> {
    let (record, from) = (record(source).await?, call.parameter("from").map(Into::into));
    Ok(respond::json(&source.handle(record.location).export_rows(&record, from).await?))
}

pub async fn import_rows(call: &Call, source: &Named<'_>) -> Result<Response> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        rows: Vec<Value>,
    }
    let Body { rows } = json::parse(&call.large_body().await?)?;
    let record = record(source).await?;
    let conflicts = source.handle(record.location).import_rows(&record, rows).await?;
    Ok(respond::json(&json!({ "conflicts": conflicts })))
}

async fn prepare(source: &Named<'_>, request: &Restore, is_plan: bool) -> Result<(SourceHandle<Stripes>, Evidence)> {
    let evidence = source.evidence(is_plan.then(|| request.words.clone())).await?;
    let filed = request.backup.as_ref().map(|backup| &backup.snapshot);
    filed.iter().try_for_each(|snapshot| calendar::check_zone(&snapshot.definition.kind))?;
    let location = evidence.cataloged.as_ref().or(filed).and_then(|known| known.definition.location);
    Ok((source.handle(location), evidence))
}

pub async fn plan(source: &Named<'_>, request: &Restore) -> Result<Response> {
    let (handle, evidence) = prepare(source, request, true).await?;
    Ok(respond::json(&handle.plan_restore(request, &evidence, now_ms()).await?))
}

pub async fn begin(call: &Call, source: &Named<'_>) -> Result<Response> {
    let request = json::parse(&call.large_body().await?)?;
    let (handle, evidence) = prepare(source, &request, false).await?;
    let restored = handle.begin_restore(&request, &evidence, now_ms()).await?;
    cache::forget(source.bindings, source.name);
    if !evidence.is_listed {
        source.note(&handle.record().await?).await?;
    }
    Ok(respond::json(&restored))
}

pub async fn release(call: &Call, source: &Named<'_>) -> Result<Response> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        checksum: Option<String>,
    }
    let Body { checksum } = json::parse(&call.body().await?)?;
    let record = source.handle(record(source).await?.location).finish_restore(checksum).await?;
    Ok(respond::json(&source.note(&record).await?))
}
