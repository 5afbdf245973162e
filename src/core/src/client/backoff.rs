use serde::{Deserialize, Serialize};

use crate::{Code, Error};

const FIRST_PAUSE_MS: u64 = 40;
const MAX_PAUSE_MS: u64 = 2_000;
/// The pause after a refusal that retrying will not mend, before renewing in the background is tried again.
const REFUSED_PAUSE_MS: u64 = 5_000;
/// However long a server asks for, it is asked again after this, since an operator may have lifted the limit.
pub(super) const MAX_QUIET_MS: u64 = 30_000;
pub(super) const FIRST_PATIENCE_MS: u64 = 3_000;
pub(super) const MAX_PATIENCE_MS: u64 = 12_000;

/// Spaces out a holder's requests.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Backoff {
    failures: u32,
    quiet_since_ms: u64,
    quiet_ms: u64,
}

impl Backoff {
    /// How long to leave renewing alone. A clock that jumps either way ends the wait.
    pub fn quiet_for_ms(&self, local_ms: u64) -> u64 {
        self.quiet_ms.min(MAX_QUIET_MS).saturating_sub(local_ms.abs_diff(self.quiet_since_ms))
    }

    /// Notes a request and returns how long to wait for its reply. The note expires, because its sender may vanish.
    pub fn sent(&mut self, local_ms: u64) -> u64 {
        let patience_ms = (FIRST_PATIENCE_MS << self.failures.min(8)).min(MAX_PATIENCE_MS);
        (self.quiet_since_ms, self.quiet_ms) = (local_ms, patience_ms);
        patience_ms
    }

    /// Notes a request that was given up without a failure, so that the next one gets more time.
    pub fn abandoned(&mut self) {
        self.failures = self.failures.saturating_add(1);
    }

    /// Notes a failure, and returns the pause before a retry if one may help.
    pub fn failed(&mut self, error: &Error, local_ms: u64, jitter: u8) -> Option<u64> {
        let most_ms = (FIRST_PAUSE_MS << self.failures.min(8)).min(MAX_PAUSE_MS);
        let pause_ms = (most_ms - most_ms * u64::from(jitter) / 512).max(error.retry_after_ms.unwrap_or(0));
        let pause_ms = matches!(error.code, Code::Unavailable | Code::QuotaExceeded).then_some(pause_ms);
        self.abandoned();
        (self.quiet_since_ms, self.quiet_ms) = (local_ms, pause_ms.unwrap_or(REFUSED_PAUSE_MS));
        pause_ms
    }
}
