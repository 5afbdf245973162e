use std::cell::{Cell, RefCell, RefMut};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::RangeInclusive;

use super::entry::{Entry, Extent};
use super::journal::Receipt;
use super::state::State;
use super::store::{Mark, Store};
use crate::definition::Pool;
use crate::series::register::{MemoryRegister, Register};
use crate::{Command, Ledger, Link, Reply};
use mintid::Result;

/// All of a source's stripes in memory, for plans and tests. It answers every call at once.
#[derive(Debug, Default)]
pub struct MemoryLink {
    ledgers: RefCell<BTreeMap<u32, Ledger<MemoryStore>>>,
    /// What the stripes' clocks read.
    pub now_ms: Cell<u64>,
}

impl MemoryLink {
    /// Empty stripes, at this time.
    pub fn at(now_ms: u64) -> Self {
        Self { now_ms: now_ms.into(), ..Self::default() }
    }

    /// One stripe.
    pub fn ledger(&self, stripe: u32) -> RefMut<'_, Ledger<MemoryStore>> {
        RefMut::map(self.ledgers.borrow_mut(), |all| {
            all.entry(stripe).or_insert_with(|| Ledger::new(MemoryStore::default()))
        })
    }
}

impl Link for MemoryLink {
    async fn call(&self, stripe: u32, command: Command) -> Result<Reply> {
        self.ledger(stripe).handle(stripe, command, self.now_ms.get())
    }
}

/// A store that lasts as long as the value does, for tests and simulations. A clone is a backup.
#[derive(Clone, Debug, Default)]
pub struct MemoryStore {
    state: Option<State>,
    receipt: Option<Receipt>,
    marks: BTreeMap<u32, Mark>,
    workers_by_mark: [BTreeSet<(u64, u32)>; 2],
    usage: BTreeMap<(u64, String), u64>,
    history: [VecDeque<(Entry, Extent)>; 2],
    remembered: u64,
    register: MemoryRegister,
}

impl MemoryStore {
    fn marks_within(&self, pool: Pool, after_ms: u64, through_ms: u64) -> impl DoubleEndedIterator<Item = (u64, u32)> {
        self.workers_by_mark[pool as usize].range((after_ms + 1, 0)..(through_ms.max(after_ms) + 1, 0)).copied()
    }
}

impl Store for MemoryStore {
    fn state(&mut self) -> Result<Option<State>> {
        Ok(self.state.clone())
    }

    fn set_state(&mut self, state: &State) -> Result<()> {
        self.state = Some(state.clone());
        Ok(())
    }

    fn receipt(&mut self) -> Result<Option<Receipt>> {
        Ok(self.receipt.clone())
    }

    fn set_receipt(&mut self, receipt: Option<&Receipt>) -> Result<()> {
        self.receipt = receipt.cloned();
        Ok(())
    }

    fn raise_marks(&mut self, pool: Pool, first: u32, last: u32, until_ms: u64) -> Result<()> {
        for worker in first..=last {
            if self.marks.get(&worker).is_none_or(|mark| mark.until_ms < until_ms) {
                self.set_mark(pool, worker, &Mark { until_ms, subject: None, is_jump: true })?;
            }
        }
        Ok(())
    }

    fn regroup(&mut self, pools: &[RangeInclusive<u64>; 2]) -> Result<()> {
        self.workers_by_mark = pools.each_ref().map(|pool| {
            let marks = self.marks.iter().filter(|(worker, _)| pool.contains(&u64::from(**worker)));
            marks.map(|(worker, mark)| (mark.until_ms, *worker)).collect()
        });
        Ok(())
    }

    fn mark(&mut self, worker: u32) -> Result<Option<Mark>> {
        Ok(self.marks.get(&worker).cloned())
    }

    fn set_mark(&mut self, pool: Pool, worker: u32, mark: &Mark) -> Result<()> {
        let index = &mut self.workers_by_mark[pool as usize];
        if let Some(old) = self.marks.insert(worker, mark.clone()) {
            index.remove(&(old.until_ms, worker));
        }
        index.insert((mark.until_ms, worker));
        Ok(())
    }

    fn marks(&mut self, first: u32, last: u32, limit: u32) -> Result<Vec<(u32, Mark)>> {
        Ok(self
            .marks
            .range(first..)
            .take_while(|(worker, _)| **worker <= last)
            .take(limit as usize)
            .map(|(worker, mark)| (*worker, mark.clone()))
            .collect())
    }

    fn lowest_mark(&mut self, pool: Pool) -> Result<Option<(u32, Mark)>> {
        Ok(self.workers_by_mark[pool as usize].first().map(|(_, worker)| (*worker, self.marks[worker].clone())))
    }

    fn count_marks(&mut self, pool: Pool, after_ms: u64, through_ms: u64) -> Result<u64> {
        Ok(self.marks_within(pool, after_ms, through_ms).count() as u64)
    }

    fn highest_marks(&mut self, pool: Pool, after_ms: u64, through_ms: u64, limit: u32) -> Result<Vec<(u32, Mark)>> {
        let highest = self.marks_within(pool, after_ms, through_ms).rev().take(limit as usize);
        Ok(highest.map(|(_, worker)| (worker, self.marks[&worker].clone())).collect())
    }

    fn subject_marks(
        &mut self,
        pool: Pool,
        subject: &str,
        after_ms: u64,
        through_ms: u64,
    ) -> Result<(u64, Option<u64>)> {
        let is_held = |(_, worker): &(u64, u32)| self.marks[worker].subject.as_deref() == Some(subject);
        let held = || self.marks_within(pool, after_ms, through_ms).filter(is_held);
        Ok((held().count() as u64, held().next().map(|(until_ms, _)| until_ms)))
    }

    fn usage(&mut self, period_ms: u64, subject: &str) -> Result<u64> {
        Ok(self.usage.get(&(period_ms, subject.to_owned())).copied().unwrap_or(0))
    }

    fn set_usage(&mut self, period_ms: u64, subject: &str, used: u64) -> Result<()> {
        self.usage = self.usage.split_off(&(period_ms, String::new()));
        self.usage.insert((period_ms, subject.to_owned()), used);
        Ok(())
    }

    fn register(&mut self) -> Result<&mut dyn Register> {
        Ok(&mut self.register)
    }

    fn remember(&mut self, pool: Pool, entry: &Entry, extent: Extent, keep: u32) -> Result<()> {
        let history = &mut self.history[pool as usize];
        history.push_front((entry.clone(), extent));
        history.truncate(keep as usize);
        self.remembered += 1;
        Ok(())
    }

    fn count_history(&mut self) -> Result<u64> {
        Ok(self.remembered)
    }

    fn history(&mut self, pool: Pool, within: Option<Extent>, limit: u32) -> Result<Vec<Entry>> {
        let covers = |outer: &Extent| {
            within
                .is_none_or(|inner| outer.worker == inner.worker && outer.low <= inner.low && inner.high <= outer.high)
        };
        let found = self.history[pool as usize].iter().filter(|(_, extent)| covers(extent));
        Ok(found.take(limit as usize).map(|(entry, _)| entry.clone()).collect())
    }
}
