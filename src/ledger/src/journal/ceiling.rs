//! How far ahead a ceiling goes. Further means fewer writes and a longer outage survived, and a dearer crash.

use mintid::{Code, Error, Lease, Result};
use serde::{Deserialize, Serialize};

use crate::definition::{DAY_MS, Kind, Part, Pool, Sequence, Snowflake};
use crate::snowflake::{FOR_EVER_MS, free_workers, spans};
use crate::state::State;
use crate::store::Store;
use crate::stored::journal::{Ceiling, Pace};

/// A sequence's ceiling is this much of its recent use ahead.
const LASTS_MS: u64 = 600_000;
/// Use is averaged over at least this long, so that one burst moves the ceiling by only ten times its size.
const SHORTEST_SAMPLE_MS: u64 = 60_000;
/// Enough for the first leases of a few holders.
const IDLE_LEAD: u64 = 1_024;
/// A crash costs at most one part in this many of what is left.
const LEFT_PARTS: u64 = 256;

const SHORTEST_LEAD_MS: u64 = 2_000;
/// After a crash this is a hole in each device's reserve. It outlasts two of their hourly top-ups.
const OFFLINE_LEAD_MS: u64 = 3 * 3_600_000;
/// The ceiling is raised when any of the next this many worker IDs is not under it.
const LOOK_AHEAD: u64 = 4;

/// What a lease has asked of a ceiling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    /// This many positions above the mark.
    Positions(u64),
    /// One worker ID until a time.
    Window { pool: Pool, worker: u32, until_ms: u64 },
}

/// The ceiling, as a grant meets it.
#[derive(Debug, Default)]
pub(crate) struct Limit {
    /// `None` on a server with no journal.
    pub ceiling: Option<Ceiling>,
    /// Whether a lease is cut to fit, because the ceiling cannot be raised now.
    pub cuts: bool,
    /// What a lease lacked, if it was refused for that.
    pub unmet: Option<Need>,
}

impl Limit {
    /// How many of `count` numbers may be granted, which lie `stride` apart from `position` on.
    pub fn fit_run(&mut self, position: u64, stride: u64, count: u64, least: u64) -> Result<u64> {
        let Some(ceiling) = &self.ceiling else { return Ok(count) };
        let room = ceiling.position.saturating_sub(position).div_ceil(stride);
        self.fit(count, least, room, Need::Positions(count * stride))
    }

    /// Where a window may end.
    pub fn fit_window(&mut self, pool: Pool, worker: u32, from_ms: u64, until_ms: u64) -> Result<u64> {
        let Some(ceiling) = &self.ceiling else { return Ok(until_ms) };
        let room_ms = spans::until_ms(&ceiling.spans[pool as usize], worker);
        self.fit(until_ms, from_ms + 1, room_ms, Need::Window { pool, worker, until_ms })
    }

    fn fit(&mut self, wanted: u64, least: u64, room: u64, need: Need) -> Result<u64> {
        if room >= if self.cuts { least } else { wanted } {
            return Ok(wanted.min(room));
        }
        self.unmet = Some(need);
        Err(Error::new(Code::Unavailable, "the source has reached its ceiling in the journal").retry_after(100))
    }
}

/// What one stripe has in the journal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JournalUse {
    /// Whether a change of the operator's is not there yet.
    pub behind: bool,
    /// The size of its record and its batches.
    pub bytes: u64,
    /// Of a sequence: how many numbers it can grant with no further write.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub room: Option<u64>,
    /// Of a Snowflake source: until when it can lease its next online worker ID with no further write.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub room_until: Option<u64>,
}

/// Works out a stripe's ceilings.
pub(super) struct Planner<'a, S> {
    pub store: &'a mut S,
    pub state: &'a State,
    pub stripe: u32,
    pub now_ms: u64,
}

impl<S: Store> Planner<'_, S> {
    fn part(&self) -> Part {
        self.state.record.part(self.stripe)
    }

    /// The least ceiling above the stripe's marks.
    pub fn at_marks(&mut self) -> Result<Ceiling> {
        let mut ceiling = Ceiling { position: self.state.counter.mark, ..Ceiling::default() };
        let Some(source) = self.state.record.snowflake_of(self.stripe) else { return Ok(ceiling) };
        for pool in Pool::BOTH {
            ceiling.spans[pool as usize] = spans::of_marks(self.store, source.pool(pool), self.now_ms)?;
        }
        Ok(ceiling)
    }

    /// Raises `ceiling` above `needs`, and further for what is likely to follow.
    pub fn raise(&mut self, ceiling: &mut Ceiling, pace: &mut Pace, needs: &[Need]) -> Result<()> {
        match &self.state.record.kind {
            Kind::Sequence(source) => self.raise_position(source, ceiling, pace, needs),
            Kind::Snowflake(source) => {
                let source = &source.part(self.part());
                for pool in Pool::BOTH {
                    let wanted = needs.iter().filter_map(|need| match *need {
                        Need::Window { pool: of, worker, until_ms } if of == pool => Some((worker, until_ms)),
                        _ => None,
                    });
                    let wanted: Vec<_> = wanted.collect();
                    if !wanted.is_empty() || (pool == Pool::Online && needs.is_empty()) {
                        self.raise_workers(source, pool, ceiling, pace, wanted)?;
                    }
                }
            }
            Kind::Series(_) => {}
        }
        Ok(())
    }

    fn raise_position(&self, source: &Sequence, ceiling: &mut Ceiling, pace: &mut Pace, needs: &[Need]) {
        let wanted = needs.iter().map(|need| if let Need::Positions(count) = need { *count } else { 0 }).sum::<u64>();
        let mark = self.state.counter.mark;
        // A mark past the ceiling has jumped there, which is no use.
        if *pace == Pace::default() || mark > ceiling.position {
            *pace = Pace { at_ms: self.now_ms, mark, ..Pace::default() };
        }
        let (used, elapsed_ms) = (mark.saturating_sub(pace.mark), self.now_ms.abs_diff(pace.at_ms));
        let mut recent = (used.saturating_mul(LASTS_MS) / elapsed_ms.max(SHORTEST_SAMPLE_MS)).saturating_add(wanted);
        if elapsed_ms < SHORTEST_SAMPLE_MS {
            // So short a sample can show that use has grown, and not that it has fallen.
            recent = recent.max(pace.lead[0]);
        } else {
            (pace.at_ms, pace.mark) = (self.now_ms, mark);
        }
        let needed = mark.saturating_add(wanted).min(source.length());
        let most = (source.length().saturating_sub(needed) / LEFT_PARTS).min(source.daily_cap().unwrap_or(u64::MAX));
        let lead = recent.max(IDLE_LEAD * u64::from(self.part().count)).min(most);
        ceiling.position = ceiling.position.max(mark).max(needed + lead);
        pace.lead[0] = lead;
    }

    /// Covers the worker IDs that are in use, and some that will be leased next.
    fn raise_workers(
        &mut self,
        source: &Snowflake,
        pool: Pool,
        ceiling: &mut Ceiling,
        pace: &mut Pace,
        mut workers: Vec<(u32, u64)>,
    ) -> Result<()> {
        let (now_ms, size, horizon_ms) = (self.now_ms, source.pool_size(pool), source.horizon_ms(pool).unwrap_or(0));
        let wanted_ms = workers.iter().map(|(_, until_ms)| *until_ms).max().unwrap_or(now_ms);
        let waiting = workers.len() as u64;
        // Nobody holds a worker ID that a jump has raised. Were it raised again, it would never come free.
        let marks = self.store.highest_marks(pool, now_ms, now_ms + horizon_ms, u32::MAX)?;
        workers
            .extend(marks.into_iter().filter(|(_, mark)| !mark.is_jump).map(|(worker, mark)| (worker, mark.until_ms)));

        let growth = workers.len() as u64 / if pool == Pool::Online { 2 } else { 16 };
        let spare = least_spare(source, pool).max(growth) + waiting.saturating_sub(1);
        let free = free_workers(self.store, self.state, source, pool, spare, now_ms)?;
        let lost = self.store.count_marks(pool, now_ms, FOR_EVER_MS)? + free.len() as u64;
        workers.extend(free.into_iter().map(|worker| (worker, wanted_ms)));

        let mut lead_ms = lead_ms(lost, size);
        if pool == Pool::Offline {
            lead_ms = lead_ms.min(OFFLINE_LEAD_MS).min(horizon_ms / 8);
        }
        // Online windows all end within a minute, and one time for all of them makes few spans.
        let common_ms = workers.iter().map(|(_, until_ms)| *until_ms).max().filter(|_| pool == Pool::Online);
        for (_, until_ms) in &mut workers {
            let raised_ms = source.layout.tick_at_or_after(common_ms.unwrap_or(*until_ms) + lead_ms);
            *until_ms = raised_ms.min(source.layout.end_ms());
        }
        let spans = &mut ceiling.spans[pool as usize];
        *spans = spans::raise(spans, workers, now_ms);
        pace.lead[pool as usize] = lead_ms;
        Ok(())
    }

    /// What to raise the ceiling for, if `lease` has left less than half of its lead.
    pub fn need_after(&mut self, lease: &Lease, ceiling: &Ceiling, pace: &Pace) -> Result<Option<Need>> {
        let (Lease::Snowflake { window, layout, .. }, Some(source)) =
            (lease, &self.state.record.snowflake_of(self.stripe))
        else {
            let room = ceiling.position.saturating_sub(self.state.counter.mark);
            return Ok((room < pace.lead[0] / 2).then_some(Need::Positions(0)));
        };
        let pool = source.pool_of(window.worker);
        let is_low = |worker: u32, from_ms: u64| {
            let due_ms = (from_ms + pace.lead[pool as usize] / 2).min(layout.end_ms());
            spans::until_ms(&ceiling.spans[pool as usize], worker) < due_ms
        };
        let next =
            free_workers(self.store, self.state, source, pool, least_spare(source, pool).min(LOOK_AHEAD), self.now_ms)?;
        let is_due =
            is_low(window.worker, window.until_ms) || next.into_iter().any(|worker| is_low(worker, self.now_ms));
        Ok(is_due.then_some(Need::Window { pool, worker: window.worker, until_ms: window.until_ms }))
    }

    /// The room below `ceiling`.
    pub fn room(&mut self, ceiling: &Ceiling) -> Result<JournalUse> {
        let mut room = JournalUse::default();
        match &self.state.record.kind {
            Kind::Sequence(_) => {
                room.room =
                    Some(ceiling.position.saturating_sub(self.state.counter.mark) / u64::from(self.part().count));
            }
            Kind::Snowflake(source) => {
                let source = &source.part(self.part());
                let next = free_workers(self.store, self.state, source, Pool::Online, 1, self.now_ms)?;
                room.room_until = Some(next.first().map_or(0, |worker| spans::until_ms(&ceiling.spans[0], *worker)));
            }
            Kind::Series(_) => {}
        }
        Ok(room)
    }
}

/// Each spare worker ID is lost for a while in a crash, and an offline one for a long while.
fn least_spare(source: &Snowflake, pool: Pool) -> u64 {
    (source.pool_size(pool) / if pool == Pool::Online { 128 } else { 1_024 }).clamp(1, 8)
}

/// A day while a crash would put few of the pool's worker IDs out of use. It halves with each further eighteenth of them,
/// so that crashes in a row never lock out the last. The four more make every small pool count as a full one.
fn lead_ms(lost: u64, size: u64) -> u64 {
    let halvings = (18 * (lost + 4).min(size) / size).saturating_sub(2);
    (DAY_MS >> halvings).max(SHORTEST_LEAD_MS)
}
