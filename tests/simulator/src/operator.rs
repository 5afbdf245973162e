//! Changes to a source while it serves, and the runbook for a restore.

use mintid::internal::Decimal;
use mintid::{Code, Lease, LeaseRequest, MAX_ID, Result};
use mintid_ledger::{Caller, Command, GrantRequest, Kind, MemoryStore, Reply, SourceHandle, Store, Switch};

use crate::network::{Done, Wire};
use crate::oracle::Account;
use crate::recovery::File;
use crate::scenario::{MOST_STRIPES, daily_cap, one_in};
use crate::world::{World, trace};
use crate::{Bug, Event};

/// Each restore repeats the fences before it, so their number doubles.
const MOST_RESTORES: u64 = 4;

#[derive(Clone, Debug)]
pub enum Order {
    Define(Kind),
    Restripe(u32),
    Advance(Decimal),
    Fence { since_ms: u64 },
    Switch(Switch),
}

impl Order {
    async fn carry_out(self, source: SourceHandle<Wire>, now_ms: u64) -> Result<()> {
        match self {
            Self::Define(kind) => source.define(kind.into()).await.map(drop),
            Self::Restripe(count) => source.restripe(count).await.map(drop),
            Self::Advance(past) => source.advance(past).await.map(drop),
            Self::Switch(switch) => source.switch(switch).await.map(drop),
            Self::Fence { since_ms } => source.fence(since_ms, now_ms).await.map(drop),
        }
    }
}

#[derive(Clone)]
pub struct Backup {
    stripes: Vec<MemoryStore>,
    /// Its time, by the slowest clock that a coordinator has had since.
    since_ms: u64,
    orders_before: usize,
}

#[derive(Default)]
pub struct Operator {
    /// The highest that a coordinator's clock has read.
    pub latest_clock_ms: u64,
    /// What a restore makes the source forget, besides its leases.
    pub orders: Vec<Order>,
    /// Copies of the folder, for the steps by hand.
    pub backups: Vec<Backup>,
    pub files: Vec<File>,
}

impl Operator {
    /// Keeps the logs that the runbook reads.
    pub fn witness(&mut self, stripe: u32, command: &Command, clock_ms: u64) {
        self.latest_clock_ms = self.latest_clock_ms.max(clock_ms);
        self.backups.iter_mut().for_each(|backup| backup.since_ms = backup.since_ms.min(clock_ms));
        self.files.iter_mut().for_each(|file| file.snapshot.at_ms = file.snapshot.at_ms.min(clock_ms - 1));
        self.orders.extend(match *command {
            Command::Define { ref definition, .. } => Some(Order::Define(definition.kind.clone())),
            Command::Advance(past) if stripe == 0 => Some(Order::Advance(past)),
            Command::Restripe { fence_since_ms: Some(since_ms), .. } => Some(Order::Fence { since_ms }),
            _ => None,
        });
    }
}

impl World {
    /// Starts a change, which then takes its chances with every fault.
    pub fn give_order(&mut self) {
        let Kind::Sequence(mut source) = self.kind.clone() else { return };
        let order = match self.rng.u8(..8) {
            0 => Order::Advance(Decimal((self.oracle.highest.max(source.start.0) + self.rng.u64(..500)).min(MAX_ID))),
            1 => Order::Advance(Decimal(self.rng.u64(..=self.oracle.highest))),
            2 | 3 => {
                source.max = Decimal((source.max.0 + self.rng.u64(..200)).min(MAX_ID));
                source.max_per_day = (!one_in(&mut self.rng, 4)).then(|| daily_cap(&mut self.rng));
                self.kind = Kind::Sequence(source);
                self.oracle.kind = self.kind.clone();
                if one_in(&mut self.rng, 3) {
                    return self.define_on_stripe_0_alone();
                }
                Order::Define(self.kind.clone())
            }
            _ => Order::Restripe(self.rng.u32(1..=MOST_STRIPES)),
        };
        self.order(order);
    }

    pub fn order(&mut self, order: Order) {
        trace!(self, "the operator orders {order:?}");
        let now_ms = self.now_ms;
        self.start(async move |source| Done::Order(order.clone(), order.carry_out(source, now_ms).await));
    }

    /// A definition whose request dies after its first write.
    fn define_on_stripe_0_alone(&mut self) {
        self.events.note(Event::CutWhileDefining);
        self.handle(0, &Command::Define { definition: self.kind.clone().into(), revision: None }).ok();
        // A cap is set for the sake of backups, so one often follows.
        if self.rng.bool() {
            self.now_ms += 2;
            self.back_up();
            self.run_batch_job(500);
            self.restore();
        }
    }

    /// Draws straight from a stripe, and uses all that it gets. The clients together never pass a small cap by much.
    pub fn run_batch_job(&mut self, count: u32) {
        let caller = if self.kind.is_strict() { Caller::Tickets } else { Caller::Admin };
        let asked = GrantRequest::new(LeaseRequest { count: Some(count), ..Default::default() }, caller);
        let stripe = self.rng.u32(..2);
        if let Ok(Reply::Lease(lease @ Lease::Sequence(segment), _)) = self.handle(stripe, &Command::Grant(asked)) {
            let mut account = Account::default();
            account.receive(&lease);
            segment.run.for_each(|id| self.oracle.minted(&mut account, id));
        }
    }

    /// Carries out a change with no fault in its way.
    pub fn insist(&mut self, order: Order) {
        match self.attempt(order.clone()) {
            Ok(()) => {}
            // An earlier definition may have a `max` below what has been spent since, or a layout may have run out.
            Err(error)
                if matches!(error.code, Code::Conflict | Code::LayoutExpired) && matches!(order, Order::Define(_)) => {}
            Err(error) => self.oracle.stuck(format!("{order:?} failed: {error}")),
        }
    }

    pub fn attempt(&mut self, order: Order) -> Result<()> {
        trace!(self, "the operator insists on {order:?}");
        let now_ms = self.now_ms;
        self.at_once(async |source| order.clone().carry_out(source, now_ms).await)?;
        self.carried_out(&order);
        Ok(())
    }

    pub fn carried_out(&mut self, order: &Order) {
        match order {
            Order::Define(_) => self.events.note(Event::Redefined),
            Order::Restripe(_) => self.events.note(Event::Restriped),
            Order::Advance(past) => {
                self.events.note(Event::Advanced);
                self.oracle.advanced_past = self.oracle.advanced_past.max(Some(past.0));
            }
            Order::Switch(_) => self.events.note(Event::Switched),
            Order::Fence { .. } => {}
        }
    }

    pub fn back_up(&mut self) {
        let stripes = self.stripes.iter_mut().map(|stripe| stripe.disk().rows.clone()).collect();
        let operator = &mut self.operator;
        operator.backups.push(Backup { stripes, since_ms: self.now_ms, orders_before: operator.orders.len() });
    }

    /// Pause, restore, repeat the later changes, fence or advance, resume.
    pub fn restore(&mut self) {
        let restores = self.events[Event::RestoredAndFenced] + self.events[Event::RestoredAndAdvanced];
        let backup = self.rng.choice(&self.operator.backups).filter(|_| restores < MOST_RESTORES);
        let Some(Backup { stripes, since_ms, orders_before }) = backup.cloned() else { return };
        self.stop_worker();
        self.mend_stripes();

        let alone = (self.is_sequence() && one_in(&mut self.rng, 3)).then(|| self.any_stripe());
        // A stripe that is empty on one side only would be a lost one, which these steps do not mend.
        let is_open = |rows: &MemoryStore| rows.clone().state().is_ok_and(|state| state.is_some());
        let are_alike =
            stripes.iter().zip(&mut self.stripes).all(|(old, new)| !is_open(old) || is_open(&new.disk().rows));
        let alone = alone.filter(|index| are_alike && is_open(&stripes[*index]));
        trace!(self, "the backup of {since_ms} is restored (to one stripe alone: {alone:?})");
        for (index, rows) in stripes.into_iter().enumerate() {
            if alone.is_none_or(|alone| alone == index) {
                self.stripes[index].boot(rows);
            }
        }
        if alone.is_some() {
            self.events.note(Event::RestoredInPart);
        }
        if self.bug == Some(Bug::RestoreWithoutFence) {
            return;
        }

        // A fence that is refused leaves the log as the only bound.
        let mut is_bounded = !self.is_sequence() || !one_in(&mut self.rng, 6);
        let later_orders = self.operator.orders[orders_before..].to_vec();
        for order in later_orders {
            match order {
                Order::Fence { .. } => is_bounded &= self.attempt(order).is_ok(),
                _ => self.insist(order),
            }
        }
        // What happened in the backup's own millisecond may have come after it.
        if is_bounded && self.attempt(Order::Fence { since_ms: since_ms - 1 }).is_ok() {
            self.events.note(Event::RestoredAndFenced);
        } else {
            self.events.note(Event::RestoredAndAdvanced);
            self.insist(Order::Advance(Decimal(self.oracle.highest)));
        }
    }
}
