//! Who is calling, decided without the coordinator.

use mintid::ledger::Caller;
use mintid::token::{self, Claims, Scope};
use mintid::{Code, Error, Result};

use crate::call::Call;
use crate::platform::now_ms;

const MIN_ADMIN_TOKEN_BYTES: usize = 16;

pub enum Credential {
    Admin,
    Scoped(Claims),
}

impl Credential {
    /// The credential in the Authorization header.
    pub fn of(call: &Call) -> Result<Self> {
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
        token::verify(token, keys.iter().flatten().map(String::as_str), now_ms()).map(Self::Scoped)
    }

    pub fn check(&self, source: &str, scope: Scope) -> Result<()> {
        match self {
            Self::Scoped(claims) if !claims.allows(source, scope) => {
                Err(Error::new(Code::Forbidden, format!("the token lacks the {} scope on this source", scope.as_str())))
            }
            _ => Ok(()),
        }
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
