use std::fmt;
use std::time::Duration;

use super::source::Source;
use crate::native::host::Want;
use crate::native::series::{ensure_reference, number_of};
use crate::{IssuedNumber, NumberRequest, Result};

/// Numbers for documents, from a series. Within a key and period they have no gap and no repeat.
///
/// Calls that wait at the same time share a request, on any task and any clone.
#[derive(Clone)]
pub struct Series {
    pub(super) source: Source,
    pub(super) timeout: Duration,
}

impl Series {
    /// Takes the next number, or gives back the one that this key and ref already have. It retries by itself. Without a
    /// ref, a call that fails or is dropped may still have spent a number.
    pub async fn issue(&self, mut request: NumberRequest) -> Result<IssuedNumber> {
        let had_ref = ensure_reference(&mut request)?;
        number_of(self.source.call(Want::Number(request), self.timeout).await?, had_ref)
    }
}

impl fmt::Debug for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Series").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}
