//! Who was granted what. Nothing is decided from it.

use std::cmp::Reverse;

use super::entry::{Entry, Extent, Granted};
use super::request::{Caller, GrantRequest};
use super::store::Store;
use crate::definition::{Kind, Pool};
use mintid::{Lease, Result};

/// Entries kept for each pool, so that busy servers never push out the long leases of devices.
const KEPT: u32 = 100_000;
const LISTED: u32 = 200;

pub(super) fn remember(store: &mut impl Store, lease: &Lease, asked: &GrantRequest, now_ms: u64) -> Result<()> {
    let (granted, extent) = match *lease {
        Lease::Snowflake { window, .. } => {
            let extent = Extent { worker: window.worker, low: window.from_ms, high: window.until_ms - 1 };
            (Granted::Snowflake(window), extent)
        }
        Lease::Sequence(segment) => {
            (Granted::Sequence(segment), Extent { worker: 0, low: segment.run.first, high: segment.run.highest() })
        }
    };
    let via = match asked.caller {
        Caller::Subject(_) => "token",
        Caller::Admin => "admin",
        Caller::Isolate | Caller::Tickets => "isolate",
    };
    let subject = asked.caller.subject().unwrap_or(via).to_owned();
    let entry = Entry { granted, subject, via: via.to_owned(), offline: asked.request.offline, at_ms: now_ms };
    store.remember(asked.pool(), &entry, extent, KEPT)
}

/// The latest entries, or those that hold `id`.
pub(super) fn search(store: &mut impl Store, kind: &Kind, id: Option<u64>) -> Result<Vec<Entry>> {
    let within = id.map(|id| match kind {
        Kind::Snowflake(source) => {
            let time_ms = source.layout.time_ms(id);
            Extent { worker: source.layout.worker(id), low: time_ms, high: time_ms }
        }
        Kind::Sequence(_) | Kind::Series(_) => Extent { worker: 0, low: id, high: id },
    });
    let mut entries = store.history(Pool::Online, within, LISTED)?;
    entries.extend(store.history(Pool::Offline, within, LISTED)?);
    entries.retain(|entry| match (entry.granted, id) {
        (Granted::Sequence(segment), Some(id)) => segment.run.holds(id),
        _ => true,
    });
    Ok(entries)
}

/// The latest of several stripes' entries, newest first.
pub(super) fn merge(mut entries: Vec<Entry>) -> Vec<Entry> {
    entries.sort_by_key(|entry| Reverse(entry.at_ms));
    entries.truncate(LISTED as usize);
    entries
}
