use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::host::Fetch;
use super::spawn;
use crate::Error;
use crate::client::{Failure, Grant, Request};
use crate::protocol::decimal::Decimal;

pub(super) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// How [`Ids`](super::Ids) and [`Series`](super::Series) reach one source, so that this crate needs no HTTP client of its own.
///
/// Any closure of the same shape as [`post`](Self::post) is one.
pub trait SourceTransport: Send + Sync + 'static {
    /// Why no answer came: an error or some text. A call that fails keeps it as a [`source`](std::error::Error::source).
    type Error: Into<Cause>;

    /// Posts the JSON in `body` to `/v1/sources/{name}/{path}` with a token, and returns the answer's body **whatever
    /// its status**. It runs on a thread of its own, and should give up after `timeout`.
    fn post(&self, path: &str, body: &str, timeout: Duration) -> Result<String, Self::Error>;
}

impl<Post, Failed> SourceTransport for Post
where
    Post: Fn(&str, &str, Duration) -> Result<String, Failed> + Send + Sync + 'static,
    Failed: Into<Cause>,
{
    type Error = Failed;

    fn post(&self, path: &str, body: &str, timeout: Duration) -> Result<String, Failed> {
        self(path, body, timeout)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Problem {
    code: String,
    detail: String,
    retry_after_ms: Option<u64>,
}

#[derive(Deserialize)]
struct TicketList {
    ids: Vec<Decimal>,
}

/// Whether an answer is one of mintid's errors.
#[cfg(feature = "tokio")]
pub(super) fn is_problem(body: &[u8]) -> bool {
    serde_json::from_slice::<Problem>(body).is_ok()
}

pub(super) fn unreachable(cause: Cause) -> Failure {
    let failure = Failure::unreachable(format!("the server cannot be reached: {cause}"));
    Failure { error: failure.error.caused_by(cause), ..failure }
}

/// What a server has answered, whatever its status.
pub(super) struct Answer {
    pub body: Vec<u8>,
    /// The stripe that it names, where headers can be read.
    pub stripe: Option<u32>,
}

impl Answer {
    fn read<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        serde_json::from_slice(&self.body).map_err(|_| match serde_json::from_slice(&self.body) {
            Ok(Problem { code, detail, retry_after_ms }) => Failure::answered(&code, detail, retry_after_ms),
            Err(_) => Error::not_ours().into(),
        })
    }

    pub fn grant(&self, request: &Request) -> Result<Grant, Failure> {
        if request.lease.is_some() {
            return self.read().map(Grant::Lease);
        }
        if request.numbers.is_some() {
            return self.read().map(Grant::Numbers);
        }
        let ids: Vec<u64> = self.read::<TicketList>()?.ids.iter().map(|id| id.0).collect();
        Ok(Grant::tickets(&ids, self.stripe).ok_or_else(Error::not_ours)?)
    }
}

pub(super) fn body_of(request: &Request) -> String {
    let lease = request.lease.as_ref().map(serde_json::to_string);
    lease.or(request.numbers.as_ref().map(serde_json::to_string)).and_then(Result::ok).unwrap_or_default()
}

/// Gives each request a thread.
pub(super) fn on_threads(transport: impl SourceTransport) -> Fetch {
    let transport = Arc::new(transport);
    Arc::new(move |request, receive| {
        let transport = Arc::clone(&transport);
        spawn(move || {
            let body = transport.post(&request.path(), &body_of(&request), Duration::from_millis(request.patience_ms));
            let body = body.map_err(|cause| unreachable(cause.into()));
            receive(body.and_then(|body| Answer { body: body.into(), stripe: None }.grant(&request)));
        })
    })
}
