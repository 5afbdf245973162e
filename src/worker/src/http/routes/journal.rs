//! The routes that are about the server's journal, and about a restore as a whole. The catalog answers them.

use mintid::Result;
use mintid_ledger::{Evidence, json};
use serde::Deserialize;
use serde_json::{Value, json};
use worker::web_sys::Response;

use super::no_route;
use crate::http::auth::require_admin;
use crate::http::call::Call;
use crate::http::respond;
use crate::messages::JournalCommand;
use crate::{cache, link};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    keys: Vec<String>,
}

pub async fn answer(call: &Call, method: &str, path: &[&str]) -> Result<Response> {
    require_admin(call)?;
    let (body, is_plan) = (call.body().await?, call.flag("plan")?);
    // Each answer is an object, with the catalog's under this key.
    let (key, command) = match (method, path) {
        ("GET", ["journal"]) => (None, JournalCommand::Health),
        ("GET", ["journal", "sources"]) => {
            (Some("names"), JournalCommand::Sources { after: call.parameter("after").unwrap_or_default().into() })
        }
        ("POST", ["journal", "attach"]) if is_plan => (Some("changes"), JournalCommand::PlanAttach),
        ("POST", ["journal", "attach"]) => (None, JournalCommand::Attach),
        ("POST", ["journal", "sweep"]) => (None, JournalCommand::Sweep),
        ("POST", ["journal", "start"]) => (None, JournalCommand::SetRunning(true)),
        ("POST", ["journal", "close"]) => (None, JournalCommand::Close { keys: json::parse::<Keys>(&body)?.keys }),
        ("POST", ["journal", "stop"]) => (None, JournalCommand::SetRunning(false)),
        ("GET", ["restore"]) => return state(call).await,
        ("PUT", ["restore"]) if is_plan => (Some("takesOver"), JournalCommand::PlanRestore(json::parse(&body)?)),
        ("PUT", ["restore"]) => (None, JournalCommand::BeginRestore(json::parse(&body)?)),
        ("DELETE", ["restore"]) => (None, JournalCommand::FinishRestore),
        _ => return Err(no_route()),
    };
    if matches!(command, JournalCommand::Attach | JournalCommand::BeginRestore(_) | JournalCommand::FinishRestore) {
        cache::forget_all();
    }
    if let JournalCommand::SetRunning(is_running) = command {
        cache::IS_STOPPING.set(!is_running && call.bindings.is_self_hosted());
    }
    let answer: Value = link::journal(&call.bindings, command).await?;
    Ok(respond::json(&match key {
        Some(key) => json!({ key: answer }),
        None if answer.is_null() => json!({}),
        None => answer,
    }))
}

async fn state(call: &Call) -> Result<Response> {
    let Evidence { copy, .. } = link::journal(&call.bindings, JournalCommand::Known).await?;
    Ok(respond::json(&json!({ "copiedAt": copy.map(|copy| copy.at_ms), "paused": call.bindings.paused().is_truthy() })))
}
