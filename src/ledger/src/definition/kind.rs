use std::ops::RangeInclusive;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

use super::quota::NumberQuota;
use super::region::Region;
use crate::definition::Series;
use crate::json;
use mintid::internal::{Decimal, HORIZON_MS};
use mintid::{Error, Layout, MAX_ID, Result};

pub(crate) const DAY_MS: u64 = 86_400_000;

/// A source's kind, with the keys that depend on it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Kind {
    /// Time-ordered 64-bit IDs.
    Snowflake(Snowflake),
    /// Dense, rising numbers.
    Sequence(Sequence),
    /// Numbers for documents, with no gap.
    Series(Series),
}

/// A Snowflake source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Snowflake {
    /// How the bits are divided.
    #[serde(serialize_with = "write_layout", deserialize_with = "read_layout")]
    pub layout: Layout,
    /// The first and the last worker ID to lease. By default, all of the layout's.
    pub workers: Option<(u32, u32)>,
    /// The worker IDs that are set aside for long windows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offline: Option<Offline>,
    /// The places that each have a stripe, with a part of the online worker IDs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub regions: Vec<Region>,
    /// Whether anyone may mint, without a token.
    pub public: bool,
    /// What one subject may hold.
    pub quota: WorkerQuota,
}

/// The highest of a source's worker IDs, which are set aside for devices that mint offline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Offline {
    /// How many worker IDs.
    pub workers: u32,
    /// How far ahead of the clock their windows may end.
    pub max_ms: u64,
}

/// A limit for each subject of a Snowflake source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WorkerQuota {
    /// Online worker IDs held at once. By default a quarter of them, and at most 256.
    pub workers: Option<u32>,
    /// The same for offline worker IDs. By default a quarter of them, and at most 16.
    #[serde(rename = "offlineWorkers", skip_serializing_if = "Option::is_none")]
    pub offline_workers: Option<u32>,
}

/// Which of a Snowflake source's two ranges of worker IDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pool {
    /// For windows of up to a minute.
    Online = 0,
    /// For long windows.
    Offline = 1,
}

impl Pool {
    pub(crate) const BOTH: [Self; 2] = [Self::Online, Self::Offline];
}

/// A sequence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Sequence {
    /// Whether holders may cache runs.
    pub order: Order,
    /// The first number.
    pub start: Decimal,
    /// The distance between numbers.
    pub step: u32,
    /// No number is greater.
    pub max: Decimal,
    /// How many coordinators share the load. With `regions` it is 1, and is not shown.
    #[serde(skip_serializing_if = "is_hidden")]
    pub stripes: u32,
    /// The places that each have a stripe.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub regions: Vec<Region>,
    /// The most numbers that the whole source grants in a UTC day.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_per_day: Option<Decimal>,
    /// Whether anyone may mint, without a token.
    pub public: bool,
    /// What one subject may lease.
    pub quota: NumberQuota,
}

/// The order that a sequence promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    /// Each holder's numbers rise.
    Cached,
    /// Every number comes from the coordinator, so they rise across all callers.
    Strict,
}

impl Default for Sequence {
    fn default() -> Self {
        let (start, max, (regions, max_per_day, public, quota)) = (Decimal(1), Decimal(MAX_ID), Default::default());
        Self { order: Order::Cached, start, step: 1, max, stripes: 1, regions, max_per_day, public, quota }
    }
}

fn is_hidden(stripes: &u32) -> bool {
    *stripes == 0
}

fn write_layout<S: Serializer>(layout: &Layout, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    match layout.name() {
        Some(name) => serializer.serialize_str(name),
        None => layout.serialize(serializer),
    }
}

fn read_layout<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Layout, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(name) => Layout::preset(&name),
        custom => json::from_value(custom),
    }
    .map_err(de::Error::custom)
}

impl Kind {
    /// Its `kind`, `order`, `reset` and `layout` may be in any letter case.
    pub(super) fn from_keys(mut keys: serde_json::Map<String, Value>) -> Result<Self> {
        for key in ["kind", "order", "reset"] {
            if let Some(Value::String(word)) = keys.get_mut(key) {
                *word = word.trim().to_ascii_lowercase();
            }
        }
        match keys.remove("kind").as_ref().and_then(Value::as_str) {
            Some("snowflake") => json::from_value(keys.into()).map(Self::Snowflake),
            Some("sequence") => json::from_value(keys.into()).map(Self::Sequence),
            Some("series") if keys.contains_key("regions") => Err(Error::invalid(
                "a series cannot have regions, since each key's numbers come from one place with no gap; use location",
            )),
            Some("series") => json::from_value(keys.into()).map(Self::Series),
            _ => Err(Error::invalid(r#"kind must be "snowflake" or "sequence" or "series""#)),
        }
    }

    /// `snowflake`, `sequence` or `series`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Snowflake(_) => "snowflake",
            Self::Sequence(_) => "sequence",
            Self::Series(_) => "series",
        }
    }

    pub(super) fn with_defaults(mut self) -> Self {
        match &mut self {
            Self::Snowflake(source) => {
                source.quota.workers = Some(source.worker_quota(Pool::Online));
                source.quota.offline_workers = source.offline.map(|_| source.worker_quota(Pool::Offline));
            }
            Self::Sequence(source) => {
                source.quota.numbers = Some(Decimal(source.number_quota()));
                source.max_per_day = source.daily_cap().map(Decimal);
                source.stripes *= u32::from(source.regions.is_empty());
            }
            Self::Series(series) => series.quota.numbers = Some(Decimal(series.number_quota())),
        }
        self
    }

    /// Whether anyone may mint, without a token.
    pub fn is_public(&self) -> bool {
        matches!(self, Self::Snowflake(Snowflake { public: true, .. }) | Self::Sequence(Sequence { public: true, .. }))
    }

    /// Whether every ID must come from the coordinator.
    pub fn is_strict(&self) -> bool {
        matches!(self, Self::Sequence(Sequence { order: Order::Strict, .. }))
    }

    /// How many numbered stripes the source has. Its regions add others.
    pub fn stripes(&self) -> u32 {
        match self {
            Self::Snowflake(_) => 1,
            Self::Sequence(Sequence { stripes, .. }) | Self::Series(Series { stripes, .. }) => *stripes,
        }
    }
}

impl Snowflake {
    /// The first and the last of its worker IDs.
    pub(crate) fn all_workers(&self) -> (u32, u32) {
        self.workers.unwrap_or((0, self.layout.last_worker()))
    }

    /// The worker IDs of a pool.
    pub(crate) fn pool(&self, pool: Pool) -> RangeInclusive<u64> {
        let (first, last) = self.all_workers();
        let last_online = u64::from(last - self.offline.map_or(0, |offline| offline.workers));
        match pool {
            Pool::Online => first.into()..=last_online,
            Pool::Offline => last_online + 1..=last.into(),
        }
    }

    /// The pool of one of the source's worker IDs.
    pub(crate) fn pool_of(&self, worker: u32) -> Pool {
        if self.pool(Pool::Offline).contains(&worker.into()) { Pool::Offline } else { Pool::Online }
    }

    pub(crate) fn pool_size(&self, pool: Pool) -> u64 {
        let workers = self.pool(pool);
        workers.end() + 1 - workers.start()
    }

    /// How far ahead of the clock a window of the pool may end, if the source has that pool.
    pub(crate) fn horizon_ms(&self, pool: Pool) -> Option<u64> {
        if pool == Pool::Online { Some(HORIZON_MS) } else { self.offline.map(|offline| offline.max_ms) }
    }

    /// The share of the layout's lifetime that lies before a time, from 0 to 1.
    pub fn share_before(&self, unix_ms: u64) -> f64 {
        let (epoch_ms, end_ms) = (self.layout.epoch_ms(), self.layout.end_ms());
        (unix_ms.saturating_sub(epoch_ms) as f64 / (end_ms - epoch_ms) as f64).min(1.0)
    }

    pub(crate) fn worker_quota(&self, pool: Pool) -> u32 {
        // A fleet on one token holds two online worker IDs for each process while it restarts.
        let (set, most) =
            if pool == Pool::Online { (self.quota.workers, 256) } else { (self.quota.offline_workers, 16) };
        set.unwrap_or((self.pool_size(pool) / 4).clamp(1, most) as u32)
    }
}

impl Sequence {
    /// How many numbers there are in all. The ledger counts positions, from 0 up to this.
    pub(crate) fn length(&self) -> u64 {
        self.position_after(self.max.0)
    }

    /// The position of the first number above `number`.
    pub(crate) fn position_after(&self, number: u64) -> u64 {
        number.checked_sub(self.start.0).map_or(0, |offset| offset / u64::from(self.step) + 1)
    }

    /// The number at a position, if the sequence reaches it.
    pub(crate) fn number_at(&self, position: u64) -> Option<u64> {
        (position < self.length()).then(|| self.start.0 + position * u64::from(self.step))
    }

    /// The share of the numbers that lie below a position, from 0 to 1.
    pub(crate) fn share_below(&self, position: u64) -> f64 {
        (position as f64 / self.length() as f64).min(1.0)
    }

    /// The most numbers in a day. Anyone can draw on a public sequence, so one that can run out always has a cap.
    pub(crate) fn daily_cap(&self) -> Option<u64> {
        let for_strangers = (self.public && self.max.0 < MAX_ID).then(|| (self.length() / 20).max(1));
        self.max_per_day.map(|cap| cap.0).or(for_strangers)
    }

    pub(crate) fn number_quota(&self) -> u64 {
        let part_of_cap = |cap: u64| (cap / 4 / DAY_MS.div_ceil(self.quota.period_ms.max(1))).max(1);
        let default = self.length().div_ceil(20).min(self.daily_cap().map_or(u64::MAX, part_of_cap)).min(1_000_000);
        self.quota.numbers.map_or(default, |numbers| numbers.0)
    }
}

/// The UTC day, counted from 1970.
pub(crate) fn day(unix_ms: u64) -> u64 {
    unix_ms / DAY_MS
}

/// The Unix time at which a day ends.
pub(crate) fn end_of_day(day: u64) -> u64 {
    (day + 1) * DAY_MS
}
