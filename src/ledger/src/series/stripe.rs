//! What one stripe of a series does with each command.

use std::collections::BTreeMap;

use super::counter::{ADMIN, Counter, RESTORE};
use super::date::first_day;
use super::draft::{Draft, Drafted};
use super::message::{Command, Document, KeySummary, Reply};
use super::register::{Entry, Place, Register, Row, Skip};
use super::text::check_new_key;
use crate::definition::{Kind, Series};
use crate::errors::not_for;
use crate::request::Caller;
use crate::state::Record;
use crate::store::Store;
use mintid::internal::Decimal;
use mintid::{Code, Error, IssuedNumber, MAX_ID, Result};

/// Past this a draft takes no new number, so that it fits one write of the journal however long its texts are.
const MAX_DRAFT_BYTES: usize = 256 * 1024;

struct Stripe<'a, S> {
    register: Drafted<'a, S>,
    series: &'a Series,
    skips: &'a [Skip],
    now_ms: u64,
}

pub(crate) fn handle(
    store: &mut impl Store,
    draft: &mut Draft,
    record: &Record,
    series: &Series,
    command: Command,
    now_ms: u64,
) -> Result<Reply> {
    match &command {
        Command::Issue { caller, .. } => record.admit(caller.subject())?,
        // A jump would take the place of rows that are still to come.
        Command::Advance(_) => record.check_restored()?,
        _ => {}
    }
    let mut stripe = Stripe { register: Drafted { store, draft }, series, skips: &record.skips, now_ms };
    Ok(match command {
        Command::Issue { documents, caller } => Reply::Issued(stripe.issue_all(documents, &caller)?),
        Command::Advance(past) => Reply::Next(stripe.advance(&past)?.map(Decimal)),
        Command::Peek { key, period } => Reply::Next(stripe.open_counter(&key, &period)?.upcoming().map(Decimal)),
        Command::Find { key, reference } => Reply::Rows(Vec::from_iter(store.register()?.find(&key, &reference)?)),
        Command::Search { reference, limit } => Reply::Rows(store.register()?.search(&reference, limit)?),
        Command::Range { from, through: Some(through), .. } if from > through => Reply::Rows(Vec::new()),
        Command::Range { from, through, limit } => {
            Reply::Rows(store.register()?.range(&from, through.as_ref(), limit)?)
        }
        Command::Keys { from, limit } => Reply::Keys(keys(store.register()?, &from, limit)?),
        Command::Load(rows) => Reply::Conflicts(stripe.load(rows)?),
    })
}

/// Adds the rows of one of the journal's batches, as far as the register lacks them.
pub(crate) fn replay(store: &mut impl Store, record: &Record, rows: Vec<Row>, now_ms: u64) -> Result<()> {
    let Kind::Series(series) = &record.kind else { return Err(not_for(&record.kind)) };
    let mut draft = Draft::default();
    handle(store, &mut draft, record, series, Command::Load(rows), now_ms)?;
    draft.commit(store)
}

impl<S: Store> Stripe<'_, S> {
    fn counter<'k>(&mut self, key: &'k str, period: &'k str) -> Result<Counter<'k>> {
        Counter::read(&mut self.register, self.series, self.skips, key, period)
    }

    /// A counter that is about to be used. One that has no row yet must not come of a slip.
    fn open_counter<'k>(&mut self, key: &'k str, period: &'k str) -> Result<Counter<'k>> {
        let counter = self.counter(key, period)?;
        if counter.is_new {
            first_day(period)?.check_plausible("period begins on", self.now_ms)?;
            if !self.register.has_key(key)? {
                check_new_key(key)?;
            }
        }
        Ok(counter)
    }

    /// A document that is refused holds no other up. Only a failure of the storage fails them all.
    fn issue_all(&mut self, documents: Vec<Document>, caller: &Caller) -> Result<Vec<Result<IssuedNumber>>> {
        let rows = self.register.store.register()?.find_all(&documents)?;
        let stored =
            rows.iter().filter_map(|row| Some(((&*row.entry.key, row.entry.reference.as_deref()?), row))).collect();
        let issue = |document| match self.issue(document, caller, &stored) {
            Err(error) if matches!(error.code, Code::StorageFailed) => Err(error),
            result => Ok(result),
        };
        documents.into_iter().map(issue).collect()
    }

    fn issue(
        &mut self,
        Document { key, reference, date }: Document,
        caller: &Caller,
        stored: &BTreeMap<(&str, &str), &Row>,
    ) -> Result<IssuedNumber> {
        let key = key.as_str();
        // Before any check that depends on the day or the quota: a retry must get its number whatever has changed.
        if let Some(row) = stored.get(&(key, &*reference)).copied().or(self.register.draft.find(key, &reference)) {
            return Ok(row.entry.clone().into_number(true));
        }
        if self.register.draft.bytes() > MAX_DRAFT_BYTES {
            return Err(Error::new(Code::Unavailable, "this write is full; ask again").retry_after(0));
        }
        date.check_plausible("date is", self.now_ms)?;
        self.series.format.check_date(date, self.series.reset)?;
        let period = self.series.reset.period_of(date);
        let mut counter = self.open_counter(key, &period)?;
        let exhausted = || Error::new(Code::Exhausted, format!("this key has reached the last number, {MAX_ID}"));
        let n = counter.upcoming().ok_or_else(exhausted)?;
        if let Some(subject) = caller.subject() {
            self.charge(subject)?;
        }

        let register = &mut self.register;
        counter.catch_up(register, self.now_ms);
        let entry = Entry {
            text: Some(self.series.format.write(n, key, date)),
            reference: Some(reference),
            ..counter.entry(n, caller.subject().unwrap_or(ADMIN), self.now_ms)
        };
        counter.append(register, entry.clone());
        Ok(entry.into_number(false))
    }

    /// Counts one entry against a subject's quota. Keys are rows of the register too, so this bounds them as well.
    fn charge(&mut self, subject: &str) -> Result<()> {
        let (quota, length_ms) = (self.series.number_quota(), self.series.quota.period_ms);
        let period_ms = self.now_ms - self.now_ms % length_ms;
        let used = self.register.usage(period_ms, subject)?;
        if used >= quota {
            let message =
                format!("this subject has had its {quota} numbers for the period; wait, or raise quota.numbers");
            return Err(Error::new(Code::QuotaExceeded, message).retry_after(period_ms + length_ms - self.now_ms));
        }
        self.register.set_usage(period_ms, subject, used + 1);
        Ok(())
    }

    fn advance(&mut self, past: &Place) -> Result<Option<u64>> {
        let mut counter = self.open_counter(&past.key, &past.period)?;
        if counter.upcoming().is_some_and(|n| n <= past.n.0) {
            let register = &mut self.register;
            counter.catch_up(register, self.now_ms);
            counter.jump(register, past.n.0, ADMIN, self.now_ms);
        }
        Ok(counter.upcoming())
    }

    /// Only ever appends, so loading the same rows again changes nothing, and no counter falls. Returns how many
    /// rows were in conflict.
    fn load(&mut self, rows: Vec<Row>) -> Result<u64> {
        let mut conflicts = 0;
        for Row { entry, skips } in rows {
            let place = entry.place();
            let mut counter = self.counter(&place.key, &place.period)?;
            let register = &mut self.register;
            let holder = entry.reference.as_ref().map(|reference| register.find(&place.key, reference));
            match holder.transpose()?.flatten() {
                Some(row) if row.entry.place() == place => {}
                None if place.n.0 >= counter.next => {
                    // What lies between was issued, and is not among these rows.
                    let first = entry.skipped_from.unwrap_or(entry.n).0.clamp(counter.next, place.n.0);
                    if first > counter.next {
                        counter.jump(register, first - 1, RESTORE, self.now_ms);
                    }
                    counter.resume_from(skips);
                    counter.append(
                        register,
                        Entry { skipped_from: entry.skipped_from.and(Some(Decimal(first))), ..entry },
                    );
                }
                None if entry.reference.is_none() => {}
                _ => {
                    counter.jump(register, place.n.0, RESTORE, self.now_ms);
                    conflicts += 1;
                }
            }
        }
        Ok(conflicts)
    }
}

/// Each counter in order, until there are over `limit` and of more than one key. Two lookups for each.
fn keys(register: &mut dyn Register, from: &str, limit: u32) -> Result<Vec<KeySummary>> {
    let (mut keys, mut from) = (Vec::<KeySummary>::new(), Place::new(from, "", 0));
    while (keys.len() <= limit as usize || keys[0].key == from.key)
        && let Some(first) = register.range(&from, None, 1)?.pop()
    {
        let last = register.last(&first.entry.key, &first.entry.period)?;
        let Entry { key, period, n, at_ms, .. } = last.unwrap_or(first).entry;
        from = Place::end_of_period(&key, &period);
        keys.push(KeySummary { key, period, last: n, at_ms });
    }
    Ok(keys)
}
