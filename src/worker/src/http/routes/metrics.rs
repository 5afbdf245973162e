//! Prometheus's text format.

use std::cell::RefCell;
use std::collections::BTreeMap;

use futures_util::future::join_all;
use mintid::{Code, Result};
use mintid_ledger::token::Scope;
use serde_json::Value;
use worker::web_sys::Response;

use crate::gauges::{Gauges, Sample};
use crate::http::auth::Credential;
use crate::http::call::Call;
use crate::messages::{CatalogCommand, CatalogEntry, JournalStatus};
use crate::platform::{Bindings, now_ms, sleep};
use crate::source::Named;
use crate::text::to_json;
use crate::{health, http::respond, link};

/// Sources are read until a scrape has made this many calls, and the rest wait for the next. With the last wave, that
/// stays within the 1,000 subrequests of Cloudflare's free plan.
const CALLS: usize = 800;
/// Sources are read side by side until they come to this many calls.
const CALLS_IN_A_WAVE: usize = 24;
/// workerd runs no timer while it has calls to deliver, and objects need theirs to close their files.
const PAUSE_BETWEEN_WAVES_MS: u64 = 15;

/// Names ending in `_total` are counters. Those that start with `isolate` cover only the one that answers.
const HELP: [(&str, &str); 22] = [
    ("source_up", "Whether the source answered when it was last read, and can store what it grants."),
    ("source_paused", "Whether the source is paused."),
    ("source_spent_ratio", "Share of the sequence's range, or of the layout's lifetime, that is gone."),
    ("day_used_ratio", "Share of the sequence's maxPerDay that is gone today."),
    ("region_up", "Whether the region's stripe answers and serves. An empty region is a first stripe that is in none."),
    ("region_leases_total", "Leases that the region's stripe has granted."),
    ("layout_end_timestamp_seconds", "When the layout runs out."),
    ("workers", "Worker IDs in the pool."),
    ("workers_in_use", "Worker IDs whose window has not ended."),
    ("workers_wait_until_timestamp_seconds", "Until when a restore with no journal keeps the pool from leasing, or 0."),
    ("stripe_serving", "Whether the stripe grants leases."),
    ("register_bytes", "Storage that a stripe of a series takes."),
    ("journal_up", "Whether the journal answers, and is this server's."),
    ("journal_complete", "Whether every source is in the journal, so that it can be taken over."),
    ("journal_behind", "Whether a change to the source is not in the journal yet."),
    ("journal_bytes", "What the source takes in the journal."),
    ("journal_room_numbers", "Numbers that the stripe with the least can grant with no write to the journal."),
    (
        "journal_room_until_timestamp_seconds",
        "Until when the next worker ID can be leased with no write to the journal.",
    ),
    ("isolate_coordinator_calls_total", "Calls from this isolate to Durable Objects."),
    ("isolate_rows_written_total", "Rows that those calls wrote in sources."),
    ("isolate_catalog_rows_written_total", "Rows that they wrote in the catalog."),
    ("isolate_failures_total", "Requests that this isolate refused or failed."),
];

thread_local! {
    static FAILURES: RefCell<BTreeMap<&'static str, u64>> = RefCell::default();
}

pub fn count_failure(code: Code) {
    FAILURES.with_borrow_mut(|failures| *failures.entry(code.as_str()).or_default() += 1);
}

struct Scraped {
    name: String,
    gauges: Option<Gauges>,
    is_due: bool,
    is_up: bool,
}

async fn read(bindings: &Bindings, name: &str) -> Result<Gauges> {
    let source = Named { bindings, name };
    let record = match source.handle(None).record().await {
        Err(error) => source.copied_record().await.ok_or(error)?,
        Ok(record) => record,
    };
    Ok(Gauges::of(&record, &source.status(&record).await?))
}

/// Every source. Only those that have granted since they were last read are asked: the catalog has the others' gauges.
async fn scrape(bindings: &Bindings) -> Result<Vec<Scraped>> {
    let all =
        CatalogCommand::Page { after: String::new(), limit: None, retired: false, gauges: true, declared: Vec::new() };
    let scraped = |CatalogEntry { name, gauges, is_outdated, .. }| {
        let gauges: Option<Gauges> = gauges.and_then(|json| serde_json::from_str(&json).ok());
        let is_due = is_outdated || gauges.as_ref().is_none_or(Gauges::may_change_unseen);
        Scraped { is_up: !health::is_failing(&name), name, gauges, is_due }
    };
    let mut sources: Vec<_> =
        link::catalog::<Vec<CatalogEntry>>(bindings, all).await?.into_iter().map(scraped).collect();

    let (read_at_ms, mut by_name, mut calls) = (now_ms(), Vec::new(), 0);
    let mut due = sources.iter_mut().filter(|source| source.is_due).peekable();
    while calls < CALLS && due.peek().is_some() {
        if calls > 0 {
            sleep(PAUSE_BETWEEN_WAVES_MS).await;
        }
        let (mut wave, full_at) = (Vec::new(), calls + CALLS_IN_A_WAVE);
        while let Some(source) = due.next_if(|_| calls < full_at) {
            calls += source.gauges.as_ref().map_or(CALLS_IN_A_WAVE / 3, Gauges::calls);
            wave.push(source);
        }
        let readings = join_all(wave.iter().map(|source| read(bindings, &source.name))).await;
        for (source, reading) in wave.iter_mut().zip(readings) {
            source.is_up &= reading.is_ok();
            by_name.extend(reading.iter().map(|gauges| (source.name.clone(), to_json(gauges))));
            source.gauges = reading.ok();
        }
    }
    if !by_name.is_empty() {
        // If they cannot be kept, they are read again. The scrape must still show that storage fails.
        link::catalog::<()>(bindings, CatalogCommand::Gauges { read_at_ms, by_name }).await.ok();
    }
    sources.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(sources)
}

/// Adds the journal's size, and the least room that a source has below its ceiling.
pub async fn add_journal_totals(bindings: &Bindings, totals: &mut Value) -> Result<()> {
    let gauges = scrape(bindings).await?.into_iter().filter_map(|source| source.gauges);
    let samples: Vec<_> = gauges.flat_map(|gauges| gauges.samples_at(now_ms())).collect();
    let values = |metric| samples.iter().filter(move |sample| sample.0 == metric).map(|sample| sample.2 as u64);
    // A source that is idle has no room, and raises its ceiling with its next lease.
    let least = |metric| values(metric).filter(|room| *room > 0).min();
    totals["bytes"] = values("journal_bytes").sum::<u64>().into();
    totals["room"] = least("journal_room_numbers").into();
    totals["roomUntil"] = least("journal_room_until_timestamp_seconds").map(|seconds| seconds * 1_000).into();
    Ok(())
}

pub async fn report(call: &Call) -> Result<Response> {
    let credential = Credential::of(call)?;
    credential.check_any(Scope::Metrics)?;
    let mut samples: Vec<Sample> = Vec::new();
    let is_allowed = |source: &Scraped| credential.check(&source.name, Scope::Metrics).is_ok();
    for Scraped { name, gauges, is_up, .. } in scrape(&call.bindings).await?.into_iter().filter(is_allowed) {
        let own = gauges.map(|gauges| gauges.samples_at(now_ms())).unwrap_or_default();
        let all = own.into_iter().chain([("source_up".to_owned(), String::new(), f64::from(is_up))]);
        // A source's name needs no escaping.
        samples.extend(all.map(|(metric, labels, value)| (metric, format!("source=\"{name}\"{labels}"), value)));
    }
    let status = link::journal_health(&call.bindings).await.status;
    if status != JournalStatus::None {
        let is_up = matches!(status, JournalStatus::Ok | JournalStatus::Filling);
        samples.push(("journal_up".into(), String::new(), is_up.into()));
        samples.push(("journal_complete".into(), String::new(), (status == JournalStatus::Ok).into()));
    }
    let costs = link::COSTS.get();
    samples.push(("isolate_coordinator_calls_total".into(), String::new(), costs.calls as f64));
    samples.push(("isolate_rows_written_total".into(), String::new(), costs.rows_written as f64));
    samples.push(("isolate_catalog_rows_written_total".into(), String::new(), costs.catalog_rows_written as f64));
    FAILURES.with_borrow(|failures| {
        samples.extend(
            failures
                .iter()
                .map(|(code, count)| ("isolate_failures_total".into(), format!("code=\"{code}\""), *count as f64)),
        );
    });

    let mut text = String::new();
    for (metric, help) in HELP {
        let kind = if metric.ends_with("_total") { "counter" } else { "gauge" };
        text += &format!("# HELP mintid_{metric} {help}\n# TYPE mintid_{metric} {kind}\n");
        for (_, labels, value) in samples.iter().filter(|(name, ..)| name == metric) {
            let labels = if labels.is_empty() { String::new() } else { format!("{{{labels}}}") };
            text += &format!("mintid_{metric}{labels} {value}\n");
        }
    }
    Ok(respond::text(&text))
}
