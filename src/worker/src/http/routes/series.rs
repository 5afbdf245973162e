//! The routes of a series.

use std::collections::BTreeMap;

use mintid::internal::check_name;
use mintid::{NumberRequest, Result};
use mintid_ledger::json;
use mintid_ledger::series::{Advance, Jump, Series, to_csv};
use mintid_ledger::token::Scope;
use serde::de::DeserializeOwned;
use worker::web_sys::Response;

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
    mintid::Error::require(["key", "ref", "date"].iter().all(|name| call.parameter(name).is_none()), in_body)?;
    let mut request: NumberRequest = json::parse(&call.body().await?)?;
    credential.check_key(request.key.as_deref().unwrap_or_default())?;
    // The hop to the coordinator is retried too, so it needs a ref even if the caller does not.
    let had_ref = request.ensure_reference(|| Ok(new_uuid()))?;

    let (series, source) = (&find(call, name).await?, link::source(&call.bindings, name));
    let registers = source.registers(series);
    let issued = registers.issue(&request, credential.caller(), today(series, now_ms())?).await?;
    let entry = &issued.row.entry;
    Ok(if issued.repeated && had_ref { respond::json(entry) } else { respond::created(entry) })
}

pub async fn register(call: &Call, name: &str) -> Result<Response> {
    let (series, source) = (&find(call, name).await?, link::source(&call.bindings, name));
    let page = source.registers(series).page(&query(call)?).await?;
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
