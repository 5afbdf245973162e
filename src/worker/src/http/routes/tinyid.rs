//! The routes of Didi's Tinyid, which reports failures under status 200.

use mintid::internal::check_name;
use mintid::{Code, Error, Lease, LeaseRequest, Result};
use mintid_ledger::token::Scope;
use worker::web_sys::Response;

use super::{minting, no_route, note_failure};
use crate::http::auth::Credential;
use crate::http::call::{Call, form_field};
use crate::{cache, http::respond};

const MAX_BATCH: i64 = 100_000;
const SEGMENT_COUNT: u32 = 10_000;

/// A result in the two forms that Tinyid has.
struct Data {
    json: String,
    simple: String,
}

pub async fn answer(call: &Call, action: &str) -> Result<Response> {
    let kind = action.strip_suffix("Simple");
    let wants_segment = match kind.unwrap_or(action) {
        "nextId" => false,
        "nextSegmentId" => true,
        _ => return Err(no_route()),
    };
    cache::check_running(&call.bindings)?;
    let form = call.body().await?;
    let field = |name| call.parameter(name).or_else(|| form_field(&form, name)).unwrap_or_default();
    let (credential, name) = (Credential::from_token(call, &field("token")), field("bizType"));
    let data = if wants_segment {
        segment(call, credential, name.trim()).await
    } else {
        ids(call, credential, name.trim(), field("batchSize").trim()).await
    };
    if let Err(error) = &data {
        note_failure(call, 200, error);
    }
    Ok(match (data, kind) {
        (data, Some(_)) => respond::text(&data.map(|data| data.simple).unwrap_or_default()),
        (Ok(Data { json, .. }), None) => respond::json_text(&format!(r#"{{"data":{json},"code":200,"message":""}}"#)),
        (Err(Error { code: Code::Unauthorized | Code::Forbidden, .. }), None) => {
            respond::json_text(r#"{"data":null,"code":5,"message":"token is error"}"#)
        }
        (Err(error), None) => respond::json_text(&format!(
            r#"{{"data":null,"code":6,"message":{}}}"#,
            crate::text::to_json(&error.message)
        )),
    })
}

async fn ids(call: &Call, credential: Result<Credential>, name: &str, batch_size: &str) -> Result<Data> {
    let count = if batch_size.is_empty() { Ok(1) } else { batch_size.parse::<i64>() };
    let count =
        count.map(|count| count.clamp(0, MAX_BATCH) as u32).map_err(|_| Error::invalid("batchSize must be an integer"));
    let simple = respond::join(minting::mint(call, credential, name, async { count }).await?.ids(), ",");
    Ok(Data { json: format!("[{simple}]"), simple })
}

async fn segment(call: &Call, credential: Result<Credential>, name: &str) -> Result<Data> {
    let credential = credential?;
    credential.check(name, Scope::Lease)?;
    check_name(name)?;
    let unfit = |message| Error::new(Code::Conflict, message);
    let not_a_sequence = || unfit("only a sequence has segments");
    cache::find(&call.bindings, name).await?.is_sequence().then_some(()).ok_or_else(not_a_sequence)?;
    let request = LeaseRequest { count: Some(SEGMENT_COUNT), ..LeaseRequest::default() };
    let Lease::Sequence(segment) = minting::take_lease(call, &credential, name, request).await? else {
        return Err(not_a_sequence());
    };
    let run = segment.run;
    // Tinyid's client keeps the step in a Java int, and adds it to a long before it looks at the end.
    let delta = i32::try_from(run.step).map_err(|_| unfit("the step is too large for Tinyid's client"))?;
    let max = run.highest() as i64;
    max.checked_add(delta.into()).ok_or_else(|| unfit("Tinyid's client would overflow at the end of this segment"))?;
    // Its range leaves out `currentId`, where ours starts at `first`. It prefetches at a fifth.
    let current = run.first as i64 - 1;
    let (loading, remainder) = (current + (max - current) / 5, run.first % run.step);
    Ok(Data {
        json: format!(
            r#"{{"currentId":{current},"loadingId":{loading},"maxId":{max},"delta":{delta},"remainder":{remainder}}}"#
        ),
        simple: format!("{current},{loading},{max},{delta},{remainder}"),
    })
}
