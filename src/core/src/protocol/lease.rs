use serde::{Deserialize, Serialize};

use crate::protocol::decimal::Decimal;
use crate::{Error, Layout, MAX_ID, Result};

/// How far a holder may run ahead of the time.
pub const LEAD_MS: u64 = 1_000;
/// No online window ends later than this after the coordinator's clock.
pub const HORIZON_MS: u64 = 60_000;
/// The most numbers in one lease.
pub const MAX_RUN: u32 = 1_000_000;
/// The most tickets in one request.
pub const MAX_TICKETS: u32 = 10_000;
/// The most time that a source can allow in an offline window: ten years.
pub const MAX_RESERVE_MS: u64 = 3_650 * 86_400_000;
/// The most stripes in one sequence.
pub const MAX_STRIPES: u32 = 64;

/// One worker ID for a half-open span of Unix time, `[from_ms, until_ms)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    /// The worker ID.
    pub worker: u32,
    /// The start of its first tick.
    #[serde(rename = "from")]
    pub from_ms: u64,
    /// The end of its last tick.
    #[serde(rename = "until")]
    pub until_ms: u64,
}

/// Evenly spaced IDs, which it yields in rising order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Run {
    /// The lowest.
    pub first: u64,
    /// How many there are.
    pub count: u64,
    /// The distance from one to the next.
    pub step: u64,
}

impl Run {
    /// The highest ID of a run that is not empty.
    pub fn highest(&self) -> u64 {
        self.first + (self.count - 1) * self.step
    }

    /// Whether `id` is one of these.
    pub fn holds(&self, id: u64) -> bool {
        id.checked_sub(self.first).is_some_and(|offset| offset % self.step == 0 && offset / self.step < self.count)
    }

    /// Removes up to `most` IDs from the front.
    #[inline(always)]
    pub(crate) fn split_off_front(&mut self, most: u64) -> Self {
        let front = Self { count: self.count.min(most), ..*self };
        self.first += front.count * self.step;
        self.count -= front.count;
        front
    }
}

impl Iterator for Run {
    type Item = u64;

    #[inline(always)]
    fn next(&mut self) -> Option<u64> {
        (self.count > 0).then(|| self.split_off_front(1).first)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.count as usize, usize::try_from(self.count).ok())
    }
}

/// A run of a sequence's numbers, and where it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Wire", into = "Wire")]
pub struct Segment {
    /// The numbers.
    pub run: Run,
    /// The stripe that granted them.
    pub stripe: u32,
    /// How many times the source had been restriped.
    pub generation: u32,
}

/// A part of a source's ID space that the coordinator has recorded as spent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Wire", into = "Wire")]
pub enum Lease {
    /// A lease on a Snowflake source.
    Snowflake {
        /// The source's layout.
        layout: Layout,
        /// The worker ID and the time.
        window: Window,
        /// The coordinator's clock when it granted the lease.
        now_ms: u64,
    },
    /// A lease on a sequence.
    Sequence(Segment),
}

/// What a holder asks for. A source ignores the keys of the other kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LeaseRequest {
    /// The length of the window.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ms: Option<u64>,
    /// The window starts at or after this Unix time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<u64>,
    /// The worker ID to keep, if it is free.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worker: Option<u32>,
    /// Whether the lease is to last without a network.
    pub offline: bool,
    /// How many numbers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    /// Whether the window is to be all of the layout's past, on a worker ID that has never had any of it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub backfill: bool,
}

/// Both kinds of lease as one flat record: serde's tagged enums would add a tenth to the browser's download.
#[derive(Default, Serialize, Deserialize)]
struct Wire {
    kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    layout: Option<Layout>,
    #[serde(skip_serializing_if = "Option::is_none")]
    worker: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    now: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    first: Option<Decimal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stripe: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    generation: Option<u32>,
}

impl Wire {
    fn into_lease(self) -> Option<Lease> {
        match self.kind.as_str() {
            "snowflake" => {
                let window = Window { worker: self.worker?, from_ms: self.from?, until_ms: self.until? };
                Some(Lease::Snowflake { layout: self.layout?, window, now_ms: self.now? })
            }
            "sequence" => {
                let run = Run { first: self.first?.0, count: self.count?.into(), step: self.step? };
                Some(Lease::Sequence(Segment { run, stripe: self.stripe?, generation: self.generation? }))
            }
            _ => None,
        }
    }
}

impl Lease {
    /// Checks that every ID in the lease can be minted exactly.
    pub(crate) fn check(&self) -> Result<()> {
        let sound = match self {
            Self::Snowflake { layout, window, now_ms } => {
                layout.epoch_ms() <= window.from_ms
                    && window.from_ms < window.until_ms
                    && window.until_ms <= layout.end_ms()
                    && [window.from_ms, window.until_ms].iter().all(|edge| layout.tick_start(*edge) == *edge)
                    && window.worker <= layout.last_worker()
                    && *now_ms <= layout.end_ms()
            }
            Self::Sequence(Segment { run, stripe, .. }) => {
                (1..=MAX_ID).contains(&run.step)
                    && run.first <= MAX_ID
                    && (1..=(MAX_ID - run.first) / run.step + 1).contains(&run.count)
                    && run.count <= u32::MAX.into()
                    && *stripe < MAX_STRIPES
            }
        };
        Error::require(sound, "the lease is out of range")
    }
}

impl TryFrom<Wire> for Lease {
    type Error = Error;

    fn try_from(wire: Wire) -> Result<Self> {
        let lease = wire.into_lease().ok_or_else(|| Error::invalid("the lease lacks a key of its kind"))?;
        lease.check().map(|()| lease)
    }
}

impl TryFrom<Wire> for Segment {
    type Error = Error;

    fn try_from(wire: Wire) -> Result<Self> {
        match wire.try_into()? {
            Lease::Sequence(segment) => Ok(segment),
            Lease::Snowflake { .. } => Err(Error::invalid("the lease is not a sequence's")),
        }
    }
}

impl From<Lease> for Wire {
    fn from(lease: Lease) -> Self {
        match lease {
            Lease::Sequence(segment) => segment.into(),
            Lease::Snowflake { layout, window, now_ms } => Self {
                kind: "snowflake".into(),
                layout: Some(layout),
                worker: Some(window.worker),
                from: Some(window.from_ms),
                until: Some(window.until_ms),
                now: Some(now_ms),
                ..Self::default()
            },
        }
    }
}

impl From<Segment> for Wire {
    fn from(Segment { run, stripe, generation }: Segment) -> Self {
        Self {
            kind: "sequence".into(),
            first: Some(Decimal(run.first)),
            count: Some(run.count as u32),
            step: Some(run.step),
            stripe: Some(stripe),
            generation: Some(generation),
            ..Self::default()
        }
    }
}
