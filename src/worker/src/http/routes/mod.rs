mod admin;
mod formats;
mod journal;
mod leaf;
mod metrics;
mod minting;
mod plan;
mod proofs;
mod readiness;
mod recovery;
mod series;
mod tinyid;

use futures_util::future::LocalBoxFuture;
use mintid::internal::check_name;
use mintid::{Code, Error, Result};
use mintid_ledger::Switch;
use wasm_bindgen::JsCast;
use worker::wasm_bindgen_futures::JsFuture;
use worker::web_sys::Response;

use crate::http::auth::require_admin;
use crate::http::call::Call;
use crate::source::Named;
use crate::text::decode;
use crate::{http::respond, log};

const OPENAPI: &str = include_str!("../../../openapi.json");
/// One more than the longest route has, so that a longer path matches none.
const MAX_SEGMENTS: usize = 5;

pub async fn answer(call: Call) -> Response {
    route(&call).await.unwrap_or_else(|error| refuse(&call, respond::status_of(error.code), &error))
}

fn refuse(call: &Call, status: u16, error: &Error) -> Response {
    note_failure(call, status, error);
    respond::problem(status, error)
}

fn note_failure(call: &Call, status: u16, error: &Error) {
    // People paste all sorts of things into `inspect`.
    let path = if call.path().starts_with("v1/inspect/") { "v1/inspect" } else { call.path() };
    log::failure(&call.method, &format!("/{path}"), status, error);
    metrics::count_failure(error.code);
}

async fn route(call: &Call) -> Result<Response> {
    let method = if call.method == "HEAD" { "GET" } else { &call.method };
    let segments: Vec<&str> = call.path().splitn(MAX_SEGMENTS, '/').collect();
    match (method, &segments[..]) {
        ("OPTIONS", _) => Ok(respond::preflight()),
        ("POST", ["v1", "sources", name, "ids"]) => minting::ids(call, &decode(name)).await,
        ("GET", ["v1", "ids", format]) => formats::mint(call, format),
        ("GET", ["healthz"]) => Ok(respond::json_text(r#"{"ok":true}"#)),
        ("GET", ["openapi.json"]) => Ok(respond::json_text(OPENAPI)),
        // Boxed, so that the routes above do not carry the state of all these.
        _ => Box::pin(route_rest(call, method, &segments)).await,
    }
}

/// The operator's routes that are about one source. Nothing runs before the caller has been checked.
async fn administer(call: &Call, method: &str, name: &str, action: &[&str]) -> Result<Response> {
    let name = &*decode(name);
    let source = &Named { bindings: &call.bindings, name };
    let work: LocalBoxFuture<_> = match (method, action) {
        ("PUT", []) => Box::pin(admin::define(call, source)),
        ("PATCH", []) => Box::pin(admin::patch(call, source)),
        ("GET", []) => Box::pin(admin::describe(call, source)),
        ("DELETE", []) => Box::pin(admin::switch(source, Switch::Retire)),
        ("POST", ["pause"]) => Box::pin(admin::switch(source, Switch::Pause)),
        ("POST", ["resume"]) => Box::pin(admin::switch(source, Switch::Resume)),
        ("GET", ["leases"]) => Box::pin(admin::history(call, source)),
        ("GET", ["workers"]) => Box::pin(admin::workers(source)),
        ("POST", ["advance"]) => Box::pin(admin::advance(call, source)),
        ("POST", ["stripes"]) => Box::pin(admin::restripe(call, source)),
        ("POST", ["plan"]) => Box::pin(plan::answer(call, source)),
        ("GET", ["backup"]) => Box::pin(recovery::snapshot(call, source)),
        ("GET", ["rows"]) => Box::pin(recovery::export_rows(call, source)),
        ("POST", ["rows"]) => Box::pin(recovery::import_rows(call, source)),
        ("POST", ["restore"]) => Box::pin(recovery::begin(call, source)),
        ("POST", ["release"]) => Box::pin(recovery::release(call, source)),
        ("GET", ["numbers"]) => Box::pin(series::register(call, name)),
        ("GET", ["keys"]) => Box::pin(series::keys(call, name)),
        _ => return Err(no_route()),
    };
    require_admin(call)?;
    check_name(name)?;
    work.await
}

async fn route_rest(call: &Call, method: &str, segments: &[&str]) -> Result<Response> {
    let as_admin = || require_admin(call).map(|()| call);
    match (method, segments) {
        ("POST", ["v1", "sources", name, "leases"]) => minting::lease(call, &decode(name)).await,
        ("POST", ["v1", "sources", name, "numbers"]) => series::issue(call, &decode(name)).await,
        (_, ["v1", "sources", name, action @ ..]) => administer(call, method, name, action).await,
        (_, ["v1", path @ ..]) if matches!(path, ["journal" | "restore", ..]) => {
            journal::answer(call, method, path).await
        }
        ("GET", ["readyz"]) => readiness::answer(call).await,
        ("GET", ["v1", "sources"]) => admin::list(as_admin()?).await,
        ("POST", ["v1", "tokens"]) => admin::sign(as_admin()?).await,
        ("GET", ["v1", "inspect", id]) => formats::inspect(call, &decode(id)),
        ("GET", ["metrics"]) => metrics::report(call).await,
        (_, ["api", "segment", "get", key]) => leaf::id(call, &decode(key)).await,
        (_, ["api", "snowflake", "get", _]) => leaf::id(call, leaf::SNOWFLAKE_SOURCE).await,
        (_, ["decodeSnowflakeId"]) => Ok(leaf::decode(call)),
        (_, ["tinyid", "id", action]) => tinyid::answer(call, action).await,
        ("GET", [first, ..]) if *first != "v1" => asset(call).await.ok_or_else(no_route),
        _ => Err(no_route()),
    }
}

/// Cloudflare serves the page before the Worker runs. `mintid serve` binds it instead.
async fn asset(call: &Call) -> Option<Response> {
    let response = JsFuture::from(call.bindings.assets()?.fetch(&call.request).ok()?).await.ok()?;
    Some(response.unchecked_into::<Response>()).filter(|response| response.status() != 404)
}

fn no_route() -> Error {
    Error::new(Code::NotFound, "no route has this method and path; /openapi.json lists them")
}
