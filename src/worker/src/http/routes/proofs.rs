//! Signing a lease, for a holder that asks.

use std::cell::RefCell;
use std::collections::BTreeMap;

use mintid::{Error, Lease, Result};
use mintid_ledger::proof::{self, Grantee, Proof, ProvedLease};
use mintid_ledger::token::MIN_KEY_BYTES;
use mintid_ledger::{Caller, Entry};

use crate::http::call::Call;
use crate::platform::now_ms;
use crate::source::Named;

/// A search reads the whole history, so one subject gets only so many from an isolate in a minute.
const SEARCHES_A_MINUTE: u32 = 16;

thread_local! {
    /// The minute, and each subject's searches in it.
    static SEARCHES: RefCell<(u64, BTreeMap<String, u32>)> = RefCell::default();
}

fn may_search(caller: &Caller) -> bool {
    let Caller::Subject(subject) = caller else { return true };
    SEARCHES.with_borrow_mut(|(minute, counts)| {
        if std::mem::replace(minute, now_ms() / 60_000) != *minute {
            counts.clear();
        }
        let count = counts.entry(subject.clone()).or_default();
        *count += 1;
        *count <= SEARCHES_A_MINUTE
    })
}

async fn search(source: Named<'_>, caller: Caller) -> Result<Vec<Entry>> {
    let record = source.record().await?;
    source.hurried_handle(&record).reserves(&record, caller).await
}

/// A request for a proof. It is read before the grant, so that a wrong one spends nothing.
pub struct ProofRequest {
    wants_earlier: bool,
}

impl ProofRequest {
    pub fn of(call: &Call) -> Result<Option<Self>> {
        let Some(version) = call.parameter("proof") else { return Ok(None) };
        if version.trim() != proof::VERSION {
            return Err(Error::invalid(format!("proof is {version:.40}; it must be {}, a version", proof::VERSION)));
        }
        Ok(Some(Self { wants_earlier: call.flag("earlier")? }))
    }

    /// The lease is spent by now, so nothing here may fail the request.
    pub async fn answer(self, call: &Call, name: &str, caller: Caller, lease: Lease) -> ProvedLease {
        let bindings = &call.bindings;
        let [key, secondary] =
            [bindings.token_key(), bindings.secondary_token_key()].map(|key| key.as_string().unwrap_or_default());
        let held = call.parameter("extend").map(|text| Proof::read(&text, [&*key, &*secondary]));
        // A proof under a key that has been replaced leaves its holder with none that counts.
        let is_unproved = self.wants_earlier || held == Some(None);
        let grantee = Grantee::new(name, &caller, bindings.audience());
        let mut earlier = None;
        if is_unproved && key.len() >= MIN_KEY_BYTES && may_search(&caller) {
            earlier = Box::pin(search(Named { bindings, name }, caller)).await.ok();
        }
        proof::prove(lease, &grantee, held.flatten(), earlier, &key)
    }
}
