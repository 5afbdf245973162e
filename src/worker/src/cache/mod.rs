//! What an isolate knows of each source, and its own minter for it.

mod host;
mod series;
mod source;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use mintid::client::Minted;
use mintid::{Code, Error, Lease, LeaseRequest, Result, Run};
use mintid_ledger::{Caller, GrantRequest, Record};
use worker::Context;

pub use self::series::{number, numbers};
pub use self::source::CachedSource;
use crate::link;
use crate::platform::{Bindings, now_ms};

/// Each takes a few kilobytes. Past this, the one that has been idle longest goes, and its lease is a gap.
const MAX_SOURCES: usize = 4_096;

thread_local! {
    /// By embedding and name, since an application may embed several coordinators that have a name in common.
    static SOURCES: RefCell<BTreeMap<(u32, String), Rc<CachedSource>>> = RefCell::default();
}

fn key(bindings: &Bindings, name: &str) -> (u32, String) {
    (bindings.embedding().map_or(0, |embedding| embedding.id()), name.to_owned())
}

fn cached(bindings: &Bindings, name: &str) -> Option<Rc<CachedSource>> {
    SOURCES.with_borrow(|sources| sources.get(&key(bindings, name)).cloned())
}

thread_local! {
    /// Set by `mintid serve`, which has one isolate. A grant would open a record again that is being closed.
    pub static IS_STOPPING: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// Fails if the operator has paused all sources. What was known before a pause may be restored away during it.
pub fn check_running(bindings: &Bindings) -> Result<()> {
    if IS_STOPPING.get() {
        return Err(Error::new(Code::Unavailable, "the server is stopping").retry_after(1_000));
    }
    if !bindings.paused().is_truthy() {
        return Ok(());
    }
    forget_all();
    Err(Error::new(Code::Unavailable, "minting is paused (MINTID_PAUSED is set)").retry_after(5_000))
}

/// Drops this isolate's leases on a source, so that its next IDs follow a change at once.
pub fn forget(bindings: &Bindings, name: &str) {
    SOURCES.with_borrow_mut(|sources| sources.remove(&key(bindings, name)));
}

/// The same for every source.
pub fn forget_all() {
    SOURCES.take();
}

/// Takes in a change to a source, if this isolate knows it.
pub fn update(bindings: &Bindings, name: &str, record: &Record) {
    if let Some(source) = cached(bindings, name).filter(|source| source.is_known()) {
        source.learn(record.clone());
    }
}

/// The source of this name, which may turn out not to exist. Its first lease tells, so a cold isolate makes one call.
///
/// Using it wakes an object, so it is only for callers with a token. On Cloudflare that leaves nothing behind. Under
/// `mintid serve` it leaves an empty file, so there the catalog is asked first, unless the token `is_for_it` by name.
pub async fn open(bindings: &Bindings, name: &str, is_for_it: bool) -> Result<Rc<CachedSource>> {
    if let Some(source) = cached(bindings, name) {
        return Ok(source);
    }
    if !is_for_it && bindings.is_self_hosted() && !Box::pin(link::may_be_listed(bindings, name)).await {
        return Err(Box::pin(link::why_unlisted(bindings, name)).await);
    }
    // Another request may have opened it meanwhile.
    cached(bindings, name).map_or_else(|| insert(bindings, name), Ok)
}

fn insert(bindings: &Bindings, name: &str) -> Result<Rc<CachedSource>> {
    let source = Rc::new(CachedSource::new(bindings, name)?);
    SOURCES.with_borrow_mut(|sources| {
        if sources.len() >= MAX_SOURCES {
            let idlest = sources.iter().min_by_key(|(_, source)| source.read_at_ms()).map(|(key, _)| key.clone());
            idlest.map(|key| sources.remove(&key));
        }
        sources.insert(key(bindings, name), source.clone());
    });
    Ok(source)
}

/// The source with its record, perhaps as that was a while ago. Acting on an old record is harmless.
pub async fn find(bindings: &Bindings, name: &str) -> Result<Rc<CachedSource>> {
    open_and_read(bindings, name, false).await
}

async fn open_and_read(bindings: &Bindings, name: &str, is_for_it: bool) -> Result<Rc<CachedSource>> {
    let source = open(bindings, name, is_for_it).await?;
    if !source.is_known() {
        source.read(bindings).await?;
    }
    Ok(source)
}

/// The source, if it exists and anyone may mint from it. The catalog is asked first, so a made-up name wakes no object.
pub async fn find_public(bindings: &Bindings, name: &str) -> Result<Option<Rc<CachedSource>>> {
    let is_real = cached(bindings, name).is_some_and(|source| source.is_known()) || bindings.declared(name).is_some();
    if !is_real && !link::may_be_listed(bindings, name).await {
        return Ok(None);
    }
    let source = open_and_read(bindings, name, true).await?;
    source.refresh(bindings).await;
    Ok(source.is_public().then_some(source))
}

/// IDs from the isolate's own minter. The coordinator never hears of `subject`, so a block or a pause is checked here.
pub async fn mint(
    source: Rc<CachedSource>,
    bindings: &Bindings,
    context: &Context,
    subject: Option<&str>,
    count: u32,
) -> Result<Minted> {
    // A minter that has to ask gets the record with its reply.
    let will_ask = || source.is_strict() || !source.minter.borrow_mut().is_open(now_ms());
    if source.is_stale() && (source.admit(subject).is_err() || !will_ask()) {
        Box::pin(source.refresh(bindings)).await;
    }
    source.admit(subject)?;
    if let Some(first) = (count == 1).then(|| host::mint_unchecked(&source)).flatten() {
        return Ok(Minted { runs: vec![Run { first, count: 1, step: 1 }], ..Minted::default() });
    }
    // Boxed, so that the path above does not carry its state.
    let minted = Box::pin(host::mint(&source, bindings, context, count)).await?;
    source.admit(subject).map(|()| minted)
}

/// The first `count` of `total` tickets. They share no request, so that the coordinator can refuse them all at once.
pub async fn first_tickets(
    source: &CachedSource,
    bindings: &Bindings,
    subject: Option<&str>,
    count: u32,
    total: u32,
) -> Result<Minted> {
    source.refresh(bindings).await;
    source.admit(subject)?;
    let asked = GrantRequest::new(LeaseRequest { count: Some(count), ..LeaseRequest::default() }, Caller::Tickets);
    match source.lease(bindings, GrantRequest { need: Some(total), ..asked }).await? {
        Lease::Sequence(segment) => Ok(Minted { runs: vec![segment.run], stripe: Some(segment.stripe), number: None }),
        Lease::Snowflake { .. } => Err(Error::invalid("total is only for a strict sequence")),
    }
}
