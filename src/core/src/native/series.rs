use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::DEFAULT_TIMEOUT;
use super::host::{Host, Want};
use super::transport::{SourceTransport, on_threads};
use crate::client::{Minted, Minter};
use crate::{Error, IssuedNumber, NumberRequest, Result};

/// Numbers for documents, from a series. Within a key and period they have no gap and no repeat.
///
/// Calls that wait at the same time share a request, on any thread and any clone.
///
/// ```no_run
/// use mintid::{NumberRequest, Series};
///
/// # fn run(transport: impl mintid::SourceTransport) -> mintid::Result<()> {
/// let invoices = Series::open(transport);
/// let request = NumberRequest { key: Some("acme".into()), reference: Some("order-17".into()), date: None };
/// println!("{}", invoices.issue(request)?.text);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Series {
    host: Arc<Host>,
    timeout: Duration,
}

impl Series {
    /// The series that `transport` reaches. Nothing is sent yet.
    pub fn open(transport: impl SourceTransport) -> Self {
        Self { host: Host::new(Minter::default(), Some(on_threads(transport)), None), timeout: DEFAULT_TIMEOUT }
    }

    /// Sets the longest that a call goes on trying. It is 10 s by default.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Takes the next number, or gives back the one that this key and ref already have. It blocks, and retries by
    /// itself. Without a ref, a call that fails may still have spent a number.
    pub fn issue(&self, mut request: NumberRequest) -> Result<IssuedNumber> {
        let had_ref = ensure_reference(&mut request)?;
        number_of(self.host.in_this_process().call(Want::Number(request), self.timeout)?, had_ref)
    }
}

pub(super) fn ensure_reference(request: &mut NumberRequest) -> Result<bool> {
    request.ensure_reference(|| Ok(super::uuidv4()?.to_string()))
}

pub(super) fn number_of(minted: Minted, had_ref: bool) -> Result<IssuedNumber> {
    let number = *minted.number.ok_or_else(Error::not_ours)?;
    Ok(IssuedNumber { repeated: number.repeated && had_ref, ..number })
}

impl fmt::Debug for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Series").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}
