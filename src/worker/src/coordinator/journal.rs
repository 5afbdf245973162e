//! The catalog's part in the journal: it holds the server's membership, and so answers for the whole server.

use std::cell::{Cell, RefCell};

use futures_util::future::join_all;
use mintid::{Code, Error, Result};
use mintid_ledger::journal::{
    Host, Membership, Ownership, ServerRecord, Standing, has_source, list_sources, stripe_of_key,
};
use mintid_ledger::{Command, Evidence, Link, Words};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::catalog::Catalog;
use super::host::Server;
use super::sweep::Sweeper;
use crate::link;
use crate::messages::{Health, JournalCommand, JournalStatus, Owner};

const MEMBERSHIP: &str = "journal";
const NAMES_IN_A_PAGE: u32 = 1_000;

pub struct Registrar {
    pub catalog: Catalog,
    pub sweeper: Sweeper,
    /// The membership is read, used across calls to the journal, and written back.
    turn: Mutex<()>,
    /// How many calls have had the turn, and the standing that the last of them found, if it only checked.
    turns: Cell<u64>,
    last_check: RefCell<Option<Result<Standing>>>,
    /// Why the journal was out of reach at the last attempt.
    outage: RefCell<Option<Error>>,
}

impl Registrar {
    pub fn new(catalog: Catalog, sweeper: Sweeper) -> Self {
        let (turn, turns, last_check, outage) = Default::default();
        Self { catalog, sweeper, turn, turns, last_check, outage }
    }

    pub async fn handle(&self, server: &Server, command: JournalCommand) -> Result<Value> {
        match command {
            JournalCommand::Sweep => Ok(json!(self.sweeper.step(self, server).await?)),
            JournalCommand::Sources { after } => {
                let Some(journal) = server.journal() else { return Ok(json!([])) };
                Ok(json!(list_sources(journal, &after, NAMES_IN_A_PAGE).await?))
            }
            JournalCommand::Close { keys } => close(server, &keys).await.map(|()| Value::Null),
            JournalCommand::Awaits(name) => self.check_awaited(server, &name).await.map(|()| Value::Null),
            JournalCommand::Known => {
                let membership = &mut self.membership()?;
                Ok(json!(evidence(&Ownership { host: server, membership, copy: server.copy.as_ref() }, None)))
            }
            command => self.as_owner(server, command).await,
        }
    }

    /// Fails for a source that the catalog lacks only until it is brought back, so that its callers wait for that.
    async fn check_awaited(&self, server: &Server, name: &str) -> Result<()> {
        if !server.bindings.is_self_hosted() {
            self.catalog.note_stray(name)?;
        }
        let is_level = self.membership()?.journal.is_some() && !self.sweeper.is_pending(&self.catalog)?;
        let Some(journal) = server.journal().filter(|_| !is_level) else { return Ok(()) };
        if !has_source(journal, name).await? {
            return Ok(());
        }
        let refusal = self.as_owner(server, JournalCommand::Check).await.err().map(|error| error.message);
        let cause = refusal.unwrap_or("the source is being brought back from the journal".into());
        Err(Error::new(Code::Unavailable, cause).retry_after(1_000))
    }

    fn membership(&self) -> Result<Membership> {
        Ok(self.catalog.setting(MEMBERSHIP)?.unwrap_or_default())
    }

    pub async fn as_owner(&self, server: &Server, command: JournalCommand) -> Result<Value> {
        // Calls would pile up behind a journal that hangs.
        if let Some(outage) = self.outage.borrow().clone().filter(|_| self.turn.try_lock().is_err()) {
            return if command == JournalCommand::Health { Ok(json!(health(&Err(outage), None))) } else { Err(outage) };
        }
        let arrived = self.turns.get();
        let _turn = self.turn.lock().await;
        // A check that began while this call waited is as fresh as its own would be. A restore asks for one for each stripe.
        let only_checks = matches!(command, JournalCommand::Check | JournalCommand::Evidence { planned: None });
        if !(only_checks && self.turns.get() > arrived && self.last_check.borrow().is_some()) {
            self.last_check.take();
            self.turns.set(self.turns.get() + 1);
        }
        let old = self.membership()?;
        let mut membership = old.clone();
        let outcome = self
            .run(&mut Ownership { host: server, membership: &mut membership, copy: server.copy.as_ref() }, command)
            .await;
        if membership != old {
            self.catalog.set_setting(MEMBERSHIP, &membership)?;
            // The catalog may be new, and lack sources that the journal has.
            self.sweeper.ensure(&self.catalog, false)?;
        }
        outcome
    }

    async fn run(&self, ownership: &mut Ownership<'_, Server>, command: JournalCommand) -> Result<Value> {
        match command {
            JournalCommand::Health => {
                let standing = self.check(ownership).await;
                let record =
                    if self.outage.borrow().is_none() { ownership.record().await.ok().flatten() } else { None };
                return Ok(json!(health(&standing, record)));
            }
            JournalCommand::Check => return Ok(json!(self.shared_check(ownership).await?)),
            JournalCommand::Evidence { planned } => {
                let standing = self.standing_for(ownership, planned).await?;
                return Ok(json!(evidence(ownership, Some(standing))));
            }
            JournalCommand::PlanRestore(words) => {
                return Ok(json!(ownership.plan_takeover(&words).await?.map(Owner::from)));
            }
            JournalCommand::PlanAttach => return Ok(ownership.plan_attach().await?.into()),
            JournalCommand::SetRunning(is_running) => {
                self.check(ownership).await?;
                ownership.set_running(is_running).await?;
                if is_running {
                    self.sweeper.ensure(&self.catalog, false)?;
                }
            }
            JournalCommand::BeginRestore(words) => {
                // Written first, so that a takeover which is cut off is still swept.
                if ownership.plan_takeover(&words).await?.is_some() || words.take_over {
                    self.sweeper.restart(&self.catalog)?;
                }
                ownership.begin_restore(&words).await?;
            }
            JournalCommand::FinishRestore => {
                ownership.finish_restore();
                self.check(ownership).await?;
            }
            JournalCommand::Attach => {
                ownership.attach().await?;
                self.sweeper.restart(&self.catalog)?;
            }
            JournalCommand::Complete => ownership.complete().await?,
            JournalCommand::Sweep
            | JournalCommand::Sources { .. }
            | JournalCommand::Close { .. }
            | JournalCommand::Awaits(_)
            | JournalCommand::Known => {}
        }
        Ok(Value::Null)
    }

    async fn shared_check(&self, ownership: &mut Ownership<'_, Server>) -> Result<Standing> {
        let standing = match self.last_check.take() {
            Some(standing) => standing,
            None => self.check(ownership).await,
        };
        self.last_check.replace(Some(standing.clone()));
        standing
    }

    /// Checks the journal, and has the server's sources put in one that lacks some.
    async fn check(&self, ownership: &mut Ownership<'_, Server>) -> Result<Standing> {
        let standing = ownership.check().await;
        self.outage.replace(standing.as_ref().err().filter(|error| error.code == Code::Unavailable).cloned());
        if standing
            .as_ref()
            .is_ok_and(|standing| standing.journal.is_some() && !standing.is_bound && standing.hold.is_none())
        {
            self.sweeper.ensure(&self.catalog, true)?;
        }
        standing
    }

    /// The standing as it is, or as it will be once the restore that is `planned` has taken the journal over.
    async fn standing_for(&self, ownership: &mut Ownership<'_, Server>, planned: Option<Words>) -> Result<Standing> {
        let Some(words) = planned else { return self.shared_check(ownership).await };
        let Some(record) = ownership.plan_takeover(&words).await? else { return self.check(ownership).await };
        let is_copied = ownership.unrestored_copy().is_some_and(|copy| copy.has_journal);
        Ok(Standing { journal: Some(record.journal), is_bound: record.is_complete && !is_copied, ..ownership.known() })
    }
}

/// What the server knows of itself.
fn evidence(ownership: &Ownership<'_, Server>, standing: Option<Standing>) -> Evidence {
    Evidence {
        copy: ownership.unrestored_copy().cloned(),
        server: ownership.host.identity().server.clone(),
        standing: standing.unwrap_or_else(|| ownership.known()),
        ..Evidence::default()
    }
}

fn health(standing: &Result<Standing>, record: Option<ServerRecord>) -> Health {
    let (status, cause) = match standing {
        Ok(Standing { hold: Some(hold), .. }) => (JournalStatus::Refused, Some(hold.clone())),
        Ok(Standing { journal: None, .. }) => (JournalStatus::None, None),
        Ok(Standing { is_bound: false, .. }) => (JournalStatus::Filling, None),
        Ok(_) => (JournalStatus::Ok, None),
        Err(error) if error.code == Code::Conflict => (JournalStatus::Refused, Some(error.message.to_string())),
        Err(error) => (JournalStatus::Unreachable, Some(error.message.to_string())),
    };
    Health { status, cause, owner: record.map(Into::into) }
}

/// Closes the records with these keys. One that stays open costs a gap, and does not hold up the rest.
async fn close(server: &Server, keys: &[String]) -> Result<()> {
    let close =
        async |(source, stripe)| link::source(&server.bindings, source).0.call(stripe, Command::Close).await.map(drop);
    join_all(keys.iter().filter_map(|key| stripe_of_key(key)).map(close)).await.into_iter().collect()
}
