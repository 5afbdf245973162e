use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use hmac::{Hmac, KeyInit, Mac};
use mintid::Code;
use mintid_ledger::token::{Scope, is_secret, sign, verify};
use serde_json::{Value, json};
use sha2::Sha256;

use crate::support::*;

const KEY: &str = "a key of exactly thirty-two byte";

fn request(key: &str, value: Value) -> mintid_ledger::token::TokenRequest {
    let mut request = json!({ "subject": "ada", "sources": ["orders"], "scopes": ["mint"], "ttlMs": 1_500 });
    request[key] = value;
    serde_json::from_value(request).unwrap()
}

fn token() -> String {
    sign(request("subject", json!("ada")), KEY, NOW).unwrap()
}

/// As an application's own JWT library would sign it.
fn foreign(key: &str, header: Value, claims: &Value) -> String {
    let signed = format!("{}.{}", BASE64.encode(header.to_string()), BASE64.encode(claims.to_string()));
    let signature = Hmac::<Sha256>::new_from_slice(key.as_bytes()).unwrap().chain_update(&signed).finalize();
    format!("{signed}.{}", BASE64.encode(signature.into_bytes()))
}

fn claims() -> Value {
    json!({ "sub": "ada", "exp": NOW / 1_000 + 60, "sources": ["*"], "scopes": ["openid", "lease"], "iss": "app" })
}

#[test]
fn a_token_covers_its_sources_and_scopes_until_it_expires() {
    let claims = verify(&token(), [KEY], NOW + 1_999).unwrap();
    let asked = [("orders", Scope::Mint), ("orders", Scope::Lease), ("Orders", Scope::Mint)];
    assert_eq!(
        (&*claims.sub, asked.map(|(source, scope)| claims.allows(source, scope))),
        ("ada", [true, false, false])
    );
    refused(verify(&token(), [KEY], NOW + 2_000), Code::Unauthorized, "expired");
}

#[test]
fn a_token_from_another_library_is_read() {
    let mut claims = claims();
    claims["nbf"] = json!(NOW as f64 / 1_000.0 + 0.5);
    let token = foreign(KEY, json!({ "alg": "HS256", "kid": "1" }), &claims);
    assert!(verify(&token, [KEY], NOW + 500).unwrap().allows("anything", Scope::Lease));
    refused(verify(&token, [KEY], NOW + 499), Code::Unauthorized, "not valid yet");
}

#[test]
fn no_change_to_a_token_passes() {
    let token = token();
    for at in 0..token.len() {
        let other = if &token[at..=at] == "A" { "B" } else { "A" };
        for changed in [token[..at].to_owned(), format!("{}{other}{}", &token[..at], &token[at + 1..])] {
            refused(verify(&changed, [KEY], NOW), Code::Unauthorized, "is wrong");
        }
    }
}

#[test]
fn either_key_counts_unless_it_is_short() {
    let other = "another key, which is long enough too";
    assert!(verify(&token(), [other, KEY], NOW).is_ok());
    refused(verify(&token(), [other], NOW), Code::Unauthorized, "is wrong");
    for short in ["", &KEY[1..]] {
        refused(
            verify(&foreign(short, json!({ "alg": "HS256" }), &claims()), [short], NOW),
            Code::Unauthorized,
            "is wrong",
        );
        refused(sign(request("ttlMs", json!(1)), short, NOW), Code::Unavailable, "32 bytes");
    }
}

#[test]
fn a_signed_token_still_needs_its_header_and_claims() {
    for header in [json!({ "alg": "none" }), json!({ "alg": "HS256", "crit": ["x"] }), json!({})] {
        refused(verify(&foreign(KEY, header, &claims()), [KEY], NOW), Code::Unauthorized, "header");
    }
    for (key, value) in [("sub", json!("")), ("exp", json!(null)), ("exp", json!("9")), ("sources", json!("*"))] {
        let mut claims = claims();
        claims[key] = value;
        refused(verify(&foreign(KEY, json!({ "alg": "HS256" }), &claims), [KEY], NOW), Code::Unauthorized, "claims");
    }
}

#[test]
fn a_bad_request_for_a_token_names_its_cause() {
    for (key, value, words) in [
        ("subject", json!("x".repeat(257)), "subject"),
        ("sources", json!([]), "one source"),
        ("sources", json!(["a b"]), "name"),
        ("sources", json!(vec!["x".repeat(128); 50]), "8192 bytes"),
        ("scopes", json!([]), "one scope"),
        ("ttlMs", json!(0), "ttlMs"),
        ("ttlMs", json!(u64::MAX), "ttlMs"),
    ] {
        refused(sign(request(key, value), KEY, NOW), Code::InvalidArgument, words);
    }
}

#[test]
fn a_secret_matches_only_itself() {
    assert_eq!(
        ["secret", "secre", "secret ", ""].map(|candidate| is_secret("secret", candidate)),
        [true, false, false, false]
    );
}
