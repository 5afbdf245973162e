//! A stripe's one row. The figures stay below 2^64 and are only ever parsed by Rust, so they are exact.

use std::collections::{BTreeMap, BTreeSet};

use mintid::internal::Decimal;
use mintid::{Error, Result};
use serde::{Deserialize, Serialize};

use super::STORAGE_FORMAT;
use super::definition::KindV3;
use super::journal::Span;
use crate::definition::{Kind, Region};
use crate::recovery::{ANY_BACKUP, LastRestore, Restoring};
use crate::series::{Date, Skip};
use crate::state::{Counter, LogPosition, PoolState, Record, State};

#[derive(Serialize, Deserialize)]
pub(crate) struct StateV3 {
    record: Record,
    counter: CounterV1,
    pools: [PoolV1; 2],
    /// How many batches of the journal the register holds, and their bytes.
    #[serde(default)]
    log: (u64, u64),
    #[serde(default, rename = "lacksMarks", skip_serializing_if = "std::ops::Not::not")]
    lacks_marks: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RecordV3 {
    /// 0 in formats 1 and 2.
    format: u32,
    definition: KindV3,
    revision: u32,
    generation: u32,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    blocked: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<Region>,
    paused: bool,
    retired: bool,
    opening: CounterV1,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    workers: Vec<Span>,
    #[serde(skip_serializing_if = "Option::is_none")]
    floors: Option<[u64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    clock_bound_ms: Option<u64>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    past_regions: BTreeSet<Region>,
    unconfirmed: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    starts: Vec<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    skips: Vec<SkipV2>,
    #[serde(skip_serializing_if = "Option::is_none")]
    awaits: Option<RestoringV3>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_restore: Option<(String, Option<Decimal>)>,
    /// Format 2's `"loading"`, `"replaying"` or `{"unbounded":…}`.
    #[serde(skip_serializing)]
    restoring: Option<serde_json::Value>,
}

#[derive(Serialize, Deserialize)]
struct RestoringV3 {
    bound: bool,
    rows: BTreeMap<String, u64>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct CounterV1 {
    mark: u64,
    sealed: bool,
    day: u64,
    granted_that_day: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct PoolV1 {
    marked: u64,
    floor_ms: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SkipV2 {
    count: Decimal,
    through: Date,
}

impl From<Skip> for SkipV2 {
    fn from(Skip { count, through }: Skip) -> Self {
        Self { count, through }
    }
}

impl From<SkipV2> for Skip {
    fn from(SkipV2 { count, through }: SkipV2) -> Self {
        Self { count, through }
    }
}

impl From<Counter> for CounterV1 {
    fn from(Counter { mark, sealed, day, granted_that_day }: Counter) -> Self {
        Self { mark, sealed, day, granted_that_day }
    }
}

impl From<CounterV1> for Counter {
    fn from(CounterV1 { mark, sealed, day, granted_that_day }: CounterV1) -> Self {
        Self { mark, sealed, day, granted_that_day }
    }
}

impl From<State> for StateV3 {
    fn from(State { record, counter, pools, log, lacks_marks }: State) -> Self {
        let pools = pools.map(|PoolState { marked, floor_ms }| PoolV1 { marked, floor_ms });
        Self { record, counter: counter.into(), pools, log: (log.batches, log.bytes), lacks_marks }
    }
}

impl From<StateV3> for State {
    fn from(StateV3 { record, counter, pools, log: (batches, bytes), lacks_marks }: StateV3) -> Self {
        let pools = pools.map(|PoolV1 { marked, floor_ms }| PoolState { marked, floor_ms });
        let mut state =
            Self { record, counter: counter.into(), pools, log: LogPosition { batches, bytes }, lacks_marks };
        // Of format 2's Snowflake sources, only one that was being moved has rows to come. The others have a floor.
        if let Some(restoring) = state.record.restoring.as_mut().filter(|_| pools[0].floor_ms > 0) {
            restoring.owed_rows.remove(ANY_BACKUP);
        }
        state
    }
}

impl From<Record> for RecordV3 {
    fn from(record: Record) -> Self {
        Self {
            format: STORAGE_FORMAT,
            definition: record.kind.into(),
            revision: record.revision,
            generation: record.generation,
            blocked: record.blocked,
            location: record.location,
            paused: record.paused,
            retired: record.retired,
            opening: record.opening.into(),
            workers: record.workers,
            floors: Some(record.floors).filter(|floors| *floors != [0; 2]),
            clock_bound_ms: record.clock_bound_ms,
            past_regions: record.past_regions,
            unconfirmed: record.unconfirmed,
            starts: record.starts,
            skips: record.skips.into_iter().map(Into::into).collect(),
            awaits: record
                .restoring
                .map(|Restoring { needs_bound, owed_rows }| RestoringV3 { bound: needs_bound, rows: owed_rows }),
            last_restore: record.last_restore.map(|LastRestore { evidence, skip }| (evidence, skip)),
            restoring: None,
        }
    }
}

impl TryFrom<RecordV3> for Record {
    type Error = Error;

    fn try_from(stored: RecordV3) -> Result<Self> {
        let kind = stored.definition.read(stored.format < 3)?;
        // Format 2 says neither what its bound was, nor which file its rows were to come from.
        let unfinished = stored.restoring.map(|_| Restoring {
            needs_bound: true,
            owed_rows: (!matches!(kind, Kind::Sequence(_))).then(|| (ANY_BACKUP.to_owned(), 0)).into_iter().collect(),
        });
        Ok(Self {
            kind,
            revision: stored.revision,
            generation: stored.generation,
            blocked: stored.blocked,
            location: stored.location,
            paused: stored.paused,
            retired: stored.retired,
            opening: stored.opening.into(),
            workers: stored.workers,
            floors: stored.floors.unwrap_or_default(),
            clock_bound_ms: stored.clock_bound_ms,
            past_regions: stored.past_regions,
            unconfirmed: stored.unconfirmed,
            starts: stored.starts,
            restoring: stored
                .awaits
                .map(|RestoringV3 { bound, rows }| Restoring { needs_bound: bound, owed_rows: rows })
                .or(unfinished),
            last_restore: stored.last_restore.map(|(evidence, skip)| LastRestore { evidence, skip }),
            skips: stored.skips.into_iter().map(Into::into).collect(),
        })
    }
}
