//! The operator's routes. The router has checked the admin token and the name.

use mintid::internal::Decimal;
use mintid::{Code, Error, Result};
use mintid_ledger::{DefineOutcome, Definition, Switch, unknown_source};
use mintid_ledger::{json, token};
use serde::Deserialize;
use serde_json::json;
use worker::web_sys::Response;

use crate::http::call::Call;
use crate::messages::{CatalogCommand, CatalogEntry};
use crate::platform::now_ms;
use crate::source::Named;
use crate::{cache, calendar, http::respond, link};

const MAX_PAGE: u32 = 10_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Advance {
    pub past: Decimal,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Restripe {
    pub count: u32,
}

async fn answer_defined(
    source: &Named<'_>,
    DefineOutcome { record, is_new, reset_keys, warnings }: DefineOutcome,
) -> Result<Response> {
    let mut description = source.note(&record).await?;
    description.reset_keys = reset_keys;
    description.warnings.extend(warnings);
    Ok(if is_new { respond::created(&description) } else { respond::json(&description) })
}

pub async fn define(call: &Call, source: &Named<'_>) -> Result<Response> {
    let definition = Definition::from_json(&call.body().await?)?;
    calendar::check_zone(&definition.kind)?;
    let defined = match source.listed_record().await? {
        Some(record) => source.handle(record.location).define(definition).await,
        None => source.create(definition).await,
    };
    answer_defined(source, defined?).await
}

pub async fn patch(call: &Call, source: &Named<'_>) -> Result<Response> {
    let patch = json::parse(&call.body().await?)?;
    answer_defined(source, source.handle(source.record().await?.location).patch(&patch).await?).await
}

pub async fn switch(source: &Named<'_>, switch: Switch) -> Result<Response> {
    let record = source.listed_record().await?.ok_or_else(unknown_source)?;
    let record = source.handle(record.location).switch(switch).await?;
    Ok(respond::json(&source.note(&record).await?))
}

pub async fn describe(call: &Call, source: &Named<'_>) -> Result<Response> {
    let record = match source.listed_record().await {
        Err(error) if error.code == Code::Unavailable => Some(source.copied_record().await.ok_or(error)?),
        record => record?,
    };
    let with_retired = call.flag("retired")?;
    let record = record.filter(|record| with_retired || !record.retired).ok_or_else(unknown_source)?;
    cache::update(source.bindings, source.name, &record);
    Ok(respond::json(&source.describe(&record).await?))
}

pub async fn list(call: &Call) -> Result<Response> {
    let parse_limit = |text: &str| {
        let limit = text.trim().parse().ok().filter(|limit| (1..=MAX_PAGE).contains(limit));
        limit.ok_or_else(|| Error::invalid(format!("limit is {text:.40}; it must be an integer from 1 to {MAX_PAGE}")))
    };
    let limit = call.parameter("limit").as_deref().map(parse_limit).transpose()?;
    let (after, retired) = (call.parameter("after").unwrap_or_default().into_owned(), call.flag("retired")?);
    let kind_of =
        |name: &str| Some(Definition::from_json(call.bindings.declared(name)?.as_bytes()).ok()?.kind.name().to_owned());
    let names = call.bindings.embedding().map(|embedding| embedding.names()).unwrap_or_default();
    let declared = names.into_iter().filter_map(|name| kind_of(&name).map(|kind| (name, kind))).collect();
    // One more than the page shows whether another follows.
    let page = CatalogCommand::Page { after, limit: limit.map(|limit| limit + 1), retired, gauges: false, declared };
    let mut sources: Vec<CatalogEntry> = link::catalog(&call.bindings, page).await?;
    let has_more = limit.is_some_and(|limit| sources.len() > limit as usize);
    sources.truncate(sources.len() - usize::from(has_more));
    let listing = |CatalogEntry { name, kind, retired, .. }: &CatalogEntry| match retired {
        true => json!({ "name": name, "kind": kind, "retired": true }),
        false => json!({ "name": name, "kind": kind }),
    };
    let mut answer = json!({ "sources": sources.iter().map(listing).collect::<Vec<_>>() });
    if limit.is_some() {
        answer["next"] = json!(sources.last().filter(|_| has_more).map(|last| &last.name));
    }
    Ok(respond::json(&answer))
}

pub async fn history(call: &Call, source: &Named<'_>) -> Result<Response> {
    let id = call.parameter("id").map(|id| id.parse::<Decimal>()).transpose();
    let id = id.map_err(|cause| Error::invalid(format!("id: {cause}")))?;
    let record = source.listed_record().await?.ok_or_else(unknown_source)?;
    Ok(respond::json(&json!({ "leases": source.handle(record.location).history(&record, id).await? })))
}

pub async fn workers(source: &Named<'_>) -> Result<Response> {
    let record = source.record().await?;
    let workers = source.handle(record.location).held_workers(&record).await?;
    Ok(respond::json(&json!({ "workers": workers })))
}

pub async fn advance(call: &Call, source: &Named<'_>) -> Result<Response> {
    let body = call.body().await?;
    let record = source.record().await?;
    if let mintid_ledger::Kind::Series(series) = &record.kind {
        super::series::advance(call, source.name, series, &json::parse(&body)?).await?;
        return Ok(respond::json(&source.describe(&record).await?));
    }
    let Advance { past } = json::parse(&body)?;
    let record = source.handle(record.location).advance(past).await?;
    cache::forget(source.bindings, source.name);
    Ok(respond::json(&source.note(&record).await?))
}

pub async fn restripe(call: &Call, source: &Named<'_>) -> Result<Response> {
    let Restripe { count } = json::parse(&call.body().await?)?;
    let record = source.handle(source.record().await?.location).restripe(count).await?;
    Ok(respond::json(&source.note(&record).await?))
}

pub async fn sign(call: &Call) -> Result<Response> {
    let key = call.bindings.token_key().as_string().unwrap_or_default();
    let token = token::sign_json(&call.body().await?, &key, call.bindings.audience(), now_ms())?;
    Ok(respond::json(&json!({ "token": token })))
}
