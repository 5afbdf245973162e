//! When a fixed worker ID may use a tick.
//!
//! No mark records how far it has gone, so the clock has to. It uses no tick before that tick has begun, nor the one in
//! which it was made. Whatever process had the worker ID before it has then used only earlier ticks.

use super::host::Now;
use crate::Layout;
use crate::protocol::lease::LEAD_MS;

/// A clock that shows one time for this long has stopped. The coarsest that run move every 17 ms.
pub(super) const STOPPED_AFTER_MS: u64 = 25;
/// Fake timers stop the steady clock too. Then this many readings stand for the wait.
const STOPPED_AFTER_READINGS: u32 = 50_000;

#[derive(Clone, Debug)]
pub(super) struct Pace {
    /// The tick after the one in which the holder was made.
    first_tick_ms: u64,
    /// The clock's last reading.
    local_ms: u64,
    /// Ticks up to this time have begun. It is the clock's time, unless that has stepped back: then it goes on from
    /// the last ID at the speed of time, until the clock catches up.
    pace_ms: u64,
    /// A time that the clock has shown, and for how long.
    shown: Option<(u64, Stillness)>,
    /// Whether the last attempt to mint came too early.
    pub is_waiting: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stillness {
    Brief {
        since_ms: u64,
        readings: u32,
    },
    /// One more reading must confirm it, since the thread may have slept between reading the two clocks.
    Long,
    Stopped,
}

impl Pace {
    pub fn new(layout: &Layout, local_ms: u64) -> Self {
        let first_tick_ms = layout.tick_at_or_after(local_ms.saturating_add(1));
        Self { first_tick_ms, local_ms, pace_ms: local_ms, shown: None, is_waiting: false }
    }

    /// Takes in a reading of the clock. Time that passes while the clock is behind counts only up to `needed_ms`.
    pub fn observe(&mut self, local_ms: u64, needed_ms: u64) {
        let paced_ms = self.pace_ms + local_ms.saturating_sub(self.local_ms);
        self.pace_ms = paced_ms.min(needed_ms.max(self.first_tick_ms)).max(local_ms);
        self.local_ms = local_ms;
    }

    /// Takes in a reading of both clocks during a wait, to find out whether the wall clock runs.
    pub fn watch(&mut self, now: Now) {
        let stillness = match self.shown.filter(|(wall_ms, _)| *wall_ms == now.wall_ms) {
            None => Stillness::Brief { since_ms: now.steady_ms, readings: 0 },
            Some((_, Stillness::Brief { since_ms, readings })) => {
                let is_brief = match now.steady_ms.saturating_sub(since_ms) {
                    0 => readings < STOPPED_AFTER_READINGS,
                    still_ms => still_ms < STOPPED_AFTER_MS,
                };
                if is_brief { Stillness::Brief { since_ms, readings: readings + 1 } } else { Stillness::Long }
            }
            Some(_) => {
                self.first_tick_ms = 0;
                Stillness::Stopped
            }
        };
        self.shown = Some((now.wall_ms, stillness));
    }

    /// Waiting for a clock that has stopped, as under fake timers, would never end. So ticks are borrowed instead.
    pub fn has_stopped_at(&self, local_ms: u64) -> bool {
        self.shown == Some((local_ms, Stillness::Stopped))
    }

    pub fn first_tick_ms(&self) -> u64 {
        self.first_tick_ms
    }

    /// How long until the tick that starts at `tick_ms` may be used.
    pub fn wait_ms(&self, tick_ms: u64) -> u64 {
        tick_ms.saturating_sub(self.pace_ms + if self.has_stopped_at(self.local_ms) { LEAD_MS } else { 0 })
    }

    /// Counts a timer's wait as time, if the clock has stopped.
    pub fn waited(&mut self, local_ms: u64, wait_ms: u64) {
        if self.has_stopped_at(local_ms) {
            self.pace_ms += wait_ms;
        }
    }

    /// Goes on from a tick that has been used, even if the clock has not reached it.
    pub fn resume_at(&mut self, tick_ms: u64) {
        self.pace_ms = self.pace_ms.max(tick_ms);
    }

    /// Whether the clock has been set back, to before a time that it has shown.
    pub fn is_ahead_of(&self, local_ms: u64) -> bool {
        local_ms < self.pace_ms
    }
}
