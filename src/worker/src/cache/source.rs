use std::cell::{Cell, RefCell};
use std::rc::Rc;

use mintid::client::Minter;
use mintid::{Code, Error, Lease, Result};
use mintid_ledger::json;
use mintid_ledger::series::Series;
use mintid_ledger::{
    DECLARE_EVERY_MS, Definition, GrantRequest, Kind, Record, Route, SourceHandle, lost_stripe, not_for, unknown_source,
};
use serde_json::{Map, Value};

use super::host::new_minter;
use super::series::Queues;
use crate::link::{self, Forwards, Stripes};
use crate::messages::Declared;
use crate::platform::{self, Bindings, now_ms};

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
    route: Route,
    forwards: Forwards,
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
        let (record, read_at_ms, declared_at_ms, forwards) = Default::default();
        Ok(Self {
            name: name.to_owned(),
            route: Route::new(declared.as_ref().map(|(_, definition)| definition), &platform::continent()),
            declared,
            record,
            read_at_ms,
            declared_at_ms,
            forwards,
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
        self.route.learn(&record);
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

    pub fn handle(&self, bindings: &Bindings) -> SourceHandle<Stripes> {
        let home = self.declared.as_ref().and_then(|(_, definition)| definition.home());
        let mut handle = link::source_at(bindings, &self.name, home);
        handle.0.forwards = self.forwards.clone();
        handle
    }

    /// The same, bringing the declaration if that is due.
    fn declaring_handle(&self, bindings: &Bindings) -> SourceHandle<Stripes> {
        let mut handle = self.handle(bindings);
        if let Some((keys, _)) = self.due_declaration() {
            self.declared_at_ms.set(now_ms());
            let needs_journal = bindings.embedding().is_some_and(|embedding| embedding.needs_journal());
            handle.0.declared = Some(Declared { keys: keys.clone(), needs_journal });
        }
        handle
    }

    pub(super) async fn read(&self, bindings: &Bindings) -> Result<()> {
        let handle = self.declaring_handle(bindings);
        match handle.probe(&self.route, handle.0.declared.is_some(), now_ms()).await {
            Ok(record) => self.learn(record),
            Err(error) if error.code != Code::UnknownSource => return Err(error),
            // It has had storage, so its callers wait for the restore.
            Err(_) if link::is_listed(bindings, &self.name).await? => {
                return Err(Error { code: Code::Unavailable, ..lost_stripe(0) });
            }
            Err(_) => return Err(Box::pin(link::why_unlisted(bindings, &self.name)).await),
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

    /// A lease from whichever stripe grants one.
    pub async fn lease(&self, bindings: &Bindings, mut asked: GrantRequest) -> Result<Lease> {
        let members = || self.record.borrow().as_ref().map_or(vec![0], Record::members);
        let (was_known, known_members) = (self.is_known(), members());
        asked.wants_record = !was_known || self.is_stale();
        let grant = async || {
            let handle = self.declaring_handle(bindings);
            handle.grant(&self.route, &asked, handle.0.declared.is_some(), now_ms()).await
        };
        let (lease, record) = match grant().await {
            // Storage may have been lost, or stripes that this isolate has not heard of may still grant.
            Err(error) if may_be_outdated(&error, was_known) => {
                self.read(bindings).await?;
                if members().iter().all(|stripe| known_members.contains(stripe)) {
                    return Err(error);
                }
                grant().await?
            }
            granted => granted?,
        };
        record.into_iter().for_each(|record| self.learn(record));
        let is_current =
            |record: &Record| !matches!(&lease, Lease::Sequence(run) if run.generation != record.generation);
        if !self.record.borrow().as_ref().is_some_and(is_current) {
            self.read(bindings).await.ok();
        }
        Ok(lease)
    }
}

fn may_be_outdated(error: &Error, was_known: bool) -> bool {
    // A refusal says when to try again, and so shows that a stripe has answered.
    let is_first_refusal = !was_known && error.retry_after_ms.is_some();
    is_first_refusal || matches!(error.code, Code::UnknownSource | Code::Exhausted | Code::QuotaExceeded)
}
