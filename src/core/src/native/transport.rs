use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::host::Fetch;
use super::spawn;
use crate::client::{Failure, Grant, Request};
use crate::protocol::decimal::Decimal;
use crate::{Code, Error};

pub(super) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// How [`Ids`](super::Ids) reaches one source, so that this crate needs no HTTP client of its own.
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

fn not_ours() -> Failure {
    Error::new(Code::Unavailable, "the server answered, but not as mintid does").into()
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
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        serde_json::from_slice(&self.body).map_err(|_| match serde_json::from_slice(&self.body) {
            Ok(Problem { code, detail, retry_after_ms }) => Failure::answered(&code, detail, retry_after_ms),
            Err(_) => not_ours(),
        })
    }

    pub fn grant(&self, request: &Request) -> Result<Grant, Failure> {
        if request.lease.is_some() {
            return self.read().map(Grant::Lease);
        }
        let ids: Vec<u64> = self.read::<TicketList>()?.ids.iter().map(|id| id.0).collect();
        Grant::tickets(&ids, self.stripe).ok_or_else(not_ours)
    }
}

pub(super) fn body_of(request: &Request) -> String {
    request.lease.and_then(|lease| serde_json::to_string(&lease).ok()).unwrap_or_default()
}

pub(super) fn post(
    transport: &impl SourceTransport,
    path: &str,
    body: &str,
    patience_ms: u64,
) -> Result<Answer, Failure> {
    let answer = transport.post(path, body, Duration::from_millis(patience_ms));
    Ok(Answer { body: answer.map_err(|cause| unreachable(cause.into()))?.into(), stripe: None })
}

/// Gives each request a thread.
pub(super) fn on_threads(transport: impl SourceTransport) -> Fetch {
    let transport = Arc::new(transport);
    Arc::new(move |request, receive| {
        let transport = Arc::clone(&transport);
        spawn(move || {
            let answer = post(&*transport, &request.path(), &body_of(&request), request.patience_ms);
            receive(answer.and_then(|answer| answer.grant(&request)));
        })
    })
}
