//! What a source keeps beside its state, a page at a time. Each kind says what a row is.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::definition::{Kind, Pool, Snowflake};
use crate::errors::not_for;
use crate::state::State;
use crate::store::{Mark, Store};
use mintid::{Error, Result};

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

pub fn export(store: &mut impl Store, state: &State, from: Option<&str>) -> Result<Rows> {
    let Kind::Snowflake(source) = &state.record.kind else { return Err(not_for(&state.record.kind)) };
    let first = from.map_or(Ok(0), str::parse).map_err(|_| Error::invalid("from must be the next of a page"))?;
    let last = source.workers.map_or(source.layout.last_worker(), |(_, last)| last);
    let mut marks = store.marks(first, last, WORKERS_IN_A_PAGE + 1)?;
    let next = marks.get(WORKERS_IN_A_PAGE as usize).map(|(worker, _)| worker.to_string());
    marks.truncate(WORKERS_IN_A_PAGE as usize);
    let rows = marks.into_iter().map(|(worker, mark)| json!([worker, mark.until_ms, mark.subject])).collect();
    Ok(Rows { rows, next })
}

pub fn import(store: &mut impl Store, old: &State, rows: Vec<Value>) -> Result<()> {
    let Kind::Snowflake(source) = &old.record.kind else { return Err(not_for(&old.record.kind)) };
    Error::require(old.record.is_restoring(), "the source is not being restored, and takes no rows")?;
    let rows: Vec<WorkerRow> =
        serde_json::from_value(rows.into()).map_err(|cause| Error::invalid(format!("rows: {cause}")))?;
    let pools = rows.iter().map(|row| pool_of(source, row)).collect::<Result<Vec<_>>>()?;
    for ((worker, until_ms, subject), pool) in rows.into_iter().zip(pools) {
        if store.mark(worker)?.is_none_or(|mark| mark.until_ms < until_ms) {
            store.set_mark(pool, worker, &Mark { until_ms, subject, is_jump: false })?;
        }
    }
    Ok(())
}

fn pool_of(source: &Snowflake, (worker, until_ms, _): &WorkerRow) -> Result<Pool> {
    let is_edge = *until_ms <= source.layout.end_ms() && source.layout.tick_at_or_after(*until_ms) == *until_ms;
    let pool = Pool::BOTH.into_iter().find(|pool| source.pool(*pool).contains(&(*worker).into()));
    pool.filter(|_| is_edge)
        .ok_or_else(|| Error::invalid(format!("the row of worker {worker} does not fit the source")))
}
