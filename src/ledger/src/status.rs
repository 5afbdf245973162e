use serde::{Deserialize, Serialize};

use super::errors::interrupted;
use super::journal::JournalUse;
use super::snowflake::{self, WorkerUse};
use super::state::{Record, State, Tally};
use super::store::Store;
use crate::definition::Kind;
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
    pub(crate) journal: Option<JournalUse>,
}

impl Report {
    pub(super) fn of(store: &mut impl Store, stripe: u32, state: &State, now_ms: u64) -> Result<Self> {
        let tally = state.tally(stripe);
        let mut report = Self { tally, workers: None, register_bytes: None, journal: None };
        match &state.record.kind {
            Kind::Snowflake(source) => report.workers = Some(snowflake::report(store, state, source, now_ms)?),
            Kind::Series(_) if tally.serves() => report.register_bytes = Some(store.register()?.bytes()?),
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

impl Status {
    /// From each stripe's report. One that is empty has none.
    pub(super) fn of(record: &Record, reports: &[Option<Report>], now_ms: u64) -> Result<Self> {
        let (spent, progress) = match &record.kind {
            Kind::Snowflake(source) => {
                let workers = reports[0].as_ref().and_then(|report| report.workers).ok_or_else(interrupted)?;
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
                (source.share_below(top), Progress::Sequence { next, generation, stripes: stripes.collect() })
            }
            Kind::Series(_) => {
                let register_bytes: Vec<_> = reports.iter().map(|report| report.as_ref()?.register_bytes).collect();
                let fullest = register_bytes.iter().flatten().max().map_or(0.0, |bytes| *bytes as f64);
                ((fullest / STRIPE_BYTES).min(1.0), Progress::Series { register_bytes })
            }
        };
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
        Ok(Self { spent, progress, out_of_step, journal })
    }
}
