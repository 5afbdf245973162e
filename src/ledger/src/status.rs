use serde::{Deserialize, Serialize};

use super::errors::interrupted;
use super::journal::JournalUse;
use super::snowflake::{self, PoolUse, WorkerUse};
use super::state::{Record, State, Tally};
use super::store::Store;
use crate::definition::{Kind, Pool, Region, day, end_of_day};
use mintid::internal::{Decimal, iso_date};
use mintid::{Layout, Result};

/// The most that Cloudflare stores in one Durable Object.
const STRIPE_BYTES: f64 = 10e9;

/// How one stripe stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub(crate) tally: Tally,
    workers: Option<WorkerUse>,
    register_bytes: Option<u64>,
    /// How many leases it has ever granted, if the source has regions.
    leases: u64,
    pub(crate) journal: Option<JournalUse>,
}

impl Report {
    pub(super) fn of(store: &mut impl Store, stripe: u32, state: &State, now_ms: u64) -> Result<Self> {
        let tally = state.tally(stripe);
        let leases = if state.record.kind.regions().is_empty() { 0 } else { store.count_history()? };
        let mut report = Self { tally, workers: None, register_bytes: None, leases, journal: None };
        match &state.record.kind {
            Kind::Snowflake(source) => report.workers = Some(snowflake::report(store, state, source, now_ms)?),
            Kind::Series(_) if report.tally.serves() => report.register_bytes = Some(store.register()?.bytes()?),
            _ => {}
        }
        Ok(report)
    }
}

/// What an operator watches.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Status {
    /// The share of the layout's lifetime, the sequence's range or the series' storage that is gone, from 0 to 1.
    pub spent: f64,
    /// What depends on the kind.
    #[serde(flatten)]
    pub progress: Progress,
    /// Each stripe of a source that has regions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub regions: Vec<RegionStatus>,
    /// The stripes that have not heard of the last change, such as a pause that was cut off.
    #[serde(rename = "outOfStep", skip_serializing_if = "Vec::is_empty")]
    pub out_of_step: Vec<u32>,
    /// What all of its stripes have in the journal. The room is that of the one with the least.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub journal: Option<JournalUse>,
}

/// The part of a [`Status`] that depends on the kind of source.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Progress {
    /// Of a Snowflake source.
    Snowflake {
        /// The layout in full.
        layout: Layout,
        /// The date at which the layout runs out.
        ends_at: String,
        /// The use of worker IDs.
        workers: WorkerUse,
        /// The time of this report.
        now: u64,
    },
    /// Of a sequence.
    Sequence {
        /// The lowest number above all that were granted, if there is one.
        next: Option<Decimal>,
        /// How many times its stripes have been sealed and opened again.
        generation: u32,
        /// Its stripes.
        stripes: Vec<StripeStatus>,
        /// The use of its daily cap, if it has one.
        #[serde(skip_serializing_if = "Option::is_none")]
        today: Option<DayUse>,
    },
    /// Of a series.
    Series {
        /// How much storage each stripe takes. `None` for one that does not serve.
        register_bytes: Vec<Option<u64>>,
    },
}

/// One stripe of a sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct StripeStatus {
    /// False after a restriping that was cut off, until it is run again.
    pub serving: bool,
    /// The stripe grants nothing below this. `None` at the end of the sequence.
    pub mark: Option<Decimal>,
}

/// How much of a sequence's daily cap is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct DayUse {
    /// The numbers granted in this UTC day.
    pub granted: Decimal,
    /// The most that may be.
    pub cap: Decimal,
    /// The Unix time at which the day ends.
    pub until: u64,
}

/// One stripe of a source that has regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct RegionStatus {
    /// `None` for stripe 0, if it is in none of them.
    pub region: Option<Region>,
    /// Whether it answers, and is neither sealed nor lost.
    pub up: bool,
    /// How many leases it has ever granted.
    pub leases: u64,
}

impl Status {
    /// From each member's report. One that is empty or out of reach has none.
    pub(super) fn of(record: &Record, reports: &[Option<Report>], now_ms: u64) -> Result<Self> {
        let (spent, progress) = match &record.kind {
            Kind::Snowflake(source) => {
                let uses = Vec::from_iter(reports.iter().flatten().filter_map(|report| report.workers));
                let sum = |pool: Pool, of: fn(&WorkerUse) -> PoolUse| {
                    Ok::<_, mintid::Error>(PoolUse {
                        total: source.pool_size(pool),
                        in_use: uses.iter().map(|used| of(used).in_use).sum(),
                        fenced_until: uses.iter().map(|used| of(used).fenced_until).max().ok_or_else(interrupted)?,
                    })
                };
                let workers = WorkerUse {
                    online: sum(Pool::Online, |it| it.online)?,
                    offline: sum(Pool::Offline, |it| it.offline)?,
                };
                let (layout, ends_at) = (source.layout.clone(), iso_date(source.layout.end_ms()));
                (source.share_before(now_ms), Progress::Snowflake { layout, ends_at, workers, now: now_ms })
            }
            Kind::Sequence(source) => {
                let mark = |report: &Option<Report>| {
                    report.as_ref().map_or(0, |report| report.tally.counter.mark).max(record.opening.mark)
                };
                let stripes = reports.iter().map(|report| StripeStatus {
                    serving: report.as_ref().is_some_and(|report| report.tally.serves()),
                    mark: source.number_at(mark(report)).map(Decimal),
                });
                let top = reports.iter().map(mark).max().unwrap_or(0);
                let (next, generation) = (source.number_at(top).map(Decimal), record.generation);
                let counters = reports.iter().flatten().map(|report| report.tally.counter);
                let granted = Decimal(counters.map(|it| it.granted_on(it.today(day(now_ms)))).sum());
                let until = end_of_day(day(now_ms));
                let today = source.daily_cap().map(|cap| DayUse { granted, cap: Decimal(cap), until });
                (source.share_below(top), Progress::Sequence { next, generation, stripes: stripes.collect(), today })
            }
            Kind::Series(_) => {
                let register_bytes: Vec<_> = reports.iter().map(|report| report.as_ref()?.register_bytes).collect();
                let fullest = register_bytes.iter().flatten().max().map_or(0.0, |bytes| *bytes as f64);
                ((fullest / STRIPE_BYTES).min(1.0), Progress::Series { register_bytes })
            }
        };
        let region = |(stripe, report): (u32, &Option<Report>)| RegionStatus {
            region: record.region_of(stripe),
            up: report.as_ref().is_some_and(|report| report.tally.serves()),
            leases: report.as_ref().map_or(0, |report| report.leases),
        };
        let has_regions = !record.kind.regions().is_empty();
        let regions = record.members().into_iter().zip(reports).filter(|_| has_regions).map(region).collect();
        let reports = || reports.iter().flatten();
        let out_of_step = reports()
            .filter(|report| report.tally.revision != record.revision)
            .map(|report| report.tally.stripe)
            .collect();
        let journal = reports().filter_map(|report| report.journal).reduce(|one, other| JournalUse {
            behind: one.behind || other.behind,
            bytes: one.bytes + other.bytes,
            room: one.room.min(other.room),
            room_until: one.room_until.min(other.room_until),
        });
        Ok(Self { spent, progress, regions, out_of_step, journal })
    }
}
