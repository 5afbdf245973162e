//! The one request in flight, and the pause that the last failure has earned.

use super::backoff::{Backoff, MAX_PATIENCE_MS, MAX_QUIET_MS};
use super::holder::Pending;
use super::host::{Failure, Key, Request};
use super::outage::Outage;
use crate::Code;

/// A host times its own request out. This much later, the minter gives up on a host that has not.
const OVERTIME_MS: u64 = 250;

#[derive(Clone, Debug, Default)]
pub(super) struct Flight {
    /// Without its batch, which the calls have.
    pub request: Request,
    /// What a lease will be judged by. Tickets have none.
    pub pending: Option<Pending>,
    /// How many calls share it, if it is answered with tickets or numbers.
    pub calls: usize,
    /// Whether a call was waiting for it when it was sent.
    pub is_awaited: bool,
    /// In a Worker, the call whose request it lives and dies with.
    pub owner: Key,
    /// When the owner last showed that it is alive.
    pub heard_ms: u64,
    /// How long the owner may be silent.
    pub silence_ms: u64,
    pub sent_ms: u64,
}

impl Flight {
    pub fn expires_ms(&self) -> u64 {
        self.sent_ms + self.request.patience_ms + OVERTIME_MS
    }

    /// In a Worker, when another call may take over from an owner that has gone silent.
    pub fn orphaned_ms(&self) -> u64 {
        self.heard_ms + self.silence_ms
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct SingleFlight {
    pub flight: Option<Flight>,
    /// The last failure, until something succeeds.
    pub failure: Option<Failure>,
    pub outage: Option<Outage>,
    backoff: Backoff,
    /// When the last request was sent, and how long the last grant took.
    sent_ms: u64,
    round_trip_ms: u64,
    /// When waiting calls may ask again.
    retry_ms: u64,
    /// Before this, asking is not expected to help.
    hopeless_until_ms: u64,
}

impl SingleFlight {
    /// When the next request may go, for a call that waits or else ahead of need.
    pub fn next_ms(&self, is_awaited: bool, now_ms: u64) -> u64 {
        match &self.flight {
            Some(flight) => flight.expires_ms(),
            None if is_awaited => self.retry_ms,
            None => now_ms + self.backoff.quiet_for_ms(now_ms),
        }
    }

    pub fn may_send(&self, is_awaited: bool, now_ms: u64) -> bool {
        self.flight.is_none() && self.next_ms(is_awaited, now_ms) <= now_ms
    }

    /// Notes a request, and gives it its patience. `deadline_ms` is that of a call which would retry it.
    pub fn send(&mut self, mut flight: Flight, deadline_ms: Option<u64>) -> Request {
        debug_assert!(self.flight.is_none(), "one request is in flight at most");
        let usual_ms = self.backoff.sent(flight.sent_ms);
        let patience_ms = usual_ms.max(2 * self.round_trip_ms);
        // Giving up is of use only if a retry with twice the patience would still be in time.
        let left_ms = deadline_ms.map(|deadline_ms| deadline_ms.saturating_sub(flight.sent_ms));
        flight.request.patience_ms = patience_ms.max(left_ms.filter(|left_ms| *left_ms < 3 * patience_ms).unwrap_or(0));
        (flight.silence_ms, self.sent_ms) = (usual_ms / 3, flight.sent_ms);
        self.outage.iter_mut().for_each(|outage| outage.sent(flight.sent_ms, flight.request.patience_ms));
        self.lift_pause();
        self.flight.insert(flight).request.clone()
    }

    /// The flight that a reply belongs to. One that was given up is not found, so its lease is a gap.
    pub fn land(&mut self, key: Key) -> Option<Flight> {
        self.flight.take_if(|flight| flight.request.key == key)
    }

    /// Notes that the last request has been answered, so that a slow server gets time enough for the next.
    pub fn answered(&mut self, now_ms: u64) {
        self.round_trip_ms = (now_ms - self.sent_ms).min(MAX_PATIENCE_MS);
    }

    pub fn abandon(&mut self) {
        self.flight = None;
        self.backoff.abandoned();
    }

    pub fn succeeded(&mut self) {
        *self = Self {
            flight: self.flight.take(),
            sent_ms: self.sent_ms,
            round_trip_ms: self.round_trip_ms,
            ..Self::default()
        };
    }

    /// Notes a failure, and says whether a retry may help.
    pub fn failed(&mut self, failure: Failure, now_ms: u64, jitter: u8) -> bool {
        let pause_ms = self.backoff.failed(&failure.error, now_ms, jitter);
        self.hopeless_until_ms = now_ms.saturating_add(pause_ms.unwrap_or(0));
        self.retry_ms = self.hopeless_until_ms.min(now_ms + MAX_QUIET_MS);
        self.outage = (failure.error.code == Code::Unavailable)
            .then(|| Outage::after_failure(self.outage, self.sent_ms, self.retry_ms));
        self.failure = Some(failure);
        pause_ms.is_some()
    }

    /// Lets a waiting call ask at once.
    pub fn lift_pause(&mut self) {
        (self.retry_ms, self.hopeless_until_ms) = (0, 0);
    }

    /// Whether the pause that was asked for outlasts a deadline.
    pub fn is_hopeless_by(&self, deadline_ms: u64) -> bool {
        deadline_ms < self.hopeless_until_ms
    }

    /// Whether the last failure was for want of numbers, so that a smaller request may still be granted.
    pub fn was_too_large(&self) -> bool {
        self.failure.as_ref().is_some_and(|failure| matches!(failure.error.code, Code::Exhausted | Code::QuotaExceeded))
    }
}
