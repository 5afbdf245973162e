use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use mintid::internal::{Holder, Sizing};
use mintid::{Code, Error, Layout, Lease, LeaseRequest, NumberRequest, Result, Run, Segment, Window};
use mintid_ledger::journal::{Identity, Membership, Stripe};
use mintid_ledger::series::Date;
use mintid_ledger::{
    Caller, Command, Definition, FolderCopy, GrantRequest, Kind, Link, MemoryStore, Record, Reply, Route, SourceHandle,
    Switch,
};
use serde_json::Value;

pub use crate::hosts::{Bucket, File, new_name};

/// 2026-12-25T12:00Z.
pub const NOW: u64 = 1_798_200_000_000;
pub const HOUR: u64 = 3_600_000;
pub const DAY: u64 = 24 * HOUR;

pub type Backup = BTreeMap<u32, MemoryStore>;

/// One source's stripes, in memory.
pub struct Server {
    pub now: Cell<u64>,
    pub calls: Cell<u32>,
    /// The call that is carried out and not answered.
    pub cut_at: Cell<Option<u32>>,
    /// How many calls have waited for the journal.
    pub waits: Cell<u32>,
    pub journal: Option<Bucket>,
    pub identity: Identity,
    pub membership: RefCell<Membership>,
    pub copy: Option<FolderCopy>,
    stripes: RefCell<BTreeMap<u32, Rc<Stripe<MemoryStore>>>>,
}

impl Link for &Server {
    async fn call(&self, stripe: u32, command: Command) -> Result<Reply> {
        let reply = self.handle(stripe, command);
        self.calls.set(self.calls.get() + 1);
        if self.cut_at.get() == Some(self.calls.get()) { Err(outage()) } else { reply }
    }
}

/// A way to a server on which a caller's first stripe is the one with this turn, of so many.
struct Rotated<'a>(&'a Server, u32, u32);

impl Link for Rotated<'_> {
    async fn call(&self, stripe: u32, command: Command) -> Result<Reply> {
        self.0.call(if stripe < self.2 { (stripe + self.1 % self.2) % self.2 } else { stripe }, command).await
    }
}

impl Server {
    pub fn empty() -> Self {
        let identity = Identity { server: new_name(), boot: new_name(), label: "a label".into() };
        let (calls, cut_at, waits, journal, membership, copy, stripes) = Default::default();
        Self { now: NOW.into(), calls, cut_at, waits, journal, identity, membership, copy, stripes }
    }

    pub fn new(definition: Value) -> Self {
        let server = Self::empty();
        server.define(definition).unwrap();
        server
    }

    pub fn source(&self) -> SourceHandle<&Self> {
        SourceHandle(self)
    }

    pub fn handle(&self, stripe: u32, command: Command) -> Result<Reply> {
        let new = || Stripe::new("ids", stripe, MemoryStore::default()).into();
        let stripe = self.stripes.borrow_mut().entry(stripe).or_insert_with(new).clone();
        let accesses = || self.journal.as_ref().map(|journal| journal.accesses.get());
        let before = accesses();
        let reply = finish(stripe.call(self, command));
        self.waits.update(|waits| waits + u32::from(accesses() != before));
        if stripe.is_due(self) {
            _ = finish(stripe.maintain(self));
        }
        reply
    }

    pub fn switch(&self, switch: Switch) -> Result<()> {
        finish(self.source().switch(switch)).map(drop)
    }

    /// The next number of a sequence.
    pub fn next(&self) -> Result<u64> {
        let asked = GrantRequest::new(LeaseRequest { count: Some(1), ..Default::default() }, Caller::Admin);
        match finish(self.source().grant(&Route::new(None, ""), &asked, false, NOW))?.0 {
            Lease::Sequence(segment) => Ok(segment.run.first),
            lease => panic!("{lease:?}"),
        }
    }

    /// A ref's number in a series.
    pub fn issue(&self, reference: &str) -> Result<u64> {
        let Kind::Series(series) = finish(self.source().record())?.kind else { panic!("not a series") };
        let request = NumberRequest { key: None, reference: Some(reference.into()), date: None };
        Ok(finish(self.source().registers(&series).issue(&[request], &Caller::Admin, Date::in_utc(NOW))).remove(0)?.n)
    }

    pub fn pass(&self, ms: u64) {
        self.now.set(self.now.get() + ms);
    }

    pub fn define(&self, definition: Value) -> Result<(Record, bool)> {
        let outcome = finish(self.source().define(Definition::from_json(definition.to_string().as_bytes())?))?;
        Ok((outcome.record, outcome.is_new))
    }

    pub fn record(&self) -> Record {
        finish(self.source().record()).unwrap()
    }

    pub fn status(&self) -> Value {
        serde_json::to_value(finish(self.source().status(&self.record(), self.now.get())).unwrap()).unwrap()
    }

    /// A lease from the stripe whose turn it is, or from the next that grants one.
    pub fn grant(&self, turn: u32, caller: Caller, request: LeaseRequest) -> Result<Lease> {
        let (record, route) = (self.record(), Route::new(None, ""));
        route.learn(&record);
        let source = SourceHandle(Rotated(self, turn, record.kind.stripes()));
        finish(source.grant(&route, &GrantRequest::new(request, caller), false, NOW)).map(|(lease, _)| lease)
    }

    /// A window as worker, start and end, with times counted from [`NOW`].
    pub fn window_for(&self, caller: Caller, request: Value) -> Result<(u32, u64, u64)> {
        match self.grant(0, caller, serde_json::from_value(request).unwrap())? {
            Lease::Snowflake { window, .. } => Ok((window.worker, window.from_ms - NOW, window.until_ms - NOW)),
            lease => panic!("{lease:?}"),
        }
    }

    pub fn window(&self, request: Value) -> Result<(u32, u64, u64)> {
        self.window_for(Caller::Admin, request)
    }

    pub fn numbers_for(&self, caller: Caller, turn: u32, count: u32) -> Result<Vec<u64>> {
        match self.grant(turn, caller, LeaseRequest { count: Some(count), ..Default::default() })? {
            Lease::Sequence(segment) => Ok(segment.run.collect()),
            lease => panic!("{lease:?}"),
        }
    }

    pub fn numbers(&self, turn: u32, count: u32) -> Vec<u64> {
        self.numbers_for(Caller::Admin, turn, count).unwrap()
    }

    /// Renews a holder whose clock is right, and returns the request.
    pub fn renew(&self, holder: &mut Holder, wanted: u64) -> LeaseRequest {
        let pending = holder.request(self.now.get(), wanted);
        let lease = self.grant(0, Caller::Isolate, pending.request).unwrap();
        holder.install(&pending, lease, self.now.get()).unwrap();
        pending.request
    }

    pub fn back_up(&self) -> Backup {
        self.stripes.borrow().iter().map(|(index, stripe)| (*index, stripe.store().clone())).collect()
    }

    /// Starts the stripes in `backup` again from it.
    pub fn restore(&self, backup: Backup) {
        let stripes = backup.into_iter().map(|(index, store)| (index, Stripe::new("ids", index, store).into()));
        self.stripes.borrow_mut().extend(stripes);
    }
}

/// Nothing that a [`Server`] does has to wait.
pub fn finish<T>(work: impl Future<Output = T>) -> T {
    match std::pin::pin!(work).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => unreachable!(),
    }
}

pub fn outage() -> Error {
    Error::new(Code::Unavailable, "no answer")
}

pub fn subject(name: &str) -> Caller {
    Caller::Subject(name.into())
}

/// Checks an error's code and some of its words, and returns its retry time.
#[track_caller]
pub fn refused<T: Debug>(result: Result<T>, code: Code, words: &str) -> Option<u64> {
    let error = result.unwrap_err();
    assert!(error.code == code && error.message.contains(words), "{error:?}");
    error.retry_after_ms
}

/// Four workers, and four IDs a tick.
pub fn tiny(tick_ms: u64) -> Value {
    serde_json::json!({ "epochMs": 0, "tickMs": tick_ms, "fields": [["time", 48], ["worker", 2], ["sequence", 2]] })
}

pub fn tiny_layout(tick_ms: u64) -> Layout {
    serde_json::from_value(tiny(tick_ms)).unwrap()
}

/// A lease in the tiny layout, with times counted from [`NOW`].
pub fn window(worker: u32, from: u64, until: u64, now: u64) -> Lease {
    let window = Window { worker, from_ms: NOW + from, until_ms: NOW + until };
    Lease::Snowflake { layout: tiny_layout(1), window, now_ms: NOW + now }
}

pub fn segment(stripe: u32, first: u64, count: u64) -> Segment {
    Segment { run: Run { first, count, step: 1 }, stripe, generation: 0 }
}

pub fn run(first: u64, count: u64) -> Lease {
    Lease::Sequence(segment(0, first, count))
}

/// Hands a holder a lease that takes no time to come.
pub fn give(holder: &mut Holder, lease: Lease, local_ms: u64) -> Result<()> {
    let pending = holder.request(local_ms, 0);
    holder.install(&pending, lease, local_ms).map(drop)
}

pub fn holding(lease: Lease, local_ms: u64) -> Holder {
    let mut holder = Holder::new(Sizing::Adaptive);
    give(&mut holder, lease, local_ms).unwrap();
    holder
}

/// Mints a whole tick of the tiny layout, and returns its time, counted from [`NOW`].
#[track_caller]
pub fn stamp(holder: &mut Holder, local_ms: u64) -> u64 {
    tiny_layout(1).time_ms(holder.mint(local_ms, 4).unwrap().first) - NOW
}
