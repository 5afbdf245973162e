//! One stripe's answer to each command.

use super::errors::{not_for, unknown_source};
use super::journal::ceiling::Limit;
use super::message::{Command, Reply};
use super::recovery::rows;
use super::request::{Caller, GrantRequest};
use super::series::Draft;
use super::snowflake::{self, Occupancy};
use super::state::{Record, State};
use super::status::Report;
use super::store::{Store, replace_state};
use super::{history, sequence, series};
use crate::definition::Definition;
use crate::definition::Kind;
use mintid::{Lease, Result};

/// One stripe of one source. A Snowflake source has just stripe 0.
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
        match (command, self.store.state()?) {
            (Command::Define { definition, revision }, state) if stripe == 0 => {
                self.define(definition, revision, state, now_ms)
            }
            (Command::Follow { record, .. }, None)
                if (1..record.kind.stripes()).contains(&stripe) && !record.unconfirmed =>
            {
                Ok(Reply::Lost)
            }
            (Command::Follow { record, seal_by_force }, state) if stripe > 0 => {
                self.follow(stripe, record, state, seal_by_force)
            }
            (Command::Sync | Command::Close, state) => {
                Ok(state.map_or(Reply::Stale, |state| Reply::Record(state.record)))
            }
            (Command::Inspect | Command::Preview, state) => {
                Ok(state.map_or(Reply::Stale, |state| Reply::State(state.into())))
            }
            (Command::Reopen(reopening), old) if stripe == 0 => {
                let Some(state) = reopening.apply(old.as_ref()) else { return Ok(Reply::Stale) };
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
        let kind = new.kind.settle(old.as_ref().map(|old| &old.record.kind), now_ms)?;
        let Some(old) = old else {
            kind.check_new()?;
            let record = Record::new(Definition::new(kind, new.blocked, new.location));
            self.store.set_state(&State::opening(record.clone(), 0, None))?;
            return Ok(Reply::Created(record));
        };
        sequence::check_max(&old.record.kind, &kind, old.counter.mark)?;
        let blocked = new.blocked.unwrap_or_else(|| old.record.blocked.clone());
        let mut record = Record { kind, blocked, retired: false, ..old.record.clone() };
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
    ) -> Result<Reply> {
        let generation = record.generation;
        let is_member = stripe < record.kind.stripes();
        let mut state = match old.clone() {
            Some(state) if !is_member || state.record.age() > record.age() => state,
            Some(state) if state.record.generation == generation => State { record, ..state },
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
        Ok(Reply::Tally(state.tally(stripe)))
    }

    fn grant(
        &mut self,
        stripe: u32,
        asked: GrantRequest,
        state: &State,
        limit: &mut Limit,
        now_ms: u64,
    ) -> Result<Reply> {
        let asked = if state.record.kind.is_strict() { asked.for_strict_source() } else { asked };
        state.record.admit(asked.caller.subject())?;
        let store = &mut self.store;
        let lease = match &state.record.kind {
            Kind::Snowflake(source) => {
                let window = snowflake::grant(store, &mut self.occupancy, state, source, &asked, limit, now_ms)?;
                Lease::Snowflake { layout: source.layout.clone(), window, now_ms }
            }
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
            (Command::Grant(_) | Command::Series(_), _) if !old.tally(stripe).serves() => Ok(Reply::Stale),
            (Command::Grant(asked), _) => self.grant(stripe, asked, &old, &mut journaling.limit, now_ms),
            (Command::Read, _) => Ok(Reply::Record(old.record)),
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
            (Command::Export(from), _) => rows::export(store, &old, from.as_deref()).map(Reply::Rows),
            (Command::Import(page), _) => {
                self.occupancy = Occupancy::default();
                rows::import(store, &old, page).map(|()| Reply::Record(old.record))
            }
            (command, _) => {
                let Some(state) = changed(stripe, command, &old)? else { return Ok(Reply::Stale) };
                replace_state(store, Some(&old), &state)?;
                Ok(Reply::Record(state.record))
            }
        }
    }
}

/// The state after an operator's command, or `None` if the command is out of date.
fn changed(stripe: u32, command: Command, old: &State) -> Result<Option<State>> {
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
        (Command::Restripe { generation, count, mut sealed }, Kind::Sequence(source)) => {
            if stripe > 0 || generation != old.record.generation {
                return Ok(None);
            }
            old.record.check_restored()?;
            // Stripe 0 is sealed and reopened in this one write, so there is always a stripe that serves.
            state.counter.sealed = true;
            sealed.push(state.tally(0));
            let record = sequence::next_generation(&old.record, source, count, &sealed)?;
            state = State::opening(record, 0, Some(old));
        }
        (_, kind) => return Err(not_for(kind)),
    }
    Ok(Some(state))
}
