//! How much a holder asks for, and when.

use crate::protocol::lease::{HORIZON_MS, MAX_RESERVE_MS, MAX_RUN};
use crate::{Error, Result};

pub(super) const FIRST_WINDOW_MS: u64 = 1_000;
/// With IDs kept ready, half of a window must outlast a long stretch of code that never yields.
pub(super) const READY_WINDOW_MS: u64 = 10_000;
const FIRST_RUN: u64 = 32;
/// How long a run should last. Longer means fewer requests, and more numbers lost in a crash.
const RUN_LASTS_MS: u64 = 15_000;
const MAX_GROWTH: u64 = 8;
/// By default a tab holds no more of a device's lease than this, because a reload loses what it holds.
pub(super) const SLICE_COUNT: u64 = 10;
pub(super) const SLICE_MS: u64 = 200;
/// A reserve of time is topped up at least this often, so that it is nearly full whenever the network goes.
const TOP_UP_EVERY_MS: u64 = 3_600_000;

/// How much to hold ahead for use without a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reserve {
    /// Time on a Snowflake source.
    Ms(u64),
    /// Numbers of a sequence.
    Count(u64),
}

impl Reserve {
    /// The most time that a source can allow: ten years.
    pub const MAX_MS: u64 = MAX_RESERVE_MS;

    /// Checks that the amount is in range.
    pub fn checked(self) -> Result<Self> {
        match self {
            Self::Ms(1..=Self::MAX_MS) => Ok(self),
            Self::Count(count) if (1..=MAX_RUN.into()).contains(&count) => Ok(self),
            Self::Ms(ms) => Err(Error::invalid(format!("offline.ms is {ms}; it must be from 1 ms to ten years"))),
            Self::Count(count) => {
                Err(Error::invalid(format!("offline.count is {count}; it must be from 1 to 1000000")))
            }
        }
    }

    /// The milliseconds or the numbers.
    pub fn amount(self) -> u64 {
        let (Self::Ms(amount) | Self::Count(amount)) = self;
        amount
    }

    /// The level at which to top up, given the most that the source has been seen to allow.
    pub(super) fn reorder_level(self, allowed: u64) -> u64 {
        match self {
            Self::Ms(wanted_ms) => {
                let full_ms = wanted_ms.min(allowed);
                full_ms - full_ms.div_ceil(2).min(TOP_UP_EVERY_MS)
            }
            Self::Count(wanted) => wanted / 2,
        }
    }
}

/// How a holder sizes its leases.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sizing {
    /// Leases start small and follow the load.
    #[default]
    Adaptive,
    /// A fixed amount is kept ahead.
    Reserve(Reserve),
    /// Leases are small slices of a [`Device`](super::Device)'s.
    Slices,
    /// One lease, on past time.
    Past,
}

/// Windows double while a holder keeps coming back, and outlast several round trips.
pub(super) fn next_window_ms(last_ms: u64, idle_ms: u64, round_trip_ms: u64) -> u64 {
    let grown_ms = if idle_ms < HORIZON_MS { 2 * last_ms } else { 0 };
    grown_ms.max(4 * round_trip_ms).clamp(FIRST_WINDOW_MS, HORIZON_MS)
}

/// The measured use of a sequence.
#[derive(Clone, Debug)]
pub(super) struct Demand {
    size: u64,
    per_second: u64,
    received: u64,
    sampled_at_ms: Option<u64>,
    used_at_sample: u64,
}

impl Demand {
    pub const fn new() -> Self {
        Self { size: FIRST_RUN, per_second: 0, received: 0, sampled_at_ms: None, used_at_sample: 0 }
    }

    /// The size of the next run.
    pub fn next_size(&mut self, left: u64, local_ms: u64, round_trip_ms: u64) -> u64 {
        let elapsed_ms = local_ms.saturating_sub(*self.sampled_at_ms.get_or_insert(local_ms));
        let used = self.received - left - self.used_at_sample;
        // A retry, or a second request in flight, has no new evidence.
        if 2 * used >= self.size.min(self.received - self.used_at_sample).max(1) {
            let used_in = |span_ms: u64| used * span_ms / elapsed_ms.max(1);
            self.per_second = used_in(1_000);
            let lasting = used_in(RUN_LASTS_MS.max(10 * round_trip_ms));
            self.size = lasting.min(MAX_GROWTH * used).max(self.size / 4).clamp(FIRST_RUN, MAX_RUN.into());
            self.sampled_at_ms = Some(local_ms);
            self.used_at_sample += used;
        }
        self.size
    }

    /// Notes a run, and returns how few numbers may be left before the next is fetched.
    pub fn receive(&mut self, count: u64, round_trip_ms: u64) -> u64 {
        self.received += count;
        let in_three_round_trips = self.per_second * 3 * round_trip_ms / 1_000;
        in_three_round_trips.max((count * 3).div_ceil(10)).min(count * 9 / 10)
    }
}
