//! Ending calls: with IDs, with a refusal, or at their deadline.

use super::{Minter, TickWait};
use crate::client::host::{Failure, Goal, Key, Rejection};
use crate::client::sizing::Reserve;
use crate::client::windows::Stall;
use crate::{Code, Error};

/// What a request or a transaction has just brought, which decides the fate of calls that are short of a lease.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Answer {
    /// A lease has come. However short it is, it opens the source.
    Granted,
    /// A failure that is not worth a retry.
    Refused,
}

impl Minter {
    /// One ID now, ahead of any call that waits, or [`NotReady`](Code::NotReady). Poll afterwards either way.
    pub fn try_mint(&mut self, wall_ms: u64) -> Result<u64, Rejection> {
        let not_ready = |message| Error::new(Code::NotReady, message);
        self.was_used = true;
        match self.holder.mint(wall_ms, 1) {
            Ok(run) => Ok(run.first),
            Err(Stall::Failed(error)) => Err(error.into()),
            Err(Stall::Wait(wait_ms)) => {
                Err(not_ready("IDs are asked for faster than the layout has them; next() waits")
                    .retry_after(wait_ms)
                    .into())
            }
            Err(Stall::Dry) if self.tickets.is_some() => {
                Err(not_ready("each ID of a strict sequence is a request; use next()").into())
            }
            Err(Stall::Dry) => {
                self.missed = self.missed.max(1);
                let advice = "no lease is in hand; next() waits for one, and open's option `ready` keeps IDs in hand";
                Err(because(not_ready(advice), self.requests.failure.as_ref()))
            }
        }
    }

    /// Whether a call for [`Goal::Open`] would end at once.
    pub fn is_open(&mut self, wall_ms: u64) -> bool {
        let is_stocked = self.holder.is_on_demand() && self.stored.as_ref().is_some_and(|stored| stored.left() > 0);
        let has_ids = self.holder.left(wall_ms) >= self.holder.ready_level().max(1);
        self.holder.failure.is_none() && (self.tickets.is_some() || is_stocked || has_ids)
    }

    /// Serves calls in order, up to the first that has to go on waiting.
    pub(super) fn serve(&mut self, answer: Option<Answer>) {
        self.is_dry = false;
        loop {
            let head = self.queue.live(self.now_ms).next().map(|call| (call.key, call.goal, call.deadline_ms));
            let Some((key, goal, deadline_ms)) = head else { return self.tick_wait = None };
            let rejection = match self.fill(key, goal, answer) {
                Ok(()) => None,
                Err(Stall::Failed(error)) => Some(error.into()),
                Err(Stall::Wait(wait_ms)) if self.now_ms + wait_ms > deadline_ms => {
                    let message =
                        "IDs are asked for faster than the layout has them: the next tick will not come in time";
                    Some(Error::new(Code::Unavailable, message).retry_after(wait_ms).into())
                }
                Err(Stall::Wait(length_ms)) => {
                    let wait = TickWait { until_ms: self.now_ms + length_ms, length_ms, wall_ms: self.clocks.wall_ms };
                    self.tick_wait = self.tick_wait.filter(|earlier| earlier.wall_ms == wait.wall_ms).or(Some(wait));
                    return;
                }
                Err(Stall::Dry) if self.is_refused(goal, deadline_ms, answer) => {
                    self.note_missed_call();
                    self.refusal(key, goal).and_then(|refusal| self.unless_tolerated(goal, refusal))
                }
                Err(Stall::Dry) => match self.outwaited(key) {
                    None => return (self.is_dry, self.tick_wait) = (true, None),
                    rejection => rejection,
                },
            };
            self.queue.end(key, rejection);
        }
    }

    /// Gives a call all that it waits for, or as much as there is.
    fn fill(&mut self, key: Key, goal: Goal, answer: Option<Answer>) -> Result<(), Stall> {
        self.holder.check_alive().map_err(Stall::Failed)?;
        if goal == Goal::Open {
            self.holder.check_ready().map_err(Stall::Failed)?;
            let has_lease = answer == Some(Answer::Granted) && self.options.ready == 0;
            return if has_lease || self.is_open(self.clocks.wall_ms) { Ok(()) } else { Err(Stall::Dry) };
        }
        let Some(call) = self.queue.get(key) else { return Ok(()) };
        while call.lacking() > 0 {
            // A strict sequence's holder never has a lease, so it is dry until `share_out` has served the call.
            call.give(self.holder.mint_since(self.clocks.wall_ms, call.wall_ms, call.lacking())?);
            (self.was_used, self.missed) = (true, 0);
        }
        Ok(())
    }

    /// Whether the last failure ends a call that is short of a lease.
    fn is_refused(&mut self, goal: Goal, deadline_ms: u64, answer: Option<Answer>) -> bool {
        let wanted = self.wanted_for(goal);
        let is_smaller =
            self.requests.was_too_large() && self.tickets.as_ref().is_some_and(|tickets| wanted < tickets.refused);
        if is_smaller {
            self.requests.lift_pause();
        }
        let lacking = wanted.saturating_sub(self.holder.left(self.clocks.wall_ms));
        let is_in_store = self.stored.as_ref().is_some_and(|stored| stored.may_cover(lacking));
        !is_smaller && !is_in_store && (answer == Some(Answer::Refused) || self.requests.is_hopeless_by(deadline_ms))
    }

    /// Ends the first call if the coordinator has been away for all of its timeout already. Where nothing can be fetched
    /// ahead, it gets one request first.
    fn outwaited(&mut self, key: Key) -> Option<Rejection> {
        let (may_try, is_out) = (self.holds_nothing(), self.requests.flight.is_some());
        let call = self.queue.get(key).filter(|call| !may_try || (call.asked > 0 && !is_out))?;
        let timeout_ms = call.timeout_ms();
        self.given_up(timeout_ms)
    }

    /// The error for a call that need not wait, because the coordinator has been away for longer than it would.
    pub(super) fn given_up(&mut self, timeout_ms: u64) -> Option<Rejection> {
        let outage = self.requests.outage.filter(|_| self.retries() && timeout_ms > 0)?;
        let known_in_ms = outage.has_lasted(timeout_ms, self.now_ms)?;
        self.note_missed_call();
        let message = format!("every request has failed for {timeout_ms} ms, so calls fail at once until one succeeds");
        let Rejection { error, cause } =
            because(Error::new(Code::Unavailable, message), self.requests.failure.as_ref());
        Some(Rejection { error: error.retry_after(known_in_ms), cause })
    }

    fn note_missed_call(&mut self) {
        if self.retries() {
            self.requests.outage.iter_mut().for_each(|outage| outage.missed_call(self.now_ms));
        }
    }

    /// How many IDs have to be in hand for a call to end.
    pub(super) fn wanted_for(&self, goal: Goal) -> u64 {
        if let Goal::Ids(count) = goal { count } else { self.options.ready.max(1) }
    }

    /// The last failure, as a call that it ends reports it.
    fn refusal(&mut self, key: Key, goal: Goal) -> Option<Rejection> {
        debug_assert!(self.requests.failure.is_some(), "only a failure refuses a call");
        let failure = self.requests.failure.clone()?;
        if failure.is_unreachable && self.options.reserve.is_some() {
            return Some(because(Error::new(Code::Unavailable, self.shortage(goal)), Some(&failure)));
        }
        let had: u64 = self.queue.get(key)?.minted.runs.iter().map(|run| run.count).sum();
        let (error, ready) = (failure.error, self.options.ready);
        let message = match goal {
            Goal::Ids(lacking) if had > 0 && self.is_strict() => {
                format!("{error}; the call was for {} numbers, and the {had} that it had are skipped", had + lacking)
            }
            Goal::Open if ready > 0 && self.requests.was_too_large() => {
                format!("{error}; ready is {ready}, so each open leases up to twice that, used or not: lower ready")
            }
            _ => return Some(error.into()),
        };
        Some(Error { message: message.into(), ..error }.into())
    }

    /// What to tell the user of a device whose reserve is too small for a call.
    fn shortage(&mut self, goal: Goal) -> String {
        let left = self.stock(self.clocks.wall_ms).map_or(0, |stock| stock.left);
        match (self.options.reserve, self.wanted_for(goal)) {
            (Some(Reserve::Count(_)), wanted) if (1..wanted).contains(&left) => {
                format!("{wanted} IDs are needed, but the offline reserve has {left}: go online to get more")
            }
            _ => "no offline IDs are left: go online to get more".into(),
        }
    }

    /// A device whose reserve is spent still opens, so that its app can start, say so, and top up later.
    fn unless_tolerated(&self, goal: Goal, rejection: Rejection) -> Option<Rejection> {
        let code = rejection.cause.as_deref().unwrap_or(&rejection.error).code;
        let is_mendable = !matches!(code, Code::StorageFailed | Code::InvalidArgument | Code::Rewound);
        let has_leased = self.stored.as_ref().is_some_and(|stored| stored.has_leased());
        (!(goal == Goal::Open && is_mendable && has_leased)).then_some(rejection)
    }

    /// Counts a wait for a tick as time that has passed, if the wall clock stood still through it.
    pub(super) fn end_tick_wait(&mut self) {
        let wait = self.tick_wait.take_if(|wait| wait.until_ms <= self.now_ms);
        if let Some(wait) = wait.filter(|wait| wait.wall_ms == self.clocks.wall_ms) {
            self.holder.waited(wait.wall_ms, wait.length_ms);
        }
    }

    /// Ends the calls whose time is up, and says whether there were any.
    pub(super) fn expire_calls(&mut self) -> bool {
        if self.options.is_request_scoped {
            self.queue.forget_dead(self.now_ms);
        }
        let overdue = self.queue.overdue(self.now_ms);
        for (key, timeout_ms) in &overdue {
            let goal = self.queue.get(*key).map_or(Goal::Stock, |call| call.goal);
            let rejection = self.timed_out(*key, *timeout_ms);
            self.note_missed_call();
            self.queue.end(*key, self.unless_tolerated(goal, rejection));
        }
        self.expire_readers();
        !overdue.is_empty()
    }

    pub(super) fn timed_out(&mut self, key: Key, timeout_ms: u64) -> Rejection {
        let hung = self.stored.as_mut().and_then(|stored| stored.give_up(self.now_ms.saturating_sub(timeout_ms / 2)));
        let (goal, own) = self.queue.get(key).map_or((Goal::Stock, None), |call| {
            (call.goal, call.document.as_mut().and_then(|document| document.failure.take()))
        });
        let failure = hung.or(own.map(Failure::from)).or(self.requests.failure.clone());
        let failure = failure.as_ref();
        let late = format!("no {} came within {timeout_ms} ms", if self.batches.is_some() { "number" } else { "ID" });
        let is_offline =
            self.options.reserve.is_some() && self.is_dry && failure.is_none_or(|failure| failure.is_unreachable);
        match failure {
            // A call that does not wait at all has nothing to add to the cause.
            Some(failure) if timeout_ms == 0 => failure.error.clone().into(),
            _ if is_offline => {
                because(Error::new(Code::Unavailable, format!("{}; {late}", self.shortage(goal))), failure)
            }
            _ => because(Error::new(Code::Unavailable, late), failure),
        }
    }
}

/// `error`, with a failure as its cause and in its message.
fn because(error: Error, failure: Option<&Failure>) -> Rejection {
    let Some(Failure { error: cause, .. }) = failure else { return error.into() };
    let message = format!("{} ({})", error.message, cause.message).into();
    Rejection {
        error: Error { message, retry_after_ms: cause.retry_after_ms, ..error },
        cause: Some(cause.clone().into()),
    }
}
