//! A client's requests on their way to the Worker and back, and what they may ask for.

use mintid::client::{Failure, Grant, Request};
use mintid::internal::{Holder, Sizing};
use mintid::{Lease, LeaseRequest};
use mintid_ledger::{Caller, GrantRequest};

use crate::clients::Address;
use crate::network::Message;
use crate::oracle::Rule;
use crate::scenario::{MOST_STRIPES, one_in};
use crate::world::{World, trace};
use crate::{Bug, Event};

/// The first run of a sequence, and a little more, since no two requests in a row are alike.
const FIRST_RUN: u64 = 32 + MOST_STRIPES as u64;

impl World {
    pub fn send(&mut self, to: Address, request: Request) {
        self.judge_request(to, &request);
        let client = &self.clients[to.index];
        if self.bug == Some(Bug::ReportAfterUse) {
            self.reports.take_in(&self.kind, client.account.last_id);
        }
        if self.bug == Some(Bug::RequestForEachCall) && client.calls.len() > 1 {
            self.judge_request(to, &request);
            self.forward(to, request.clone());
        }
        match self.clients[to.index].last_reply.clone() {
            Some(lease) if self.replays && one_in(&mut self.rng, 20) => {
                self.events.note(Event::Replayed);
                self.messages.push(Message::Answer(to, request, Ok(lease)));
            }
            _ => self.forward(to, request),
        }
    }

    /// How many IDs the client's calls wait for, as far as the minter can know.
    fn awaited(&self, index: usize) -> u64 {
        self.clients[index].calls.values().filter(|call| self.now_ms < call.deadline_ms).map(|call| call.wanted).sum()
    }

    fn judge_request(&mut self, to: Address, request: &Request) {
        let (index, awaited) = (to.index, self.awaited(to.index));
        let client = &mut self.clients[index];
        // In a Worker, a request may have died with its sender, so others wait for only a second.
        let alone_ms = if to.scope.is_some() { 1_000 } else { request.patience_ms };
        let earlier = client.flight.replace((request.key, self.now_ms + alone_ms));
        let is_alone = earlier.is_none_or(|(_, until_ms)| until_ms <= self.now_ms);
        self.oracle
            .require(is_alone, Rule::SingleFlight, || format!("client {index} sent {request:?} beside {earlier:?}"));
        if earlier.is_some() {
            self.events.note(Event::RequestGivenUp);
        }

        let ready = client.options.ready;
        let is_frugal = match request.lease {
            None => (1..=awaited).contains(&request.need.into()),
            Some(_) if client.options.reserve.is_some() => true,
            Some(lease) => u64::from(lease.count.unwrap_or(0)) <= FIRST_RUN + 2 * ready + 8 * client.asked,
        };
        self.oracle.require(is_frugal, Rule::Frugal, || format!("client {index} sent {request:?} for {awaited} IDs"));
        if request.lease.is_none()
            && u64::from(request.need) > client.calls.values().map(|call| call.wanted).max().unwrap_or(0)
        {
            self.events.note(Event::SharedRequest);
        }
    }

    /// Has the Worker serve a request. Its idea of the stripes may be out of date.
    fn forward(&mut self, to: Address, request: Request) {
        let options = self.clients[to.index].options;
        let caller = match request.lease {
            None => Caller::Tickets,
            Some(_) if options.fails_fast && options.reserve.is_none() && options.ready == 0 => Caller::Isolate,
            Some(_) if to.index % 3 == 1 => Caller::Admin,
            Some(_) => Caller::Subject(format!("user {}", to.index)),
        };
        let tickets = LeaseRequest { count: Some(request.need), ..LeaseRequest::default() };
        let need = Some(request.need).filter(|_| self.bug != Some(Bug::GreedyPrefetch));
        let grant = GrantRequest {
            need,
            wants_record: self.rng.bool(),
            ..GrantRequest::new(request.lease.unwrap_or(tickets), caller)
        };
        // A call that could not wait, or one that has just ended, asks too.
        let asked = if options.reserve.is_some() { u64::MAX } else { self.awaited(to.index) + options.ready + 10 };
        let (source, route, now_ms) = (self.server.source(), self.any_route(), self.now_ms);
        let work = async move { source.grant(&route, &grant, false, now_ms).await.map(|(lease, _)| lease) };
        self.spawn(&self.server.clone(), None, work, move |world, reply| {
            reply.iter().for_each(|lease| world.oracle.leased_for(asked, lease));
            world.messages.push(Message::Answer(to, request, reply.map_err(Failure::from)));
        });
    }

    pub fn receive(&mut self, to: Address, request: Request, reply: Result<Lease, Failure>) {
        if to.life != self.clients[to.index].life {
            return;
        }
        if !self.is_awake(to.index) {
            return self.stragglers.push(Message::Answer(to, request, reply));
        }
        // The reply to a request that has died is never read.
        if to.scope.is_some_and(|call| self.clients[to.index].calls.get(&call).is_some_and(|call| call.is_dead)) {
            return;
        }
        trace!(self, "client {} receives {reply:?} for request {}", to.index, request.key);
        let is_awaited = self.clients[to.index].flight.take_if(|(key, _)| *key == request.key).is_some();
        let grant = reply.map(|lease| self.read_reply(to.index, lease, is_awaited));
        let (now, jitter) = (self.clocks(to.index), self.rng.u8(..));
        self.clients[to.index].minter.receive(request.key, grant, now, jitter);
        self.drive(to);
    }

    fn read_reply(&mut self, index: usize, lease: Lease, is_awaited: bool) -> Grant {
        let lease = self.misread(lease, self.clocks(index).wall_ms);
        let client = &mut self.clients[index];
        let is_new = client.account.receive(&lease);
        if is_new && self.oracle.changes_hands(&lease, client.life) {
            self.events.note(Event::WorkerReused);
        }
        match client.device {
            Some(device) => self.share_with_tabs(device, &lease),
            // A cache holds the latest reply. An older one would rightly be taken for a restored coordinator's.
            None if is_new && is_awaited => client.last_reply = Some(lease.clone()),
            None if !is_new && self.bug == Some(Bug::InstallTwice) => {
                *mintid::internal::holder_of(&mut client.minter) = Holder::new(Sizing::Adaptive)
            }
            None => {}
        }
        match lease {
            Lease::Sequence(segment) if self.kind.is_strict() => {
                self.events.note(Event::Ticket);
                // A proxy in front of some clients drops the header that names the stripe.
                Grant::Tickets(segment.run, Some(segment.stripe).filter(|_| !index.is_multiple_of(3)))
            }
            lease => Grant::Lease(lease),
        }
    }
}
