//! Proofs: the server's signature on leased IDs, and on whom they were leased to.
//!
//! `pkg/src/proof.ts` reads the same text, and `docs/contributing/protocol.md` describes it.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use hmac::{Hmac, KeyInit, Mac};
use mintid::internal::Decimal;
use mintid::{Layout, Lease, Run, Segment, Window};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::entry::{Entry, Granted};
use crate::history;
use crate::request::Caller;
use crate::token;

/// The version of the text, which a holder names when it asks.
pub const VERSION: &str = "1";
const PREFIX: &str = "mintid-proof-";
/// Signed with the token key, this gives the key of proofs. It has no dot, so it is not the signed part of any token.
const KEY_LABEL: &str = "mintid proof";

/// Who was granted a lease, and where.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grantee {
    source: String,
    subject: String,
    via: String,
    /// Tells apart servers that have one key.
    #[serde(skip_serializing_if = "Option::is_none")]
    audience: Option<String>,
}

impl Grantee {
    /// The caller, named as the history names it.
    pub fn new(source: &str, caller: &Caller, audience: Option<String>) -> Self {
        let (subject, via) = history::name_of(caller);
        Self { source: source.to_owned(), subject: subject.to_owned(), via: via.to_owned(), audience }
    }
}

#[derive(Serialize, Deserialize)]
struct Claims {
    #[serde(flatten)]
    grantee: Grantee,
    #[serde(flatten)]
    window: Option<Window>,
}

/// What a proof says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    /// Whose the IDs are.
    pub grantee: Grantee,
    /// One lease, or several that adjoin.
    pub granted: Granted,
}

/// The reply to a holder that asks for a proof.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ProvedLease {
    #[serde(flatten)]
    lease: Lease,
    /// Absent if the server has no key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<String>,
    /// Absent unless the history was searched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earlier_proofs: Option<Vec<String>>,
}

fn mac(key: &str, signed: &str) -> Option<Hmac<Sha256>> {
    let own_key = token::mac(key, KEY_LABEL)?.finalize().into_bytes();
    Some(Mac::chain_update(Hmac::new_from_slice(&own_key).ok()?, signed))
}

/// The first and last ID, the step, the bits that all the IDs share, and the size in a reserve's unit.
fn figures(granted: Granted, layout: Option<&Layout>) -> Option<[u64; 5]> {
    match granted {
        Granted::Sequence(Segment { run, .. }) => Some([run.first, run.highest(), run.step, 0, run.count]),
        Granted::Snowflake(Window { worker, from_ms, until_ms }) => {
            let layout = layout?;
            let mask = layout.first_id(layout.epoch_ms(), layout.last_worker());
            let sequence = ((1 << layout.time_shift()) - 1) & !mask;
            let last = layout.first_id(until_ms - 1, worker) | sequence;
            Some([layout.first_id(from_ms, worker), last, 1, mask, until_ms - from_ms])
        }
    }
}

impl Proof {
    fn sign(self, layout: Option<&Layout>, key: &str) -> Option<String> {
        let [first, last, step, mask, size] = figures(self.granted, layout)?;
        let window = if let Granted::Snowflake(window) = self.granted { Some(window) } else { None };
        let claims = BASE64.encode(serde_json::to_vec(&Claims { grantee: self.grantee, window }).ok()?);
        let signed = format!("{PREFIX}{VERSION}.{first}.{last}.{step}.{mask}.{size}.{claims}");
        let signature = BASE64.encode(mac(key, &signed)?.finalize().into_bytes());
        Some(format!("{signed}.{signature}"))
    }

    /// What `text` says, if one of `keys` has signed it.
    pub fn read<'a>(text: &str, keys: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let (signed, signature) = text.rsplit_once('.')?;
        let signature = BASE64.decode(signature).ok()?;
        // Nothing is parsed until the signature holds.
        keys.into_iter().find(|key| mac(key, signed).is_some_and(|mac| mac.verify_slice(&signature).is_ok()))?;
        let parts: Vec<_> = signed.strip_prefix(PREFIX)?.split('.').collect();
        let [VERSION, first, last, step, _, _, claims] = parts[..] else { return None };
        let Claims { grantee, window } = token::decode(claims)?;
        let number = |text: &str| text.parse().ok().map(|Decimal(number)| number);
        let (first, step) = (number(first)?, number(step)?);
        let run = Run { first, count: number(last)?.checked_sub(first)?.checked_div(step)? + 1, step };
        let granted = window.map_or(Granted::Sequence(Segment { run, stripe: 0, generation: 0 }), Granted::Snowflake);
        Some(Self { grantee, granted })
    }
}

/// Signs a lease that `grantee` has just been granted. `held` is the holder's latest proof, which the new one takes in if
/// it can, so that a reserve needs few. `earlier` is what the history has of the grantee, if it was searched.
pub fn prove(
    lease: Lease,
    grantee: &Grantee,
    held: Option<Proof>,
    earlier: Option<Vec<Entry>>,
    key: &str,
) -> ProvedLease {
    let (granted, layout) = match &lease {
        Lease::Snowflake { layout, window, .. } => (Granted::Snowflake(*window), Some(layout)),
        Lease::Sequence(segment) => (Granted::Sequence(*segment), None),
    };
    let is_in_layout = |granted: &Granted| match (granted, layout) {
        (Granted::Snowflake(window), Some(layout)) => window.from_ms >= layout.epoch_ms(),
        _ => true,
    };
    let held = held.filter(|held| held.grantee == *grantee).map(|held| held.granted).filter(is_in_layout);
    let mut chains = vec![held.and_then(|held| granted.join(held)).unwrap_or(granted)];
    for entry in earlier.iter().flatten() {
        history::link(&mut chains, entry.granted, |granted| granted);
    }
    let mut proofs =
        chains.into_iter().filter_map(|granted| Proof { grantee: grantee.clone(), granted }.sign(layout, key));
    let (proof, earlier_proofs) = (proofs.next(), earlier.map(|_| proofs.collect()));
    ProvedLease { lease, proof, earlier_proofs }
}
