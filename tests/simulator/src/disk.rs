use std::collections::BTreeMap;

use mintid::{Code, Error, Result};
use mintid_ledger::series::{Register, Row};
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

    pub fn write(&mut self, write: impl FnOnce(&mut MemoryStore) -> Result<()>) -> Result<()> {
        self.edge(Event::CrashBeforeWrite)?;
        write(&mut self.rows)?;
        self.edge(Event::CrashAfterWrite)
    }
}

impl Store for Disk {
    fn set_state(&mut self, state: &State) -> Result<()> {
        self.write(|rows| rows.set_state(state))
    }

    fn set_mark(&mut self, pool: Pool, worker: u32, mark: &Mark) -> Result<()> {
        self.write(|rows| rows.set_mark(pool, worker, mark))
    }

    fn set_usage(&mut self, period_ms: u64, subject: &str, used: u64) -> Result<()> {
        self.write(|rows| rows.set_usage(period_ms, subject, used))
    }

    fn remember(&mut self, pool: Pool, entry: &Entry, extent: Extent, keep: u32) -> Result<()> {
        self.write(|rows| rows.remember(pool, entry, extent, keep))
    }

    fn register(&mut self) -> Result<&mut dyn Register> {
        Ok(self)
    }

    fn state(&mut self) -> Result<Option<State>> {
        self.rows.state()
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

    fn history(&mut self, pool: Pool, within: Option<Extent>, limit: u32) -> Result<Vec<Entry>> {
        self.rows.history(pool, within, limit)
    }
}
