//! Going through every source, a few at a time, to bring it level with the journal.
//!
//! That fills a new journal, finishes a takeover, and rebuilds a catalog. The catalog's alarm drives it, and so does any
//! command that waits for it.

use std::collections::BTreeSet;

use futures_util::future::join_all;
use mintid::{Code, Result};
use mintid_ledger::journal::{Host, list_sources};
use mintid_ledger::lost_stripe;
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use wasm_bindgen::prelude::*;

use super::catalog::Catalog;
use super::host::Server;
use super::journal::Registrar;
use crate::messages::JournalCommand;
use crate::platform::now_ms;
use crate::source::Named;

const SETTING: &str = "sweep";
/// With 64 stripes each, they stay within the 1,000 subrequests of Cloudflare's free plan.
const SOURCES_IN_A_STEP: usize = 4;
const SELF_HOSTED_SOURCES_IN_A_STEP: usize = 16;
const NAMES_IN_A_STEP: u32 = 500;
const KEPT_FAILURES: usize = 100;
/// After a source or the journal has failed.
const RETRY_MS: u64 = 60_000;

#[wasm_bindgen]
extern "C" {
    pub type Storage;
    #[wasm_bindgen(method, js_name = setAlarm)]
    fn set_alarm(this: &Storage, at_ms: f64);
}

/// How far a sweep has got. It is stored, and is the answer to each step.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    /// Whether it visits every source, and not only those that the catalog lacks.
    #[serde(rename = "full")]
    is_full: bool,
    #[serde(rename = "done")]
    is_done: bool,
    #[serde(rename = "after")]
    after: String,
    #[serde(rename = "sources")]
    sources: u32,
    /// Each source that has failed, and why.
    #[serde(rename = "failures")]
    failures: Vec<(String, String)>,
    /// How far a long series has got, while the sweep waits for it.
    #[serde(rename = "waiting")]
    waiting: Option<String>,
}

pub struct Sweeper {
    storage: Storage,
    turn: Mutex<()>,
}

impl Sweeper {
    pub fn new(storage: Storage) -> Self {
        Self { storage, turn: Mutex::default() }
    }

    /// Begins a sweep, unless one that does as much is under way or will be tried again.
    pub fn ensure(&self, catalog: &Catalog, is_full: bool) -> Result<()> {
        let does_as_much =
            |sweep: Sweep| (!sweep.is_done || (is_full && !sweep.failures.is_empty())) && sweep.is_full >= is_full;
        if catalog.setting(SETTING)?.is_some_and(does_as_much) { Ok(()) } else { self.begin(catalog, is_full) }
    }

    /// Whether the catalog may lack a source that the journal has.
    pub fn is_pending(&self, catalog: &Catalog) -> Result<bool> {
        Ok(catalog.setting::<Sweep>(SETTING)?.is_some_and(|sweep| !sweep.is_done || !sweep.failures.is_empty()))
    }

    /// Begins a sweep of every source, from the first.
    pub fn restart(&self, catalog: &Catalog) -> Result<()> {
        self.begin(catalog, true)
    }

    fn begin(&self, catalog: &Catalog, is_full: bool) -> Result<()> {
        self.storage.set_alarm((now_ms() + 1) as f64);
        catalog.set_setting(SETTING, &Sweep { is_full, ..Sweep::default() })
    }

    /// What the alarm does.
    pub async fn go_on(&self, registrar: &Registrar, server: &Server) {
        if let Ok(Some(Sweep { is_done: true, is_full, failures, .. })) = registrar.catalog.setting(SETTING) {
            if !failures.is_empty() {
                self.begin(&registrar.catalog, is_full).ok();
            }
            return;
        }
        let wait_ms = match self.step(registrar, server).await {
            Ok(sweep) if !sweep.is_done => 1,
            Ok(sweep) if sweep.failures.is_empty() => return,
            _ => RETRY_MS,
        };
        self.storage.set_alarm((now_ms() + wait_ms) as f64);
    }

    pub async fn step(&self, registrar: &Registrar, server: &Server) -> Result<Sweep> {
        let (_turn, catalog) = (self.turn.lock().await, &registrar.catalog);
        let old: Sweep = catalog.setting(SETTING)?.unwrap_or(Sweep { is_done: true, ..Sweep::default() });
        if old.is_done {
            return Ok(old);
        }
        // Another server's journal must not fill this catalog.
        registrar.as_owner(server, JournalCommand::Check).await?;
        let mut sweep = Sweep { waiting: None, ..old.clone() };
        let (names, passed) = next_names(catalog, server, &sweep).await?;
        sweep.is_done = passed.is_none();
        for (name, outcome) in names.iter().zip(join_all(names.iter().map(|name| sync(server, name))).await) {
            match outcome {
                Err(error) if error.code == Code::NotReady => {
                    sweep.waiting = Some(format!("{name}: {error}"));
                    break;
                }
                Err(error) if sweep.failures.len() < KEPT_FAILURES => {
                    sweep.failures.push((name.clone(), error.message.into()))
                }
                _ => {}
            }
            (sweep.after, sweep.sources) = (name.clone(), sweep.sources + 1);
        }
        sweep.after = passed.filter(|_| sweep.waiting.is_none()).unwrap_or(sweep.after);
        // The sweep may have been begun anew meanwhile.
        if catalog.setting(SETTING)?.as_ref() != Some(&old) {
            return Ok(Sweep::default());
        }
        if sweep.is_done && sweep.is_full && sweep.failures.is_empty() {
            registrar.as_owner(server, JournalCommand::Complete).await?;
        }
        catalog.set_setting(SETTING, &sweep).map(|()| sweep)
    }
}

/// The next sources to visit, and the name that the sweep is past once it has. That is `None` at its end.
async fn next_names(catalog: &Catalog, server: &Server, sweep: &Sweep) -> Result<(Vec<String>, Option<String>)> {
    let most = if server.bindings.is_self_hosted() { SELF_HOSTED_SOURCES_IN_A_STEP } else { SOURCES_IN_A_STEP };
    let limit = if sweep.is_full { most as u32 } else { NAMES_IN_A_STEP };
    let mut known = BTreeSet::new();
    if let Some(journal) = server.journal() {
        known.extend(list_sources(journal, &sweep.after, limit).await?);
    }
    if sweep.is_full {
        known.extend(catalog.names(&sweep.after, limit)?);
    }
    let (mut names, mut passed) = (Vec::new(), None);
    for name in known {
        if names.len() == most {
            break;
        }
        if sweep.is_full || !catalog.has(&name)? {
            names.push(name.clone());
        }
        passed = Some(name);
    }
    Ok((names, passed))
}

async fn sync(server: &Server, name: &str) -> Result<()> {
    let source = Named { bindings: &server.bindings, name };
    // A stripe is placed by its first call, and only the first stripe's record says where the others belong.
    let location = source.handle(None).sync_first().await?.ok_or_else(|| lost_stripe(0))?.location;
    let record = source.handle(location).sync().await?.ok_or_else(|| lost_stripe(0))?;
    source.tell_catalog(&record).await.map(drop)
}
