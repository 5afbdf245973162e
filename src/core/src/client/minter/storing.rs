//! A reserve in the device's store. The minter takes slices of it, and any minter on the device may top it up.
//!
//! Every transaction does the same three things, each if it is due: it stores the reply to a top-up, takes slices, and
//! claims the next top-up. Nothing that it takes is used before it has committed.

use super::serving::Answer;
use super::{Minter, earliest};
use crate::client::backoff::FIRST_PATIENCE_MS;
use crate::client::device::Device;
use crate::client::holder::Pending;
use crate::client::host::{Action, Failure, Goal, Key, Now};
use crate::client::sizing::Reserve;
use crate::client::stored::{REVIEW_MS, Reply, Seen, Staged, Transaction};
use crate::{Code, Error, Lease, Result};

/// How often to look whether another tab's top-up has come in.
const POLL_MS: u64 = 25;
/// How long a store that has failed is left alone, unless a call needs it.
const FAILED_PAUSE_MS: u64 = 5_000;
/// Transactions that never end are forgotten, past this many.
const MAX_TRANSACTIONS: usize = 4;

impl Minter {
    /// Notes whether the device says that it has a network. Without one, only a call that has run out asks for more.
    pub fn set_online(&mut self, is_online: bool) {
        if let Some(stored) = &mut self.stored {
            (stored.is_online, stored.has_reconnected) = (is_online, is_online);
            stored.review_ms = if is_online { 0 } else { stored.review_ms };
        }
    }

    pub(super) fn next_transaction_ms(&mut self) -> Option<u64> {
        let slice_ms = if self.is_dry { Some(self.now_ms) } else { self.renewal_ms() };
        let stored = self.stored.as_ref()?;
        let is_awaited = stored.reply.is_some() || !stored.readers.is_empty();
        let due_ms = earliest([
            is_awaited.then_some(0),
            slice_ms.map(|slice_ms| slice_ms.max(stored.retry_ms)),
            self.holder.failure.is_none().then_some(stored.review_ms),
        ]);
        let free_ms = stored.transactions.last().map_or(0, |latest| latest.patient_until_ms);
        earliest([
            due_ms.map(|due_ms| due_ms.max(free_ms)),
            self.requests.flight.as_ref().map(|flight| flight.expires_ms()),
        ])
    }

    pub(super) fn next_transaction(&mut self, owner: Key) -> Option<Action> {
        let may_send = self.holder.failure.is_none() && self.requests.flight.is_none();
        if let Some(pending) = self.stored.as_mut()?.claimed.take().filter(|_| may_send) {
            let count = pending.request.count.unwrap_or(0);
            return Some(Action::Send(self.send(Some(pending), count.into(), 0, owner)));
        }
        self.next_transaction_ms().filter(|due_ms| *due_ms <= self.now_ms)?;
        let (key, began_ms) = (self.new_key(), self.now_ms);
        let stored = self.stored.as_mut()?;
        if stored.transactions.len() == MAX_TRANSACTIONS {
            stored.transactions.remove(0);
        }
        // A reply is offered to the store once only. Were it stored, and again after a wipe, it would be used twice.
        let (reply, patient_until_ms) = (stored.reply.take(), began_ms + FIRST_PATIENCE_MS);
        stored.transactions.push(Transaction { key, began_ms, patient_until_ms, reply, staged: None });
        Some(Action::Store(key))
    }

    /// The work of a transaction. Says whether `device` has changed and must be written. A store that retries may call
    /// this again, with the record as it is then.
    pub fn update(&mut self, transaction: Key, device: &mut Device, now: Now) -> Result<bool> {
        self.observe(now);
        let Some(stored) = &self.stored else { return Ok(false) };
        let Some(index) = stored.transactions.iter().position(|begun| begun.key == transaction) else {
            return Ok(false);
        };
        let (reserve, reply) = (stored.reserve, stored.transactions[index].reply.clone());
        device.check_kind(reserve)?;

        let mut staged = Staged::default();
        let has_reply = reply.is_some();
        if let Some(Reply { pending, outcome, jitter, .. }) = reply {
            let installed = outcome.and_then(|lease| Ok(device.install(reserve, &pending, lease, now.wall_ms)?));
            staged.failure = installed.inspect_err(|failure| device.failed(&failure.error, now.wall_ms, jitter)).err();
        }
        let mut unmet = None;
        if self.holder.failure.is_none() {
            unmet = self.take_slices(device, reserve, &mut staged.slices);
            if staged.failure.is_none() && self.requests.flight.is_none() {
                staged.claimed = self.claim_top_up(device, reserve, unmet.as_ref());
            }
        }
        staged.seen = Seen {
            left: device.stock(reserve, now.wall_ms).left,
            has_leased: device.has_leased(),
            was_short: unmet.is_some(),
            top_up_in_ms: device.top_up_in_ms(reserve, now.wall_ms),
        };
        let has_changed = has_reply || !staged.slices.is_empty() || staged.claimed.is_some();
        self.stored.iter_mut().for_each(|stored| stored.transactions[index].staged = Some(staged.clone()));
        Ok(has_changed)
    }

    /// Takes what the waiting calls can use, or the next slice if that is due. Returns a request that found too little.
    fn take_slices(
        &mut self,
        device: &mut Device,
        reserve: Reserve,
        slices: &mut Vec<(Pending, Lease)>,
    ) -> Option<Pending> {
        let wall_ms = self.clocks.wall_ms;
        self.serve(None);
        let is_due = self.renewal_ms() == Some(self.now_ms);
        if !self.is_dry && !is_due {
            return None;
        }
        let (in_hand, in_store) = (self.holder.left(wall_ms), device.stock(reserve, wall_ms).left);
        let is_time = matches!(reserve, Reserve::Ms(_));
        let (wanted, affordable) =
            (self.demand(u64::MAX), self.demand(if is_time { u64::MAX } else { in_hand + in_store }));
        let only_opens =
            self.holder.is_on_demand() && self.missed == 0 && self.queue.all().all(|call| call.goal == Goal::Open);
        let mut pending = self.holder.request(wall_ms, affordable);
        let is_of_use = is_time || is_due || affordable > in_hand;
        while is_of_use
            && !only_opens
            && let Some(slice) = device.slice(&pending, wall_ms)
        {
            let taken = if let Lease::Sequence(segment) = &slice { segment.run.count } else { u64::MAX };
            slices.push((pending.clone(), slice));
            // A slice is cut from one run, so the rest may lie in the next.
            if taken >= pending.missing {
                break;
            }
            pending.missing -= taken;
            pending.request.count = pending.request.count.map(|count| count.saturating_sub(taken as u32));
        }
        let is_met = affordable == wanted && (!slices.is_empty() || (only_opens && in_store > 0));
        let taken = in_store.saturating_sub(device.stock(reserve, wall_ms).left);
        (!is_met).then(|| self.holder.request(wall_ms, wanted.saturating_sub(taken)))
    }

    fn claim_top_up(&mut self, device: &mut Device, reserve: Reserve, unmet: Option<&Pending>) -> Option<Pending> {
        let (now_ms, wall_ms) = (self.now_ms, self.clocks.wall_ms);
        let stored = self.stored.as_mut()?;
        if unmet.is_some() && self.is_dry {
            // The tab that was asking may be gone, and the clock by which its claim ends may stand still.
            if now_ms > *stored.blocked_since_ms.get_or_insert(now_ms) + FIRST_PATIENCE_MS {
                device.release_top_up();
            }
            return self.requests.may_send(true, now_ms).then(|| device.top_up(reserve, unmet, wall_ms)).flatten();
        }
        let has_room = device.stock(reserve, wall_ms).left + self.holder.left(wall_ms) < reserve.amount();
        let is_due = (stored.has_reconnected && has_room) || device.top_up_in_ms(reserve, wall_ms) == Some(0);
        (stored.is_online && is_due).then(|| device.top_up(reserve, unmet, wall_ms)).flatten()
    }

    /// Notes that a transaction is durable, or has failed.
    pub fn committed(&mut self, transaction: Key, outcome: Result<()>, now: Now) {
        self.observe(now);
        let Some(stored) = &mut self.stored else { return };
        let Some(index) = stored.transactions.iter().position(|begun| begun.key == transaction) else { return };
        let Transaction { reply, staged, .. } = stored.transactions.remove(index);
        // One that is still out has been overtaken, and is no longer the reason why calls wait.
        stored.transactions.iter_mut().for_each(|other| other.began_ms = self.now_ms);
        let skipped = || Error::new(Code::StorageFailed, "the device's store did not run the update");
        let outcome = outcome.and_then(|()| staged.ok_or_else(skipped));

        stored.is_broken = outcome.is_err();
        let readers: Vec<Key> = stored.readers.all().map(|call| call.key).collect();
        for key in readers {
            stored.readers.end(key, outcome.as_ref().err().map(|error| error.clone().into()));
        }
        let answer = match outcome {
            Ok(staged) => self.act_on(staged, reply),
            Err(error) => {
                (stored.retry_ms, stored.review_ms) = (self.now_ms + FAILED_PAUSE_MS, self.now_ms + FAILED_PAUSE_MS);
                self.note_failure(error.into(), true, 0);
                Some(Answer::Refused)
            }
        };
        self.serve(answer);
    }

    fn act_on(&mut self, staged: Staged, reply: Option<Reply>) -> Option<Answer> {
        let Staged { mut failure, slices, claimed, seen } = staged;
        let has_slices = !slices.is_empty();
        for (pending, slice) in slices {
            failure =
                self.holder.install_if_new(&pending, slice, self.clocks.wall_ms).err().map(Failure::from).or(failure);
        }
        let now_ms = self.now_ms;
        let stored = self.stored.as_mut()?;
        let review_in_ms = seen.top_up_in_ms.filter(|_| stored.is_online).unwrap_or(REVIEW_MS);
        stored.review_ms = now_ms + review_in_ms.clamp(POLL_MS, REVIEW_MS);
        let is_asking = claimed.is_some() || self.requests.flight.is_some();
        stored.retry_ms = match seen.was_short {
            false => 0,
            true if self.is_dry && !is_asking => self.requests.next_ms(true, now_ms).max(now_ms + POLL_MS),
            true => stored.review_ms,
        };
        if is_asking || !seen.was_short || !self.is_dry {
            stored.blocked_since_ms = None;
        }
        (stored.seen, stored.has_reconnected) = (seen, false);
        stored.claimed = claimed.or(stored.claimed.take());
        self.was_used = false;
        self.missed = 0;

        if let Some(failure) = failure {
            let (was_awaited, jitter) = reply.map_or((true, 0), |reply| (reply.was_awaited, reply.jitter));
            return self.note_failure(failure, was_awaited, jitter);
        }
        let store_had_failed =
            self.requests.failure.as_ref().is_some_and(|last| last.error.code == Code::StorageFailed);
        if reply.is_some() || store_had_failed {
            self.requests.succeeded();
        }
        has_slices.then_some(Answer::Granted)
    }

    pub(super) fn expire_readers(&mut self) {
        let overdue = self.stored.as_mut().map(|stored| stored.readers.overdue(self.now_ms));
        for (key, timeout_ms) in overdue.unwrap_or_default() {
            let rejection = self.timed_out(key, timeout_ms);
            self.stored.iter_mut().for_each(|stored| stored.readers.end(key, Some(rejection.clone())));
        }
    }
}
