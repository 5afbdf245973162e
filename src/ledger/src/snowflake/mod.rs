//! Granting windows of a Snowflake source.

pub(crate) mod spans;
mod usage;

pub use self::usage::{FOR_EVER_MS, HeldWorker, Occupancy, PoolUse, WorkerUse, held, report};
use std::collections::BTreeSet;

use super::journal::ceiling::Limit;
use super::request::GrantRequest;
use super::state::{PoolState, State};
use super::store::{Mark, Store, replace_state};
use crate::definition::{DAY_MS, Pool, Snowflake};
use crate::stored::journal::Span;
use mintid::internal::{HORIZON_MS, LEAD_MS};
use mintid::{Code, Error, Result, Window};

const DEFAULT_WINDOW_MS: u64 = 1_000;
/// What a caller gets from a full pool: the few ticks that one request needs.
const SHORTEST_WINDOW_MS: u64 = 10;
/// How much later than asked a window may start, when every worker ID is taken.
const LONGEST_QUEUE_MS: u64 = 5_000;
/// How far above its reserve a device goes on with its worker ID, after a jump.
const LONGEST_HOLE_MS: u64 = DAY_MS;
/// A holder can ask for an unused worker ID among this many of a pool. Scattered further, a few would make a ceiling span
/// millions.
const OPEN_TO_CHOICE: u64 = 1 << 18;
/// The most worker IDs that one look for unused ones covers.
const PROBED_AT_ONCE: u64 = 1_024;

/// The longest online window, when `free` of `size` workers could take it.
fn longest_window_ms(free: u64, size: u64) -> u64 {
    // Full length while half of the pool would still be free, and then falling steeply.
    let roomy_ms = (0..3).fold(HORIZON_MS, |ms, _| ms * (2 * free.saturating_sub(1)).min(size) / size);
    // Whoever queues behind a window no longer than the lead can mint at once. That too shrinks in the last eighth.
    let crowded_ms = LEAD_MS * (8 * free).min(size) / size;
    roomy_ms.max(crowded_ms).max(SHORTEST_WINDOW_MS)
}

/// The next `count` worker IDs that are free. The one that came free last goes first, so that few are in use in a day and
/// a ceiling can cover them. Those that were never used follow.
pub(crate) fn free_workers(
    store: &mut impl Store,
    state: &State,
    source: &Snowflake,
    pool: Pool,
    count: u64,
    now_ms: u64,
) -> Result<Vec<u32>> {
    let mut free: Vec<_> =
        store.highest_marks(pool, 0, now_ms, count as u32)?.into_iter().map(|(worker, _)| worker).collect();
    free.extend(unused_workers(store, state, source, pool, count - free.len() as u64)?);
    Ok(free)
}

/// The lowest `count` worker IDs that have no mark.
fn unused_workers(
    store: &mut impl Store,
    state: &State,
    source: &Snowflake,
    pool: Pool,
    count: u64,
) -> Result<Vec<u32>> {
    let (mut unused, (first, last)) = (Vec::new(), source.pool(pool).into_inner());
    let mut next = first + state.pools[pool as usize].marked;
    while (unused.len() as u64) < count && next <= last {
        let through = (next + (count - unused.len() as u64).max(next - first).min(PROBED_AT_ONCE) - 1).min(last);
        let used: BTreeSet<_> =
            store.marks(next as u32, through as u32, u32::MAX)?.into_iter().map(|(worker, _)| worker).collect();
        unused.extend(
            (next as u32..=through as u32).filter(|worker| !used.contains(worker)).take(count as usize - unused.len()),
        );
        next = through + 1;
    }
    Ok(unused)
}

/// Gives a stripe the marks that earlier generations have left on its worker IDs, and sets aside those of the rest.
pub(crate) fn take_in_marks(store: &mut impl Store, source: &Snowflake, marks: &[Span]) -> Result<()> {
    store.regroup(&Pool::BOTH.map(|pool| source.pool(pool)))?;
    for (pool, span) in Pool::BOTH.into_iter().flat_map(|pool| marks.iter().map(move |span| (pool, span))) {
        let (first, last) = source.pool(pool).into_inner();
        let (first, last) = (first.max(span.first.into()), last.min(span.last.into()));
        if first <= last {
            store.raise_marks(pool, first as u32, last as u32, span.until_ms)?;
        }
    }
    Ok(())
}

/// The worker that can start soonest: one that is free, or else the next to come free.
fn soonest_worker(
    store: &mut impl Store,
    state: &State,
    source: &Snowflake,
    pool: Pool,
    marked: &mut u64,
    now_ms: u64,
) -> Result<(u32, Mark)> {
    let Some(worker) = free_workers(store, state, source, pool, 1, now_ms)?.pop() else {
        *marked = source.pool_size(pool);
        return store
            .lowest_mark(pool)?
            .ok_or_else(|| Error::new(Code::Unavailable, "the coordinator's marks are missing"));
    };
    let mark = store.mark(worker)?;
    if mark.is_none() {
        *marked = u64::from(worker) + 1 - source.pool(pool).start();
    }
    Ok((worker, mark.unwrap_or_default()))
}

fn check_quota(
    store: &mut impl Store,
    source: &Snowflake,
    asked: &GrantRequest,
    mark: &Mark,
    now_ms: u64,
) -> Result<()> {
    let Some(subject) = asked.caller.subject() else { return Ok(()) };
    if mark.until_ms > now_ms && mark.subject.as_deref() == Some(subject) {
        return Ok(());
    }
    let quota = source.worker_quota(asked.pool());
    // A mark far past the horizon came of a wrong clock, and would count until that date.
    let through_ms = now_ms + 2 * source.horizon_ms(asked.pool()).unwrap_or_default();
    let (held, first_end_ms) = store.subject_marks(asked.pool(), subject, now_ms, through_ms)?;
    if held < quota.into() {
        return Ok(());
    }
    let key = if asked.pool() == Pool::Online { "quota.workers" } else { "quota.offlineWorkers" };
    let message = format!(
        "this subject holds its quota of {quota} worker IDs: give each holder a token with a subject of its own, \
         or raise the source's {key}"
    );
    let error = Error::new(Code::QuotaExceeded, message);
    Err(error.retry_after(first_end_ms.map_or(HORIZON_MS, |end_ms| end_ms - now_ms)))
}

pub(super) fn grant(
    store: &mut impl Store,
    occupancy: &mut Occupancy,
    state: &State,
    source: &Snowflake,
    asked: &GrantRequest,
    ceiling: &mut Limit,
    now_ms: u64,
) -> Result<Window> {
    let (layout, request, pool) = (&source.layout, asked.request, asked.pool());
    Error::require(request.ms != Some(0), "ms must be at least 1")?;
    request.worker.map_or(Ok(()), |worker| layout.check_worker(worker))?;
    let no_range = || Error::new(Code::Conflict, "the source has no offline range of workers");
    let horizon_ms = source.horizon_ms(pool).ok_or_else(no_range)?;
    layout.check_mints_at(now_ms)?;

    let mut pools = state.pools;
    let PoolState { marked, floor_ms } = &mut pools[pool as usize];
    let after_ms = request.after.unwrap_or(0).min(layout.end_ms());
    let wanted_ms = layout.tick_start(now_ms).max(layout.tick_at_or_after(after_ms));
    let earliest_ms = wanted_ms.max(*floor_ms);
    let preferred = match request.worker.filter(|worker| source.pool(pool).contains(&u64::from(*worker))) {
        Some(worker) => {
            let is_low = u64::from(worker) - source.pool(pool).start() < OPEN_TO_CHOICE;
            store.mark(worker)?.or(is_low.then(Mark::default)).map(|mark| (worker, mark))
        }
        None => None,
    };
    // A device that took another worker ID after every crash would soon use up the pool.
    let is_near = |mark: &Mark| mark.is_jump && pool == Pool::Offline && mark.until_ms <= earliest_ms + LONGEST_HOLE_MS;
    let kept = preferred.filter(|(_, mark)| mark.until_ms <= earliest_ms || (request.after.is_some() && is_near(mark)));
    let is_kept = kept.is_some();
    let (worker, mark) = kept.map_or_else(|| soonest_worker(store, state, source, pool, marked, now_ms), Ok)?;
    check_quota(store, source, asked, &mark, now_ms)?;

    let from_ms = earliest_ms.max(mark.until_ms);
    if from_ms >= layout.end_ms() && from_ms <= now_ms + horizon_ms {
        return Err(layout.expired());
    }
    let last_ms = layout.tick_start(now_ms + horizon_ms);
    let queue_opens_ms = layout.tick_at_or_after(from_ms.saturating_sub(LONGEST_QUEUE_MS.max(layout.tick_ms())));
    let queue_ms =
        if queue_opens_ms > wanted_ms && !(is_kept && from_ms == mark.until_ms) { queue_opens_ms - now_ms } else { 0 };
    let wait_ms = (from_ms + layout.tick_ms()).saturating_sub(last_ms).max(queue_ms);
    if wait_ms > 0 {
        let message = match from_ms {
            _ if from_ms == wanted_ms => "after lies beyond the source's horizon",
            _ if from_ms == *floor_ms => {
                "the source was restored with no journal, and waits until every earlier lease has ended"
            }
            _ if is_kept => "the worker ID is leased up to the source's horizon",
            _ => "every worker ID is leased",
        };
        return Err(Error::new(Code::Unavailable, message).retry_after(wait_ms));
    }

    let was_in_use = mark.until_ms > now_ms;
    let mut length_ms = request.ms.unwrap_or(DEFAULT_WINDOW_MS).min(horizon_ms);
    if pool == Pool::Online {
        let size = source.pool_size(pool);
        let free = size.saturating_sub(occupancy.in_use(store, now_ms)?) + u64::from(is_kept && was_in_use);
        length_ms = length_ms.min(longest_window_ms(free, size));
    }
    let until_ms = layout.tick_at_or_after(from_ms + length_ms).min(last_ms).min(layout.end_ms());

    let until_ms = ceiling.fit_window(pool, worker, from_ms, until_ms)?;
    debug_assert!(mark.until_ms <= from_ms && from_ms < until_ms, "worker {worker} fell from {mark:?} to {until_ms}");
    store.set_mark(
        pool,
        worker,
        &Mark { until_ms, subject: asked.caller.subject().map(str::to_owned), is_jump: false },
    )?;
    if pool == Pool::Online && !was_in_use {
        occupancy.add_one();
    }
    if pools != state.pools {
        replace_state(store, Some(state), &State { pools, ..state.clone() })?;
    }
    Ok(Window { worker, from_ms, until_ms })
}

/// All of the layout's past, on a worker ID that has never had any of it. The marks know which those are, unless a restore
/// has put a floor in their place.
pub(super) fn backfill(
    store: &mut impl Store,
    state: &State,
    source: &Snowflake,
    asked: &GrantRequest,
    ceiling: &mut Limit,
    now_ms: u64,
) -> Result<Window> {
    let (layout, pool) = (&source.layout, Pool::Online);
    layout.check_mints_at(now_ms)?;
    let none_left = |cause: &str| Error::new(Code::Exhausted, format!("no worker ID is left for a backfill: {cause}"));
    if state.pools[pool as usize].floor_ms > 0 {
        return Err(none_left(
            "the source was restored with no journal, so any of them may have been used in the past",
        ));
    }
    let unused = unused_workers(store, state, source, pool, 1)?.pop();
    let worker = unused.ok_or_else(|| none_left("each needs one that was never leased, and all have been"))?;
    check_quota(store, source, asked, &Mark::default(), now_ms)?;

    // The ticks after the present take what a crowded one has no room for.
    let until_ms = layout.tick_start(now_ms + HORIZON_MS).min(layout.end_ms());
    let until_ms = ceiling.fit_window(pool, worker, now_ms, until_ms)?;
    let subject = asked.caller.subject().map(str::to_owned);
    store.set_mark(pool, worker, &Mark { until_ms, subject, is_jump: false })?;
    Ok(Window { worker, from_ms: layout.epoch_ms(), until_ms })
}
