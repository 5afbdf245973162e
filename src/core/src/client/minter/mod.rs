//! The state machine that every host drives.
//!
//! This file takes in events and answers polls. `serving` ends calls, `fetching` talks to the coordinator, and `storing`
//! to the device's store. `numbering` has what only a series needs, and `fixed` what only a fixed worker ID does.

mod backfill;
mod fetching;
mod fixed;
mod numbering;
mod serving;
mod storing;

use self::numbering::Batches;
use super::device::Stock;
use super::holder::Holder;
use super::host::{Action, Goal, Key, Minted, Now, Options, Timer};
use super::queue::{Call, Document, Queue, SILENCE_MS};
use super::single_flight::SingleFlight;
use super::sizing::{Reserve, SLICE_COUNT, Sizing};
use super::stored::Stored;
use super::tickets::Tickets;
use crate::protocol::lease::MAX_RUN;
use crate::{Code, Error, Result};

/// In a Worker, the longest that a call sleeps before it looks whether another's request has brought its IDs.
const MAX_NAP_MS: u64 = 10;

/// Turns calls for IDs into requests, transactions and timers, and those into IDs. It does no I/O.
///
/// A host tells it what happens, and after each event calls [`poll`](Self::poll) until that says to wait.
///
/// ```
/// use mintid::client::{Action, Goal, Grant, Minter, Now, Options};
/// use mintid::{Lease, Run, Segment};
///
/// let (mut minter, now) = (Minter::new(Options::default())?, Now::default());
/// let call = minter.want(Goal::Ids(3), Minter::DEFAULT_TIMEOUT_MS, now);
/// let Action::Send(request) = minter.poll(None, now) else { panic!() };
///
/// // Post `request.lease` to `request.path()`. Suppose that the coordinator answers:
/// let lease = Lease::Sequence(Segment { run: Run { first: 1, count: 32, step: 1 }, stripe: 0, generation: 0 });
/// minter.receive(request.key, Ok(Grant::Lease(lease)), now, 0);
///
/// let Action::Deliver(key, minted) = minter.poll(None, now) else { panic!() };
/// assert_eq!((key, minted.ids().collect()), (call, vec![1, 2, 3]));
/// assert_eq!(minter.poll(None, now), Action::Wait(None));
/// # Ok::<(), mintid::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Minter {
    options: Options,
    pub(crate) holder: Holder,
    /// Set once the source is known to be a strict sequence.
    tickets: Option<Tickets>,
    /// Set by the first call for a number of a series.
    batches: Option<Batches>,
    stored: Option<Stored>,
    queue: Queue,
    requests: SingleFlight,
    /// Whether the first call in the queue lacks a lease.
    is_dry: bool,
    tick_wait: Option<TickWait>,
    /// Whether IDs were minted since renewing was last considered.
    was_used: bool,
    /// How many IDs a call that could not wait went without.
    missed: u64,
    was_low: bool,
    /// Until when online leases stand in for a reserve that the coordinator has refused.
    online_until_ms: u64,
    /// A failure that the host has yet to hear of.
    warning: Option<Error>,
    /// The scope that the next call joins.
    joined: Option<Key>,
    last_key: Key,
    /// The minter's own time, which rises with the steady clock and with each timer that fires.
    now_ms: u64,
    /// The host's clocks when they were last read.
    clocks: Now,
}

/// A wait for the clock, by the first call in the queue.
#[derive(Clone, Copy, Debug)]
struct TickWait {
    until_ms: u64,
    length_ms: u64,
    wall_ms: u64,
}

impl Default for Minter {
    /// A minter with the default [`Options`].
    fn default() -> Self {
        Self::of(Holder::new(Sizing::Adaptive))
    }
}

impl Minter {
    /// How long a call waits, unless its caller says otherwise.
    pub const DEFAULT_TIMEOUT_MS: u64 = 10_000;

    /// A minter with no lease yet, for a source of any kind.
    pub fn new(options: Options) -> Result<Self> {
        let reserve = options.reserve.map(Reserve::checked).transpose()?;
        let most = if let Some(Reserve::Count(count)) = reserve { count } else { MAX_RUN.into() };
        for (name, value, least) in [("ready", options.ready, 0), ("offline.slice", options.slice.unwrap_or(1), 1)] {
            if !(least..=most).contains(&value) {
                return Err(Error::invalid(format!("{name} is {value}; it must be from {least} to {most}")));
            }
        }
        let has_numbers = matches!(reserve, Some(Reserve::Count(_)));
        Error::require(has_numbers || options.slice.is_none(), "offline.slice goes with offline.count")?;

        let stored = reserve.filter(|_| options.is_stored).map(Stored::new);
        let sizing = if stored.is_some() { Some(Sizing::Slices) } else { reserve.map(Sizing::Reserve) };
        let mut holder = Holder::new(sizing.unwrap_or_default());
        holder.ready = options.ready;
        holder.slice = options.slice.filter(|_| stored.is_some()).unwrap_or(SLICE_COUNT);
        let keep_warm = options.keep_warm || options.ready > 0 || (reserve.is_some() && stored.is_none());
        Ok(Self { options: Options { keep_warm, ..options }, stored, ..Self::of(holder) })
    }

    fn of(holder: Holder) -> Self {
        Self {
            options: Options::default(),
            holder,
            tickets: None,
            batches: None,
            stored: None,
            queue: Queue::default(),
            requests: SingleFlight::default(),
            is_dry: false,
            tick_wait: None,
            was_used: false,
            missed: 0,
            was_low: false,
            online_until_ms: 0,
            warning: None,
            joined: None,
            last_key: 0,
            now_ms: 0,
            clocks: Now { wall_ms: 0, steady_ms: u64::MAX },
        }
    }

    /// The fast path: one ID, if nothing needs deciding. On `None`, call [`try_mint`](Self::try_mint) or
    /// [`want`](Self::want).
    #[inline(always)]
    pub fn mint_unchecked(&mut self, wall_ms: u64) -> Option<u64> {
        self.holder.mint_unchecked(wall_ms)
    }

    /// Whether IDs depend on the clock. If not, the fast path ignores its argument.
    #[inline(always)]
    pub fn is_timed(&self) -> bool {
        self.holder.is_timed()
    }

    /// Whether no call is waiting, so that minting by the fast path would not jump the queue.
    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.queue.is_empty()
    }

    /// Whether the source has turned out to be a strict sequence, whose waiting calls share each request.
    pub fn is_strict(&self) -> bool {
        self.tickets.is_some()
    }

    /// Notes a call. Its key comes back in an [`Action::Deliver`] or an [`Action::Reject`], by `timeout_ms` at the latest.
    pub fn want(&mut self, goal: Goal, timeout_ms: u64, now: Now) -> Key {
        self.enqueue(goal, None, timeout_ms, now)
    }

    /// Makes the next call one with `first`, so that polling for that polls for both, and they share a timer. Every call
    /// since `first` must have joined it too.
    pub fn join(&mut self, first: Key) {
        self.joined = Some(first);
    }

    fn enqueue(&mut self, goal: Goal, document: Option<Box<Document>>, timeout_ms: u64, now: Now) -> Key {
        self.observe(now);
        let is_first = self.queue.live(self.now_ms).next().is_none();
        let timeout_ms = timeout_ms.max(self.least_timeout_ms());
        if timeout_ms == 0 {
            self.missed = self.missed.max(if let Goal::Ids(count) = goal { count } else { 1 });
        } else if is_first {
            self.lift_pause();
        }
        let (key, began_ms, silent_ms) = (self.new_key(), self.now_ms, self.silent_ms());
        let deadline_ms = began_ms.saturating_add(timeout_ms);
        let (wall_ms, minted, scope) = (now.wall_ms, Minted::default(), self.joined.take().unwrap_or(key));
        let call = Call { key, scope, goal, began_ms, wall_ms, deadline_ms, silent_ms, asked: 0, minted, document };
        match &mut self.stored {
            Some(stored) if goal == Goal::Stock => stored.readers.push(call),
            _ => self.queue.push(call),
        }
        if goal == Goal::Stock {
            self.queue.end(key, None);
        } else if self.holds_nothing()
            && !is_first
            && let Some(rejection) = self.given_up(timeout_ms)
        {
            // The first call finds out whether the coordinator is back.
            self.queue.end(key, Some(rejection));
        }
        key
    }

    /// Forgets a call. IDs that were already set aside for it are a gap.
    pub fn cancel(&mut self, call: Key) {
        self.queue.cancel(call);
        self.stored.iter_mut().for_each(|stored| stored.readers.cancel(call));
    }

    /// Notes that the timer with this [`at_ms`](Timer::at_ms) has fired, which ends waits on a clock that stands still.
    pub fn woke(&mut self, at_ms: u64, now: Now) {
        self.observe(now);
        self.now_ms = self.now_ms.max(at_ms);
    }

    /// Drops every lease, and ends waiting calls and later ones with [`Closed`](Code::Closed).
    pub fn close(&mut self) {
        self.holder.fail(Error::new(Code::Closed, "the generator is closed"));
        self.requests = SingleFlight::default();
    }

    /// Gives up all that another copy of this memory could use too: leases, slices, and replies that are on their way.
    /// Calls go on, with new leases. A fixed worker ID is not affected.
    pub fn drop_leases(&mut self) {
        if !self.is_fixed() {
            self.holder.drop_leases();
            self.requests = SingleFlight::default();
            self.queue.all().for_each(Call::start_over);
            self.stored.iter_mut().for_each(Stored::drop_transactions);
        }
    }

    /// What is left of the reserve, if there is one. A stored one is as it was at the last transaction.
    pub fn stock(&mut self, wall_ms: u64) -> Option<Stock> {
        let in_store = self.stored.as_ref().map_or(0, Stored::left);
        self.options.reserve.map(|reserve| Stock::new(reserve, in_store + self.holder.left(wall_ms)))
    }

    /// The next thing to do. With `call`, no other call's outcome is given, and the timer is that call's own.
    ///
    /// A request-scoped host always names a call: its own until that has had its outcome, and 0 otherwise.
    pub fn poll(&mut self, call: Option<Key>, now: Now) -> Action {
        self.observe(now);
        let poller = call.unwrap_or(0);
        self.hear_from(poller);
        self.watch_clock(now);
        self.end_tick_wait();
        self.serve(None);
        if self.expire_flight() | self.expire_calls() {
            self.serve(None);
        }
        if let Some(error) = self.warning.take() {
            return Action::Warn(error);
        }
        let readers = self.stored.as_mut().map(|stored| &mut stored.readers);
        if let Some(outcome) = self.queue.collect(call).or_else(|| readers?.collect(call)) {
            return outcome;
        }
        let waiting_since_ms = self.waiters(poller).next().map(|call| call.began_ms);
        if poller != 0 && waiting_since_ms.is_none() {
            return Action::Reject(
                poller,
                Error::new(Code::Unavailable, "the call slept long past its deadline").into(),
            );
        }
        // A Worker's request does no work for others, or one that has been answered might never end.
        if self.options.is_request_scoped && waiting_since_ms.is_none() && self.queue.live(self.now_ms).next().is_some()
        {
            return Action::Wait(None);
        }
        let work = if self.stored.is_some() { self.next_transaction(poller) } else { self.next_request(poller) };
        work.or_else(|| self.report()).unwrap_or_else(|| Action::Wait(self.timer(poller, waiting_since_ms)))
    }

    /// Whether each call needs a request, since the source grants no leases.
    fn holds_nothing(&self) -> bool {
        self.tickets.is_some() || self.batches.is_some()
    }

    /// Lets a new call ask at once, since whatever stopped the earlier ones may have been mended.
    fn lift_pause(&mut self) {
        self.requests.lift_pause();
        self.stored.iter_mut().for_each(Stored::look_again);
    }

    fn observe(&mut self, now: Now) {
        self.now_ms += now.steady_ms.saturating_sub(self.clocks.steady_ms);
        self.clocks = now;
    }

    fn new_key(&mut self) -> Key {
        self.last_key += 1;
        self.last_key
    }

    fn silent_ms(&self) -> u64 {
        if self.options.is_request_scoped { self.now_ms + SILENCE_MS } else { u64::MAX }
    }

    fn waiters(&mut self, scope: Key) -> impl Iterator<Item = &mut Call> {
        let readers = self.stored.iter_mut().flat_map(move |stored| stored.readers.in_scope(scope));
        self.queue.in_scope(scope).chain(readers)
    }

    fn hear_from(&mut self, key: Key) {
        let silent_ms = self.silent_ms();
        if self.waiters(key).next().is_none() {
            return;
        }
        // Thousands may share a scope, and it is polled for each of them.
        self.waiters(key).take_while(|call| call.silent_ms != silent_ms).for_each(|call| call.silent_ms = silent_ms);
        if let Some(flight) = self.requests.flight.as_mut().filter(|flight| flight.owner == key) {
            flight.heard_ms = self.now_ms;
        }
    }

    fn report(&mut self) -> Option<Action> {
        let has_leased = self.stored.as_ref().map_or(self.holder.has_leased(), Stored::has_leased);
        let stock = self.stock(self.clocks.wall_ms).filter(|stock| has_leased && stock.low != self.was_low)?;
        self.was_low = stock.low;
        Some(Action::Report(stock))
    }

    /// When the poller has to look again.
    fn timer(&mut self, poller: Key, waiting_since_ms: Option<u64>) -> Option<Timer> {
        if self.doubts_clock() {
            return Some(Timer { in_ms: 0, at_ms: self.now_ms, is_idle: false });
        }
        let readers_ms = self.stored.as_ref().and_then(|stored| stored.readers.next_deadline_ms());
        let deadline_ms = earliest([self.queue.next_deadline_ms(), readers_ms]);
        let work_ms = if self.stored.is_some() { self.next_transaction_ms() } else { self.next_request_ms() };
        let mut at_ms = earliest([deadline_ms, work_ms, self.tick_wait.map(|wait| wait.until_ms)])?;
        if self.options.is_request_scoped {
            let began_ms = waiting_since_ms?;
            // A call that its own reply or the next tick will wake only has to show that it is alive.
            let is_owner = self.requests.flight.as_ref().is_some_and(|flight| flight.owner == poller);
            let nap_ms = if is_owner || self.tick_wait.is_some() {
                SILENCE_MS / 4
            } else {
                ((self.now_ms - began_ms) / 4).clamp(1, MAX_NAP_MS)
            };
            at_ms = at_ms.min(self.now_ms + nap_ms);
        }
        let at_ms = at_ms.max(self.now_ms + 1);
        Some(Timer { in_ms: at_ms - self.now_ms, at_ms, is_idle: deadline_ms.is_none() })
    }
}

fn earliest<const COUNT: usize>(times: [Option<u64>; COUNT]) -> Option<u64> {
    times.into_iter().flatten().min()
}
