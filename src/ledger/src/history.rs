//! Who was granted what. No grant is decided from it.

use std::cmp::Reverse;

use super::entry::{Entry, Extent, Granted};
use super::request::{Caller, GrantRequest};
use super::store::Store;
use crate::definition::{Kind, Pool};
use mintid::{Lease, Result};

/// Entries kept for each pool, so that busy servers never push out the long leases of devices.
const KEPT: u32 = 100_000;
const LISTED: u32 = 200;
/// How many of a subject's offline leases are read: a month of hourly top-ups, for a dozen devices.
const RESERVES_READ: u32 = 10_000;
/// How many chains of adjoining leases are made of them.
const CHAINS: usize = 16;

/// An entry's `subject` and `via`.
pub(super) fn name_of(caller: &Caller) -> (&str, &'static str) {
    let via = match caller {
        Caller::Subject(_) => "token",
        Caller::Admin => "admin",
        Caller::Isolate | Caller::Tickets => "isolate",
    };
    (caller.subject().unwrap_or(via), via)
}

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
    let (subject, via) = name_of(&asked.caller);
    let entry =
        Entry { granted, subject: subject.into(), via: via.into(), offline: asked.request.offline, at_ms: now_ms };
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

/// The caller's latest offline leases, with those that adjoin made one.
pub(super) fn reserves(store: &mut impl Store, caller: &Caller) -> Result<Vec<Entry>> {
    let (subject, via) = name_of(caller);
    let mut chains = Vec::new();
    for entry in store.reserves(subject, RESERVES_READ)? {
        if entry.subject == subject && entry.via == via {
            link(&mut chains, entry, |entry| &mut entry.granted);
        }
    }
    Ok(chains)
}

/// Adds a lease to the first of `chains` that it adjoins, or else starts another if there is room.
pub(super) fn link<T>(chains: &mut Vec<T>, mut lease: T, granted: fn(&mut T) -> &mut Granted) {
    for chain in chains.iter_mut().map(granted) {
        if let Some(joined) = chain.join(*granted(&mut lease)) {
            return *chain = joined;
        }
    }
    if chains.len() < CHAINS {
        chains.push(lease);
    }
}

/// The latest of several stripes' entries, newest first.
pub(super) fn merge(mut entries: Vec<Entry>) -> Vec<Entry> {
    entries.sort_by_key(|entry| Reverse(entry.at_ms));
    entries.truncate(LISTED as usize);
    entries
}
