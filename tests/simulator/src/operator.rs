//! Changes to a source while it serves.

use std::rc::Rc;

use mintid::client::Past;
use mintid::internal::Decimal;
use mintid::{Code, Lease, LeaseRequest, MAX_ID, Result};
use mintid_ledger::{Caller, GrantRequest, Kind, Offline, Region, Snowflake, SourceHandle, Switch};
use serde_json::{Map, json};

use crate::oracle::Account;
use crate::scenario::{MINUTE_MS, MOST_STRIPES, any_regions, any_span_ms, daily_cap, one_in, pick};
use crate::server::{Server, Wire};
use crate::world::{World, trace};
use crate::{Bug, Event, Rule};

#[derive(Clone, Debug)]
pub enum Order {
    Define(Kind),
    Restripe(u32),
    Regions(Vec<Region>),
    Advance(Decimal),
    Switch(Switch),
}

impl Order {
    pub async fn carry_out(self, source: SourceHandle<Wire>) -> Result<()> {
        match self {
            Self::Define(kind) => source.define(kind.into()).await.map(drop),
            Self::Restripe(count) => source.restripe(count).await.map(drop),
            Self::Regions(regions) => {
                source.patch(&Map::from_iter([("regions".into(), json!(regions))])).await.map(drop)
            }
            Self::Advance(past) => source.advance(past).await.map(drop),
            Self::Switch(switch) => source.switch(switch).await.map(drop),
        }
    }
}

impl World {
    pub fn give_order(&mut self) {
        let mut source = match self.kind.clone() {
            Kind::Series(_) => return self.advance_series(),
            Kind::Snowflake(source) if one_in(&mut self.rng, 5) => return self.change_pools(source),
            Kind::Snowflake(_) => return self.change_regions(),
            Kind::Sequence(source) => source,
        };
        let order = match self.rng.u8(..10) {
            8.. if !self.kind.is_strict() => return self.change_regions(),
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

    fn change_regions(&mut self) {
        let regions = if self.is_sequence() && self.rng.bool() { Vec::new() } else { any_regions(&mut self.rng, 3) };
        self.order(Order::Regions(regions));
    }

    /// Gives up a worker ID at either end, or sets one more aside for devices.
    fn change_pools(&mut self, mut source: Snowflake) {
        let (Some((first, last)), offline) = (source.workers, source.offline) else { return };
        let offline = offline.unwrap_or(Offline { workers: 0, max_ms: 60 * MINUTE_MS });
        if first + offline.workers == last {
            return;
        }
        match self.rng.u8(..4) {
            0 => source.workers = Some((first + 1, last)),
            1 => source.workers = Some((first, last - 1)),
            _ => source.offline = Some(Offline { workers: offline.workers + 1, ..offline }),
        }
        self.events.note(Event::PoolsChanged);
        self.kind = Kind::Snowflake(source);
        self.oracle.kind = self.kind.clone();
        self.order(Order::Define(self.kind.clone()));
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
            Order::Regions(_) => Event::RegionsChanged,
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
        let switch = if !self.may_expire() && one_in(&mut self.rng, 3) { Switch::Retire } else { Switch::Pause };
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
            Kind::Snowflake(_) if one_in(&mut self.rng, 4) => return self.backfill(&server),
            _ if self.kind.is_strict() => Caller::Tickets,
            _ => Caller::Admin,
        };
        let count = if one_in(&mut self.rng, 40) { 700 } else { 3 };
        let asked = GrantRequest::new(LeaseRequest { count: Some(count), ..Default::default() }, caller);
        let (source, route, now_ms) = (server.source(), self.any_route(), self.now_ms);
        self.spawn(&server, None, async move { source.grant(&route, &asked, false, now_ms).await }, |world, reply| {
            if let Ok((lease @ Lease::Sequence(segment), _)) = reply {
                let mut account = Account::default();
                account.receive(&lease);
                segment.run.take(3).for_each(|id| world.oracle.minted(&mut account, id));
            }
        });
    }

    /// Mints at times that other holders have had, and so often at one of them that its tick runs over.
    fn backfill(&mut self, server: &Rc<Server>) {
        let request = LeaseRequest { backfill: self.bug != Some(Bug::BackfillOnFreeWorker), ..Default::default() };
        let (source, route, now_ms) = (server.source(), self.any_route(), self.now_ms);
        let work = async move { source.grant(&route, &GrantRequest::new(request, Caller::Admin), false, now_ms).await };
        self.spawn(server, None, work, |world, reply| {
            let Ok((Lease::Snowflake { layout, mut window, now_ms }, _)) = reply else { return };
            world.events.note(Event::Backfill);
            if world.bug == Some(Bug::BackfillOnFreeWorker) {
                window.from_ms = layout.epoch_ms();
            }
            let last_ids = world.clients.iter().filter_map(|client| client.account.last_id);
            let mut times = Vec::from_iter(last_ids.map(|id| layout.time_ms(id)));
            times.extend([layout.epoch_ms(), now_ms.saturating_sub(any_span_ms(&mut world.rng))]);
            let (lease, mut account) = (Lease::Snowflake { layout, window, now_ms }, Account::default());
            account.receive(&lease);
            let mut past = Past::new(lease, world.now_ms).expect("a sound lease");
            for id in (0..16).filter_map(|_| past.at(pick(&mut world.rng, &times) as i64).ok()) {
                world.oracle.minted_above(&mut account, &mut Default::default(), id);
            }
        });
    }
}
