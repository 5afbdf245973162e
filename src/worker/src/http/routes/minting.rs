//! The routes that draw on a source.

use std::rc::Rc;

use mintid::client::Minted;
use mintid::internal::check_name;
use mintid::{Lease, LeaseRequest, Result};
use mintid_ledger::json;
use mintid_ledger::token::Scope;
use mintid_ledger::{GrantRequest, strict_source};
use worker::web_sys::Response;

use super::proofs::ProofRequest;
use crate::cache::{self, CachedSource};
use crate::http::auth::Credential;
use crate::http::call::Call;
use crate::http::respond;

/// The source, if the credential may mint from it or it is public. A refusal does not tell whether it exists.
async fn mintable(call: &Call, credential: &Result<Credential>, name: &str) -> Result<Rc<CachedSource>> {
    check_name(name)?;
    match credential
        .as_ref()
        .map_err(Clone::clone)
        .and_then(|credential| credential.check(name, Scope::Mint).map(|()| credential))
    {
        Ok(credential) => cache::open(&call.bindings, name, credential.names(name)).await,
        Err(refusal) => Box::pin(cache::find_public(&call.bindings, name)).await?.ok_or(refusal),
    }
}

/// IDs from the isolate's minter. `count` is read only once the caller has been let in.
pub async fn mint(
    call: &Call,
    credential: Result<Credential>,
    name: &str,
    count: impl Future<Output = Result<u32>>,
) -> Result<Minted> {
    let source = mintable(call, &credential, name).await?;
    let subject = credential.as_ref().ok().and_then(Credential::subject);
    let count = count.await?;
    if let Some(total) = call.whole_number("total")?.filter(|total| *total > count)
        && Box::pin(cache::find(&call.bindings, name)).await?.is_strict()
    {
        return Box::pin(cache::first_tickets(&source, &call.bindings, subject, count, total)).await;
    }
    cache::mint(source, &call.bindings, &call.context, subject, count).await
}

pub async fn ids(call: &Call, name: &str) -> Result<Response> {
    cache::check_running(&call.bindings)?;
    let minted = mint(call, Credential::of(call), name, call.count_in_query_or_body()).await?;
    let stripe = minted.stripe;
    let response = respond::ids(call, minted.ids());
    Ok(if let Some(stripe) = stripe { respond::with_stripe(response, stripe) } else { response })
}

pub async fn take_lease(call: &Call, credential: &Credential, name: &str, request: LeaseRequest) -> Result<Lease> {
    let source = cache::open(&call.bindings, name, credential.names(name)).await?;
    // The coordinator would say the same, at the cost of a call for each client that opens the source.
    if source.is_strict() {
        return Err(strict_source());
    }
    let asked = GrantRequest { need: call.whole_number("need")?, ..GrantRequest::new(request, credential.caller()) };
    source.lease(&call.bindings, asked).await
}

pub async fn lease(call: &Call, name: &str) -> Result<Response> {
    cache::check_running(&call.bindings)?;
    check_name(name)?;
    let admitted = async {
        let credential = Credential::of(call)?;
        let request = call.body().await.and_then(|body| json::parse::<LeaseRequest>(&body));
        let is_backfill = request.as_ref().is_ok_and(|request| request.backfill);
        credential.check(name, if is_backfill { Scope::Backfill } else { Scope::Lease }).map(|()| (credential, request))
    };
    match admitted.await {
        Ok((credential, request)) => {
            let request = request?;
            let proof = ProofRequest::of(call)?;
            let lease = take_lease(call, &credential, name, request).await?;
            Ok(match proof {
                Some(proof) => respond::json(&proof.answer(call, name, credential.caller(), lease).await),
                None => respond::json(&lease),
            })
        }
        // A client learns the kind of a source by asking for a lease, and needs only to mint on a strict one.
        Err(refusal) => match mintable(call, &Credential::of(call), name).await {
            Ok(_) if cache::find(&call.bindings, name).await.is_ok_and(|source| source.is_strict()) => {
                Err(strict_source())
            }
            _ => Err(refusal),
        },
    }
}
