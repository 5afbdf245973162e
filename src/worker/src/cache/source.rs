use std::cell::{Cell, RefCell};
use std::rc::Rc;

use mintid::client::Minter;
use mintid::{Code, Error, Lease, Result};
use mintid_ledger::json;
use mintid_ledger::series::Series;
use mintid_ledger::{
    DECLARE_EVERY_MS, Definition, GrantRequest, Kind, Record, SourceHandle, lost_stripe, not_for, unknown_source,
};
use serde_json::{Map, Value};

use super::host::new_minter;
use super::series::Queues;
use crate::link::{self, Stripes};
use crate::platform::{Bindings, now_ms};

/// How long an isolate goes on believing that a source is public, paused or closed to a subject, or that it is not.
const FRESH_MS: u64 = 3_000;

pub struct CachedSource {
    pub(super) name: String,
    /// What the application's code says of it, as written and as read.
    declared: Option<(Map<String, Value>, Definition)>,
    /// `None` until the coordinator has answered.
    record: RefCell<Option<Record>>,
    read_at_ms: Cell<u64>,
    declared_at_ms: Cell<u64>,
    turn: Cell<u32>,
    pub(super) minter: Rc<RefCell<Minter>>,
    pub(super) queues: Queues,
}

impl CachedSource {
    pub(super) fn new(bindings: &Bindings, name: &str) -> Result<Self> {
        let read = |text: String| {
            let keys: Map<String, Value> = json::parse(text.as_bytes())?;
            Definition::from_keys(keys.clone()).map(|definition| (keys, definition))
        };
        let declared = bindings.declared(name).map(read).transpose();
        let declared = declared.map_err(|cause| Error::invalid(format!("the declaration of {name}: {cause}")))?;
        let (record, read_at_ms, declared_at_ms, turn) = Default::default();
        Ok(Self {
            name: name.to_owned(),
            declared,
            record,
            read_at_ms,
            declared_at_ms,
            turn,
            minter: new_minter()?,
            queues: Queues::default(),
        })
    }

    pub fn is_known(&self) -> bool {
        self.record.borrow().is_some()
    }

    pub(super) fn read_at_ms(&self) -> u64 {
        self.read_at_ms.get()
    }

    pub(super) fn is_stale(&self) -> bool {
        now_ms().abs_diff(self.read_at_ms.get()) >= FRESH_MS
    }

    pub(super) fn learn(&self, record: Record) {
        self.record.replace(Some(record));
        self.read_at_ms.set(now_ms());
    }

    /// Reads the definition as it is known, or else as it is declared.
    fn kind<T>(&self, read: impl FnOnce(&Kind) -> T) -> Option<T> {
        let record = self.record.borrow();
        let declared = self.declared.as_ref().map(|(_, definition)| &definition.kind);
        record.as_ref().map(|record| &record.kind).or(declared).map(read)
    }

    pub fn is_public(&self) -> bool {
        self.kind(Kind::is_public) == Some(true)
    }

    pub fn is_strict(&self) -> bool {
        self.kind(Kind::is_strict) == Some(true)
    }

    pub fn is_sequence(&self) -> bool {
        self.kind(|kind| matches!(kind, Kind::Sequence(_))) == Some(true)
    }

    /// The definition, if this is a series.
    pub fn series(&self) -> Result<Series> {
        let series = self.kind(|kind| match kind {
            Kind::Series(series) => Ok(series.clone()),
            other => Err(not_for(other)),
        });
        series.ok_or_else(unknown_source)?
    }

    /// The declaration, if the next call is to bring it. Each does until the coordinator has answered, and may be what
    /// creates the source. After that one does now and then, to show that this version still runs.
    fn due_declaration(&self) -> Option<&(Map<String, Value>, Definition)> {
        let is_due = || !self.is_known() || now_ms().abs_diff(self.declared_at_ms.get()) >= DECLARE_EVERY_MS;
        self.declared.as_ref().filter(|_| is_due())
    }

    fn handle(&self, bindings: &Bindings) -> SourceHandle<Stripes> {
        let Some((keys, definition)) = self.due_declaration() else { return link::source(bindings, &self.name) };
        self.declared_at_ms.set(now_ms());
        link::declared(bindings, &self.name, definition.location.clone(), keys.clone())
    }

    pub(super) async fn read(&self, bindings: &Bindings) -> Result<()> {
        match self.handle(bindings).find().await? {
            Some(record) => self.learn(record),
            // It has had storage, so its callers wait for the restore.
            None if link::is_listed(bindings, &self.name).await? => {
                return Err(Error { code: Code::Unavailable, ..lost_stripe(0) });
            }
            None => return Err(Box::pin(link::why_unlisted(bindings, &self.name)).await),
        }
        Ok(())
    }

    /// Reads the record again if it is old. If the coordinator cannot be reached, what is known still holds.
    pub(super) async fn refresh(&self, bindings: &Bindings) {
        if self.is_known() && self.is_stale() {
            // The requests that arrive meanwhile go on with what is known.
            self.read_at_ms.set(now_ms());
            self.read(bindings).await.ok();
        }
    }

    /// Checks that the source serves and that `subject` is not blocked, as far as is known.
    pub(super) fn admit(&self, subject: Option<&str>) -> Result<()> {
        self.record.borrow().as_ref().map_or(Ok(()), |record| record.admit(subject))
    }

    /// A lease from the coordinator. Stripes take turns.
    pub async fn lease(&self, bindings: &Bindings, mut asked: GrantRequest) -> Result<Lease> {
        let stripes = || self.record.borrow().as_ref().map_or(1, |record| record.kind.stripes());
        let (known_stripes, turn) = (stripes(), self.turn.get());
        self.turn.set(turn.wrapping_add(self.is_known().into()));
        // Only the first stripe reads a declaration.
        let turn = if self.due_declaration().is_some() { 0 } else { turn };
        asked.wants_record = !self.is_known() || self.is_stale();
        let (lease, record) = match self.handle(bindings).grant(known_stripes, turn, &asked).await {
            // Storage may have been lost, or stripes that this isolate has not heard of may still have numbers.
            Err(error) if self.may_be_outdated(&error) => {
                self.read(bindings).await?;
                if stripes() <= known_stripes {
                    return Err(error);
                }
                self.handle(bindings).grant(stripes(), turn, &asked).await?
            }
            granted => granted?,
        };
        // The first stripe has had the first turn.
        self.turn.set(self.turn.get().max(1));
        record.into_iter().for_each(|record| self.learn(record));
        let is_current =
            |record: &Record| !matches!(&lease, Lease::Sequence(run) if run.generation != record.generation);
        if !self.record.borrow().as_ref().is_some_and(is_current) {
            self.read(bindings).await.ok();
        }
        Ok(lease)
    }

    fn may_be_outdated(&self, error: &Error) -> bool {
        let may_have_stripes = self.is_sequence() || !self.is_known();
        error.code == Code::UnknownSource
            || (may_have_stripes && matches!(error.code, Code::Exhausted | Code::QuotaExceeded))
    }
}
