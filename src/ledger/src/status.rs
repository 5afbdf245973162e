use serde::Serialize;

use super::snowflake::WorkerUse;
use super::state::{Record, Tally};
use crate::definition::{Sequence, Snowflake};
use mintid::Layout;
use mintid::internal::{Decimal, iso_date};

/// The most that Cloudflare stores in one Durable Object.
const STRIPE_BYTES: f64 = 10e9;

/// What an operator watches.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Status {
    /// The share of the layout's lifetime, the sequence's range or the series' storage that is gone, from 0 to 1.
    pub spent: f64,
    /// What depends on the kind.
    #[serde(flatten)]
    pub progress: Progress,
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
    pub(super) fn of_series(register_bytes: Vec<Option<u64>>) -> Self {
        let fullest = register_bytes.iter().flatten().max().map_or(0.0, |bytes| *bytes as f64);
        Self { spent: (fullest / STRIPE_BYTES).min(1.0), progress: Progress::Series { register_bytes } }
    }

    pub(super) fn of_snowflake(source: &Snowflake, workers: WorkerUse, now_ms: u64) -> Self {
        let layout = source.layout.clone();
        let progress = Progress::Snowflake { ends_at: iso_date(layout.end_ms()), layout, workers, now: now_ms };
        Self { spent: source.share_before(now_ms), progress }
    }

    pub(super) fn of_sequence(record: &Record, source: &Sequence, tallies: &[Option<Tally>]) -> Self {
        let mark = |tally: &Option<Tally>| tally.map_or(0, |tally| tally.counter.mark).max(record.opening.mark);
        let stripes = tallies.iter().map(|tally| StripeStatus {
            serving: tally.is_some_and(|tally| tally.serves()),
            mark: source.number_at(mark(tally)).map(Decimal),
        });
        let top = tallies.iter().map(mark).max().unwrap_or(0);
        let next = source.number_at(top).map(Decimal);
        let progress = Progress::Sequence { next, generation: record.generation, stripes: stripes.collect() };
        Self { spent: source.share_below(top), progress }
    }
}
