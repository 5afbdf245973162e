//! Changes to a source while it serves.

use std::rc::Rc;

use mintid::internal::Decimal;
use mintid::{Code, Lease, LeaseRequest, MAX_ID, Result};
use mintid_ledger::{Caller, GrantRequest, Kind, SourceHandle, Switch};

use crate::oracle::Account;
use crate::scenario::{MOST_STRIPES, START_MS, daily_cap, one_in, pick};
use crate::server::{Server, Wire};
use crate::world::{World, trace};
use crate::{Event, Rule};

#[derive(Clone, Debug)]
pub enum Order {
    Define(Kind),
    Restripe(u32),
    Advance(Decimal),
    Switch(Switch),
}

impl Order {
    pub async fn carry_out(self, source: SourceHandle<Wire>) -> Result<()> {
        match self {
            Self::Define(kind) => source.define(kind.into()).await.map(drop),
            Self::Restripe(count) => source.restripe(count).await.map(drop),
            Self::Advance(past) => source.advance(past).await.map(drop),
            Self::Switch(switch) => source.switch(switch).await.map(drop),
        }
    }
}

impl World {
    pub fn give_order(&mut self) {
        let Kind::Sequence(mut source) = self.kind.clone() else { return self.advance_series() };
        let order = match self.rng.u8(..8) {
            0 => Order::Advance(Decimal((self.oracle.highest.max(source.start.0) + self.rng.u64(..500)).min(MAX_ID))),
            1 => Order::Advance(Decimal(self.rng.u64(..=self.oracle.highest))),
            2 | 3 => {
                source.max = Decimal((source.max.0 + self.rng.u64(..200)).min(MAX_ID));
                source.max_per_day = (!one_in(&mut self.rng, 4)).then(|| daily_cap(&mut self.rng));
                self.kind = Kind::Sequence(source);
                self.oracle.kind = self.kind.clone();
                Order::Define(self.kind.clone())
            }
            _ => Order::Restripe(self.rng.u32(1..=MOST_STRIPES)),
        };
        self.order(order);
    }

    /// Starts a change, which then takes its chances with every fault.
    pub fn order(&mut self, order: Order) {
        if matches!(order, Order::Define(_)) && self.has_no_trace() {
            return;
        }
        let server = self.any_server();
        trace!(self, "the operator orders {order:?} on server {}", server.identity.server);
        let (source, target) = (server.source(), server.clone());
        let cut = source.0.cut.clone();
        self.spawn(&server, None, order.clone().carry_out(source), move |world, outcome| match outcome {
            Ok(()) => world.carried_out(&target, &order),
            Err(_) => cut.get().into_iter().for_each(|event| world.events.note(event)),
        });
    }

    /// Carries out a change with no fault in its way.
    pub fn insist(&mut self, order: Order) {
        trace!(self, "the operator insists on {order:?}");
        match self.at_once(order.clone().carry_out(self.server.source())) {
            Err(error) if error.code != Code::LayoutExpired => self.oracle.stuck(format!("{order:?} failed: {error}")),
            _ => {}
        }
    }

    fn carried_out(&mut self, server: &Rc<Server>, order: &Order) {
        self.events.note(match order {
            Order::Define(_) => Event::Redefined,
            Order::Restripe(_) => Event::Restriped,
            Order::Advance(_) => Event::Advanced,
            Order::Switch(_) => Event::Switched,
        });
        if let (Order::Advance(past), true) = (order, Rc::ptr_eq(server, &self.server)) {
            self.oracle.advanced_past = self.oracle.advanced_past.max(Some(past.0));
        }
    }

    /// Pauses, resumes or retires the source. Now and then it sees that nothing more is granted.
    pub fn switch_source(&mut self) {
        if !one_in(&mut self.rng, 4) {
            let switch = pick(&mut self.rng, &[Switch::Pause, Switch::Resume, Switch::Resume, Switch::Resume]);
            return self.order(Order::Switch(switch));
        }
        // A layout that has run out cannot be defined again.
        let may_expire = matches!(&self.kind, Kind::Snowflake(source) if source.layout.end_ms() < 2 * START_MS);
        let switch = if !may_expire && one_in(&mut self.rng, 3) { Switch::Retire } else { Switch::Pause };
        self.deliver_all();
        if self.at_once(Order::Switch(switch).carry_out(self.server.source())).is_ok() {
            let grants = |world: &Self| world.events[Event::Lease] + world.events[Event::Number];
            let before = grants(self);
            (0..3).for_each(|_| self.draw());
            self.deliver_all();
            // Of two servers that change one source, either may have the last word.
            let has_held = grants(self) == before || self.events[Event::Twin] + self.events[Event::WrongServer] > 0;
            self.oracle.require(has_held, Rule::Bounded, || format!("something was granted after {switch:?}"));
        }
        self.order(Order::Define(self.kind.clone()));
        self.deliver_all();
        self.order(Order::Switch(Switch::Resume));
    }

    /// Draws on either server, and uses all that it gets. The clients together seldom reach a ceiling.
    pub fn draw(&mut self) {
        let server = self.any_server();
        let caller = match self.kind {
            Kind::Series(_) => return self.send_document(&server),
            _ if self.kind.is_strict() => Caller::Tickets,
            _ => Caller::Admin,
        };
        let count = if one_in(&mut self.rng, 40) { 700 } else { 3 };
        let asked = GrantRequest::new(LeaseRequest { count: Some(count), ..Default::default() }, caller);
        let (source, stripes, turn) = (server.source(), self.any_stripe() + 1, self.rng.u32(..));
        self.spawn(&server, None, async move { source.grant(stripes, turn, &asked).await }, |world, reply| {
            if let Ok((lease @ Lease::Sequence(segment), _)) = reply {
                let mut account = Account::default();
                account.receive(&lease);
                segment.run.take(3).for_each(|id| world.oracle.minted(&mut account, id));
            }
        });
    }
}
