//! No text passes for a proof unsigned, no signed text panics, and extending a proof loses none of the new lease.

#![no_main]

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use hmac::{Hmac, KeyInit, Mac};
use mintid::{Lease, Run, Segment};
use mintid_ledger::proof::{Proof, prove};
use mintid_ledger::{Granted, token};
use sha2::Sha256;

const KEY: &str = "a key for fuzzing, of 32 bytes or more";
const RUN: Run = Run { first: 1_501, count: 500, step: 1 };

fn mac(key: &[u8], text: &str) -> Vec<u8> {
    Hmac::<Sha256>::new_from_slice(key).unwrap().chain_update(text).finalize().into_bytes().to_vec()
}

// A line break parts the figures and the claims.
libfuzzer_sys::fuzz_target!(|text: &str| {
    assert_eq!(Proof::read(text, [KEY]), None);

    let Some((figures, claims)) = text.split_once('\n') else { return };
    let signed = format!("{figures}.{}", BASE64.encode(claims));
    let text = format!("{signed}.{}", BASE64.encode(mac(&mac(KEY.as_bytes(), "mintid proof"), &signed)));
    assert!(token::verify(&text, [KEY], 0).is_err());
    let Some(held) = Proof::read(&text, [KEY]) else { return };

    let (lease, grantee) = (Lease::Sequence(Segment { run: RUN, stripe: 0, generation: 0 }), held.grantee.clone());
    let extended = Proof::read(&prove(lease, &grantee, Some(held), None, KEY).proof.unwrap(), [KEY]).unwrap();
    assert_eq!(extended.grantee, grantee);
    assert!(
        matches!(extended.granted, Granted::Sequence(Segment { run, .. }) if RUN.into_iter().all(|id| run.holds(id)))
    );
});
