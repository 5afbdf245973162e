use std::fmt;
use std::time::{Duration, Instant};

use serde::Deserialize;

use super::transport::{SourceTransport, post};
use super::{DEFAULT_TIMEOUT, jitter, millis};
use crate::client::Failure;
use crate::client::retry::Retry;
use crate::protocol::decimal::Decimal;
use crate::{Error, NumberRequest, Result};

/// Numbers for documents, from a series. Within a key and period they have no gap and no repeat.
///
/// ```
/// use std::time::Duration;
///
/// use mintid::{NumberRequest, Series};
///
/// // In place of this, post `body` to `path` below the source's address, and return its answer.
/// let transport = |_path: &str, _body: &str, _timeout: Duration| {
///     std::io::Result::Ok(r#"{"text":"INV-7","n":"7","key":"acme","period":"","ref":"order-17","at":0}"#.into())
/// };
/// let request = NumberRequest { key: Some("acme".into()), reference: Some("order-17".into()), date: None };
/// assert_eq!(Series::open(transport).issue(request)?.text, "INV-7");
/// # Ok::<(), mintid::Error>(())
/// ```
#[derive(Clone)]
pub struct Series<T> {
    transport: T,
    timeout: Duration,
}

/// A number of a series.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct IssuedNumber {
    /// The number as the series' format writes it.
    pub text: String,
    /// The number itself.
    #[serde(deserialize_with = "read_decimal")]
    pub n: u64,
    /// Whose counter it came from.
    pub key: String,
    /// Empty, or a year, a month or a day.
    pub period: String,
    /// What was numbered.
    #[serde(rename = "ref")]
    pub reference: String,
    /// When it was first issued, in Unix milliseconds.
    #[serde(rename = "at")]
    pub at_ms: u64,
}

fn read_decimal<'de, D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<u64, D::Error> {
    Decimal::deserialize(deserializer).map(|number| number.0)
}

impl<T: SourceTransport> Series<T> {
    /// The series that `transport` reaches. Nothing is sent yet.
    pub fn open(transport: T) -> Self {
        Self { transport, timeout: DEFAULT_TIMEOUT }
    }

    /// Sets the longest that a call goes on trying. It is 10 s by default.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Takes the next number, or gives back the one that this key and ref already have. It blocks, and retries by
    /// itself. Without a ref, a call that fails may still have spent a number.
    pub fn issue(&self, request: NumberRequest) -> Result<IssuedNumber> {
        let (body, mut attempts) = (body_of(request)?, Attempts::new(self.timeout));
        loop {
            match post(&self.transport, "numbers", &body, attempts.patience_ms()).and_then(|answer| answer.read()) {
                Ok(number) => return Ok(number),
                Err(failure) => std::thread::sleep(attempts.pause_after(failure)?),
            }
        }
    }
}

/// The request with a ref, which makes it safe to repeat.
pub(super) fn body_of(mut request: NumberRequest) -> Result<String> {
    request.ensure_reference(|| Ok(super::uuidv4()?.to_string()))?;
    serde_json::to_string(&request).map_err(|cause| Error::invalid(cause.to_string()))
}

/// One call's retries, on the system's clock.
pub(super) struct Attempts(Retry, Instant);

impl Attempts {
    pub fn new(timeout: Duration) -> Self {
        Self(Retry::new(millis(timeout)), Instant::now())
    }

    /// Notes an attempt, and returns how long to wait for its answer.
    pub fn patience_ms(&mut self) -> u64 {
        self.0.attempt(millis(self.1.elapsed()))
    }

    /// The pause before the next attempt, or the error that ends the call.
    pub fn pause_after(&mut self, Failure { error, .. }: Failure) -> Result<Duration> {
        self.0.failed(&error, millis(self.1.elapsed()), jitter()).map(Duration::from_millis).ok_or(error)
    }
}

impl<T> fmt::Debug for Series<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Series").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}
