//! How long the coordinator has been away, as far as requests have shown it.

/// How long after the next request was due the last failure still says something of the present.
const SLACK_MS: u64 = 1_000;
/// After this long with no request, an outage is forgotten. It is also how long a holder goes on asking after a call.
const REMEMBERED_MS: u64 = 60_000;

/// It begins with a request that fails as unavailable, and ends with any other outcome.
#[derive(Clone, Copy, Debug)]
pub(super) struct Outage {
    /// When it began, moved on by the times in which nothing was asked.
    since_ms: u64,
    /// Up to when the requests so far speak for.
    known_until_ms: u64,
    asking_until_ms: u64,
}

impl Outage {
    /// After a failure of a request that was sent at `sent_ms`, and that may be repeated at `retry_ms`.
    pub fn after_failure(earlier: Option<Self>, sent_ms: u64, retry_ms: u64) -> Self {
        let known_until_ms = retry_ms + SLACK_MS;
        match earlier.map(|earlier| (earlier, sent_ms.saturating_sub(earlier.known_until_ms))) {
            Some((earlier, gap_ms @ ..REMEMBERED_MS)) => {
                Self { since_ms: earlier.since_ms + gap_ms, known_until_ms, ..earlier }
            }
            _ => Self { since_ms: sent_ms, known_until_ms, asking_until_ms: 0 },
        }
    }

    /// A request that follows a failure without a gap shows the outage for as long as it has no answer.
    pub fn sent(&mut self, now_ms: u64, patience_ms: u64) {
        if now_ms < self.known_until_ms {
            self.known_until_ms = now_ms + patience_ms + SLACK_MS;
        }
    }

    /// If it has lasted `span_ms` and is known to last still: how soon more will be known.
    pub fn has_lasted(&self, span_ms: u64, now_ms: u64) -> Option<u64> {
        let is_long = now_ms.saturating_sub(self.since_ms) >= span_ms;
        (is_long && now_ms < self.known_until_ms).then(|| self.known_until_ms - now_ms)
    }

    /// Notes a call that went without, so that a lease is in hand again soon after the coordinator is back.
    pub fn missed_call(&mut self, now_ms: u64) {
        self.asking_until_ms = now_ms + REMEMBERED_MS;
    }

    pub fn keeps_asking(&self, now_ms: u64) -> bool {
        now_ms < self.asking_until_ms
    }
}
