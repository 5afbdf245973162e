//! Whether the server can grant.

use std::cell::Cell;

use mintid::{Code, Error, Result};
use serde_json::json;
use worker::web_sys::Response;

use super::metrics;
use crate::http::auth::require_admin;
use crate::http::call::Call;
use crate::http::respond;
use crate::messages::{CatalogCommand, JournalStatus};
use crate::platform::now_ms;
use crate::{cache, health, link};

/// How long a probe's outcome stands in this isolate.
const PROBE_FRESH_MS: u64 = 2_000;
/// On Cloudflare a probe is a row on the bill. For callers with no token, all isolates together write one this often.
const PUBLIC_PROBE_EVERY_MS: u64 = 300_000;

thread_local! {
    /// When the last probe began, and whether the last that ended has failed.
    static PROBE: Cell<(u64, bool)> = Cell::default();
    static JOURNAL: Cell<JournalStatus> = const { Cell::new(JournalStatus::Refused) };
}

pub async fn answer(call: &Call) -> Result<Response> {
    cache::check_running(&call.bindings)?;
    let now_ms = now_ms();
    let is_due = now_ms.abs_diff(PROBE.get().0) >= PROBE_FRESH_MS;
    if is_due {
        PROBE.set((now_ms, PROBE.get().1));
        let is_free = call.bindings.is_self_hosted() || require_admin(call).is_ok();
        let probe = CatalogCommand::Probe { within_ms: if is_free { 0 } else { PUBLIC_PROBE_EVERY_MS } };
        PROBE.set((now_ms, link::catalog::<()>(&call.bindings, probe).await.is_err()));
    }
    if PROBE.get().1 {
        return Err(cannot_write());
    }
    // A refusal ends the moment that its restore does.
    if is_due || JOURNAL.get() == JournalStatus::Refused {
        let health = link::journal_health(&call.bindings).await;
        JOURNAL.set(health.status);
        if health.status == JournalStatus::Refused {
            return Err(Error::new(Code::Unavailable, health.cause.unwrap_or_default()).retry_after(5_000));
        }
    }
    if health::all_grants_fail() {
        return Err(cannot_write());
    }
    // With its journal out of reach a server still grants, up to its ceilings.
    let mut journal = json!({ "status": JOURNAL.get() });
    if JOURNAL.get() != JournalStatus::None && require_admin(call).is_ok() {
        metrics::add_journal_totals(&call.bindings, &mut journal).await?;
    }
    Ok(respond::json(&json!({ "ok": true, "journal": journal })))
}

fn cannot_write() -> Error {
    Error::new(Code::Unavailable, "the server cannot write to its storage; its log has the cause")
}
