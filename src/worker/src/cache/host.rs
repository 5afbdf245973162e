//! Drives a source's minter for one request.
//!
//! A promise dies with the request that made it, so requests share only the minter, and each polls it on its own timers.

use std::cell::RefCell;
use std::pin::pin;
use std::rc::Rc;

use futures_channel::oneshot;
use futures_util::FutureExt;
use futures_util::future::{Either, select};
use mintid::client::{Action, Goal, Grant, Key, Minted, Minter, Now, Options, Request};
use mintid::internal::MAX_TICKETS;
use mintid::{Lease, LeaseRequest, Result};
use mintid_ledger::{Caller, GrantRequest};
use worker::Context;

use super::source::CachedSource;
use crate::log;
use crate::platform::{Bindings, jitter, now_ms, sleep};

/// Shorter than a client's own timeout, so that it hears the cause.
pub(super) const TIMEOUT_MS: u64 = 8_000;

/// A Worker has only the one clock.
fn now() -> Now {
    let now_ms = now_ms();
    Now { wall_ms: now_ms, steady_ms: now_ms }
}

pub(super) fn new_minter() -> Result<Rc<RefCell<Minter>>> {
    let mut options = Options::default();
    (options.is_request_scoped, options.fails_fast) = (true, true);
    Minter::new(options).map(|minter| Rc::new(minter.into()))
}

/// The fast path: an ID, if no call waits and nothing needs deciding.
pub fn mint_unchecked(source: &CachedSource) -> Option<u64> {
    let mut minter = source.minter.borrow_mut();
    if minter.is_idle() { minter.mint_unchecked(now_ms()) } else { None }
}

pub async fn mint(source: &Rc<CachedSource>, bindings: &Bindings, context: &Context, count: u32) -> Result<Minted> {
    let fetch = |request, is_ahead| {
        let (source, bindings) = (source.clone(), bindings.clone());
        async move {
            let outcome = fetch(&source, &bindings, request).await;
            if let (Err(error), true) = (&outcome, is_ahead) {
                log::fault(&source.name, &error.message);
            }
            outcome
        }
    };
    call(&source.minter, context, |minter, now| minter.want(Goal::Ids(count.into()), TIMEOUT_MS, now), fetch).await
}

/// Makes the call that `want` notes. `fetch` is given each request, and whether the call has ended by then.
pub(super) async fn call<Fetched: Future<Output = Result<Grant>> + 'static>(
    minter: &Rc<RefCell<Minter>>,
    context: &Context,
    want: impl FnOnce(&mut Minter, Now) -> Key,
    fetch: impl Fn(Request, bool) -> Fetched,
) -> Result<Minted> {
    let mut now = now();
    let call = want(&mut minter.borrow_mut(), now);
    let (mut outcome, mut reply) = (None, None);
    loop {
        let action = minter.borrow_mut().poll(Some(if outcome.is_none() { call } else { 0 }), now);
        match action {
            Action::Deliver(_, minted) => outcome = Some(Ok(minted)),
            Action::Reject(_, rejection) => outcome = Some(Err(rejection.error)),
            Action::Send(request) => {
                reply = Some(send(minter.clone(), context, request.key, fetch(request, outcome.is_some())))
            }
            // It was logged when it happened, which may be long ago.
            Action::Warn(_) => {}
            Action::Store(_) | Action::Report(_) => unreachable!("an isolate holds no reserve"),
            Action::Wait(None) => return outcome.expect("a call that waits has a timer"),
            Action::Wait(Some(timer)) => {
                let has_fired = match &mut reply {
                    Some(reply) => matches!(select(pin!(sleep(timer.in_ms)), reply).await, Either::Left(_)),
                    None => sleep(timer.in_ms).map(|()| true).await,
                };
                now = self::now();
                if has_fired {
                    minter.borrow_mut().woke(timer.at_ms, now);
                } else {
                    reply = None;
                }
            }
        }
    }
}

/// Sends a request that outlives this one if it must. The result resolves once the minter has the reply.
fn send(
    minter: Rc<RefCell<Minter>>,
    context: &Context,
    key: Key,
    fetched: impl Future<Output = Result<Grant>> + 'static,
) -> oneshot::Receiver<()> {
    let (landed, reply) = oneshot::channel();
    context.wait_until(async move {
        let outcome = fetched.await;
        minter.borrow_mut().receive(key, outcome.map_err(Into::into), now(), jitter());
        landed.send(()).ok();
    });
    reply
}

async fn fetch(source: &CachedSource, bindings: &Bindings, request: Request) -> Result<Grant> {
    let tickets = LeaseRequest { count: Some(request.need), ..LeaseRequest::default() };
    let asked = match request.lease.filter(|_| !source.is_strict() || request.need > MAX_TICKETS) {
        Some(request) => GrantRequest::new(request, Caller::Isolate),
        None => GrantRequest::new(tickets, Caller::Tickets),
    };
    Ok(match source.lease(bindings, GrantRequest { need: Some(request.need), ..asked }).await? {
        Lease::Sequence(segment) if source.is_strict() => Grant::Tickets(segment.run, Some(segment.stripe)),
        lease => Grant::Lease(lease),
    })
}
