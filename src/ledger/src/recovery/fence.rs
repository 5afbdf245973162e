//! How far a source can have got while its storage forgot.

use crate::definition::{Pool, Sequence, Snowflake, day};
use crate::state::{PoolState, Record};
use mintid::internal::MAX_STRIPES;
use mintid::{Code, Error, Result};

/// Raises each pool's floor to its horizon, past which no window can have been granted.
pub fn raise_floors(pools: &mut [PoolState; 2], source: &Snowflake, now_ms: u64) {
    for pool in [Pool::Online, Pool::Offline] {
        if let Some(horizon_ms) = source.horizon_ms(pool) {
            let floor_ms = &mut pools[pool as usize].floor_ms;
            *floor_ms = source.layout.tick_at_or_after(now_ms + horizon_ms).max(*floor_ms);
        }
    }
}

/// The most positions that a sequence can have spent since `since_ms`.
pub fn most_spent_since(record: &Record, source: &Sequence, since_ms: u64, now_ms: u64) -> Result<u64> {
    let unbounded = "without maxPerDay on every stripe all the while since the backup, there is no bound to fence at: \
        advance past the last logged lease";
    let cap = record.past_caps.highest_since(source, since_ms).ok_or_else(|| Error::new(Code::Conflict, unbounded))?;
    Ok(most_spent_under(cap, since_ms, now_ms))
}

/// The same, under a `maxPerDay` of `cap`.
pub fn most_spent_under(cap: u64, since_ms: u64, now_ms: u64) -> u64 {
    // One more day than was touched, for stripes whose clocks disagree about midnight.
    let days = day(now_ms).saturating_sub(day(since_ms)) + 2;
    (cap + u64::from(MAX_STRIPES)).saturating_mul(days)
}

/// Refuses a time before 1974. Read as such, Unix seconds would skip 20,000 days of a sequence.
pub fn check_milliseconds(since_ms: u64) -> Result<()> {
    if since_ms >= 126_230_400_000 {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "since is {since_ms}, which is {}: it is likely in Unix seconds, and must be in milliseconds",
        mintid::internal::iso_date(since_ms)
    )))
}
