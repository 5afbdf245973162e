//! The calls that wait, in the order that they came.

use std::collections::VecDeque;

use super::backoff::Backoff;
use super::host::{Action, Goal, Key, Minted, Rejection};
use crate::{Error, NumberRequest, Run};

/// In a Worker, a call that has not polled for this long may have died with its request, and is passed over.
pub(super) const SILENCE_MS: u64 = 1_000;
/// How long past its deadline a call's outcome is kept for it to collect.
const KEPT_MS: u64 = 60_000;

#[derive(Clone, Debug)]
pub(super) struct Call {
    pub key: Key,
    /// The call that polls for it: itself, or the first of those that it has joined.
    pub scope: Key,
    /// For [`Goal::Ids`], the number still lacking.
    pub goal: Goal,
    pub began_ms: u64,
    /// The wall clock when it began.
    pub wall_ms: u64,
    pub deadline_ms: u64,
    /// When it counts as dead, unless it polls again.
    pub silent_ms: u64,
    /// How many tickets or numbers the last request asked for on its behalf.
    pub asked: u64,
    pub minted: Minted,
    pub document: Option<Box<Document>>,
}

/// What a call asks of a series. It fails and pauses by itself, so that it holds no other call up.
#[derive(Clone, Debug, Default)]
pub(super) struct Document {
    pub request: NumberRequest,
    pub backoff: Backoff,
    pub retry_ms: u64,
    pub failure: Option<Error>,
}

impl Call {
    pub fn timeout_ms(&self) -> u64 {
        self.deadline_ms - self.began_ms
    }

    pub fn lacking(&self) -> u64 {
        if let Goal::Ids(count) = self.goal { count } else { 0 }
    }

    pub fn give(&mut self, run: Run) {
        debug_assert!((1..=self.lacking()).contains(&run.count), "a call gets no more than it lacks");
        self.goal = Goal::Ids(self.lacking() - run.count);
        self.minted.runs.push(run);
    }

    /// Gives up the IDs that it has had so far.
    pub fn start_over(&mut self) {
        if let Goal::Ids(lacking) = &mut self.goal {
            *lacking += self.minted.runs.drain(..).map(|run| run.count).sum::<u64>();
        }
    }
}

#[derive(Clone, Debug)]
struct Ended {
    key: Key,
    scope: Key,
    forget_ms: u64,
    outcome: Result<Minted, Rejection>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Queue {
    /// In the order of their keys, and so of their scopes.
    waiting: VecDeque<Call>,
    ended: VecDeque<Ended>,
    /// No deadline comes before this, so a poll need not look at every call.
    next_deadline_ms: u64,
}

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn push(&mut self, call: Call) {
        self.next_deadline_ms = self.next_deadline_ms().map_or(call.deadline_ms, |next| next.min(call.deadline_ms));
        self.waiting.push_back(call);
    }

    pub fn next_deadline_ms(&self) -> Option<u64> {
        (!self.is_empty()).then_some(self.next_deadline_ms)
    }

    fn index_of(&self, key: Key) -> Option<usize> {
        self.waiting.binary_search_by_key(&key, |call| call.key).ok()
    }

    pub fn get(&mut self, key: Key) -> Option<&mut Call> {
        self.index_of(key).and_then(|index| self.waiting.get_mut(index))
    }

    pub fn all(&mut self) -> impl Iterator<Item = &mut Call> {
        self.waiting.iter_mut()
    }

    /// The calls that one poller stands for.
    pub fn in_scope(&mut self, scope: Key) -> impl Iterator<Item = &mut Call> {
        let first = self.waiting.partition_point(|call| call.scope < scope);
        self.waiting.range_mut(first..).take_while(move |call| call.scope == scope)
    }

    /// The calls that are not taken for dead, in order.
    pub fn live(&mut self, now_ms: u64) -> impl Iterator<Item = &mut Call> {
        self.all().filter(move |call| now_ms < call.silent_ms)
    }

    pub fn end(&mut self, key: Key, rejection: Option<Rejection>) {
        let Some(call) = self.index_of(key).and_then(|index| self.waiting.remove(index)) else { return };
        let outcome = rejection.map_or(Ok(call.minted), Err);
        self.ended.push_back(Ended {
            key,
            scope: call.scope,
            forget_ms: call.deadline_ms.saturating_add(KEPT_MS),
            outcome,
        });
    }

    /// Removes a call, whether it waits or has ended.
    pub fn cancel(&mut self, key: Key) {
        self.end(key, None);
        self.ended.retain(|ended| ended.key != key);
    }

    /// The calls whose time is up, each with the time that it was given.
    pub fn overdue(&mut self, now_ms: u64) -> Vec<(Key, u64)> {
        let mut overdue = Vec::new();
        if self.next_deadline_ms <= now_ms {
            self.next_deadline_ms = u64::MAX;
            for call in &self.waiting {
                if call.deadline_ms <= now_ms {
                    overdue.push((call.key, call.timeout_ms()));
                } else {
                    self.next_deadline_ms = self.next_deadline_ms.min(call.deadline_ms);
                }
            }
        }
        overdue
    }

    /// Drops the outcomes that dead calls have left behind.
    pub fn forget_dead(&mut self, now_ms: u64) {
        while self.ended.front().is_some_and(|ended| ended.forget_ms < now_ms) {
            self.ended.pop_front();
        }
    }

    /// The outcome of a call in `scope`, or of any call.
    pub fn collect(&mut self, scope: Option<Key>) -> Option<Action> {
        let index = self.ended.iter().position(|ended| scope.is_none_or(|scope| scope == ended.scope))?;
        let Ended { key, outcome, .. } = self.ended.remove(index)?;
        Some(match outcome {
            Ok(minted) => Action::Deliver(key, minted),
            Err(rejection) => Action::Reject(key, rejection),
        })
    }
}
