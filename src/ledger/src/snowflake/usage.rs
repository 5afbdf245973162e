//! Counting and listing the worker IDs that are in use.

use serde::{Deserialize, Serialize};

use crate::definition::{Pool, Snowflake};
use crate::state::State;
use crate::store::Store;
use mintid::Result;

/// Later than any mark, and exact in SQL.
pub const FOR_EVER_MS: u64 = (1 << 53) - 1;
const MOST_LISTED: u32 = 1_024;

/// How a Snowflake source's worker IDs are used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkerUse {
    /// The online pool.
    pub online: PoolUse,
    /// The offline pool.
    pub offline: PoolUse,
}

/// How one pool is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PoolUse {
    /// Its worker IDs.
    pub total: u64,
    /// Those whose window has not ended.
    pub in_use: u64,
    /// The Unix time before which a restore allows no window, or 0.
    pub fenced_until: u64,
}

/// A worker ID whose last window has not ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeldWorker {
    /// The worker ID.
    pub worker: u32,
    /// Whether it is of the offline pool.
    pub offline: bool,
    /// The Unix time at which that window ends.
    pub until: u64,
    /// Whose quota it counts against. The admin and the Worker's isolates have none.
    pub subject: Option<String>,
}

/// A running count of the online workers in use, so that a lease need not count them all. It only sizes windows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Occupancy {
    counted: Option<(u64, u64)>,
}

impl Occupancy {
    pub fn in_use(&mut self, store: &mut impl Store, now_ms: u64) -> Result<u64> {
        let in_use = match self.counted {
            Some((at_ms, in_use)) if at_ms == now_ms => in_use,
            Some((at_ms, in_use)) if at_ms < now_ms => {
                in_use.saturating_sub(store.count_marks(Pool::Online, at_ms, now_ms)?)
            }
            _ => store.count_marks(Pool::Online, now_ms, FOR_EVER_MS)?,
        };
        self.counted = Some((now_ms, in_use));
        Ok(in_use)
    }

    pub fn add_one(&mut self) {
        self.counted = self.counted.map(|(at_ms, in_use)| (at_ms, in_use + 1));
    }
}

/// In each pool, those that are held longest. The marks know them all, where the history may have moved on.
pub fn held(store: &mut impl Store, now_ms: u64) -> Result<Vec<HeldWorker>> {
    let mut held = Vec::new();
    for (pool, offline) in [(Pool::Online, false), (Pool::Offline, true)] {
        for (worker, mark) in store.highest_marks(pool, now_ms, FOR_EVER_MS, MOST_LISTED)? {
            held.push(HeldWorker { worker, offline, until: mark.until_ms, subject: mark.subject });
        }
    }
    Ok(held)
}

pub fn report(store: &mut impl Store, state: &State, source: &Snowflake, now_ms: u64) -> Result<WorkerUse> {
    let mut report = |pool: Pool| {
        let floor_ms = state.pools[pool as usize].floor_ms;
        let in_use = store.count_marks(pool, now_ms, FOR_EVER_MS)?;
        Ok(PoolUse {
            total: source.pool_size(pool),
            in_use,
            fenced_until: if floor_ms > now_ms { floor_ms } else { 0 },
        })
    };
    Ok(WorkerUse { online: report(Pool::Online)?, offline: report(Pool::Offline)? })
}
