//! No text passes for a token unsigned, and no signed text panics. A line break parts header and claims.

#![no_main]

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use hmac::{Hmac, KeyInit, Mac};
use mintid::Code;
use mintid_ledger::json;
use mintid_ledger::token::{sign, verify};
use sha2::Sha256;

const KEY: &str = "a key for fuzzing, of 32 bytes or more";
const NOW: u64 = 1_798_200_000_000;

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert_eq!(verify(text, [KEY], NOW).unwrap_err().code, Code::Unauthorized);

    if let Some((header, claims)) = text.split_once('\n') {
        let signed = format!("{}.{}", BASE64.encode(header), BASE64.encode(claims));
        let signature = Hmac::<Sha256>::new_from_slice(KEY.as_bytes()).unwrap().chain_update(&signed).finalize();
        if let Ok(claims) = verify(&format!("{signed}.{}", BASE64.encode(signature.into_bytes())), [KEY], NOW) {
            assert!((1..=256).contains(&claims.sub.len()));
        }
    }
    if let Ok(token) = json::parse(text.as_bytes()).and_then(|request| sign(request, KEY, NOW)) {
        verify(&token, [KEY], NOW).unwrap();
    }
});
