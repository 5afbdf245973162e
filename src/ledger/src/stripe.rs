//! One stripe's answer to each command.

use super::errors::{not_for, unknown_source};
use super::journal::ceiling::Limit;
use super::message::{Command, Reply};
use super::recovery::rows;
use super::request::{Caller, GrantRequest};
use super::series::Draft;
use super::snowflake::{self, Occupancy, spans};
use super::state::{PoolState, Record, State, Tally};
use super::status::Report;
use super::store::{Store, replace_state};
use super::{history, sequence, series};
use crate::definition::{Definition, Kind, Pool};
use mintid::{Lease, Result};

/// One stripe of one source.
#[derive(Debug)]
pub struct Ledger<S> {
    store: S,
    occupancy: Occupancy,
}

/// What a journal adds to a command. By default, nothing.
#[derive(Debug, Default)]
pub(crate) struct Journaling {
    pub limit: Limit,
    /// Where a series' rows go, in place of its register.
    pub draft: Option<Draft>,
}

impl Journaling {
    pub fn drafting() -> Self {
        Self { draft: Some(Draft::default()), ..Self::default() }
    }
}

impl<S: Store> Ledger<S> {
    /// A ledger that goes on from whatever `store` holds.
    pub fn new(store: S) -> Self {
        Self { store, occupancy: Occupancy::default() }
    }

    /// The store.
    pub fn store(&mut self) -> &mut S {
        &mut self.store
    }

    /// Notes that marks have been raised behind its back.
    pub(crate) fn forget_occupancy(&mut self) {
        self.occupancy = Occupancy::default();
    }

    /// The state. Nobody sees it before the store has the marks that go with it.
    pub(crate) fn state(&mut self, stripe: u32) -> Result<Option<State>> {
        let mut state = self.store.state()?;
        if let Some(state) = state.as_mut().filter(|state| state.lacks_marks) {
            if let Some(source) = state.record.snowflake_of(stripe) {
                snowflake::take_in_marks(&mut self.store, &source, &state.record.workers)?;
            }
            self.forget_occupancy();
            (state.lacks_marks, state.pools) = (false, state.pools.map(|pool| PoolState { marked: 0, ..pool }));
            self.store.set_state(state)?;
        }
        Ok(state)
    }

    /// What a stripe that grants no more hands to the next generation. Offline worker IDs never leave stripe 0.
    fn last_tally(&mut self, stripe: u32, state: &State, now_ms: u64) -> Result<Tally> {
        let mut tally = state.tally(stripe);
        tally.counter.sealed = true;
        if let Some(source) = state.record.snowflake_of(stripe) {
            tally.workers = spans::of_marks(&mut self.store, source.pool(Pool::Online), now_ms)?;
        }
        Ok(tally)
    }

    /// Answers a command, with no journal. `stripe` says which stripe this ledger is, and is the same in every call.
    pub fn handle(&mut self, stripe: u32, command: Command, now_ms: u64) -> Result<Reply> {
        self.handle_within(stripe, command, now_ms, &mut Journaling::default())
    }

    pub(crate) fn handle_within(
        &mut self,
        stripe: u32,
        command: Command,
        now_ms: u64,
        journaling: &mut Journaling,
    ) -> Result<Reply> {
        match (command, self.state(stripe)?) {
            (Command::Define { definition, revision }, state) if stripe == 0 => {
                self.define(definition, revision, state, now_ms)
            }
            (Command::Follow { record, .. }, None) if record.followers().contains(&stripe) && !record.unconfirmed => {
                Ok(Reply::Lost)
            }
            (Command::Follow { record, seal_by_force }, state) if stripe > 0 => {
                self.follow(stripe, *record, state, seal_by_force, now_ms)
            }
            (Command::Sync | Command::Close, state) => {
                Ok(state.map_or(Reply::Stale, |state| Reply::Record(state.record)))
            }
            (Command::Inspect | Command::Preview, state) => {
                Ok(state.map_or(Reply::Stale, |state| Reply::State(state.into())))
            }
            (Command::Reopen(reopening), old) if stripe == 0 => {
                let own = old.as_ref().map(|old| self.last_tally(0, old, now_ms)).transpose()?;
                let Some(state) = reopening.apply(old.as_ref(), own, now_ms) else { return Ok(Reply::Stale) };
                replace_state(&mut self.store, old.as_ref(), &state)?;
                Ok(Reply::Record(state.record))
            }
            (command, Some(state)) => self.serve(stripe, command, state, now_ms, journaling),
            (_, None) if stripe == 0 => Err(unknown_source()),
            (_, None) => Ok(Reply::Stale),
        }
    }

    fn define(&mut self, new: Definition, revision: Option<u32>, old: Option<State>, now_ms: u64) -> Result<Reply> {
        if revision.is_some() && revision != old.as_ref().map(|old| old.record.revision) {
            return Ok(Reply::Stale);
        }
        let home = new.home();
        let kind = new.kind.settle(old.as_ref().map(|old| &old.record.kind), now_ms)?;
        kind.check_parts(old.as_ref().map_or(home, |old| old.record.location))?;
        let Some(old) = old else {
            kind.check_new(now_ms)?;
            let record = Record::new(Definition::new(kind, new.blocked, home));
            self.store.set_state(&State::opening(record.clone(), 0, None))?;
            return Ok(Reply::Created(record));
        };
        sequence::check_max(&old.record.kind, &kind, old.counter.mark)?;
        let blocked = new.blocked.unwrap_or_else(|| old.record.blocked.clone());
        let mut record =
            Record { kind: kind.divided_as(&old.record.kind), blocked, retired: false, ..old.record.clone() };
        record.revision += u32::from(record != old.record);
        replace_state(&mut self.store, Some(&old), &State { record: record.clone(), ..old.clone() })?;
        Ok(if old.record.retired { Reply::Created(record) } else { Reply::Record(record) })
    }

    /// Takes in stripe 0's record, and seals if `seal_by_force` is given. Only a newer generation unseals.
    fn follow(
        &mut self,
        stripe: u32,
        record: Record,
        old: Option<State>,
        seal_by_force: Option<bool>,
        now_ms: u64,
    ) -> Result<Reply> {
        let generation = record.generation;
        let is_member = record.members().contains(&stripe);
        let mut state = match old.clone() {
            Some(state) if !is_member || state.record.age() > record.age() => state,
            Some(state) if state.record.generation == generation => state.under(record),
            _ if is_member => State::opening(record, stripe, old.as_ref()),
            _ => return Ok(Reply::Stale),
        };
        state.counter.raise(state.record.opening_of(stripe).mark);
        if state.record.generation > generation && seal_by_force != Some(true) {
            return Ok(Reply::Stale);
        }
        // A series has no mark to hold still, and a late seal would stop keys that no other stripe can serve.
        state.counter.sealed |= seal_by_force.is_some() && !matches!(state.record.kind, Kind::Series(_));
        replace_state(&mut self.store, old.as_ref(), &state)?;
        match self.state(stripe)? {
            Some(state) if state.counter.sealed => self.last_tally(stripe, &state, now_ms).map(Reply::Tally),
            _ => Ok(Reply::Tally(state.tally(stripe))),
        }
    }

    fn grant(
        &mut self,
        stripe: u32,
        asked: GrantRequest,
        state: &State,
        limit: &mut Limit,
        now_ms: u64,
    ) -> Result<Reply> {
        let asked =
            if state.record.kind.is_strict() && !asked.request.backfill { asked.for_strict_source() } else { asked };
        state.record.admit(asked.caller.subject())?;
        let (store, kind) = (&mut self.store, &state.record.kind);
        // Every region that is asked would grant, and all but one of the leases would be lost.
        if asked.is_raced && !kind.regions().is_empty() && !asked.is_small(kind) {
            return Ok(Reply::Record(state.record.clone()));
        }
        let lease = match kind {
            Kind::Snowflake(source) => {
                let source = source.part(state.record.part(stripe));
                let window = if asked.request.backfill {
                    self.occupancy = Occupancy::default();
                    snowflake::backfill(store, state, &source, &asked, limit, now_ms)
                } else {
                    snowflake::grant(store, &mut self.occupancy, state, &source, &asked, limit, now_ms)
                };
                Lease::Snowflake { layout: source.layout, window: window?, now_ms }
            }
            other if asked.request.backfill => return Err(not_for(other)),
            Kind::Sequence(source) => {
                Lease::Sequence(sequence::grant(store, state, source, stripe, &asked, limit, now_ms)?)
            }
            series @ Kind::Series(_) => return Err(not_for(series)),
        };
        // A ticket is no lease: nobody holds it, and its row would double the cost.
        if asked.caller != Caller::Tickets {
            history::remember(store, &lease, &asked, now_ms)?;
        }
        Ok(Reply::Lease(lease, asked.wants_record.then(|| state.record.clone().into())))
    }

    fn serve(
        &mut self,
        stripe: u32,
        command: Command,
        old: State,
        now_ms: u64,
        journaling: &mut Journaling,
    ) -> Result<Reply> {
        let store = &mut self.store;
        match (command, &old.record.kind) {
            (Command::Grant(_) | Command::Series(_) | Command::Probe, _) if !old.tally(stripe).serves() => {
                Ok(Reply::Stale)
            }
            (Command::Grant(asked), _) => self.grant(stripe, asked, &old, &mut journaling.limit, now_ms),
            (Command::Read | Command::Probe, _) => Ok(Reply::Record(old.record)),
            (Command::Series(command), Kind::Series(source)) => {
                let mut own = Draft::default();
                let reply = series::handle(
                    store,
                    journaling.draft.as_mut().unwrap_or(&mut own),
                    &old.record,
                    source,
                    command,
                    now_ms,
                )?;
                own.commit(store).map(|()| Reply::Series(reply))
            }
            (Command::Report, _) => Ok(Reply::Report(Report::of(store, stripe, &old, now_ms)?.into())),
            (Command::Held, _) => snowflake::held(store, now_ms).map(Reply::Held),
            (Command::History(id), kind) => history::search(store, kind, id.map(|id| id.0)).map(Reply::History),
            (Command::Reserves(caller), _) => history::reserves(store, &caller).map(Reply::History),
            (Command::Export(from), _) => rows::export(store, &old, stripe, from.as_deref()).map(Reply::Rows),
            (Command::Import(page), _) => {
                self.occupancy = Occupancy::default();
                rows::import(store, &old, stripe, page).map(|()| Reply::Record(old.record))
            }
            (Command::Restripe { generation, .. }, _) if stripe > 0 || generation != old.record.generation => {
                Ok(Reply::Stale)
            }
            (Command::Restripe { wanted, mut sealed, .. }, Kind::Snowflake(_) | Kind::Sequence(_)) => {
                old.record.check_restored()?;
                // Stripe 0 is sealed and reopened in this one write, so there is always a stripe that serves.
                sealed.push(self.last_tally(0, &old, now_ms)?);
                let state = State::opening(old.next_generation(&wanted, &sealed, now_ms)?, 0, Some(&old));
                replace_state(&mut self.store, Some(&old), &state).map(|()| Reply::Record(state.record))
            }
            (command, _) => {
                let state = changed(stripe, command, &old)?;
                replace_state(store, Some(&old), &state)?;
                Ok(Reply::Record(state.record))
            }
        }
    }
}

/// The state after an operator's command.
fn changed(stripe: u32, command: Command, old: &State) -> Result<State> {
    let mut state = old.clone();
    match (command, &old.record.kind) {
        (Command::Switch(switch), _) if stripe == 0 => state.record.switch(switch)?,
        (Command::Release(checksum), _) if stripe == 0 => state.record.release(checksum.as_deref()),
        (Command::Confirm { generation }, _) if stripe == 0 => {
            state.record.unconfirmed &= generation != old.record.generation
        }
        (Command::Outrank(revision), _) if stripe == 0 => {
            if revision > old.record.revision {
                state.record.revision = revision + 1;
            }
        }
        (Command::Advance(past), Kind::Sequence(source)) => {
            old.record.check_restored()?;
            state.counter.raise(source.position_after(past.0));
        }
        (_, kind) => return Err(not_for(kind)),
    }
    Ok(state)
}
