use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use mintid::{Code, Error, Result};
use mintid_ledger::journal::Receipt;
use mintid_ledger::series::{Place, Register, Row};
use mintid_ledger::{Entry, Extent, Mark, MemoryStore, Pool, State, Store};

use crate::Event;

/// For [`Bug::CounterApart`](crate::Bug::CounterApart): a counter for each key and period, beside the register.
pub type Counters = BTreeMap<(String, String), Row>;

/// A store whose process can die at any write. Earlier writes of the same command stay, which is harsher than a
/// Durable Object, where they commit together.
#[derive(Debug, Default)]
pub struct Disk {
    pub rows: MemoryStore,
    /// The process dies when this many edges of writes have passed. Each write has two: before it and after it.
    pub fuse: Option<u32>,
    pub crash: Option<Event>,
    pub counters: Option<Counters>,
}

impl Disk {
    fn edge(&mut self, crash: Event) -> Result<()> {
        if self.fuse == Some(0) {
            self.crash.get_or_insert(crash);
            return Err(Error::new(Code::Unavailable, "the coordinator crashed"));
        }
        self.fuse = self.fuse.map(|edges| edges - 1);
        Ok(())
    }

    fn write(&mut self, write: impl FnOnce(&mut MemoryStore) -> Result<()>) -> Result<()> {
        self.edge(Event::CrashBeforeWrite)?;
        write(&mut self.rows)?;
        self.edge(Event::CrashAfterWrite)
    }
}

impl Store for Disk {
    fn set_state(&mut self, state: &State) -> Result<()> {
        self.write(|rows| rows.set_state(state))
    }

    fn set_receipt(&mut self, receipt: Option<&Receipt>) -> Result<()> {
        self.edge(Event::CrashBeforeReceipt)?;
        self.rows.set_receipt(receipt)?;
        self.edge(Event::CrashAfterWrite)
    }

    fn raise_marks(&mut self, pool: Pool, first: u32, last: u32, until_ms: u64) -> Result<()> {
        self.write(|rows| rows.raise_marks(pool, first, last, until_ms))
    }

    fn regroup(&mut self, pools: &[RangeInclusive<u64>; 2]) -> Result<()> {
        self.write(|rows| rows.regroup(pools))
    }

    fn set_mark(&mut self, pool: Pool, worker: u32, mark: &Mark) -> Result<()> {
        self.write(|rows| rows.set_mark(pool, worker, mark))
    }

    fn set_usage(&mut self, period_ms: u64, subject: &str, used: u64) -> Result<()> {
        self.write(|rows| rows.set_usage(period_ms, subject, used))
    }

    /// Nothing is decided from the history, so it is not kept.
    fn remember(&mut self, _: Pool, _: &Entry, _: Extent, _: u32) -> Result<()> {
        self.write(|_| Ok(()))
    }

    fn register(&mut self) -> Result<&mut dyn Register> {
        Ok(self)
    }

    fn state(&mut self) -> Result<Option<State>> {
        self.rows.state()
    }

    fn receipt(&mut self) -> Result<Option<Receipt>> {
        self.rows.receipt()
    }

    fn mark(&mut self, worker: u32) -> Result<Option<Mark>> {
        self.rows.mark(worker)
    }

    fn marks(&mut self, first: u32, last: u32, limit: u32) -> Result<Vec<(u32, Mark)>> {
        self.rows.marks(first, last, limit)
    }

    fn highest_marks(&mut self, pool: Pool, after_ms: u64, through_ms: u64, limit: u32) -> Result<Vec<(u32, Mark)>> {
        self.rows.highest_marks(pool, after_ms, through_ms, limit)
    }

    fn lowest_mark(&mut self, pool: Pool) -> Result<Option<(u32, Mark)>> {
        self.rows.lowest_mark(pool)
    }

    fn count_marks(&mut self, pool: Pool, after_ms: u64, through_ms: u64) -> Result<u64> {
        self.rows.count_marks(pool, after_ms, through_ms)
    }

    fn subject_marks(
        &mut self,
        pool: Pool,
        subject: &str,
        after_ms: u64,
        through_ms: u64,
    ) -> Result<(u64, Option<u64>)> {
        self.rows.subject_marks(pool, subject, after_ms, through_ms)
    }

    fn usage(&mut self, period_ms: u64, subject: &str) -> Result<u64> {
        self.rows.usage(period_ms, subject)
    }

    fn count_history(&mut self) -> Result<u64> {
        self.rows.count_history()
    }

    fn history(&mut self, pool: Pool, within: Option<Extent>, limit: u32) -> Result<Vec<Entry>> {
        self.rows.history(pool, within, limit)
    }
}

impl Register for Disk {
    fn append(&mut self, row: &Row) -> Result<()> {
        if self.counters.is_some() {
            self.write(|_| Ok(()))?;
            let counter = (row.entry.key.clone(), row.entry.period.clone());
            self.counters.get_or_insert_default().insert(counter, row.clone());
        }
        self.edge(Event::CrashBeforeEntry)?;
        self.rows.register()?.append(row)?;
        self.edge(Event::CrashAfterWrite)
    }

    fn last(&mut self, key: &str, period: &str) -> Result<Option<Row>> {
        let counted = self.counters.as_ref().and_then(|all| all.get(&(key.into(), period.into())));
        Ok(counted.cloned().or(self.rows.register()?.last(key, period)?))
    }

    fn find(&mut self, key: &str, reference: &str) -> Result<Option<Row>> {
        self.rows.register()?.find(key, reference)
    }

    fn search(&mut self, reference: &str, limit: u32) -> Result<Vec<Row>> {
        self.rows.register()?.search(reference, limit)
    }

    fn range(&mut self, from: &Place, through: Option<&Place>, limit: u32) -> Result<Vec<Row>> {
        self.rows.register()?.range(from, through, limit)
    }

    fn bytes(&mut self) -> Result<u64> {
        self.rows.register()?.bytes()
    }
}
