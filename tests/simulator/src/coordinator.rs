//! The Durable Objects of one source.

use mintid::{Code, Result};
use mintid_ledger::{Command, Ledger, MemoryStore, Reply};

use crate::clock::Clock;
use crate::disk::Disk;
use crate::world::{World, trace};
use crate::{Bug, Event};

pub struct Stripe {
    ledger: Ledger<Disk>,
    pub clock: Clock,
}

impl Stripe {
    pub fn new() -> Self {
        Self { ledger: Ledger::new(Disk::default()), clock: Clock::TRUE }
    }

    pub fn disk(&mut self) -> &mut Disk {
        self.ledger.store()
    }

    /// Starts again with nothing in memory.
    pub fn boot(&mut self, rows: MemoryStore) {
        self.ledger = Ledger::new(Disk { rows, ..Disk::default() });
    }
}

impl World {
    /// Has a stripe answer a command.
    pub fn handle(&mut self, index: u32, command: &Command) -> Result<Reply> {
        let stripe = &mut self.stripes[index as usize];
        let clock_ms = stripe.clock.read(self.now_ms);
        self.operator.witness(index, command, clock_ms);

        let loses_write = self.bug == Some(Bug::ReplyBeforeWrite) && stripe.disk().fuse.take().is_some();
        let unwritten = loses_write.then(|| stripe.disk().rows.clone());
        let shares_start = self.bug == Some(Bug::SharedStart) && self.events[Event::Restriped] > 0;
        let acts_as = if shares_start && matches!(command, Command::Grant(_)) { 0 } else { index };

        let reply = stripe.ledger.handle(acts_as, command.clone(), clock_ms);
        if let (Some(Bug::CapCountsEarly), Command::Define { .. }, Ok(Reply::Record(record))) =
            (self.bug, command, &reply)
        {
            let confirm = Command::Confirm { generation: record.generation, revision: record.revision };
            stripe.ledger.handle(0, confirm, clock_ms).ok();
        }
        if let Some(rows) = unwritten {
            stripe.boot(rows);
        } else if let Some(crash) = stripe.disk().crash {
            self.events.note(crash);
            let rows = std::mem::take(&mut stripe.disk().rows);
            stripe.boot(rows);
        } else if let Err(refusal) = &reply {
            match refusal.code {
                Code::Unavailable => self.events.note(Event::Refused),
                Code::QuotaExceeded => self.events.note(Event::OverQuota),
                Code::Exhausted => self.events.note(Event::Exhausted),
                Code::LayoutExpired => self.events.note(Event::Expired),
                _ => {}
            }
        }
        if let (Command::Grant(asked), Ok(Reply::Lease(lease, _))) = (command, &reply) {
            self.events.note(Event::Lease);
            self.oracle.granted(&asked.request, lease, clock_ms);
        }
        trace!(self, "stripe {index} at {clock_ms}: {command:?} -> {reply:?}");
        reply
    }

    /// Dooms a stripe to crash at one of its next writes.
    pub fn light_fuse(&mut self) {
        let index = self.any_stripe();
        self.stripes[index].disk().fuse = Some(self.rng.u32(..6));
    }

    pub fn disturb_stripe_clock(&mut self) {
        let index = self.any_stripe();
        self.events.note(self.stripes[index].clock.disturb(self.now_ms, &mut self.rng));
        self.events.note(Event::CoordinatorClock);
    }

    /// Stripe 0 comes up most, as it does most.
    pub fn any_stripe(&mut self) -> usize {
        if self.rng.bool() { 0 } else { self.rng.usize(..self.stripes.len()) }
    }

    /// Ends the coordinators' faults, and waits until the time is past all that their clocks have read.
    pub fn mend_stripes(&mut self) {
        for stripe in &mut self.stripes {
            (stripe.clock, stripe.disk().fuse) = (Clock::TRUE, None);
        }
        self.now_ms = self.now_ms.max(self.operator.latest_clock_ms);
    }
}
