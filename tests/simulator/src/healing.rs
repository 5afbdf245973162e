//! The end of a run: the faults stop, and every client has to mint.

use mintid::client::Goal;
use mintid::internal::HORIZON_MS;
use mintid::{Code, Error};
use mintid_ledger::{Definition, Kind, Progress, Switch};
use serde_json::json;

use crate::Event;
use crate::operator::Order;
use crate::scenario::{DAY_MS, MINUTE_MS, MOST_STRIPES, any_regions};
use crate::world::{World, trace};

/// A client that needs more calls than this for one ID is stuck.
const MOST_CALLS: u32 = 20;
/// Longer than a call ever has to wait for a tick.
const TIMEOUT_MS: u64 = 25_000;

impl World {
    /// Clients' clocks stay as wrong as they are, but run at the true speed.
    pub fn heal(&mut self) {
        trace!(self, "the faults end");
        (self.is_healed, self.replays) = (true, false);
        self.shared.hedges.set(false);
        self.calm();
        self.clients.iter_mut().for_each(|client| client.clock.steady(self.now_ms));
        for device in &mut self.devices {
            device.clock.steady(self.now_ms);
            device.will_abort = false;
        }
        self.messages.append(&mut self.stragglers);
        self.deliver_all();

        self.recover();
        self.drop_regions();
        self.insist(Order::Define(self.kind.clone()));
        self.insist(Order::Switch(Switch::Resume));
        self.audit_series();
        if let Kind::Sequence(source) = &mut self.kind {
            source.regions.clear();
            source.stripes = self.rng.u32(1..=MOST_STRIPES);
            self.insist(Order::Regions(Vec::new()));
            self.insist(Order::Restripe(self.kind.stripes()));
            if !self.sequence_stripes().iter().all(|(is_serving, _)| *is_serving) {
                self.oracle.stuck("a stripe does not serve after a restriping".into());
            }
        }
        self.add_regions();
        let source = self.server.source();
        let record = self.at_once(async move { source.record().await });
        record.iter().for_each(|record| self.routes.iter().for_each(|route| route.learn(record)));
        for index in 0..self.clients.len() {
            self.demand_id(index);
            self.restart_client(index);
            self.demand_id(index);
            self.restart_client(index);
        }
    }

    /// A Snowflake source's pools may be meant to have fewer worker IDs than it now has regions.
    fn drop_regions(&mut self) {
        if matches!(self.kind, Kind::Snowflake(_)) {
            let (source, mut keys) = (self.server.source(), json!(self.kind));
            keys["regions"] = json!([]);
            _ = self.at_once(async move { source.define(Definition::from_json(keys.to_string().as_bytes())?).await });
        }
    }

    fn add_regions(&mut self) {
        let most = match &self.kind {
            Kind::Snowflake(source) => {
                let (first, last) = source.workers.expect("a scenario names its workers");
                last - first - source.offline.map_or(0, |offline| offline.workers)
            }
            Kind::Sequence(_) if !self.kind.is_strict() && self.rng.bool() => 3,
            _ => return,
        };
        let regions = any_regions(&mut self.rng, most as usize);
        self.insist(Order::Regions(regions));
    }

    /// Whether each stripe serves, and its mark.
    fn sequence_stripes(&mut self) -> Vec<(bool, Option<u64>)> {
        let (source, now_ms) = (self.server.source(), self.now_ms);
        let status = self.at_once(async move { source.status(&source.record().await?, now_ms).await });
        let Ok(Progress::Sequence { stripes, .. }) = status.map(|status| status.progress) else {
            return vec![(false, Some(0))];
        };
        stripes.iter().map(|stripe| (stripe.serving, stripe.mark.map(|mark| mark.0))).collect()
    }

    /// The longest that leases which are out, a restore or a quota can keep a client from a lease.
    fn horizon_ms(&self, index: usize) -> u64 {
        match &self.kind {
            Kind::Snowflake(source) => source
                .offline
                .filter(|_| self.clients[index].options.reserve.is_some())
                .map_or(HORIZON_MS, |offline| offline.max_ms),
            _ => DAY_MS,
        }
    }

    /// Whether `error` says, and with reason, that the source has nothing left.
    fn is_at_end(&mut self, index: usize, error: &Error) -> bool {
        match (self.kind.clone(), error.code) {
            (Kind::Snowflake(source), Code::LayoutExpired) => {
                self.now_ms + self.horizon_ms(index) >= source.layout.end_ms()
            }
            (Kind::Sequence(source), Code::Exhausted) => {
                let stripes = self.sequence_stripes();
                let stride = u64::from(source.step) * stripes.len() as u64;
                stripes.iter().all(|(_, mark)| mark.is_none_or(|mark| mark + stride > source.max.0))
            }
            _ => false,
        }
    }

    /// Lets time pass for one client until its calls have ended. The others sleep, and so take no worker ID from it.
    fn await_calls(&mut self, index: usize) {
        self.deliver_all();
        while self.clients[index].calls.values().any(|call| !call.is_dead) {
            let Some(due_ms) = self.clients[index].timers.values().map(|(due_ms, _)| *due_ms).min() else {
                return self.oracle.stuck(format!("a call of client {index} waits with no timer"));
            };
            self.now_ms = self.now_ms.max(due_ms);
            self.fire_timers_of(index);
            self.deliver_all();
        }
    }

    fn demand_id(&mut self, index: usize) {
        self.await_calls(index);
        let deadline_ms = self.now_ms + self.horizon_ms(index) + 2 * MINUTE_MS;
        for _ in 0..MOST_CALLS {
            self.clients[index].rejection = None;
            self.call(index, Goal::Ids(1), TIMEOUT_MS);
            self.await_calls(index);
            match self.clients[index].rejection.take() {
                None => return self.events.note(Event::Recovered),
                Some(error) if self.is_at_end(index, &error) => return,
                Some(error) if self.now_ms > deadline_ms => {
                    return self.oracle.stuck(format!("client {index} met {error}"));
                }
                Some(error) => self.now_ms += error.retry_after_ms.unwrap_or(1_000),
            }
        }
        self.oracle.stuck(format!("client {index} got no ID in time"));
    }
}
