//! Asking the coordinator: for a lease, or for the tickets or numbers of all the calls that wait.

use super::Minter;
use super::serving::Answer;
use crate::client::backoff::MAX_QUIET_MS;
use crate::client::holder::{Pending, repeated_reply};
use crate::client::host::{Action, Failure, Goal, Grant, Key, Now, Request, wrong_reply};
use crate::client::single_flight::Flight;
use crate::client::sizing::{FIRST_WINDOW_MS, READY_WINDOW_MS, Reserve};
use crate::client::tickets::Tickets;
use crate::protocol::lease::{MAX_RUN, MAX_TICKETS};
use crate::{Code, LeaseRequest, Result, Run};

impl Minter {
    /// Takes in what came of a request. `jitter` is any random byte.
    pub fn receive(&mut self, request: Key, outcome: std::result::Result<Grant, Failure>, now: Now, jitter: u8) {
        self.observe(now);
        if let Some(flight) = self.requests.land(request) {
            if outcome.is_ok() {
                self.requests.answered(self.now_ms);
            }
            self.conclude(flight, outcome, jitter);
        }
    }

    fn conclude(&mut self, flight: Flight, outcome: std::result::Result<Grant, Failure>, jitter: u8) {
        if let Some(stored) = &mut self.stored {
            return stored.hold_reply(flight, outcome, jitter);
        }
        if self.batches.is_some() {
            return self.conclude_batch(outcome, jitter);
        }
        match outcome.and_then(|grant| Ok(self.take_in(&flight, grant)?)) {
            Ok(()) => {
                self.requests.succeeded();
                self.serve(Some(Answer::Granted));
            }
            Err(failure) if failure.error.code == Code::StrictSource && self.may_turn_strict() => {
                self.tickets = Some(Tickets::default());
                self.requests.succeeded();
            }
            Err(failure) => {
                let answer = self.note_failure(failure, flight.is_awaited, jitter);
                if let Some(tickets) = &mut self.tickets {
                    tickets.refused = flight.request.total.unwrap_or(flight.request.need).into();
                    // What is left may be enough for some of the calls that shared the request.
                    if self.requests.was_too_large() && flight.calls > 1 {
                        tickets.most_sharers = flight.calls / 2;
                        self.warning = None;
                        return self.requests.lift_pause();
                    }
                }
                self.serve(answer);
            }
        }
    }

    fn may_turn_strict(&self) -> bool {
        self.tickets.is_none() && self.options.reserve.is_none() && self.options.ready == 0
    }

    fn take_in(&mut self, flight: &Flight, grant: Grant) -> Result<()> {
        match (grant, &flight.pending) {
            (Grant::Lease(lease), Some(pending)) => {
                let is_new = self.holder.install_if_new(pending, lease, self.clocks.wall_ms)?;
                self.missed = 0;
                if is_new { Ok(()) } else { Err(repeated_reply()) }
            }
            // A host that reaches the ledger itself may answer a first request with tickets, and so save a round trip.
            (Grant::Tickets(run, stripe), _) if self.tickets.is_some() || self.may_turn_strict() => {
                self.tickets.get_or_insert_default().accept(flight.request.need, run, stripe)?;
                self.share_out(run, stripe);
                Ok(())
            }
            _ => Err(wrong_reply()),
        }
    }

    /// Only calls that began before the request was sent get its tickets, which keeps the strict order.
    fn share_out(&mut self, mut tickets: Run, stripe: Option<u32>) {
        for call in self.queue.all().filter(|call| call.asked > 0) {
            call.give(tickets.split_off_front(call.asked));
            (call.asked, call.minted.stripe) = (0, stripe);
        }
    }

    /// Notes a failure, and says whether it ends the calls that depend on it.
    pub(super) fn note_failure(&mut self, failure: Failure, was_awaited: bool, jitter: u8) -> Option<Answer> {
        if failure.error.code == Code::Rewound {
            self.holder.fail(failure.error.clone());
        }
        // The user of a device that has run out should hear so at once.
        let is_out_of_stock = self.options.reserve.is_some() && failure.error.code == Code::Unavailable;
        self.warning = Some(failure.error.clone());
        if failure.error.code == Code::QuotaExceeded && self.online_until_ms <= self.now_ms {
            self.online_until_ms = self.now_ms + MAX_QUIET_MS;
            if self.stand_in_ms().is_some() {
                self.requests.succeeded();
                return None;
            }
        }
        let may_help = self.requests.failed(failure, self.now_ms, jitter);
        // A call that came while a renewal ahead was failing gets a request of its own.
        if !was_awaited {
            self.lift_pause();
            return None;
        }
        let is_final = !may_help || is_out_of_stock || self.options.fails_fast;
        self.warning.take_if(|_| is_final && self.is_dry);
        is_final.then_some(Answer::Refused)
    }

    /// The length of an online window to ask for, if the reserve has been refused and is about to run out. It is short
    /// enough for the stock to stay low.
    fn stand_in_ms(&mut self) -> Option<u64> {
        let Some(Reserve::Ms(reserve_ms)) = self.options.reserve else { return None };
        let (length_ms, left_ms) =
            ((reserve_ms / 8).clamp(FIRST_WINDOW_MS, READY_WINDOW_MS), self.stock(self.clocks.wall_ms)?.left);
        (self.now_ms < self.online_until_ms && left_ms <= length_ms).then_some(length_ms)
    }

    /// Whether leases are fetched while no call is made.
    fn asks_while_idle(&self) -> bool {
        self.options.keep_warm || self.requests.outage.is_some_and(|outage| outage.keeps_asking(self.now_ms))
    }

    /// Gives up a request that has had its time, or whose owner seems dead, and says whether it did.
    pub(super) fn expire_flight(&mut self) -> bool {
        let Some(flight) = &self.requests.flight else { return false };
        if self.options.is_request_scoped && flight.orphaned_ms() <= self.now_ms {
            let is_needed = self.is_dry || flight.expires_ms() <= self.now_ms;
            if is_needed {
                self.requests.abandon();
            }
            return is_needed;
        }
        let Some(flight) = self.requests.flight.take_if(|flight| flight.expires_ms() <= self.now_ms) else {
            return false;
        };
        let message = format!("the server cannot be reached: no answer within {} ms", flight.request.patience_ms);
        self.conclude(flight, Err(Failure::unreachable(message)), 0);
        true
    }

    /// When a lease should be fetched ahead of need, whatever is in flight or has failed.
    pub(super) fn renewal_ms(&mut self) -> Option<u64> {
        if self.holds_nothing() || self.holder.failure.is_some() {
            return None;
        }
        if self.missed > self.holder.left(self.clocks.wall_ms) && !self.holder.is_timed() {
            return Some(self.now_ms);
        }
        let due_in_ms = self.holder.renewal_in_ms(self.clocks.wall_ms);
        // An idle holder lets its lease run out.
        self.was_used &= due_in_ms == Some(0);
        due_in_ms.filter(|_| self.was_used || self.asks_while_idle()).map(|due_in_ms| self.now_ms + due_in_ms)
    }

    pub(super) fn next_request_ms(&mut self) -> Option<u64> {
        let allowed_ms = self.requests.next_ms(self.is_dry, self.now_ms);
        if self.is_dry {
            return Some(allowed_ms.max(self.batches.as_ref().map_or(0, |batches| batches.next_ms)));
        }
        self.renewal_ms().filter(|_| self.asks_while_idle()).map(|due_ms| due_ms.max(allowed_ms))
    }

    pub(super) fn next_request(&mut self, owner: Key) -> Option<Action> {
        let is_due = self.is_dry || self.renewal_ms() == Some(self.now_ms);
        if !is_due || !self.requests.may_send(self.is_dry, self.now_ms) {
            return None;
        }
        if self.batches.is_some() {
            return self.next_batch(owner).map(Action::Send);
        }
        let (calls, shared) = self.choose_sharers();
        if self.tickets.is_some() {
            return Some(Action::Send(self.send(None, shared, calls, owner)));
        }
        let wanted = self.demand(u64::MAX);
        let lacking = wanted.max(self.options.ready).saturating_sub(self.holder.left(self.clocks.wall_ms));
        let pending = self.holder.request(self.clocks.wall_ms, wanted);
        // A reserve is what the application asked for, so none of it is fetched unasked.
        let need = if self.options.reserve.is_some() { pending.request.count.unwrap_or(0).into() } else { lacking };
        Some(Action::Send(self.send(Some(pending), need, calls, owner)))
    }

    /// Marks the calls that the next tickets are for. Returns how many they are, and how many tickets they want.
    fn choose_sharers(&mut self) -> (usize, u64) {
        let (mut calls, mut count, most) = (0, 0, u64::from(MAX_TICKETS));
        let most_sharers = self.tickets.as_ref().map_or(usize::MAX, |tickets| tickets.most_sharers);
        self.queue.all().for_each(|call| call.asked = 0);
        for call in self.queue.live(self.now_ms).filter(|call| call.lacking() > 0).take(most_sharers) {
            // A call is split between requests only if it is too large for one.
            if calls > 0 && count + call.lacking() > most {
                break;
            }
            call.asked = call.lacking().min(most);
            (calls, count) = (calls + 1, count + call.asked);
        }
        (calls, count)
    }

    /// How many IDs have to be in hand to serve the calls that wait, in order, as far as `affordable` allows.
    pub(super) fn demand(&mut self, affordable: u64) -> u64 {
        let (opening, missed) = (self.wanted_for(Goal::Open), self.missed);
        let totals = self.queue.live(self.now_ms).scan(0, |minted, call| {
            *minted += call.lacking();
            Some(*minted + if call.goal == Goal::Open { opening } else { 0 })
        });
        let fits = |total: &u64| *total <= affordable;
        totals.take_while(fits).chain(Some(missed).filter(fits)).max().unwrap_or(0)
    }

    pub(super) fn send(&mut self, pending: Option<Pending>, need: u64, calls: usize, owner: Key) -> Request {
        let lease = pending.as_ref().map(|pending| match self.stand_in_ms() {
            Some(length_ms) => LeaseRequest { offline: false, ms: Some(length_ms), ..pending.request },
            None => pending.request,
        });
        let first = self.queue.live(self.now_ms).next().filter(|_| self.is_dry);
        let (lacking, deadline_ms) = first.map(|call| (call.lacking(), call.deadline_ms)).unzip();
        let total = lacking.filter(|lacking| lease.is_none() && *lacking > need).map(|lacking| lacking as u32);
        let request =
            Request { key: self.new_key(), lease, need: need.min(MAX_RUN.into()) as u32, total, ..Request::default() };
        (self.was_used, self.missed) = (false, 0);
        let (is_awaited, heard_ms, sent_ms) = (self.is_dry, self.now_ms, self.now_ms);
        let flight = Flight { request, pending, calls, is_awaited, owner, heard_ms, sent_ms, ..Flight::default() };
        let retries = self.retries();
        self.requests.send(flight, deadline_ms.filter(|_| retries))
    }

    /// Whether calls wait through a failure. Those of a device that has run out hear so at once.
    pub(super) fn retries(&self) -> bool {
        self.options.reserve.is_none() && !self.options.fails_fast
    }
}
