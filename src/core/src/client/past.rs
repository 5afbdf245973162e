//! Minting inside a lease on past time, in any order.

use std::collections::HashMap;

use super::windows::scatter;
use crate::ids::date::iso_date;
use crate::{Code, Error, Layout, Lease, Result, Window};

/// Snowflakes for old rows, from a lease that was asked for as a [backfill](crate::LeaseRequest::backfill).
///
/// It keeps a count for each tick that it has used, so its memory grows with the number of different times.
#[derive(Debug)]
pub struct Past {
    layout: Layout,
    window: Window,
    /// The latest time that may be asked for. The rest of the window takes what earlier ticks have no room for.
    latest_ms: u64,
    /// How many IDs each tick has given.
    used: HashMap<u64, u64>,
    /// For a tick that is full, a later one before which none has room.
    detours: HashMap<u64, u64>,
}

pub(super) fn no_past() -> Error {
    Error::new(Code::Conflict, "only a Snowflake source has a past to backfill")
}

impl Past {
    /// The past of `lease`, up to the time at which it was granted, or up to `local_ms` if that clock is a little ahead.
    /// No other holder may be given the same lease.
    pub fn new(lease: Lease, local_ms: u64) -> Result<Self> {
        lease.check()?;
        let Lease::Snowflake { layout, window, now_ms } = lease else { return Err(no_past()) };
        let latest_ms = now_ms.max(local_ms).min(window.until_ms - 1);
        Ok(Self { layout, window, latest_ms, used: HashMap::new(), detours: HashMap::new() })
    }

    /// An ID that carries this Unix time, or else the nearest later tick that has room.
    pub fn at(&mut self, unix_ms: i64) -> Result<u64> {
        let tick_ms = self.with_room(self.layout.tick_start(self.check(unix_ms)?));
        if tick_ms >= self.window.until_ms {
            let message = "every tick from that time to the present is full; call backfill again for another worker ID";
            return Err(Error::new(Code::Exhausted, message));
        }
        let (first, per_tick) = (self.layout.first_id(tick_ms, self.window.worker), self.layout.ids_per_tick());
        let used = self.used.entry(tick_ms).or_default();
        // A tick starts in its first quarter, so that rows of one time keep their order unless they nearly fill it.
        let sequence = (scatter(first) % per_tick.div_ceil(4) + *used) % per_tick;
        *used += 1;
        if *used == per_tick {
            self.detours.insert(tick_ms, tick_ms + self.layout.tick_ms());
        }
        Ok(first + sequence * self.layout.sequence_step())
    }

    /// The first tick with room from this one on. It shortens the way for later calls, so a crowded time stays quick.
    fn with_room(&mut self, mut tick_ms: u64) -> u64 {
        while let Some(&next_ms) = self.detours.get(&tick_ms) {
            let further_ms = self.detours.get(&next_ms).copied().unwrap_or(next_ms);
            self.detours.insert(tick_ms, further_ms);
            tick_ms = further_ms;
        }
        tick_ms
    }

    fn check(&self, unix_ms: i64) -> Result<u64> {
        let Ok(unix_ms) = u64::try_from(unix_ms) else {
            return Err(Error::invalid("the time is before 1970, where no layout reaches"));
        };
        if unix_ms > self.latest_ms {
            let (time, latest) = (iso_date(unix_ms), iso_date(self.latest_ms));
            return Err(Error::invalid(format!(
                "{time} is after the backfill began, at {latest}; for new rows, use open"
            )));
        }
        if unix_ms >= self.window.from_ms {
            return Ok(unix_ms);
        }
        let reaches = |(_, layout): &(&str, Layout)| {
            layout.check_mints_at(unix_ms).and(layout.check_mints_at(self.latest_ms)).is_ok()
        };
        let remedy = match Vec::from_iter(Layout::presets().filter(reaches).map(|(name, _)| name)).join(", ") {
            none if none.is_empty() => "no preset reaches so far back, but a layout with an earlier epochMs can".into(),
            names => format!("the presets that reach so far back are {names}"),
        };
        let (time, epoch) = (iso_date(unix_ms), iso_date(self.window.from_ms));
        Err(Error::invalid(format!("{time} is before the epoch of the source's layout, {epoch}; {remedy}")))
    }
}
