//! Minting inside leases, and sizing the next one.

use super::pace::Pace;
use super::runs::{Latest, Runs};
use super::sizing::{Demand, FIRST_WINDOW_MS, READY_WINDOW_MS, SLICE_COUNT, SLICE_MS, next_window_ms};
use super::sizing::{Reserve, Sizing};
use super::windows::{Stall, Windows};
use crate::protocol::lease::{LEAD_MS, MAX_RUN};
use crate::{Code, Error, Layout, Lease, LeaseRequest, MAX_ID, Result, Run};

/// A longer round trip is a pause, and says nothing of the network.
const MAX_ROUND_TRIP_MS: u64 = 10_000;

/// A request that has been sent, with what its reply will be judged by.
#[derive(Clone, Debug)]
pub struct Pending {
    /// The body to send.
    pub request: LeaseRequest,
    sent_ms: u64,
    /// How many numbers the waiting call lacks.
    pub(super) missing: u64,
    latest: Latest,
}

/// Mints strictly rising IDs inside its leases. It is the part of a [`Minter`](super::Minter) that knows nothing of calls.
#[derive(Clone, Debug)]
pub struct Holder {
    /// Set by the first lease of a Snowflake source. Without it, leases go to `runs`.
    pub(super) windows: Option<Windows>,
    pub(super) runs: Runs,
    /// Only a fixed worker ID has one. It has no coordinator to ask.
    pub(super) pace: Option<Pace>,
    sizing: Sizing,
    demand: Demand,
    round_trip_ms: u64,
    /// Renew when no more than this is left, in milliseconds or numbers.
    pub(super) reorder_level: u64,
    /// How many IDs to keep in hand for calls that cannot wait.
    pub(super) ready: u64,
    /// How many numbers a slice has.
    pub(super) slice: u64,
    /// How many numbers may go before renewal needs another look.
    unchecked: u64,
    pub(super) failure: Option<Error>,
}

impl Holder {
    /// A holder with no lease yet, for a source of either kind.
    pub fn new(sizing: Sizing) -> Self {
        Self {
            windows: None,
            runs: Runs::default(),
            pace: None,
            sizing,
            demand: Demand::new(),
            round_trip_ms: 0,
            reorder_level: 0,
            ready: 0,
            slice: SLICE_COUNT,
            unchecked: 0,
            failure: None,
        }
    }

    /// A holder of one worker ID, from the tick after `local_ms` on. No other holder may have that worker ID.
    pub fn fixed(layout: Layout, worker: u32, local_ms: u64) -> Result<Self> {
        layout.check_epoch()?;
        layout.check_mints_at(layout.epoch_ms())?;
        layout.check_worker(worker)?;
        let pace = Some(Pace::new(&layout, local_ms));
        Ok(Self { windows: Some(Windows::fixed(layout, worker)), pace, ..Self::new(Sizing::Adaptive) })
    }

    /// Makes every later ID of a fixed worker ID greater than `id`.
    pub fn skip_past(&mut self, id: u64) -> Result<()> {
        self.check_alive()?;
        match (&mut self.windows, &mut self.pace) {
            (Some(windows), Some(pace)) if id <= MAX_ID && id >> (windows.layout().bits() - 1) <= 1 => {
                windows.skip_past(id);
                pace.resume_at(windows.layout().time_ms(id));
                Ok(())
            }
            _ => Err(Error::invalid(format!("after is {id}; it must be an ID of this layout"))),
        }
    }

    /// Starts a fixed worker ID afresh if the clock has been set back, so that it forgets a fake clock's future.
    pub fn rewind_to(&mut self, local_ms: u64) {
        if let (Some(windows), Some(pace)) = (&mut self.windows, &mut self.pace)
            && pace.is_ahead_of(local_ms)
        {
            *pace = Pace::new(windows.layout(), local_ms);
            *windows = Windows::fixed(windows.layout().clone(), windows.latest().worker);
        }
    }

    pub(super) fn check_alive(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Whether IDs depend on the clock. If not, [`Self::mint_unchecked`] ignores its argument.
    pub fn is_timed(&self) -> bool {
        self.windows.is_some()
    }

    pub(super) fn has_leased(&self) -> bool {
        self.is_timed() || !self.runs.latest.is_empty()
    }

    /// The fast path: one ID, if nothing needs deciding. On `None`, call [`Self::mint`].
    #[inline(always)]
    pub fn mint_unchecked(&mut self, local_ms: u64) -> Option<u64> {
        match &mut self.windows {
            Some(windows) => windows.mint_unchecked(local_ms),
            None if self.unchecked == 0 => None,
            None => {
                self.unchecked -= 1;
                self.runs.mint_unchecked()
            }
        }
    }

    /// Between 1 and `wanted` IDs. Call again for the rest, and then ask [`Self::renewal_in_ms`].
    ///
    /// A sequence gives nothing until it holds all that is wanted, so that a call that fails wastes no numbers.
    pub fn mint(&mut self, local_ms: u64, wanted: u64) -> std::result::Result<Run, Stall> {
        self.mint_since(local_ms, local_ms, wanted)
    }

    /// The same, for a call that began at `since_ms`.
    pub(super) fn mint_since(&mut self, local_ms: u64, since_ms: u64, wanted: u64) -> std::result::Result<Run, Stall> {
        self.check_alive().map_err(Stall::Failed)?;
        let Some(windows) = &mut self.windows else {
            let spare = self.runs.left().checked_sub(wanted).ok_or(Stall::Dry)?;
            // Once renewal is due, look now and then in case it has failed.
            self.unchecked = spare.checked_sub(self.reorder_level.max(self.ready) + 1).unwrap_or(spare / 16);
            return self.runs.slice(wanted).map(|segment| segment.run).ok_or(Stall::Dry);
        };
        match &mut self.pace {
            Some(pace) => windows.mint_fixed(pace, local_ms, since_ms, wanted),
            None => windows.mint(local_ms, wanted),
        }
    }

    /// Reports that a [`Stall::Wait`] has been waited out, which keeps IDs coming on a frozen clock.
    pub fn waited(&mut self, local_ms: u64, wait_ms: u64) {
        if let Some(pace) = &mut self.pace {
            pace.waited(local_ms, wait_ms);
        } else if let Some(windows) = &mut self.windows {
            windows.waited(local_ms, wait_ms);
        }
    }

    /// What is in hand: milliseconds on a Snowflake source, numbers on a sequence.
    pub fn left(&mut self, local_ms: u64) -> u64 {
        self.windows.as_mut().map_or_else(|| self.runs.left(), |windows| windows.left_ms(local_ms))
    }

    /// How soon to renew ahead of need, if time alone will make that due. 0 means now.
    pub fn renewal_in_ms(&mut self, local_ms: u64) -> Option<u64> {
        let surplus = self.left(local_ms).saturating_sub(self.reorder_level.max(self.ready_level()));
        let fetches_ahead = self.pace.is_none() && self.failure.is_none() && !self.is_on_demand();
        (fetches_ahead && (self.is_timed() || surplus == 0)).then_some(surplus)
    }

    /// Whether it takes numbers only for calls that wait, and holds none.
    pub(super) fn is_on_demand(&self) -> bool {
        self.slice == 1 && self.ready == 0
    }

    /// The IDs that are kept ready, in the unit of [`Self::left`].
    pub(super) fn ready_level(&self) -> u64 {
        let layout = self.windows.as_ref().map(Windows::layout);
        layout.map_or(self.ready, |layout| self.ready.div_ceil(layout.ids_per_tick()) * layout.tick_ms())
    }

    /// Refuses to keep more Snowflakes ready than can be minted without waiting for the clock.
    pub(super) fn check_ready(&self) -> Result<()> {
        let Some(layout) = self.windows.as_ref().map(Windows::layout) else { return Ok(()) };
        let most = (LEAD_MS / layout.tick_ms() * layout.ids_per_tick()).max(layout.ids_per_tick() / 2);
        if self.ready > most {
            return Err(Error::invalid(format!("ready is {}; this layout has at most {most} at once", self.ready)));
        }
        Ok(())
    }

    /// The next request. `wanted` is the number of IDs that a call is waiting for, or 0.
    pub fn request(&mut self, local_ms: u64, wanted: u64) -> Pending {
        let left = self.left(local_ms);
        let latest_window = self.windows.as_ref().map(Windows::latest);
        let (ms, count) = match (self.sizing, &mut self.windows) {
            (Sizing::Past, _) => (0, 0),
            (Sizing::Slices, _) => (SLICE_MS, self.slice.saturating_sub(left)),
            // The least of the other kind, so that opening the wrong source spends next to nothing.
            (Sizing::Reserve(Reserve::Ms(ms)), _) => (ms.saturating_sub(left), 0),
            (Sizing::Reserve(Reserve::Count(count)), _) => (0, count.saturating_sub(left)),
            (Sizing::Adaptive, None) => (FIRST_WINDOW_MS, self.demand.next_size(left, local_ms, self.round_trip_ms)),
            (Sizing::Adaptive, Some(windows)) => {
                let latest = windows.latest();
                let idle_ms = windows.observe(local_ms).saturating_sub(latest.until_ms);
                (next_window_ms(latest.until_ms - latest.from_ms, idle_ms, self.round_trip_ms), 0)
            }
        };
        let missing = wanted.saturating_sub(left);
        let is_adaptive = self.sizing == Sizing::Adaptive;
        let ms = if is_adaptive && self.ready > 0 { ms.max(READY_WINDOW_MS) } else { ms };
        // Twice what is kept ready, so that one burst still leaves enough for the next.
        let refill = if self.is_timed() { 0 } else { (2 * self.ready).saturating_sub(left) };
        let mut count = count.max(missing).max(refill).clamp(1, MAX_RUN.into());
        // A restored coordinator must not be able to pass for a repeated reply, so never ask for the same again.
        while self.sizing != Sizing::Slices && self.runs.latest.has_count(count) {
            count = if count < MAX_RUN.into() { count + 1 } else { count - 100 };
        }
        let request = LeaseRequest {
            ms: Some(ms.max(1)),
            // From the end of what is held and on the same worker, so that a renewal takes no second worker ID.
            after: latest_window.map(|window| window.until_ms),
            worker: latest_window.map(|window| window.worker),
            offline: matches!(self.sizing, Sizing::Reserve(_)),
            count: Some(count as u32),
            backfill: self.sizing == Sizing::Past,
        };
        Pending { request, sent_ms: local_ms, missing, latest: self.runs.latest.clone() }
    }

    /// Takes in the reply to `pending`. Says whether it brought anything, which a late or repeated one does not.
    /// That is an error if a call is still short.
    pub fn install(&mut self, pending: &Pending, lease: Lease, local_ms: u64) -> Result<bool> {
        let is_new = self.install_if_new(pending, lease, local_ms)?;
        if is_new || self.left(local_ms) >= pending.missing.max(1) { Ok(is_new) } else { Err(repeated_reply()) }
    }

    /// Takes in the reply to `pending`, and says whether it brought anything.
    pub(super) fn install_if_new(&mut self, pending: &Pending, lease: Lease, local_ms: u64) -> Result<bool> {
        lease.check()?;
        self.check_alive()?;
        let round_trip_ms = local_ms.saturating_sub(pending.sent_ms);
        if !self.accepts(&lease) {
            return Err(wrong_kind());
        }
        let (is_new, granted) = match lease {
            Lease::Snowflake { layout, window, now_ms } => {
                let windows = self.windows.get_or_insert_with(|| Windows::new(layout.clone()));
                windows.observe(local_ms);
                (windows.install(&layout, window, now_ms, round_trip_ms)?, window.until_ms - window.from_ms)
            }
            Lease::Sequence(segment) => {
                // A slice says nothing of the coordinator: after a wipe, another tab may have stored an older lease.
                let is_new = self.sizing == Sizing::Slices
                    || pending.latest.judge(&segment).inspect_err(|rewound| self.fail(rewound.clone()))?;
                (is_new && self.runs.install(segment), segment.run.count)
            }
        };
        let left = self.left(local_ms);
        if !is_new {
            return Ok(false);
        }
        // Quick to rise and slow to fall, as renewing too early costs less than renewing too late.
        self.round_trip_ms = round_trip_ms.min(MAX_ROUND_TRIP_MS).max(self.round_trip_ms * 3 / 4);
        self.unchecked = 0;
        self.reorder_level = match self.sizing {
            Sizing::Reserve(reserve) => reserve.reorder_level(left),
            _ if self.is_timed() => granted / 2,
            Sizing::Slices => self.slice / 3,
            Sizing::Adaptive | Sizing::Past => self.demand.receive(granted, self.round_trip_ms),
        };
        Ok(true)
    }

    fn accepts(&self, lease: &Lease) -> bool {
        match lease {
            Lease::Snowflake { .. } => {
                self.runs.latest.is_empty() && !matches!(self.sizing, Sizing::Reserve(Reserve::Count(_)))
            }
            Lease::Sequence(_) => !self.is_timed() && !matches!(self.sizing, Sizing::Reserve(Reserve::Ms(_))),
        }
    }

    /// Gives up what is in hand, which becomes a gap. A fixed worker ID has nothing to give up.
    pub(super) fn drop_leases(&mut self) {
        if self.pace.is_none() {
            self.windows.iter_mut().for_each(Windows::clear);
            self.runs.clear();
            (self.demand, self.unchecked) = (Demand::new(), 0);
        }
    }

    /// Drops every lease, and answers every later call with `error`.
    pub fn fail(&mut self, error: Error) {
        (self.windows, self.runs, self.pace) = Default::default();
        self.demand = Demand::new();
        self.failure.get_or_insert(error);
    }
}

pub(super) fn wrong_kind() -> Error {
    Error::invalid("the source is of the other kind: offline.ms is for Snowflakes, and offline.count for sequences")
}

pub(super) fn repeated_reply() -> Error {
    Error::new(Code::Unavailable, "the reply repeated an earlier one; is a cache in front of the server?")
}
