//! Processes, tabs and isolates: each is a host of the minter that ships, in one of its modes.

use std::collections::BTreeMap;

use mintid::client::{Action, Goal, Key, Minter, Now, Options, Reserve, Timer};
use mintid::{Code, Error, Lease};
use mintid_ledger::Kind;

use crate::Event;
use crate::clock::Clock;
use crate::network::Message;
use crate::oracle::{Account, Marks, Rule};
use crate::scenario::{DAY_MS, one_in, pick};
use crate::world::{World, trace};

/// One life of a client. What is sent to an earlier life finds nobody.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub index: usize,
    pub life: u32,
    /// In a Worker, the call in whose request this happens.
    pub scope: Option<Key>,
}

pub struct Client {
    pub minter: Minter,
    pub options: Options,
    /// The device that it is a tab of, and whose clock it reads.
    pub device: Option<usize>,
    pub clock: Clock,
    pub account: Account,
    pub life: u32,
    pub calls: BTreeMap<Key, Call>,
    /// Each timer by its scope, with the true time at which it fires.
    pub timers: BTreeMap<Option<Key>, (u64, Timer)>,
    /// The latest request, and the true time until which no other may follow it unanswered.
    pub flight: Option<(Key, u64)>,
    /// How many IDs its calls have asked for in all.
    pub asked: u64,
    /// How the latest call failed, if it did.
    pub rejection: Option<Error>,
    pub last_reply: Option<Lease>,
    paused: Option<Pause>,
}

pub struct Call {
    pub wanted: u64,
    pub deadline_ms: u64,
    /// Whether its request has died, and the minter was not told.
    pub is_dead: bool,
    /// What its IDs must lie above.
    floor: Marks,
}

#[derive(Clone, Copy)]
struct Pause {
    since_ms: u64,
    until_step: u64,
}

impl World {
    pub fn add_client(&mut self) {
        let device = self.rng.choice(0..self.devices.len()).filter(|_| self.rng.bool());
        let mut options = Options::default();
        options.is_stored = device.is_some();
        options.reserve = match device {
            Some(device) => Some(self.devices[device].reserve),
            None => self.any_reserve().filter(|_| one_in(&mut self.rng, 5)),
        };
        let most = if let Some(Reserve::Count(count)) = options.reserve { count } else { 4 };
        if let Some(Reserve::Count(_)) = options.reserve {
            options.slice = pick(&mut self.rng, &[None, None, Some(1), Some(most.min(3))]);
        }
        if !self.kind.is_strict() && one_in(&mut self.rng, 6) {
            options.ready = self.rng.u64(1..=most.min(20));
        }
        options.keep_warm = one_in(&mut self.rng, 6);
        options.is_request_scoped = one_in(&mut self.rng, if device.is_some() { 10 } else { 2 });
        options.fails_fast = options.is_request_scoped && self.rng.bool();
        let client = self.new_client(options, device, Clock::TRUE);
        self.clients.push(client);
    }

    /// A reserve that suits the source, if it allows any.
    pub fn any_reserve(&mut self) -> Option<Reserve> {
        match &self.kind {
            Kind::Snowflake(source) => {
                source.offline.map(|_| Reserve::Ms(pick(&mut self.rng, &[500, 20_000, DAY_MS, 40 * DAY_MS])))
            }
            _ if self.kind.is_strict() => None,
            _ => Some(Reserve::Count(self.rng.u64(1..100))),
        }
    }

    fn new_client(&mut self, options: Options, device: Option<usize>, clock: Clock) -> Client {
        let (minter, life) = (Minter::new(options).expect("valid options"), self.new_life());
        let (mut account, calls, timers, flight, asked, rejection, last_reply, paused): (Account, _, _, _, _, _, _, _) =
            Default::default();
        for lease in device.iter().flat_map(|device| &self.devices[*device].leases) {
            account.receive(lease);
        }
        Client {
            minter,
            options,
            device,
            clock,
            account,
            life,
            calls,
            timers,
            flight,
            asked,
            rejection,
            last_reply,
            paused,
        }
    }

    pub fn restart_client(&mut self, index: usize) {
        let Client { options, device, clock, .. } = self.clients[index];
        self.clients[index] = self.new_client(options, device, clock);
    }

    pub fn clocks(&self, index: usize) -> Now {
        let client = &self.clients[index];
        let wall_ms = client.device.map_or(client.clock, |device| self.devices[device].clock).read(self.now_ms);
        Now { wall_ms, steady_ms: self.now_ms }
    }

    pub fn disturb_client_clock(&mut self, index: usize) {
        let client = &mut self.clients[index];
        let clock = client.device.map_or(&mut client.clock, |device| &mut self.devices[device].clock);
        self.events.note(clock.disturb(self.now_ms, &mut self.rng));
    }

    /// Stops a client for a while, and now and then lets days pass meanwhile.
    pub fn pause_client(&mut self, index: usize) {
        let until_step = self.events[Event::Step] + self.rng.u64(..150);
        self.clients[index].paused = Some(Pause { since_ms: self.now_ms, until_step });
        if one_in(&mut self.rng, 4) {
            self.now_ms += self.rng.u64(DAY_MS..5 * DAY_MS);
        }
    }

    pub fn is_awake(&mut self, index: usize) -> bool {
        let is_over = |pause: &mut Pause| self.is_healed || pause.until_step <= self.events[Event::Step];
        if self.clients[index].paused.take_if(is_over).is_some_and(|pause| self.now_ms - pause.since_ms >= DAY_MS) {
            self.events.note(Event::LongPause);
        }
        self.clients[index].paused.is_none()
    }

    fn address(&self, index: usize, call: Key) -> Address {
        let client = &self.clients[index];
        Address { index, life: client.life, scope: client.options.is_request_scoped.then_some(call) }
    }

    /// A call that waits if it must.
    pub fn call(&mut self, index: usize, goal: Goal, timeout_ms: u64) {
        let now = self.clocks(index);
        // A ticket lies above all that were granted before its call, unless a cache has held it back.
        let is_strict = self.kind.is_strict() && !self.replays;
        let client = &mut self.clients[index];
        let floor = if is_strict { self.oracle.highest_by_stripe.clone() } else { client.account.marks.clone() };
        let wanted = match goal {
            Goal::Ids(count) => count,
            Goal::Open => 1,
            Goal::Stock => 0,
        };
        let key = client.minter.want(goal, timeout_ms, now);
        client.asked += wanted;
        client.calls.insert(key, Call { wanted, deadline_ms: self.now_ms + timeout_ms, is_dead: false, floor });
        trace!(self, "client {index} at {} makes call {key} for {goal:?}, within {timeout_ms} ms", now.wall_ms);
        self.drive(self.address(index, key));
    }

    /// A call that cannot wait.
    pub fn call_sync(&mut self, index: usize) {
        let wall_ms = self.clocks(index).wall_ms;
        let client = &mut self.clients[index];
        client.asked += 1;
        let fast = client.minter.mint_unchecked(wall_ms);
        if let Some(id) = fast.or_else(|| client.minter.try_mint(wall_ms).ok()) {
            let floor = client.account.marks.clone();
            self.issue(index, floor, [id].into_iter());
        }
        match fast {
            Some(_) => self.events.note(Event::FastId),
            None => self.drive(self.address(index, 0)),
        }
    }

    /// Ends a waiting call early. In a Worker it dies without a word, and its timer with it.
    pub fn cancel_call(&mut self, index: usize) {
        let client = &mut self.clients[index];
        let Some(key) = self.rng.choice(client.calls.keys().copied()) else { return };
        if client.options.is_request_scoped {
            self.events.note(Event::CallDied);
            client.timers.remove(&Some(key));
            client.calls.entry(key).and_modify(|call| call.is_dead = true);
        } else {
            self.events.note(Event::CallCancelled);
            client.calls.remove(&key);
            client.minter.cancel(key);
            self.drive(self.address(index, 0));
        }
    }

    /// Does all that the minter asks.
    pub fn drive(&mut self, at: Address) {
        let (index, now) = (at.index, self.clocks(at.index));
        for _ in 0..1_000 {
            let client = &mut self.clients[index];
            let action =
                client.minter.poll(at.scope.map(|call| if client.calls.contains_key(&call) { call } else { 0 }), now);
            trace!(self, "client {index} at {}: {action:?}", now.wall_ms);
            match action {
                Action::Deliver(key, minted) => {
                    let call = self.clients[index].calls.remove(&key).expect("a call ends once");
                    let count: u64 = minted.runs.iter().map(|run| run.count).sum();
                    let is_whole = count == call.wanted || (count == 0 && call.wanted == 1);
                    self.oracle.require(is_whole, Rule::Bounded, || format!("call {key} got {count} IDs"));
                    self.issue(index, call.floor, minted.ids());
                }
                Action::Reject(key, rejection) => {
                    let wait_ms = rejection.error.retry_after_ms;
                    let mut error = rejection.cause.map_or(rejection.error, |cause| *cause);
                    error.retry_after_ms = error.retry_after_ms.or(wait_ms);
                    self.events.note(Event::CallRejected);
                    self.oracle.require(error.code != Code::Rewound, Rule::NoFalseAlarm, || {
                        format!("client {index}: {error}")
                    });
                    self.clients[index].calls.remove(&key).expect("a call ends once");
                    self.clients[index].rejection = Some(error);
                }
                Action::Send(request) => self.send(at, request),
                Action::Store(key) => self.messages.push(Message::Transaction(at, key)),
                Action::Report(_) => self.events.note(Event::StockReported),
                Action::Warn(_) => {}
                Action::Wait(timer) => {
                    let timers = &mut self.clients[index].timers;
                    timers.remove(&at.scope);
                    return timers.extend(timer.map(|timer| (at.scope, (self.now_ms + timer.in_ms, timer))));
                }
            }
        }
        self.oracle.stuck(format!("client {index} never waits"));
    }

    fn issue(&mut self, index: usize, mut floor: Marks, ids: impl Iterator<Item = u64>) {
        for id in ids {
            self.events.note(Event::Id);
            self.oracle.minted_above(&mut self.clients[index].account, &mut floor, id);
        }
    }

    pub fn fire_timers(&mut self) {
        for index in 0..self.clients.len() {
            if self.is_awake(index) {
                self.fire_timers_of(index);
            }
        }
    }

    /// Fires every timer that is due. After that, no call may be past its deadline.
    pub fn fire_timers_of(&mut self, index: usize) {
        let now_ms = self.now_ms;
        while let Some((&scope, &(_, timer))) =
            self.clients[index].timers.iter().find(|(_, (due_ms, _))| *due_ms <= now_ms)
        {
            let now = self.clocks(index);
            self.clients[index].minter.woke(timer.at_ms, now);
            self.drive(Address { scope, ..self.address(index, 0) });
        }
        let is_punctual = self.clients[index].calls.values().all(|call| call.is_dead || now_ms < call.deadline_ms);
        self.oracle.require(is_punctual, Rule::Punctual, || format!("a call of client {index} is late at {now_ms}"));
    }
}
