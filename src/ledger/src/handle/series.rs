//! What is done to a series as a whole.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::link::{Link, SourceHandle};
use crate::definition::Series;
use crate::errors::{interrupted, lost_stripe};
use crate::message as ledger;
use crate::recovery::rows::Rows;
use crate::request::Caller;
use crate::series::query::{self, Advance, Jump, KeyPage, KeyQuery, MAX_PAGE, Page, Query};
use crate::series::text::{given, normalize};
use crate::series::{Command, Document, Place, Reply, Row};
use crate::series::{Date, Reset};
use mintid::internal::Decimal;
use mintid::{Code, Error, IssuedNumber, NumberRequest, Result};

const KEYS_IN_A_PAGE: u32 = 100;
const ROWS_IN_A_PAGE: u32 = 500;
/// A restore must be able to send a page back in one request, however long its texts are.
const BYTES_IN_A_PAGE: usize = 1 << 20;

/// The registers of one series, one in each stripe. Every operation may be cut off and run again.
#[derive(Debug)]
pub struct Registers<'a, L> {
    source: &'a SourceHandle<L>,
    series: &'a Series,
}

impl<L: Link> SourceHandle<L> {
    /// The registers of this source, which is `series`. An old copy of that will do: what is read from it cannot change.
    pub fn registers<'a>(&'a self, series: &'a Series) -> Registers<'a, L> {
        Registers { source: self, series }
    }
}

/// Takes the expected kind of reply from a stripe.
macro_rules! ask {
    ($registers:expr, $stripe:expr, $command:expr => $kind:path) => {
        match $registers.source.0.call($stripe, ledger::Command::Series($command)).await? {
            ledger::Reply::Series($kind(answer)) => answer,
            _ => return Err($registers.not_open($stripe).await),
        }
    };
}

impl<L: Link> Registers<'_, L> {
    /// Why a stripe does not serve. No other stripe can stand in, since only this one knows its keys.
    async fn not_open(&self, stripe: u32) -> Error {
        let is_empty = async || self.source.0.call(stripe, ledger::Command::Read).await == Ok(ledger::Reply::Stale);
        match self.source.record().await {
            Ok(record) if !record.unconfirmed && is_empty().await => lost_stripe(stripe),
            Ok(_) => {
                Error::new(Code::Unavailable, "the series is not open yet; if defining it was cut off, define it again")
            }
            Err(error) => error,
        }
    }

    fn locate(&self, key: Option<&str>) -> Result<(String, u32)> {
        let key = normalize("key", key.unwrap_or_default())?;
        let stripe = self.series.stripe_of(&key);
        Ok((key, stripe))
    }

    /// The stripe for a request, and what it is to number there. `today` is the date in the series' time zone.
    fn document(&self, request: &NumberRequest, today: Date) -> Result<(u32, Document)> {
        let (key, reference) = (given("key", request.key.as_deref())?, given("ref", request.reference.as_deref())?);
        Error::require(!reference.is_empty(), "a request for a number needs a ref")?;
        let date = request.date.as_deref().map_or(Ok(today), str::parse)?;
        Ok((self.series.stripe_of(&key), Document { key, reference, date }))
    }

    /// The number for each request, which must have a ref, or why it has none. Each stripe is called once.
    pub async fn issue(&self, requests: &[NumberRequest], caller: &Caller, today: Date) -> Vec<Result<IssuedNumber>> {
        let mut by_stripe = BTreeMap::<u32, Vec<Document>>::new();
        let mut assign = |(stripe, document)| {
            by_stripe.entry(stripe).or_default().push(document);
            stripe
        };
        let stripes: Vec<_> = requests.iter().map(|request| self.document(request, today).map(&mut assign)).collect();
        let call = async |(stripe, documents)| {
            (stripe, self.issue_at(stripe, documents, caller.clone()).await.map(Vec::into_iter))
        };
        let mut answers = BTreeMap::from_iter(join_all(by_stripe.into_iter().map(call)).await);
        let mut answer = |stripe| match answers.get_mut(&stripe) {
            Some(Ok(numbers)) => numbers.next(),
            Some(Err(error)) => Some(Err(error.clone())),
            None => None,
        };
        stripes.into_iter().map(|stripe| answer(stripe?).ok_or_else(interrupted)?).collect()
    }

    async fn issue_at(
        &self,
        stripe: u32,
        documents: Vec<Document>,
        caller: Caller,
    ) -> Result<Vec<Result<IssuedNumber>>> {
        Ok(ask!(self, stripe, Command::Issue { documents, caller } => Reply::Issued))
    }

    /// What `advance` would do. It changes nothing.
    pub async fn plan_advance(&self, advance: &Advance, today: Date) -> Result<Jump> {
        let (key, stripe) = self.locate(Some(&given("key", advance.key.as_deref())?))?;
        let reset = self.series.reset;
        let period = advance.period.as_deref().map_or(Ok(reset.period_of(today)), |text| reset.parse_period(text))?;
        let before = ask!(self, stripe, Command::Peek { key: key.clone(), period: period.clone() } => Reply::Next);
        let after = before.map(|n| n.max(Decimal(advance.past.0 + 1))).filter(|n| n.0 <= mintid::MAX_ID);
        Ok(Jump { key, period, before, after })
    }

    /// Makes one counter go on above `past`, and records the jump.
    pub async fn advance(&self, advance: &Advance, today: Date) -> Result<Jump> {
        let jump = self.plan_advance(advance, today).await?;
        let (stripe, past) = (self.series.stripe_of(&jump.key), Place::new(&jump.key, &jump.period, advance.past.0));
        Ok(Jump { after: ask!(self, stripe, Command::Advance(past) => Reply::Next), ..jump })
    }

    /// A page of one key's register.
    pub async fn page(&self, query: &Query) -> Result<Page> {
        let (key, stripe) = self.locate(query.key.as_deref())?;
        let reset = self.series.reset;
        let period = query.period.as_deref().or((reset == Reset::Never).then_some(""));
        let period = period.map(|period| reset.parse_period(period)).transpose()?;
        let (from, through) = query::span(&key, period.as_deref(), query.after.as_deref(), reset)?;
        let limit = query::parse_limit(query.limit.as_deref(), MAX_PAGE)?;
        let command = match &query.reference {
            Some(reference) => Command::Find { key, reference: normalize("ref", reference)? },
            // One more than the page shows whether another follows.
            None => Command::Range { from: from.clone(), through: Some(through.clone()), limit: limit + 1 },
        };
        let entries = ask!(self, stripe, command => Reply::Rows).into_iter().map(|row| row.entry);
        let mut numbers: Vec<_> = entries.filter(|entry| (&from..=&through).contains(&&entry.place())).collect();
        let has_more = numbers.len() > limit as usize;
        numbers.truncate(limit as usize);
        let next = numbers.last().filter(|_| has_more).map(|last| query::cursor(last, period.is_some()));
        Ok(Page { numbers, next })
    }

    /// The entries that have the query's ref, under whichever keys.
    pub async fn search(&self, query: &Query) -> Result<Page> {
        let Query { reference: Some(reference), key: None, period: None, after: None, limit } = query else {
            return Err(Error::invalid("anyKey goes with ref, and with no key, period or after"));
        };
        let (reference, limit) = (normalize("ref", reference)?, query::parse_limit(limit.as_deref(), MAX_PAGE)?);
        let mut numbers = Vec::new();
        for stripe in 0..self.series.stripes {
            let rows = ask!(self, stripe, Command::Search { reference: reference.clone(), limit } => Reply::Rows);
            numbers.extend(rows.into_iter().map(|row| row.entry));
        }
        numbers.sort_by(|one, other| one.key.cmp(&other.key));
        numbers.truncate(limit as usize);
        Ok(Page { numbers, next: None })
    }

    /// A page of counters: each period of each key. It ends between two keys.
    pub async fn keys(&self, query: &KeyQuery) -> Result<KeyPage> {
        let from = normalize("from", query.from.as_deref().unwrap_or_default())?;
        let limit = query::parse_limit(query.limit.as_deref(), KEYS_IN_A_PAGE)?;
        let mut keys = Vec::new();
        for stripe in 0..self.series.stripes {
            keys.extend(ask!(self, stripe, Command::Keys { from: from.clone(), limit } => Reply::Keys));
        }
        keys.sort_by(|one, other| one.key.cmp(&other.key));
        // A key with more periods than the limit has a page to itself.
        let beyond = keys.iter().skip(limit as usize).find(|beyond| beyond.key != keys[0].key);
        let next = beyond.map(|beyond| beyond.key.clone());
        keys.retain(|counter| next.as_ref().is_none_or(|next| counter.key < *next));
        Ok(KeyPage { keys, next })
    }

    /// A page of all the registers' rows, stripe by stripe. Rows are only ever appended, so a backup that is taken while
    /// the series serves holds the start of each counter's register, with no holes.
    pub(super) async fn export(&self, from: Option<&str>) -> Result<Rows> {
        let cursor = from.map_or(Some(Default::default()), |text| serde_json::from_str::<(u32, Place)>(text).ok());
        let cursor = cursor.filter(|(stripe, _)| *stripe < self.series.stripes);
        let (stripe, from) = cursor.ok_or_else(|| Error::invalid("from must be the next of a page"))?;
        let survey =
            ask!(self, stripe, Command::Range { from, through: None, limit: ROWS_IN_A_PAGE + 1 } => Reply::Rows);
        let (mut rows, mut bytes) = (Vec::new(), 0);
        for row in survey {
            if rows.len() == ROWS_IN_A_PAGE as usize || bytes > BYTES_IN_A_PAGE {
                return Ok(Rows { rows, next: Some(json!((stripe, row.entry.place())).to_string()) });
            }
            let row = json!(row);
            bytes += row.to_string().len();
            rows.push(row);
        }
        Ok(Rows {
            rows,
            next: (stripe + 1 < self.series.stripes).then(|| json!((stripe + 1, Place::default())).to_string()),
        })
    }

    /// Adds the rows that the registers lack, from a backup. Each counter's rows must come in order. Returns
    /// how many of them the registers contradict.
    pub(super) async fn import(&self, rows: Vec<Value>) -> Result<u64> {
        let mut by_stripe = BTreeMap::<u32, Vec<Row>>::new();
        for row in rows {
            let row: Row = serde_json::from_value(row).map_err(|cause| Error::invalid(format!("rows: {cause}")))?;
            let (key, stripe) = self.locate(Some(&row.entry.key))?;
            let fits = key == row.entry.key && self.series.reset.parse_period(&row.entry.period)? == row.entry.period;
            Error::require(fits, "rows: a key or a period is not one that this series wrote")?;
            by_stripe.entry(stripe).or_default().push(row);
        }
        let mut conflicts = 0;
        for (stripe, rows) in by_stripe {
            conflicts += ask!(self, stripe, Command::Load(rows) => Reply::Conflicts);
        }
        Ok(conflicts)
    }
}
