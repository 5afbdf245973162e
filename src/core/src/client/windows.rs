use serde::{Deserialize, Serialize};

use super::clock::Clock;
use super::pace::Pace;
use crate::protocol::lease::LEAD_MS;
use crate::{Code, Error, Layout, Lease, Result, Run, Window};

/// How long a window that is all but over when it arrives stays in use, so that even a few ticks serve their caller.
const GRACE_MS: u64 = 250;
/// More than a tick and a queue for a worker ID together. Only a wrong clock puts a window further ahead.
const LONGEST_WAIT_MS: u64 = 20_000;

/// A tick that lasts longer than this keeps half of its IDs for certain, as the next may be too far ahead to borrow.
const SHORT_TICK_MS: u64 = 100;

/// Why a holder cannot mint now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stall {
    /// It needs a lease: call `Holder::request`.
    Dry,
    /// Its next tick is too far ahead: wait this many milliseconds, then call
    /// `Holder::waited`.
    Wait(u64),
    /// It will never mint again.
    Failed(Error),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Held {
    window: Window,
    expires_ms: u64,
}

/// The tick that IDs are being minted in.
#[derive(Clone, Debug, Default)]
struct OpenTick {
    ids: Run,
    /// How many IDs it had when it was opened.
    size: u64,
    stale_at_ms: u64,
    /// The local time at which the tick was last found fresh.
    checked_at_ms: u64,
}

impl OpenTick {
    fn is_over(&self, now_ms: u64) -> bool {
        self.ids.count == 0 || now_ms >= self.stale_at_ms
    }
}

/// The Snowflake windows in hand, and the one cursor that consumes them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Windows {
    layout: Layout,
    clock: Clock,
    /// In the order of their ends. A window that only the clock has passed stays, because the clock may be wrong.
    queue: Vec<Held>,
    /// The latest window installed.
    latest: Window,
    /// Every tick before this is spent. It only rises.
    cursor_ms: u64,
    #[serde(skip)]
    tick: OpenTick,
}

impl Windows {
    pub fn new(layout: Layout) -> Self {
        let latest = Window { worker: 0, from_ms: 0, until_ms: 0 };
        Self { layout, clock: Clock::default(), queue: Vec::new(), latest, cursor_ms: 0, tick: OpenTick::default() }
    }

    /// One worker ID for the whole life of the layout. Mint with [`Self::mint_fixed`].
    pub fn fixed(layout: Layout, worker: u32) -> Self {
        Self { latest: Window { worker, from_ms: layout.epoch_ms(), until_ms: layout.end_ms() }, ..Self::new(layout) }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn latest(&self) -> Window {
        self.latest
    }

    pub fn observe(&mut self, local_ms: u64) -> u64 {
        self.clock.observe(local_ms, self.cursor_ms)
    }

    pub fn waited(&mut self, local_ms: u64, wait_ms: u64) {
        self.clock.waited(local_ms, wait_ms);
    }

    /// The time from the cursor, or the present if that is later, to the end of the last window.
    pub fn left_ms(&mut self, local_ms: u64) -> u64 {
        let now_ms = self.observe(local_ms);
        self.latest.until_ms.saturating_sub(now_ms.max(self.cursor_ms))
    }

    /// Makes every later ID greater than `id`.
    pub fn skip_past(&mut self, id: u64) {
        let end_ms = self.layout.time_ms(id).saturating_add(self.layout.tick_ms()).min(self.layout.end_ms());
        if end_ms >= self.cursor_ms {
            self.cursor_ms = end_ms;
            self.tick = OpenTick::default();
        }
    }

    /// Gives up every window. The cursor stays, so that IDs go on rising.
    pub fn clear(&mut self) {
        self.queue.clear();
        self.tick = OpenTick::default();
        (self.latest.from_ms, self.latest.until_ms) = (self.cursor_ms, self.cursor_ms);
    }

    /// Adds a window that ends after every earlier one, and says whether it does.
    pub fn install(&mut self, layout: &Layout, window: Window, remote_ms: u64, round_trip_ms: u64) -> Result<bool> {
        if *layout != self.layout {
            return Err(Error::new(Code::Conflict, "the source's layout has changed"));
        }
        if window.until_ms <= self.latest.until_ms {
            return Ok(false);
        }
        self.clock.anchor(remote_ms, round_trip_ms, self.cursor_ms);
        let now_ms = self.clock.now_ms();
        let expires_ms = (now_ms + GRACE_MS).clamp(window.until_ms, window.until_ms + LEAD_MS);
        // Not by `now_ms`, which a clock that jumped during the round trip has put past a whole reserve.
        self.queue.retain(|held| remote_ms < held.expires_ms);
        self.queue.push(Held { window, expires_ms });
        // Without this, a reserve that is topped up every hour would store hundreds of windows.
        self.queue.dedup_by(|later, earlier| {
            let adjoins =
                (earlier.window.worker, earlier.window.until_ms) == (later.window.worker, later.window.from_ms);
            if adjoins {
                (earlier.window.until_ms, earlier.expires_ms) = (later.window.until_ms, later.expires_ms);
            }
            adjoins
        });
        self.latest = window;
        Ok(true)
    }

    /// The first usable window, cut to what is unspent and not in the past, and its place in the queue.
    fn usable(&self, now_ms: u64, floor_ms: u64) -> Option<(usize, Held)> {
        let index = self.queue.iter().position(|held| floor_ms < held.window.until_ms && now_ms < held.expires_ms)?;
        let mut held = self.queue[index];
        let present_ms = if now_ms < held.window.until_ms { now_ms } else { now_ms.saturating_sub(LEAD_MS) };
        held.window.from_ms = held.window.from_ms.max(floor_ms).max(self.layout.tick_start(present_ms));
        Some((index, held))
    }

    fn spend(&mut self, index: usize, until_ms: u64) {
        debug_assert!(until_ms > self.cursor_ms, "the cursor only rises");
        debug_assert!(until_ms <= self.queue[index].window.until_ms, "the cursor stays inside its window");
        self.queue.drain(..index);
        self.cursor_ms = until_ms;
    }

    #[inline(always)]
    pub fn mint_unchecked(&mut self, local_ms: u64) -> Option<u64> {
        if local_ms == self.tick.checked_at_ms { self.tick.ids.next() } else { None }
    }

    /// Up to `most` IDs of one tick.
    pub fn mint(&mut self, local_ms: u64, most: u64) -> std::result::Result<Run, Stall> {
        let now_ms = self.observe(local_ms);
        if self.tick.is_over(now_ms) {
            let (index, Held { window, expires_ms }) = self.usable(now_ms, self.cursor_ms).ok_or(Stall::Dry)?;
            let wait_ms = window.from_ms.saturating_sub(self.clock.pace_ms() + LEAD_MS);
            // A pace that has left the time behind stops at the cursor, so it would never cross a gap.
            if wait_ms > LONGEST_WAIT_MS || (self.clock.pace_ms() > now_ms && window.from_ms > self.cursor_ms) {
                self.clock.resume_at(window.from_ms);
            } else if wait_ms > 0 {
                return Err(Stall::Wait(wait_ms));
            }
            self.spend(index, window.from_ms + self.layout.tick_ms());
            // A holder that has outrun its last tick needs all of this one.
            self.open_tick(window.from_ms, window.worker, if now_ms < self.tick.stale_at_ms { u64::MAX } else { most });
            if now_ms >= window.until_ms {
                self.tick.stale_at_ms = expires_ms;
            }
        }
        self.tick.checked_at_ms = local_ms;
        Ok(self.tick.ids.split_off_front(most))
    }

    /// As [`Self::mint`], for a fixed worker ID. A call that has waited since `since_ms` may use every tick from then
    /// on, so a timer that fires late costs it none.
    pub fn mint_fixed(
        &mut self,
        pace: &mut Pace,
        local_ms: u64,
        since_ms: u64,
        most: u64,
    ) -> std::result::Result<Run, Stall> {
        let (was_waiting, since_ms) = (std::mem::take(&mut pace.is_waiting), since_ms.min(local_ms));
        if self.cursor_ms == 0 {
            self.layout.check_mints_at(local_ms).map_err(Stall::Failed)?;
        }
        pace.observe(local_ms, self.cursor_ms + (local_ms - since_ms));
        if self.tick.is_over(since_ms) {
            let unspent_ms = self.layout.tick_start(since_ms).max(self.cursor_ms);
            if unspent_ms >= self.latest.until_ms {
                return Err(Stall::Failed(self.layout.expired()));
            }
            let from_ms = unspent_ms.max(pace.first_tick_ms());
            if let wait_ms @ 1.. = pace.wait_ms(from_ms) {
                pace.is_waiting = true;
                return Err(Stall::Wait(wait_ms));
            } else if from_ms >= self.latest.until_ms {
                return Err(Stall::Failed(self.layout.expired()));
            }
            // It cannot borrow when a tick runs out, so it leaves room for twice what the last one gave.
            let has_outrun = since_ms < self.tick.stale_at_ms || (was_waiting && self.cursor_ms > 0);
            let expected = (2 * (self.tick.size - self.tick.ids.count)).saturating_sub(1);
            self.cursor_ms = from_ms + self.layout.tick_ms();
            self.open_tick(from_ms, self.latest.worker, if has_outrun { u64::MAX } else { most.max(expected) });
        }
        self.tick.checked_at_ms = since_ms;
        Ok(self.tick.ids.split_off_front(most))
    }

    /// Starts on the tick that the cursor has just passed, with room for `wanted` IDs.
    fn open_tick(&mut self, from_ms: u64, worker: u32, wanted: u64) {
        let first = self.layout.first_id(from_ms, worker);
        let mut ids = Run { first, count: self.layout.ids_per_tick(), step: self.layout.sequence_step() };
        if self.cursor_ms < self.layout.end_ms() {
            ids.split_off_front(self.first_sequence(first, wanted));
        }
        self.tick = OpenTick { ids, size: ids.count, stale_at_ms: self.cursor_ms, ..self.tick };
    }

    /// Where a tick's sequence starts, with room for `wanted` IDs.
    fn first_sequence(&self, first_id: u64, wanted: u64) -> u64 {
        let per_tick = self.layout.ids_per_tick();
        let kept = if self.layout.tick_ms() > SHORT_TICK_MS { per_tick / 2 + 1 } else { 1 };
        scatter(first_id) % (per_tick.saturating_sub(wanted.max(kept)) + 1)
    }

    /// Spends up to `length_ms` at or after `after_ms`, as a lease for another holder.
    pub fn slice(&mut self, local_ms: u64, after_ms: u64, length_ms: u64) -> Option<Lease> {
        let now_ms = self.observe(local_ms);
        let floor_ms = self.cursor_ms.max(self.layout.tick_at_or_after(after_ms.min(self.layout.end_ms())));
        let (index, Held { mut window, .. }) = self.usable(now_ms, floor_ms)?;
        window.until_ms = window.until_ms.min(self.layout.tick_at_or_after(window.from_ms.saturating_add(length_ms)));
        // A tab that outlived a wipe can bring a cursor that a wrong clock left far ahead. Others must not wait for it.
        if window.from_ms > self.cursor_ms {
            self.clock.resume_at(window.from_ms);
        }
        self.spend(index, window.until_ms);
        Some(Lease::Snowflake { layout: self.layout.clone(), window, now_ms: self.clock.pace_ms() })
    }
}

/// A hash of a tick and a worker ID, by which to choose that tick's first sequence number. Were that always 0, so would
/// `id % shards` be for every ID that is alone in its tick. It is no random number, because leased IDs use no entropy.
pub(super) fn scatter(first_id: u64) -> u64 {
    (0..3).fold(first_id, |bits, _| (bits ^ (bits >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15)) >> 32
}
