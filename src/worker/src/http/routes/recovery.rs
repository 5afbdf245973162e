//! The steps of `mintid backup` and `mintid restore`. Each request is about one source, so none can run out of
//! subrequests.

use mintid::Result;
use mintid_ledger::json;
use mintid_ledger::{Evidence, Record, Restore, SourceHandle, unknown_source};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use worker::web_sys::Response;

use super::formats::new_uuid;
use crate::hold;
use crate::http::call::Call;
use crate::http::respond;
use crate::link::{self, Stripes};
use crate::messages::CatalogCommand;
use crate::platform::now_ms;
use crate::source::Named;
use crate::text::to_json;
use crate::{cache, calendar};

/// The catalog's setting that holds the [`Run`] of a restore that is not finished.
const UNFINISHED_RUN: &str = "unfinishedRestore";

#[derive(Serialize, Deserialize)]
struct Run {
    run: String,
    backup: String,
    copy: Option<String>,
}

/// Retired sources are backed up too, since their marks stay.
async fn record(source: &Named<'_>) -> Result<Record> {
    source.listed_record().await?.ok_or_else(unknown_source)
}

pub async fn snapshot(call: &Call, source: &Named<'_>) -> Result<Response> {
    // The marks of a copy are not those of the present.
    hold::check(&call.bindings).await?;
    let (is_final, now_ms) = (call.flag("final")?, now_ms());
    let snapshot = source.handle(&record(source).await?.location).snapshot(is_final, now_ms).await?;
    Ok(respond::json(&json!({ "hasRows": snapshot.has_rows(), "snapshot": snapshot })))
}

pub async fn export_rows(call: &Call, source: &Named<'_>) -> Result<Response> {
    let (record, from) = (record(source).await?, call.parameter("from").map(Into::into));
    Ok(respond::json(&source.handle(&record.location).export_rows(&record, from).await?))
}

pub async fn import_rows(call: &Call, source: &Named<'_>) -> Result<Response> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        rows: Vec<Value>,
    }
    let Body { rows } = json::parse(&call.large_body().await?)?;
    let record = record(source).await?;
    let conflicts = source.handle(&record.location).import_rows(&record, rows).await?;
    Ok(respond::json(&json!({ "conflicts": conflicts })))
}

async fn prepare(source: &Named<'_>, request: &Restore) -> Result<(SourceHandle<Stripes>, Evidence)> {
    let evidence = source.evidence().await?;
    if let Some(snapshot) = &request.snapshot {
        calendar::check_zone(&snapshot.definition.kind)?;
    } else if !evidence.is_listed {
        return Err(unknown_source());
    }
    let known = evidence.cataloged.as_ref().or(request.snapshot.as_ref());
    Ok((source.handle(&known.and_then(|known| known.definition.location.clone())), evidence))
}

pub async fn plan(source: &Named<'_>, request: &Restore) -> Result<Response> {
    let (handle, evidence) = prepare(source, request).await?;
    Ok(respond::json(&handle.plan_restore(request, &evidence, now_ms()).await?))
}

pub async fn begin(call: &Call, source: &Named<'_>) -> Result<Response> {
    let request = json::parse(&call.large_body().await?)?;
    let (handle, evidence) = prepare(source, &request).await?;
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
        run: String,
    }
    let Body { run } = json::parse(&call.body().await?)?;
    let record = source.handle(&record(source).await?.location).finish_restore(&run).await?;
    Ok(respond::json(&source.note(&record).await?))
}

/// Whether the server is held, and the run with which a restore of `backup` would go on.
pub async fn state(call: &Call) -> Result<Response> {
    let copy = hold::copy(&call.bindings).await?;
    let run = unfinished(call, &call.parameter("backup").unwrap_or_default(), copy.as_ref()).await?;
    let paused = call.bindings.paused().is_truthy();
    Ok(respond::json(&json!({ "copiedAt": copy.map(|copy| copy.at_ms), "paused": paused, "run": run })))
}

/// A copy may hold a run that was unfinished when the copy was made. That is not one to go on with.
async fn unfinished(call: &Call, backup: &str, copy: Option<&hold::Copy>) -> Result<Option<String>> {
    let stored: Option<String> = link::catalog(&call.bindings, CatalogCommand::Get(UNFINISHED_RUN.into())).await?;
    let stored = stored.and_then(|json| serde_json::from_str::<Run>(&json).ok());
    let goes_on = |run: &Run| run.backup == backup && copy.is_none_or(|copy| run.copy.as_ref() == Some(&copy.id));
    Ok(stored.filter(goes_on).map(|run| run.run))
}

/// Starts a run, or goes on with the one that was cut off.
pub async fn start_run(call: &Call) -> Result<Response> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        backup: String,
    }
    let Body { backup } = json::parse(&call.body().await?)?;
    let copy = hold::copy(&call.bindings).await?;
    let run = unfinished(call, &backup, copy.as_ref()).await?.map_or_else(new_uuid, Ok)?;
    let stored = to_json(&Run { run: run.clone(), backup, copy: copy.map(|copy| copy.id) });
    link::catalog::<()>(&call.bindings, CatalogCommand::Set(UNFINISHED_RUN.into(), Some(stored))).await?;
    Ok(respond::json(&json!({ "run": run })))
}

/// Every source has been raised, or is held by itself. With `unfinished`, the run can still go on for the latter.
pub async fn end_run(call: &Call) -> Result<Response> {
    let is_unfinished = call.flag("unfinished")?;
    hold::lift(&call.bindings).await?;
    if !is_unfinished {
        link::catalog::<()>(&call.bindings, CatalogCommand::Set(UNFINISHED_RUN.into(), None)).await?;
    }
    Ok(respond::json(&json!({})))
}
