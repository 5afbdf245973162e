//! Saying what a step would do.

use mintid::{Error, Result};
use mintid_ledger::json;
use mintid_ledger::{Definition, Kind, Restore, Step, unknown_source};
use serde::Deserialize;
use serde_json::{Map, Value};
use worker::web_sys::Response;

use super::admin::{Advance, Restripe};
use crate::calendar;
use crate::http::call::Call;
use crate::http::respond;
use crate::platform::now_ms;
use crate::source::Named;
use crate::text::to_json;

/// Each key holds the body that the step's own route takes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
enum Body {
    Advance(Map<String, Value>),
    Stripes(Restripe),
    Define(Map<String, Value>),
    Set(Map<String, Value>),
    Retire {},
    Restore(Box<Restore>),
}

pub async fn answer(call: &Call, source: &Named<'_>) -> Result<Response> {
    let text = call.large_body().await?;
    let one_step = "a plan is of one step: advance, stripes, define, set, retire or restore";
    Error::require(json::parse::<Map<String, Value>>(&text)?.len() == 1, one_step)?;
    let step = match json::parse(&text)? {
        Body::Restore(request) => return super::recovery::plan(source, &request).await,
        Body::Define(keys) => {
            let definition = Definition::from_keys(keys)?;
            calendar::check_zone(&definition.kind)?;
            Step::Define(definition)
        }
        Body::Advance(keys) => {
            let body = to_json(&keys).into_bytes();
            if let Kind::Series(series) = &source.record().await?.kind {
                let (handle, today) = (source.handle(None), calendar::today(series, now_ms())?);
                return Ok(respond::json(&handle.plan_jump(series, &json::parse(&body)?, today).await?));
            }
            Step::Advance(json::parse::<Advance>(&body)?.past)
        }
        Body::Stripes(Restripe { count }) => Step::Restripe(count),
        Body::Set(patch) => Step::Patch(patch),
        Body::Retire {} => Step::Retire,
    };
    let record = source.listed_record().await?;
    let location = match (&step, &record) {
        (Step::Define(definition), None) => definition.home(),
        (Step::Define(_) | Step::Retire, Some(record)) => record.location,
        (_, Some(record)) if !record.retired => record.location,
        _ => return Err(unknown_source()),
    };
    Ok(respond::json(&source.handle(location).plan(step.clone(), record.is_some(), now_ms()).await?))
}
