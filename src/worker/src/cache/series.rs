//! Numbers of a series. Requests for one number each share a call to the object, if they wait together.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use mintid::client::{Grant, Minter, NumberResults, Request};
use mintid::{Code, Error, IssuedNumber, NumberRequest, Result};
use mintid_ledger::Caller;
use worker::Context;

use super::host::{self, TIMEOUT_MS};
use super::source::CachedSource;
use crate::calendar::today;
use crate::platform::{Bindings, now_ms};

/// A minter for each stripe and subject, for as long as a request waits on it.
#[derive(Default)]
pub(super) struct Queues(RefCell<BTreeMap<StripeAndSubject, Weak<RefCell<Minter>>>>);

type StripeAndSubject = (u32, Option<String>);

impl Queues {
    fn minter(&self, key: StripeAndSubject) -> Result<Rc<RefCell<Minter>>> {
        let mut queues = self.0.borrow_mut();
        if let Some(minter) = queues.get(&key).and_then(Weak::upgrade) {
            return Ok(minter);
        }
        queues.retain(|_, minter| minter.strong_count() > 0);
        host::new_minter().inspect(|minter| _ = queues.insert(key, Rc::downgrade(minter)))
    }
}

/// The result of each request, from one call to each stripe.
pub async fn numbers(
    source: &CachedSource,
    bindings: &Bindings,
    caller: &Caller,
    requests: &[NumberRequest],
) -> Result<Vec<Result<IssuedNumber>>> {
    let (series, handle) = (&source.series()?, source.handle(bindings));
    Ok(handle.registers(series).issue(requests, caller, today(series, now_ms())?).await)
}

pub async fn number(
    source: &Rc<CachedSource>,
    bindings: &Bindings,
    context: &Context,
    caller: &Caller,
    request: NumberRequest,
) -> Result<IssuedNumber> {
    let stripe = source.series()?.stripe_for(request.key.as_deref())?;
    let minter = source.queues.minter((stripe, caller.subject().map(str::to_owned)))?;
    let fetch = |request: Request, _| {
        let (source, bindings, caller) = (source.clone(), bindings.clone(), caller.clone());
        async move {
            let (id, requests) = request.numbers.map(|batch| (batch.id, batch.requests)).unwrap_or_default();
            Ok(Grant::Numbers(NumberResults { id, results: numbers(&source, &bindings, &caller, &requests).await? }))
        }
    };
    let minted =
        host::call(&minter, context, |minter, now| minter.want_number(request, TIMEOUT_MS, now), fetch).await?;
    minted.number.map(|number| *number).ok_or_else(|| Error::new(Code::Unavailable, "the series gave no number"))
}
