use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::jitter;
use crate::client::retry::Retry;
use crate::client::{Failure, Grant, Request};
use crate::protocol::decimal::Decimal;
use crate::{Code, Error};

type Cause = Box<dyn std::error::Error + Send + Sync>;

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

fn unreachable(cause: Cause) -> Failure {
    let failure = Failure::unreachable(format!("the server cannot be reached: {cause}"));
    Failure { error: failure.error.caused_by(cause), ..failure }
}

fn read<T: DeserializeOwned>(answer: Result<String, impl Into<Cause>>) -> Result<T, Failure> {
    let answer = answer.map_err(|cause| unreachable(cause.into()))?;
    serde_json::from_str(&answer).map_err(|_| match serde_json::from_str(&answer) {
        Ok(Problem { code, detail, retry_after_ms }) => Failure::answered(&code, detail, retry_after_ms),
        Err(_) => not_ours(),
    })
}

fn body_of(request: &Request) -> String {
    request.lease.and_then(|lease| serde_json::to_string(&lease).ok()).unwrap_or_default()
}

pub(super) fn fetch(transport: &impl SourceTransport, request: &Request) -> Result<Grant, Failure> {
    let answer = transport.post(&request.path(), &body_of(request), Duration::from_millis(request.patience_ms));
    if request.lease.is_some() {
        return read(answer).map(Grant::Lease);
    }
    let ids: Vec<u64> = read::<TicketList>(answer)?.ids.iter().map(|id| id.0).collect();
    Grant::tickets(&ids, None).ok_or_else(not_ours)
}

/// Posts a request that is safe to repeat, until it is answered, refused or out of time.
pub(super) fn post_until_answered<T: DeserializeOwned>(
    transport: &impl SourceTransport,
    path: &str,
    body: &str,
    timeout: Duration,
) -> crate::Result<T> {
    let (mut retry, began) = (Retry::new(super::millis(timeout)), Instant::now());
    loop {
        let patience = Duration::from_millis(retry.attempt(super::millis(began.elapsed())));
        let error = match read(transport.post(path, body, patience)) {
            Ok(answer) => return Ok(answer),
            Err(failure) => failure.error,
        };
        let pause_ms = retry.failed(&error, super::millis(began.elapsed()), jitter()).ok_or(error)?;
        std::thread::sleep(Duration::from_millis(pause_ms));
    }
}
