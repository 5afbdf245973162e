//! The routes of a series.

use std::collections::BTreeMap;

use mintid::client::{NumberBatch, NumberResults};
use mintid::internal::{MAX_NUMBERS, check_name};
use mintid::{Error, IssuedNumber, NumberRequest, Result};
use mintid_ledger::json;
use mintid_ledger::series::{Advance, Jump, Series, to_csv};
use mintid_ledger::token::Scope;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use worker::web_sys::Response;

use super::note_failure;
use crate::calendar::today;
use crate::http::auth::Credential;
use crate::http::call::Call;
use crate::http::respond;
use crate::platform::{new_uuid, now_ms};
use crate::text::to_json;
use crate::{cache, link};

async fn find(call: &Call, name: &str) -> Result<Series> {
    cache::find(&call.bindings, name).await?.series()
}

/// The query's parameters. An empty one counts as absent.
fn query<T: DeserializeOwned>(call: &Call) -> Result<T> {
    let fields = form_urlencoded::parse(call.query().as_bytes()).filter(|(_, value)| !value.is_empty());
    json::parse(to_json(&fields.collect::<BTreeMap<_, _>>()).as_bytes())
}

pub async fn issue(call: &Call, name: &str) -> Result<Response> {
    cache::check_running(&call.bindings)?;
    check_name(name)?;
    let credential = Credential::of(call)?;
    credential.check(name, Scope::Mint)?;
    // Other routes take `count` in the query. Passing over a `key` there would spend a number of the wrong counter.
    let in_body = "key, ref and date go in the JSON body, and not in the query";
    Error::require(["key", "ref", "date"].iter().all(|name| call.parameter(name).is_none()), in_body)?;
    let body = call.batch_body().await?;
    // The reader that names a fault is much slower, so it is kept for what this one does not take.
    let batch = serde_json::from_slice(&body).ok().filter(|_| body.starts_with(b"{"));
    if let Some(batch) = batch {
        return issue_batch(call, name, &credential, batch).await;
    }
    match json::parse(&body) {
        Ok(request) => issue_one(call, name, &credential, request).await,
        Err(_) if json::parse::<Map<String, Value>>(&body)?.contains_key("requests") => {
            issue_batch(call, name, &credential, json::parse(&body)?).await
        }
        Err(error) => Err(error),
    }
}

/// Checks a request against the token, and says whether it came with a ref.
fn admit(credential: &Credential, request: &mut NumberRequest) -> Result<bool> {
    credential.check_key(request.key.as_deref().unwrap_or_default())?;
    // The hop to the coordinator is retried too, so it needs a ref even if the caller does not.
    request.ensure_reference(|| Ok(new_uuid()))
}

async fn issue_one(call: &Call, name: &str, credential: &Credential, mut request: NumberRequest) -> Result<Response> {
    let had_ref = admit(credential, &mut request)?;
    let source = cache::find(&call.bindings, name).await?;
    let mut number = cache::number(&source, &call.bindings, &call.context, &credential.caller(), request).await?;
    Ok(if std::mem::take(&mut number.repeated) && had_ref { respond::json(&number) } else { respond::created(&number) })
}

async fn issue_batch(call: &Call, name: &str, credential: &Credential, batch: NumberBatch) -> Result<Response> {
    let NumberBatch { id, requests } = batch;
    if requests.len() > MAX_NUMBERS {
        let message = format!("requests has {} items; it may have at most {MAX_NUMBERS}", requests.len());
        return Err(Error::new(mintid::Code::TooLarge, message));
    }
    let mut admitted = Vec::with_capacity(requests.len());
    let check = |mut request| admit(credential, &mut request).inspect(|_| admitted.push(request));
    let had_refs: Vec<_> = requests.into_iter().map(check).collect();

    let source = cache::find(&call.bindings, name).await?;
    let mut numbers = cache::numbers(&source, &call.bindings, &credential.caller(), &admitted).await?.into_iter();
    let result = |had_ref: Result<bool>| -> Result<IssuedNumber> {
        let had_ref = had_ref?;
        let mut number = numbers.next().expect("each request has a result").map_err(respond::as_told)?;
        number.repeated &= had_ref;
        Ok(number)
    };
    let results: Vec<_> = had_refs.into_iter().map(result).collect();
    // One line for each kind of failure, however many calls met it.
    let failures = results.iter().filter_map(|result| result.as_ref().err()).map(|error| (error.code.as_str(), error));
    BTreeMap::from_iter(failures)
        .into_values()
        .for_each(|error| note_failure(call, respond::status_of(error.code), error));
    Ok(respond::json(&NumberResults { id, results }))
}

pub async fn register(call: &Call, name: &str) -> Result<Response> {
    let (series, source) = (&find(call, name).await?, link::source(&call.bindings, name));
    let (registers, query) = (source.registers(series), query(call)?);
    let page = if call.flag("anyKey")? { registers.search(&query).await? } else { registers.page(&query).await? };
    if !call.prefers("text/csv") {
        return Ok(respond::json(&page));
    }
    Ok(respond::csv(&to_csv(&page.numbers)?, page.next.as_deref()))
}

pub async fn keys(call: &Call, name: &str) -> Result<Response> {
    let (series, source) = (&find(call, name).await?, link::source(&call.bindings, name));
    Ok(respond::json(&source.registers(series).keys(&query(call)?).await?))
}

pub async fn advance(call: &Call, name: &str, series: &Series, advance: &Advance) -> Result<Jump> {
    link::source(&call.bindings, name).registers(series).advance(advance, today(series, now_ms())?).await
}
