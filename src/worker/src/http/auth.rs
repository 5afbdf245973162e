//! Who is calling, decided without the coordinator.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use mintid::{Code, Error, Result};
use mintid_ledger::Caller;
use mintid_ledger::token::{self, Claims, Scope};

use crate::http::call::Call;
use crate::platform::now_ms;

const MIN_ADMIN_TOKEN_BYTES: usize = 16;
/// As a shell takes it.
const EVERY_SOURCE: &str = "'*'";
const MAX_VERIFIED_TOKENS: usize = 256;

pub enum Credential {
    Admin,
    Scoped(Rc<Claims>),
}

/// Tokens that have passed under `keys`. Checking one again would cost a fifth of a minting request.
#[derive(Default)]
struct Verified {
    keys: [Option<String>; 2],
    /// Found by the signed part, which is no secret, so that the signature can be compared in constant time.
    tokens: BTreeMap<String, (String, Rc<Claims>)>,
}

thread_local! {
    static VERIFIED: RefCell<Verified> = RefCell::default();
}

impl Verified {
    fn claims(&mut self, token: &str, keys: [Option<String>; 2]) -> Result<Rc<Claims>> {
        if keys != self.keys || self.tokens.len() >= MAX_VERIFIED_TOKENS {
            *self = Self { keys, tokens: BTreeMap::new() };
        }
        let (signed, signature) = token.rsplit_once('.').unwrap_or_default();
        if let Some((_, claims)) = self.tokens.get(signed).filter(|(known, _)| token::is_secret(known, signature)) {
            return claims.check_time(now_ms()).map(|()| claims.clone());
        }
        let claims = Rc::new(token::verify(token, self.keys.iter().flatten().map(String::as_str), now_ms())?);
        self.tokens.insert(signed.to_owned(), (signature.to_owned(), claims.clone()));
        Ok(claims)
    }
}

impl Credential {
    /// The credential in the Authorization header. An application that embeds the coordinator needs none.
    pub fn of(call: &Call) -> Result<Self> {
        if call.bindings.embedding().is_some_and(|embedding| embedding.is_trusted()) {
            return Ok(Self::Admin);
        }
        let header = call.header("authorization").unwrap_or_default();
        let bearer = header.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        Self::from_token(call, bearer.map_or("", |(_, token)| token))
    }

    pub fn from_token(call: &Call, token: &str) -> Result<Self> {
        let refuse = |message| Err(Error::new(Code::Unauthorized, message));
        let (token, admin_token) = (token.trim(), call.bindings.admin_token().as_string().unwrap_or_default());
        if admin_token.trim().len() < MIN_ADMIN_TOKEN_BYTES {
            return refuse("no token works until the secret MINTID_ADMIN_TOKEN is set, to at least 16 bytes");
        }
        if token.is_empty() {
            return refuse("this needs a token, as Authorization: Bearer TOKEN");
        }
        if token::is_secret(admin_token.trim(), token) {
            return Ok(Self::Admin);
        }
        let keys = [call.bindings.token_key().as_string(), call.bindings.secondary_token_key().as_string()];
        let claims = VERIFIED.with_borrow_mut(|verified| verified.claims(token, keys))?;
        call.bindings.audience().map_or(Ok(()), |audience| claims.check_audience(&audience))?;
        Ok(Self::Scoped(claims))
    }

    pub fn check(&self, source: &str, scope: Scope) -> Result<()> {
        match self {
            Self::Scoped(claims) if !claims.allows(source, scope) => {
                let name = scope.as_str();
                let cause = match claims.covers(source) || source == EVERY_SOURCE {
                    false => {
                        format!("the token is for {}, and not for {source}; check the name, or", claims.some_sources())
                    }
                    true => format!("the token lacks the {name} scope on this source; to get one that has it,"),
                };
                let message = format!("{cause} run mintid token --subject NAME --source {source} --scope {name}");
                Err(Error::new(Code::Forbidden, message))
            }
            _ => Ok(()),
        }
    }

    /// Checks that the credential has `scope` on some source.
    pub fn check_any(&self, scope: Scope) -> Result<()> {
        if matches!(self, Self::Scoped(claims) if claims.has(scope)) { Ok(()) } else { self.check(EVERY_SOURCE, scope) }
    }

    pub fn names(&self, source: &str) -> bool {
        matches!(self, Self::Scoped(claims) if claims.names(source))
    }

    pub fn check_key(&self, key: &str) -> Result<()> {
        if let Self::Scoped(claims) = self { claims.check_key(key) } else { Ok(()) }
    }

    pub fn subject(&self) -> Option<&str> {
        if let Self::Scoped(claims) = self { Some(&claims.sub) } else { None }
    }

    pub fn caller(&self) -> Caller {
        match self {
            Self::Admin => Caller::Admin,
            Self::Scoped(claims) => Caller::Subject(claims.sub.clone()),
        }
    }
}

pub fn require_admin(call: &Call) -> Result<()> {
    match Credential::of(call)? {
        Credential::Admin => Ok(()),
        Credential::Scoped(_) => Err(Error::new(Code::Forbidden, "this needs the admin token")),
    }
}
