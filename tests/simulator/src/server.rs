//! One run of a server: the stripes of one source, and a catalog.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::pending;
use std::rc::Rc;

use futures_util::lock::Mutex;
use mintid::{Code, Result};
use mintid_ledger::journal::{Host, Identity, Membership, Ownership, Standing, Stripe};
use mintid_ledger::{Command, FolderCopy, Kind, Link, MemoryStore, Reply, SourceHandle, Store, series};

use crate::bugs::forget_workers;
use crate::clock::Clock;
use crate::disk::{Counters, Disk};
use crate::journal::{Bucket, Journal};
use crate::network::{Message, Payload, Shared, Slot, no_answer};
use crate::scenario::{self, one_in};
use crate::world::{World, trace};
use crate::{Bug, Event};

/// All that a server has stored.
#[derive(Clone, Default)]
pub struct Storage {
    pub stripes: BTreeMap<u32, MemoryStore>,
    pub membership: Membership,
}

pub struct Server {
    pub identity: Identity,
    pub journal: Option<Journal>,
    pub copy: Option<FolderCopy>,
    pub is_running: Cell<bool>,
    shared: Rc<Shared>,
    objects: BTreeMap<u32, RefCell<Rc<Stripe<Disk>>>>,
    clocks: BTreeMap<u32, Cell<Clock>>,
    membership: RefCell<Membership>,
    catalog: Mutex<()>,
}

/// A server, as one of its stripes sees it. The catalog shares the first one's clock.
pub struct Seat(Rc<Server>, u32);

/// One request's way to the stripes.
pub struct Wire {
    server: Rc<Server>,
    /// What it would mean if the request ended here.
    pub cut: Rc<Cell<Option<Event>>>,
}

impl Server {
    /// A server with an identity of its own.
    pub fn new(shared: &Rc<Shared>, storage: Storage, bucket: Option<Bucket>, copy: Option<FolderCopy>) -> Rc<Self> {
        let identity = Identity { server: shared.new_name(), boot: shared.new_name(), label: String::new() };
        Self::start(shared, identity, storage, bucket, copy)
    }

    /// The same server, in a new process.
    pub fn reboot(&self, storage: Storage) -> Rc<Self> {
        let identity = Identity { boot: self.shared.new_name(), ..self.identity.clone() };
        Self::start(&self.shared, identity, storage, self.bucket(), self.copy.clone())
    }

    /// The same server in the same boot, as a Worker is after a deploy.
    pub fn rebind(&self, bucket: Option<Bucket>) -> Rc<Self> {
        Self::start(&self.shared, self.identity.clone(), self.storage(), bucket, self.copy.clone())
    }

    fn start(
        shared: &Rc<Shared>,
        identity: Identity,
        mut storage: Storage,
        bucket: Option<Bucket>,
        copy: Option<FolderCopy>,
    ) -> Rc<Self> {
        let object = |index: u32| {
            let counters = (shared.bug == Some(Bug::CounterApart)).then(Counters::new);
            let disk = Disk { rows: storage.stripes.remove(&index).unwrap_or_default(), counters, ..Disk::default() };
            (index, Rc::new(Stripe::new("ids", index, disk)).into())
        };
        Rc::new(Self {
            identity,
            journal: bucket.map(|bucket| Journal { bucket, shared: shared.clone() }),
            copy,
            is_running: true.into(),
            shared: shared.clone(),
            objects: scenario::stripes().map(object).collect(),
            clocks: scenario::stripes().map(|stripe| (stripe, Clock::TRUE.into())).collect(),
            membership: storage.membership.into(),
            catalog: Mutex::default(),
        })
    }

    pub fn bucket(&self) -> Option<Bucket> {
        self.journal.as_ref().map(|journal| journal.bucket.clone())
    }

    pub fn storage(&self) -> Storage {
        let stripes =
            self.objects.iter().map(|(index, object)| (*index, object.borrow().store().rows.clone())).collect();
        Storage { stripes, membership: self.membership.borrow().clone() }
    }

    pub fn object(&self, stripe: u32) -> Rc<Stripe<Disk>> {
        self.objects[&stripe].borrow().clone()
    }

    pub fn is_empty(&self, stripe: u32) -> bool {
        self.object(stripe).store().state() == Ok(None)
    }

    pub fn source(self: &Rc<Self>) -> SourceHandle<Wire> {
        SourceHandle(Wire { server: self.clone(), cut: Rc::default() })
    }

    /// Has the catalog take a step. If that is cut off, its membership stays as it was.
    pub async fn own<T>(self: &Rc<Self>, step: impl AsyncFnOnce(&mut Ownership<Seat>) -> Result<T>) -> Result<T> {
        let _turn = self.catalog.lock().await;
        let (host, mut membership) = (Seat(self.clone(), 0), self.membership.borrow().clone());
        let outcome = step(&mut Ownership { host: &host, membership: &mut membership, copy: self.copy.as_ref() }).await;
        self.membership.replace(membership);
        outcome
    }

    pub async fn standing(self: Rc<Self>) -> Result<Standing> {
        self.own(async |ownership| ownership.check().await).await
    }

    /// Brings the source level with the journal.
    pub async fn sweep(self: Rc<Self>) -> Result<()> {
        while let Err(error) = self.source().sync().await {
            if error.code != Code::NotReady {
                return Err(error);
            }
        }
        self.own(async |ownership| ownership.complete().await).await
    }
}

impl Host for Seat {
    type Journal = Journal;

    fn journal(&self) -> Option<&Journal> {
        self.0.journal.as_ref()
    }

    fn identity(&self) -> &Identity {
        &self.0.identity
    }

    fn now_ms(&self) -> u64 {
        let shared = &self.0.shared;
        let clock_ms = self.0.clocks[&self.1].get().read(shared.now_ms.get());
        shared.latest_clock_ms.update(|latest_ms| latest_ms.max(clock_ms));
        clock_ms
    }

    fn nonce(&self) -> Result<String> {
        Ok(self.0.shared.new_name())
    }

    async fn standing(&self) -> Result<Standing> {
        Box::pin(self.0.clone().standing()).await
    }
}

impl Link for Wire {
    async fn call(&self, stripe: u32, mut command: Command) -> Result<Reply> {
        // Some steps call on every stripe that there can be. Those that no scenario opens answer at once, or few would ever finish.
        if !self.server.objects.contains_key(&stripe) {
            return Ok(Reply::Stale);
        }
        if let (Command::Restripe { sealed, .. }, Some(Bug::HandoverWithoutMarks)) =
            (&mut command, self.server.shared.bug)
        {
            sealed.iter_mut().for_each(forget_workers);
        }
        self.cut.set(match command {
            Command::Follow { seal_by_force: Some(_), .. } => Some(Event::CutWhileSealing),
            Command::Restripe { .. } => Some(Event::CutWhileSwitching),
            Command::Follow { .. } | Command::Confirm { .. } => self.cut.get().and(Some(Event::CutWhileOpening)),
            _ => None,
        });
        let reply = self.server.shared.send(|slot| Message::Command(self.server.clone(), stripe, command.into(), slot));
        let Payload::Reply(reply) = reply.await? else { unreachable!() };
        Ok(*reply)
    }

    /// Its timer is a message like any other, so it may fire before the quickest reply.
    async fn hedge(&self) {
        let shared = &self.server.shared;
        if shared.hedges.get() {
            _ = shared.send(|slot| Message::Reply(no_answer(), slot)).await
        } else {
            pending().await
        }
    }
}

impl World {
    /// Has a stripe start on a command, beside any others.
    pub fn call_stripe(&mut self, server: Rc<Server>, stripe: u32, command: Command, slot: Slot) {
        if !server.is_running.get() {
            return self.messages.push(Message::Reply(no_answer(), slot));
        }
        if self.cut_off_region.is_some_and(|(cut, until_step)| cut == stripe && self.events[Event::Step] < until_step) {
            self.messages.push(Message::Reply(no_answer(), slot.clone()));
            // It may yet arrive, once the region is back.
            let late = one_in(&mut self.rng, 4).then(|| Message::Command(server, stripe, command.into(), slot));
            return self.stragglers.extend(late);
        }
        let (object, seat) = (server.object(stripe), Seat(server.clone(), stripe));
        let loses_write = self.bug == Some(Bug::ReplyBeforeWrite) && object.store().fuse.take().is_some();
        let unwritten = loses_write.then(|| object.store().rows.clone());
        let shares_start = match self.bug {
            Some(Bug::SharedStart) => self.events[Event::Restriped] > 0,
            bug => bug == Some(Bug::SharedWorkers) && matches!(self.kind, Kind::Snowflake(_)),
        };
        let (sent, host) = (command.clone(), Seat(server.clone(), stripe));
        let work = async move {
            if shares_start && matches!(sent, Command::Grant(_)) {
                let mut ledger = mintid_ledger::Ledger::new(object.store().rows.clone());
                let reply = ledger.handle(0, sent, host.now_ms());
                object.store().rows = ledger.store().clone();
                return reply;
            }
            object.call(&host, sent).await
        };
        self.spawn(&server, Some(stripe), work, move |world, reply| {
            world.witness(&seat, &command, &reply);
            world.messages.push(Message::Reply(reply.map(|reply| Payload::Reply(reply.into())), slot));
            let (server, object) = (seat.0.clone(), seat.0.object(stripe));
            if server.is_running.get() && object.is_due(&seat) {
                world.spawn(&server, Some(stripe), async move { object.maintain(&seat).await }, |_, _| {});
            }
        });
        if unwritten.is_some() {
            self.restart_stripe(&server, stripe, unwritten);
        }
    }

    /// A reply counts from when it leaves the stripe, whether or not it arrives.
    fn witness(&mut self, seat: &Seat, command: &Command, reply: &Result<Reply>) {
        let (Seat(server, stripe), clock_ms) = (seat, seat.now_ms());
        let Identity { server: name, boot, .. } = &server.identity;
        trace!(self, "stripe {stripe} of server {name}.{boot} at {clock_ms}: {command:?} -> {reply:?}");
        let is_rival = !Rc::ptr_eq(server, &self.server);
        match (command, reply) {
            (Command::Grant(asked), Ok(Reply::Lease(lease, _))) => {
                self.events.note(if is_rival { Event::RivalGrant } else { Event::Lease });
                if self.is_journal_down() {
                    self.events.note(Event::GrantInOutage);
                }
                if self.cut_off_region.is_some_and(|(_, until_step)| self.events[Event::Step] < until_step) {
                    self.events.note(Event::GrantWhileCutOff);
                }
                self.oracle.granted(lease);
                if !is_rival {
                    self.oracle.check_lease(&asked.request, lease, clock_ms);
                }
            }
            (_, Ok(Reply::Series(series::Reply::Issued(results)))) => {
                let event = if is_rival { Event::RivalGrant } else { Event::Number };
                for number in results.iter().flatten() {
                    self.events.note(if number.repeated { Event::NumberRepeated } else { event });
                    self.documents.note(number, &mut self.oracle);
                }
            }
            (_, Err(refusal)) => match refusal.code {
                Code::Unavailable => self.events.note(Event::Refused),
                Code::QuotaExceeded => self.events.note(Event::OverQuota),
                Code::Exhausted => self.events.note(Event::Exhausted),
                Code::LayoutExpired => self.events.note(Event::Expired),
                _ => {}
            },
            _ => {}
        }
    }

    /// Starts a stripe again with nothing in memory, on `rows` or else on what it has stored.
    pub fn restart_stripe(&mut self, server: &Rc<Server>, stripe: u32, rows: Option<MemoryStore>) {
        let old = std::mem::take(&mut *server.object(stripe).store());
        let disk = Disk { rows: rows.unwrap_or(old.rows), counters: old.counters, ..Disk::default() };
        server.objects[&stripe].replace(Stripe::new("ids", stripe, disk).into());
        self.cut_off(|task| task.stripe == Some(stripe) && Rc::ptr_eq(&task.server, server));
    }

    /// Its writes to the journal, and its replies, are still on their way.
    pub fn kill(&mut self, server: &Rc<Server>) {
        server.is_running.set(false);
        self.cut_off(|task| Rc::ptr_eq(&task.server, server));
    }

    pub fn kill_rival(&mut self) {
        self.rival.take().inspect(|rival| self.kill(rival));
    }

    /// The server in use, or as often its rival.
    pub fn any_server(&mut self) -> Rc<Server> {
        self.rival.clone().filter(|_| self.rng.bool()).unwrap_or_else(|| self.server.clone())
    }

    /// Stripe 0 comes up most, as it does most.
    pub fn any_stripe(&mut self) -> u32 {
        let numbered = if self.is_sequence() { scenario::MOST_STRIPES } else { self.kind.stripes() };
        let regions = scenario::regions().map(|region| region.stripe());
        match self.rng.u8(..4) {
            0 | 1 => 0,
            2 if !matches!(self.kind, Kind::Series(_)) => scenario::pick(&mut self.rng, &regions),
            _ if matches!(self.kind, Kind::Snowflake(_)) => scenario::pick(&mut self.rng, &regions),
            _ => self.rng.u32(..numbered),
        }
    }

    /// Leaves one stripe out of everyone's reach for a while.
    pub fn cut_region_off(&mut self) {
        self.events.note(Event::RegionCutOff);
        self.cut_off_region = Some((self.any_stripe(), self.events[Event::Step] + self.rng.u64(..60)));
    }

    /// Dooms a stripe to crash at one of its next writes.
    pub fn light_fuse(&mut self) {
        self.any_server().object(self.any_stripe()).store().fuse = Some(self.rng.u32(..8));
    }

    pub fn evict_stripe(&mut self) {
        let (server, stripe) = (self.any_server(), self.any_stripe());
        self.events.note(Event::Evicted);
        self.restart_stripe(&server, stripe, None);
    }

    pub fn disturb_stripe_clock(&mut self) {
        let (server, stripe) = (self.any_server(), self.any_stripe());
        let mut clock = server.clocks[&stripe].get();
        self.events.note(clock.disturb(self.now_ms, &mut self.rng));
        self.events.note(Event::CoordinatorClock);
        server.clocks[&stripe].set(clock);
    }

    /// Ends the faults of the servers and the journal, and waits until the time is past all that their clocks have read.
    pub fn calm(&mut self) {
        (self.outage_until_step, self.cut_off_region) = (0, None);
        for server in [&self.server].into_iter().chain(&self.rival) {
            server.clocks.values().for_each(|clock| clock.set(Clock::TRUE));
            scenario::stripes().for_each(|stripe| server.object(stripe).store().fuse = None);
        }
        self.deliver_all();
        // A stripe answers with the journal's last failure for a second.
        self.now_ms = self.now_ms.max(self.shared.latest_clock_ms.get()) + 1_000;
    }
}
