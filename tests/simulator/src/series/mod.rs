//! Each seed also runs a series: callers who retry, an operator, and the shipped ledger between them.

mod disk;
mod operator;
mod oracle;
mod server;

use std::task::{Context, Poll, Waker};

use fastrand::Rng;
use mintid::internal::Decimal;
use mintid::{Code, NumberRequest, Result};
use mintid_ledger::series::{Date, Entry, Query, Row, Series};
use mintid_ledger::{Caller, Kind, SourceHandle};

use self::operator::Backup;
use self::oracle::Oracle;
use self::server::{Network, Server, new_stripe};
use crate::disk::Counters;
use crate::scenario::{DAY_MS, START_MS, one_in, pick};
use crate::{Bug, Event, Events, Options, Outcome, Rule};

/// The last two are one key, composed in two ways.
const KEYS: [&str; 4] = ["", "acme", "caf\u{e9}", "cafe\u{301}"];
/// No clock or caller strays further from the start.
const DAYS_APART: u64 = 8;

struct World {
    rng: Rng,
    series: Series,
    source: SourceHandle<Network>,
    /// Every document that has been sent for a number.
    documents: Vec<NumberRequest>,
    /// What the Worker has logged.
    log: Vec<Row>,
    backup: Option<Backup>,
    oracle: Oracle,
    bug: Option<Bug>,
}

/// Every call is answered or lost at once, so nothing ever waits.
fn finish<T>(operation: impl Future<Output = T>) -> T {
    match std::pin::pin!(operation).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => unreachable!("the series' network never waits"),
    }
}

/// Runs the series of a seed, and adds what came of it to `outcome`.
pub fn run(seed: u64, options: Options, mut outcome: Outcome) -> Outcome {
    let mut world = World::new(Rng::with_seed(!seed), options);
    world.define();
    world.server().odds = pick(&mut world.rng, &[None, Some(30), Some(10), Some(6)]);
    let restores = world.rng.bool();
    for _ in 0..world.rng.u32(10..60) {
        match world.rng.u8(..21) {
            0..8 => world.new_document(),
            8..12 => world.retry_document(),
            12..15 => world.server().release_straggler(),
            15..17 => world.server().clock_ms = world.any_time_ms(),
            17 => world.advance(),
            18 if restores => world.back_up(),
            19 if restores => world.restore(),
            20 if one_in(&mut world.rng, 4) => world.relocate(),
            _ => {}
        }
    }
    world.heal();
    outcome.events += &world.server().events;
    outcome.violations.append(&mut world.oracle.violations);
    outcome
}

impl World {
    fn new(mut rng: Rng, options: Options) -> Self {
        let formats =
            [("{n}", "never"), ("{yy}{n:2}", "year"), ("{n}{mm}{yyyy}", "month"), ("{yy}{mm}{dd}{key}{n}", "day")];
        let ((format, reset), start, stripes) =
            (pick(&mut rng, &formats), pick(&mut rng, &["0", "1", "99"]), rng.u32(1..=3));
        let series = serde_json::json!({ "format": format, "reset": reset, "start": start, "stripes": stripes });
        let mut series: Series = serde_json::from_value(series).expect("a valid series");
        series.quota.numbers = Some(Decimal(pick(&mut rng, &[2, 1_000])));
        let server = Server {
            rng: rng.fork(),
            stripes: Vec::new(),
            clock_ms: START_MS,
            odds: None,
            stragglers: Vec::new(),
            events: Events::default(),
            is_traced: options.trace,
        };
        let source = SourceHandle(Network(server.into()));
        let (documents, log, backup, oracle) = Default::default();
        let mut world = Self { rng, series, source, documents, log, backup, oracle, bug: options.bug };
        world.wipe();
        world
    }

    fn server(&mut self) -> &mut Server {
        self.source.0.0.get_mut()
    }

    fn wipe(&mut self) {
        let counters = (self.bug == Some(Bug::CounterApart)).then(Counters::new);
        self.server().stripes = (0..self.series.stripes).map(|_| new_stripe(counters.clone())).collect();
    }

    /// On either side of midnight, the end of the month and the new year.
    fn any_time_ms(&mut self) -> u64 {
        START_MS + self.rng.u64(..DAYS_APART * DAY_MS)
    }

    fn today(&mut self) -> Date {
        Date::in_utc(self.server().clock_ms)
    }

    /// Runs an operation again until it gets through. After a few attempts, the faults let it.
    fn insist<T>(&mut self, operation: impl Fn(&Self) -> Result<T>) -> T {
        for _ in 0..4 {
            match operation(self) {
                Ok(answer) => return answer,
                Err(error) => assert_eq!(error.code, Code::Unavailable, "{error}"),
            }
        }
        let odds = self.server().odds.take();
        let answer = operation(self).expect("it gets through with no fault");
        self.server().odds = odds;
        answer
    }

    fn define(&mut self) {
        self.insist(|world| finish(world.source.define(Kind::Series(world.series.clone()).into())));
    }

    fn new_document(&mut self) {
        let date = one_in(&mut self.rng, 4).then(|| Date::in_utc(self.any_time_ms()).to_string());
        let (key, reference) = (pick(&mut self.rng, &KEYS).to_owned(), self.documents.len().to_string());
        self.documents.push(NumberRequest { key: Some(key), reference: Some(reference), date });
        self.ask(self.documents.len() - 1);
    }

    fn retry_document(&mut self) {
        if let Some(index) = self.rng.choice(0..self.documents.len()) {
            self.ask(index);
        }
    }

    fn ask(&mut self, index: usize) {
        let caller = if self.rng.bool() { Caller::Admin } else { Caller::Subject("till".into()) };
        _ = self.issue(index, caller);
    }

    fn issue(&mut self, index: usize, caller: Caller) -> Result<()> {
        let today = self.today();
        let issued = finish(self.source.registers(&self.series).issue(&self.documents[index], caller, today))?;
        self.server().events.note(if issued.repeated { Event::NumberRepeated } else { Event::Number });
        self.oracle.answered(&issued.row.entry);
        self.log.push(issued.row);
        Ok(())
    }

    fn register(&mut self, key: &str) -> Vec<Entry> {
        let limit = Some(self.rng.u32(2..20).to_string());
        let (mut entries, mut query) = (Vec::new(), Query { key: Some(key.into()), limit, ..Query::default() });
        loop {
            let page = self.insist(|world| finish(world.source.registers(&world.series).page(&query)));
            entries.extend(page.numbers);
            query.after = page.next;
            if query.after.is_none() {
                return entries;
            }
        }
    }

    /// Once the faults end, every document gets its number, and the register accounts for all of them.
    fn heal(&mut self) {
        self.server().odds = None;
        for index in 0..self.documents.len() {
            self.server().release_straggler();
            let issued = self.issue(index, Caller::Admin);
            self.oracle.require(Rule::Progress, issued.is_ok(), || format!("document {index} got {issued:?}"));
        }
        for key in &KEYS[..3] {
            let entries = self.register(key);
            self.oracle.audit(key, self.series.start.0, &entries);
        }
    }
}
