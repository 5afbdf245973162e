//! Scoped tokens: JWTs signed with HS256.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use ctutils::CtEq;
use hmac::{Hmac, KeyInit, Mac};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::json;
use crate::series::text::{normalize, quote};
use mintid::internal::check_name;
use mintid::{Code, Error, Result};

/// RFC 7518 asks for a key as long as the hash.
pub const MIN_KEY_BYTES: usize = 32;
const MAX_TOKEN_BYTES: usize = 8_192;
const MAX_SUBJECT_BYTES: usize = 256;
const MAX_TTL_MS: u64 = 3_650 * 86_400_000;
const HEADER: &str = r#"{"alg":"HS256","typ":"JWT"}"#;
/// In `sources`, stands for every source.
const EVERY_SOURCE: &str = "*";

/// What a token may do with its sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// Get IDs from the Worker.
    Mint,
    /// Take leases, within the subject's quota.
    Lease,
    /// Take leases on past time.
    Backfill,
    /// Read the metrics.
    Metrics,
}

impl Scope {
    /// Its name in a token.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Mint => "mint",
            Self::Lease => "lease",
            Self::Backfill => "backfill",
            Self::Metrics => "metrics",
        }
    }
}

/// What a token says. Other claims, and scopes that are not ours, are passed over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claims {
    /// Whom quotas and history name.
    pub sub: String,
    exp: serde_json::Number,
    #[serde(skip_serializing_if = "Option::is_none")]
    nbf: Option<f64>,
    sources: Vec<String>,
    scopes: Vec<String>,
    /// The only keys of a series that it may use. By default, all.
    #[serde(skip_serializing_if = "Option::is_none")]
    keys: Option<Vec<String>>,
    /// The service that it is for, or a list of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    aud: Option<serde_json::Value>,
}

/// The body of a request for a token.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TokenRequest {
    /// Whom quotas and history name.
    pub subject: String,
    /// Names of sources, or `*` for all.
    pub sources: Vec<String>,
    /// What the token may do.
    pub scopes: Vec<Scope>,
    /// How long it lasts.
    pub ttl_ms: u64,
}

#[derive(Deserialize)]
struct Header {
    alg: String,
    crit: Option<IgnoredAny>,
}

impl Claims {
    /// Checks that the token is valid at `now_ms`.
    pub fn check_time(&self, now_ms: u64) -> Result<()> {
        let now = now_ms as f64 / 1000.0;
        match (self.exp.as_f64(), self.nbf) {
            (Some(exp), _) if now >= exp => Err(refuse("the token has expired")),
            (_, Some(nbf)) if now < nbf => Err(refuse("the token is not valid yet")),
            _ => Ok(()),
        }
    }

    /// Checks that the token's `aud` names `audience`. Another service may sign its own tokens with the same key.
    pub fn check_audience(&self, audience: &str) -> Result<()> {
        match &self.aud {
            Some(serde_json::Value::Array(names)) if names.iter().any(|name| name == audience) => Ok(()),
            Some(name) if name == audience => Ok(()),
            _ => Err(Error::new(Code::Unauthorized, format!("the token's aud must name this server, {audience:?}"))),
        }
    }

    /// Whether the token names this very source, and not only all of them.
    pub fn names(&self, source: &str) -> bool {
        self.sources.iter().any(|name| name == source)
    }

    /// Whether the token covers `scope` on `source`.
    pub fn allows(&self, source: &str, scope: Scope) -> bool {
        self.covers(source) && self.has(scope)
    }

    /// Whether the token is for `source`, with whichever scopes.
    pub fn covers(&self, source: &str) -> bool {
        self.names(source) || self.names(EVERY_SOURCE)
    }

    /// The first few of its sources, for a message.
    pub fn some_sources(&self) -> String {
        let shown = Vec::from_iter(self.sources.iter().take(3).map(|name| quote(name))).join(", ");
        if self.sources.len() > 3 { shown + " and others" } else { shown }
    }

    /// Whether the token has `scope`, on whichever sources.
    pub fn has(&self, scope: Scope) -> bool {
        self.scopes.iter().any(|name| name == scope.as_str())
    }

    /// Checks that the token may use this key of a series.
    pub fn check_key(&self, key: &str) -> Result<()> {
        let Some(keys) = &self.keys else { return Ok(()) };
        let key = normalize("key", key)?;
        if keys.iter().any(|allowed| normalize("key", allowed).is_ok_and(|allowed| allowed == key)) {
            return Ok(());
        }
        Err(Error::new(Code::Forbidden, format!("the token's claim keys does not list the key {}", quote(&key))))
    }
}

fn refuse(message: &'static str) -> Error {
    Error::new(Code::Unauthorized, message)
}

pub(crate) fn mac(key: &str, signed: &str) -> Option<Hmac<Sha256>> {
    let mac = Hmac::new_from_slice(key.as_bytes()).ok().filter(|_| key.len() >= MIN_KEY_BYTES)?;
    Some(Mac::chain_update(mac, signed))
}

pub(crate) fn is_subject(subject: &str) -> bool {
    (1..=MAX_SUBJECT_BYTES).contains(&subject.len())
}

pub(crate) fn decode<T: DeserializeOwned>(part: &str) -> Option<T> {
    serde_json::from_slice(&BASE64.decode(part).ok()?).ok()
}

/// Compares in constant time. The secret is first cut or padded to the candidate's length, which hides its own too.
pub fn is_secret(secret: &str, candidate: &str) -> bool {
    let fitted: Vec<u8> = (0..candidate.len()).map(|at| secret.as_bytes().get(at).copied().unwrap_or(0)).collect();
    (fitted[..].ct_eq(candidate.as_bytes()) & secret.len().ct_eq(&candidate.len())).to_bool()
}

/// Makes a token.
pub fn sign(request: TokenRequest, key: &str, now_ms: u64) -> Result<String> {
    sign_for_keys(request, None, None, key, now_ms)
}

/// Makes a token from the JSON of a [`TokenRequest`], which may also have `keys`: the only keys of a series to allow.
/// `audience` becomes its `aud`.
pub fn sign_json(body: &[u8], key: &str, audience: Option<String>, now_ms: u64) -> Result<String> {
    #[derive(Deserialize)]
    struct Body {
        keys: Option<Vec<String>>,
        #[serde(flatten)]
        rest: serde_json::Value,
    }
    let Body { keys, rest } = json::parse(body)?;
    let keys = keys.map(|keys| keys.iter().map(|key| normalize("key", key)).collect()).transpose()?;
    sign_for_keys(json::from_value(rest)?, keys, audience, key, now_ms)
}

fn sign_for_keys(
    request: TokenRequest,
    keys: Option<Vec<String>>,
    audience: Option<String>,
    key: &str,
    now_ms: u64,
) -> Result<String> {
    let TokenRequest { subject, sources, scopes, ttl_ms } = request;
    Error::require(is_subject(&subject), "subject must have 1 to 256 bytes")?;
    Error::require(!sources.is_empty() && !scopes.is_empty(), "a token needs at least one source and one scope")?;
    Error::require((1..=MAX_TTL_MS).contains(&ttl_ms), "ttlMs must be from 1 ms to ten years")?;
    sources.iter().filter(|name| *name != EVERY_SOURCE).try_for_each(|name| check_name(name))?;

    let scopes = scopes.iter().map(|scope| scope.as_str().to_owned()).collect();
    let claims = Claims {
        sub: subject,
        exp: (now_ms + ttl_ms).div_ceil(1000).into(),
        nbf: None,
        sources,
        scopes,
        keys,
        aud: audience.map(Into::into),
    };
    let payload = serde_json::to_vec(&claims).map_err(|cause| Error::invalid(cause.to_string()))?;
    let signed = format!("{}.{}", BASE64.encode(HEADER), BASE64.encode(payload));
    let unset = || Error::new(Code::Unavailable, "the secret MINTID_TOKEN_KEY must be set, to at least 32 bytes");
    let signature = mac(key, &signed).ok_or_else(unset)?.finalize().into_bytes();
    let token = format!("{signed}.{}", BASE64.encode(signature));
    Error::require(token.len() <= MAX_TOKEN_BYTES, "the token would pass 8192 bytes: name fewer sources or keys")?;
    Ok(token)
}

/// The claims of a token that one of `keys` has signed and that is valid at `now_ms`. Short keys count for nothing.
pub fn verify<'a>(token: &str, keys: impl IntoIterator<Item = &'a str>, now_ms: u64) -> Result<Claims> {
    let wrong = || refuse("the token is wrong");
    let (signed, signature) = token.rsplit_once('.').filter(|_| token.len() <= MAX_TOKEN_BYTES).ok_or_else(wrong)?;
    let signature = BASE64.decode(signature).map_err(|_| wrong())?;
    // Nothing is parsed until the signature holds.
    if !keys.into_iter().filter_map(|key| mac(key, signed)).any(|mac| mac.verify_slice(&signature).is_ok()) {
        return Err(wrong());
    }
    let (header, payload) = signed.split_once('.').ok_or_else(wrong)?;
    decode::<Header>(header)
        .filter(|header| header.alg == "HS256" && header.crit.is_none())
        .ok_or_else(|| refuse("the token's header must have alg HS256 and no crit"))?;
    let claims = decode::<Claims>(payload)
        .filter(|claims| is_subject(&claims.sub))
        .ok_or_else(|| refuse("the token needs the claims sub (1 to 256 bytes), exp, sources and scopes"))?;
    claims.check_time(now_ms).map(|()| claims)
}
