//! Documents that are sent for numbers, and the promise of a series, checked from what was told and what the register shows.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use mintid::client::{Action, Grant, Key, Minter, Now, NumberBatch, NumberResults};
use mintid::internal::Decimal;
use mintid::{IssuedNumber, NumberRequest, Result};
use mintid_ledger::series::{Advance, Date, Entry, Query, Series, normalize};
use mintid_ledger::{Caller, Kind};

use crate::oracle::Oracle;
use crate::scenario::{DAY_MS, START_MS, one_in, pick};
use crate::server::Server;
use crate::world::World;
use crate::{Event, Rule};

/// The last two are one key, composed in two ways.
const KEYS: [&str; 4] = ["", "acme", "caf\u{e9}", "cafe\u{301}"];

/// A caller leaves the empty key out.
fn given(key: &str) -> Option<String> {
    (!key.is_empty()).then(|| key.to_owned())
}

/// A client whose calls go through a minter, and so share requests.
#[derive(Default)]
struct Till {
    minter: Minter,
    /// The document of each call that waits.
    calls: BTreeMap<Key, usize>,
    last_reply: Option<NumberResults>,
}

#[derive(Default)]
pub struct Documents {
    till: Till,
    sent: Vec<NumberRequest>,
    /// What each key and ref was told, unless that was lost with no journal.
    pub told: BTreeMap<(String, String), Entry>,
    /// The ref that each key's text has ever gone to.
    refs_by_text: BTreeMap<(String, String), String>,
    /// The jumps that the operator has asked for, by key, period and last number.
    advances: BTreeSet<(String, String, u64)>,
    /// The highest number of any counter.
    pub highest: u64,
    /// Whether a restore has had cause to make a jump.
    pub may_have_gaps: bool,
}

impl Documents {
    pub fn note(&mut self, number: &IssuedNumber, oracle: &mut Oracle) {
        let IssuedNumber { text, n, key, period, reference, at_ms, subject, .. } = number.clone();
        let (text, n, reference) = (Some(text), Decimal(n), Some(reference));
        let entry = &Entry { text, n, key, period, reference, at_ms, subject, skipped_from: None };
        let (key, reference) = (entry.key.clone(), entry.reference.clone().unwrap_or_default());
        let first = self.told.entry((key.clone(), reference.clone())).or_insert_with(|| entry.clone());
        oracle.require(first == entry, Rule::OneNumber, || format!("{first:?} became {entry:?}"));
        let owner = self.refs_by_text.entry((key, entry.text.clone().unwrap_or_default())).or_insert(reference.clone());
        oracle.require(*owner == reference, Rule::Unique, || format!("{entry:?} had gone to {owner}"));
        self.highest = self.highest.max(entry.n.0);
    }

    /// Checks the whole register of a key.
    fn audit(&self, key: &str, start: u64, entries: &[Entry], oracle: &mut Oracle) {
        for period in entries.chunk_by(|one, other| one.period == other.period) {
            let mut next = start;
            for entry in period {
                let first = entry.skipped_from.unwrap_or(entry.n).0;
                oracle.require(first == next, Rule::Dense, || format!("{next} is missing before {entry:?}"));
                let was_ordered = entry.skipped_from.is_none()
                    || self.advances.contains(&(key.to_owned(), entry.period.clone(), entry.n.0))
                    || (self.may_have_gaps && entry.subject == "restore");
                oracle.require(was_ordered, Rule::Dense, || format!("nobody asked for the jump {entry:?}"));
                next = entry.n.0 + 1;
            }
        }
        let mut refs = BTreeSet::new();
        let twice = entries.iter().filter_map(|entry| entry.reference.as_ref()).find(|name| !refs.insert(*name));
        oracle.require(twice.is_none(), Rule::OneNumber, || format!("{twice:?} is in the register twice"));
        let missing = self.told.values().find(|entry| entry.key == key && !entries.contains(entry));
        oracle.require(missing.is_none(), Rule::Dense, || format!("the register lacks {missing:?}"));
    }
}

impl World {
    fn series(&self) -> Option<Series> {
        if let Kind::Series(series) = &self.kind { Some(series.clone()) } else { None }
    }

    /// On either side of midnight, the end of the month and the new year.
    fn any_date(&mut self) -> Date {
        Date::in_utc(START_MS + if self.rng.bool() { 0 } else { self.rng.u64(..8 * DAY_MS) })
    }

    /// A new document, or an earlier one again.
    fn any_document(&mut self) -> usize {
        let count = self.documents.sent.len();
        let index = self.rng.choice(0..count).filter(|_| one_in(&mut self.rng, 3)).unwrap_or(count);
        if index == count {
            let key = given(pick(&mut self.rng, &KEYS));
            self.documents.sent.push(NumberRequest { key, reference: Some(count.to_string()), date: None });
        }
        index
    }

    /// Sends one document in a request of its own, or a few through the till.
    pub fn send_document(&mut self, server: &Rc<Server>) {
        if one_in(&mut self.rng, 3) {
            for _ in 0..self.rng.u8(1..4) {
                let (index, timeout_ms, now) =
                    (self.any_document(), pick(&mut self.rng, &[500, 10_000]), self.till_clocks());
                let Documents { till, sent, .. } = &mut self.documents;
                till.calls.insert(till.minter.want_number(sent[index].clone(), timeout_ms, now), index);
            }
        } else {
            let (index, caller) = (self.any_document(), self.any_caller());
            let work = self.request_number(server, index, caller);
            self.spawn(server, None, work, |_, _| {});
        }
        self.drive_till();
    }

    fn any_caller(&mut self) -> Caller {
        if self.rng.bool() { Caller::Admin } else { Caller::Subject("till".into()) }
    }

    fn till_clocks(&self) -> Now {
        Now { wall_ms: self.now_ms, steady_ms: self.now_ms }
    }

    fn drive_till(&mut self) {
        loop {
            let (now, Documents { till, sent, .. }) = (self.till_clocks(), &mut self.documents);
            match till.minter.poll(None, now) {
                Action::Deliver(call, minted) => {
                    let asked = &sent[till.calls.remove(&call).expect("a call ends once")];
                    let key = normalize("key", asked.key.as_deref().unwrap_or_default()).ok();
                    let told = minted.number.map(|number| (Some(number.key), Some(number.reference)));
                    let is_its_own = told == Some((key, asked.reference.clone()));
                    self.oracle.require(is_its_own, Rule::OneNumber, || format!("{asked:?} was told {told:?}"));
                }
                Action::Reject(call, _) => _ = till.calls.remove(&call).expect("a call ends once"),
                Action::Send(request) => self.send_batch(request.key, request.numbers.expect("a batch")),
                Action::Wait(_) => return,
                Action::Store(_) | Action::Report(_) | Action::Warn(_) => {}
            }
        }
    }

    /// Its answer may be lost, or an earlier one may come in its place.
    fn send_batch(&mut self, key: Key, NumberBatch { id, requests }: NumberBatch) {
        if requests.len() > 1 {
            self.events.note(Event::SharedBatch);
        }
        let (server, caller, today) = (self.any_server(), self.any_caller(), self.any_date());
        let (series, source) = (self.series().expect("a series"), server.source());
        let work = async move {
            Ok(NumberResults { id, results: source.registers(&series).issue(&requests, &caller, today).await })
        };
        self.spawn(&server, None, work, move |world, reply| {
            let (now, till) = (world.till_clocks(), &mut world.documents.till);
            let earlier = std::mem::replace(&mut till.last_reply, reply.clone().ok());
            let reply = earlier.filter(|_| world.replays && one_in(&mut world.rng, 3)).map_or(reply, Ok);
            if !one_in(&mut world.rng, 10) {
                till.minter.receive(key, reply.map(Grant::Numbers).map_err(Into::into), now, world.rng.u8(..));
            }
        });
    }

    fn request_number(
        &mut self,
        server: &Rc<Server>,
        index: usize,
        caller: Caller,
    ) -> impl Future<Output = Result<()>> + use<> {
        let (series, source) = (self.series().expect("a series"), server.source());
        let (request, today) = (self.documents.sent[index].clone(), self.any_date());
        async move { source.registers(&series).issue(&[request], &caller, today).await.remove(0).map(drop) }
    }

    pub fn advance_series(&mut self) {
        let Some(series) = self.series() else { return };
        let (key, past, today) = (pick(&mut self.rng, &KEYS), series.start.0 + self.rng.u64(..8), self.any_date());
        let ordered = (normalize("key", key).expect("a short key"), series.reset.period_of(today), past);
        self.documents.advances.insert(ordered);
        let (server, advance) = (self.any_server(), Advance { past: Decimal(past), key: given(key), period: None });
        let source = server.source();
        let work = async move { source.registers(&series).advance(&advance, today).await };
        self.spawn(&server, None, work, |world, jump| {
            jump.iter().for_each(|_| world.events.note(Event::SeriesAdvanced))
        });
    }

    /// Once the faults end, every document gets its number, and the register accounts for all of them.
    pub fn audit_series(&mut self) {
        let Some(series) = self.series() else { return };
        for index in 0..self.documents.sent.len() {
            let work = self.request_number(&self.server.clone(), index, Caller::Admin);
            self.spawn(&self.server.clone(), None, work, move |world, issued| {
                world.oracle.require(issued.is_ok(), Rule::Progress, || format!("document {index} got {issued:?}"));
            });
        }
        self.deliver_all();
        for key in &KEYS[..3] {
            let (source, listed, limit) = (self.server.source(), series.clone(), self.rng.u32(2..20).to_string());
            let register = self.at_once(async move {
                let mut query = Query { key: Some((*key).into()), limit: Some(limit), ..Query::default() };
                let mut entries = Vec::new();
                loop {
                    let page = source.registers(&listed).page(&query).await?;
                    entries.extend(page.numbers);
                    query.after = page.next;
                    if query.after.is_none() {
                        return Ok(entries);
                    }
                }
            });
            match register {
                Ok(entries) => self.documents.audit(key, series.start.0, &entries, &mut self.oracle),
                Err(error) => self.oracle.stuck(format!("the register cannot be read: {error}")),
            }
        }
    }
}
