//! What a source keeps beside its state, a page at a time. Each kind says what a row is.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::errors::not_for;
use crate::state::{Record, State};
use crate::store::{Mark, Store};
use mintid::{Error, Layout, Result};

const WORKERS_IN_A_PAGE: u32 = 500;

/// A page of a source's rows, for a backup.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rows {
    /// A restore takes them back page by page, in the same order. Taking one twice changes nothing.
    pub rows: Vec<Value>,
    /// Where the next page starts, if there is one.
    pub next: Option<String>,
}

/// A Snowflake source's row: a worker ID, its mark, and whose quota that counts against.
type WorkerRow = (u32, u64, Option<String>);

/// The stripe whose marks a page starts with: the one that has this worker ID, or else the lowest above it.
pub(crate) fn owner(record: &Record, worker: u32) -> u32 {
    let reaches = |stripe: &u32| record.snowflake_of(*stripe).is_some_and(|source| worker <= source.all_workers().1);
    record.members().into_iter().rfind(reaches).unwrap_or(0)
}

pub(crate) fn parse_cursor(from: Option<&str>) -> Result<u32> {
    from.map_or(Ok(0), str::parse).map_err(|_| Error::invalid("from must be the next of a page"))
}

/// A page of one stripe's marks. The page after its last is the first of the stripe above it.
pub fn export(store: &mut impl Store, state: &State, stripe: u32, from: Option<&str>) -> Result<Rows> {
    let record = &state.record;
    let (first, last) = record.snowflake_of(stripe).ok_or_else(|| not_for(&record.kind))?.all_workers();
    let mut marks = store.marks(parse_cursor(from)?.max(first), last, WORKERS_IN_A_PAGE + 1)?;
    let next = marks.get(WORKERS_IN_A_PAGE as usize).map(|(worker, _)| *worker).or((stripe > 0).then(|| last + 1));
    marks.truncate(WORKERS_IN_A_PAGE as usize);
    let rows = marks.into_iter().map(|(worker, mark)| json!([worker, mark.until_ms, mark.subject])).collect();
    Ok(Rows { rows, next: next.map(|worker| worker.to_string()) })
}

/// Takes in the rows of this stripe's worker IDs, and passes over the rest.
pub fn import(store: &mut impl Store, old: &State, stripe: u32, rows: Vec<Value>) -> Result<()> {
    let source = old.record.snowflake_of(stripe).ok_or_else(|| not_for(&old.record.kind))?;
    Error::require(old.record.is_restoring(), "the source is not being restored, and takes no rows")?;
    let rows: Vec<WorkerRow> =
        serde_json::from_value(rows.into()).map_err(|cause| Error::invalid(format!("rows: {cause}")))?;
    rows.iter().try_for_each(|row| check_fits(&source.layout, row))?;
    let (first, last) = source.all_workers();
    for (worker, until_ms, subject) in rows.into_iter().filter(|(worker, ..)| (first..=last).contains(worker)) {
        if store.mark(worker)?.is_none_or(|mark| mark.until_ms < until_ms) {
            store.set_mark(source.pool_of(worker), worker, &Mark { until_ms, subject, is_jump: false })?;
        }
    }
    Ok(())
}

fn check_fits(layout: &Layout, (worker, until_ms, _): &WorkerRow) -> Result<()> {
    let is_edge = *until_ms <= layout.end_ms() && layout.tick_at_or_after(*until_ms) == *until_ms;
    if is_edge && *worker <= layout.last_worker() {
        return Ok(());
    }
    Err(Error::invalid(format!("the row of worker {worker} does not fit the source")))
}
