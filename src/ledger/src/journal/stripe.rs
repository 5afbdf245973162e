//! A ledger behind a journal: which commands wait for it, and what is written while none does.

use std::cell::{RefCell, RefMut};
use std::collections::VecDeque;
use std::rc::Rc;

use mintid::{Code, Error, Result};
use tokio::sync::Mutex;

use super::batches::Waiter;
use super::ceiling::{Limit, Need, Planner};
use super::errors::{contended, is_refusal, refusal};
use super::record::{is_changed, is_restructured};
use super::store::Host;
use crate::message::{Command, Reply};
use crate::state::State;
use crate::store::Store;
use crate::stored::journal::{LogStatus, Receipt};
use crate::stripe::{Journaling, Ledger};

/// How often a stripe that is in use looks whether it has been taken over.
const CHECK_EVERY_MS: u64 = 10_000;
/// For this long after the journal has failed, calls get that failure and do not wait for another.
const FAILURE_STANDS_MS: u64 = 1_000;
/// The most reads and writes in a row that a call waits for.
const MAX_STEPS: u32 = 16;
/// How often a command is tried, when other calls or servers keep taking the room that it has waited for.
const ROUNDS: u32 = 8;

/// One stripe of one source, as a server runs it. Its calls may overlap.
#[derive(Debug)]
pub struct Stripe<S> {
    pub(super) source: String,
    pub(super) index: u32,
    pub(super) ledger: RefCell<Ledger<S>>,
    /// The store's receipt, once it has been read. Each call looks at it several times.
    receipt: RefCell<Option<Option<Rc<Receipt>>>>,
    /// Held by the one call that is talking to the journal.
    pub(super) turn: Mutex<()>,
    pub(super) progress: RefCell<Progress>,
    pub(super) waiting: RefCell<VecDeque<Waiter>>,
}

/// What a stripe keeps in memory alone. Losing it costs a read, or at worst a gap.
#[derive(Debug, Default)]
pub(super) struct Progress {
    /// When the record was last found as the stripe knows it.
    checked_at_ms: Option<u64>,
    /// Whether it has to be read before anything is written.
    is_in_doubt: bool,
    /// The last failure and its time, until something succeeds.
    failure: Option<(Error, u64)>,
    failures: u64,
    needs: Vec<Need>,
    is_closing: bool,
    pub may_lack_batches: bool,
    /// The nonces of writes that have had no answer.
    pub attempts: Vec<String>,
    pub jumps: u64,
    /// Why the server was held, when it was last asked.
    pub hold: Option<String>,
}

impl Progress {
    /// What the next write is to cover, and whether it is to close the record.
    pub fn take_requests(&mut self) -> (Vec<Need>, bool) {
        (std::mem::take(&mut self.needs), std::mem::take(&mut self.is_closing))
    }
}

impl<S: Store> Stripe<S> {
    /// Stripe `index` of `source`, which goes on from whatever `store` holds.
    pub fn new(source: &str, index: u32, store: S) -> Self {
        let (ledger, (receipt, turn, progress, waiting)) = (Ledger::new(store).into(), Default::default());
        Self { source: source.to_owned(), index, ledger, receipt, turn, progress, waiting }
    }

    /// The store.
    pub fn store(&self) -> RefMut<'_, S> {
        RefMut::map(self.ledger.borrow_mut(), Ledger::store)
    }

    pub(super) fn state(&self) -> Result<Option<State>> {
        self.ledger.borrow_mut().state(self.index)
    }

    pub(super) fn receipt(&self) -> Result<Option<Rc<Receipt>>> {
        let receipt = self.receipt.take().map_or_else(|| Ok::<_, Error>(self.store().receipt()?.map(Rc::new)), Ok)?;
        self.receipt.replace(Some(receipt.clone()));
        Ok(receipt)
    }

    pub(super) fn set_receipt(&self, receipt: Option<Receipt>) -> Result<()> {
        self.receipt.take();
        self.store().set_receipt(receipt.as_ref())?;
        self.receipt.replace(Some(receipt.map(Rc::new)));
        Ok(())
    }

    /// Answers a command. Afterwards the host runs [`Self::maintain`] in the background, if that [is due](Self::is_due).
    pub async fn call(&self, host: &impl Host, command: Command) -> Result<Reply> {
        match command {
            Command::Preview => {
                Ok(self.preview(host).await?.map_or(Reply::Stale, |(state, at_ms)| Reply::Preview(state.into(), at_ms)))
            }
            Command::Sync | Command::Close => self.settle(host, command == Command::Close).await,
            command => self.answer(host, command).await,
        }
    }

    async fn answer(&self, host: &impl Host, command: Command) -> Result<Reply> {
        for _ in 0..ROUNDS {
            self.prepare(host, &command).await?;
            if command.appends() && self.receipt()?.is_some() {
                return Box::pin(self.append(host, command)).await.map_err(|error| self.as_outage(error));
            }
            let jumps = self.progress.borrow().jumps;
            let (reply, unmet) = self.run(host, &command, false)?;
            if let Some(need) = unmet {
                self.progress.borrow_mut().needs.push(need);
                let Err(failure) = self.sync(host).await else { continue };
                self.prepare(host, &command).await?;
                let (reply, unmet) = self.run(host, &command, true)?;
                return if unmet.is_some() { Err(self.as_outage(failure)) } else { reply };
            }
            // An advance may lie under a ceiling that a write on its way brings down, so it is always written.
            let must_write = matches!((&command, &reply), (Command::Advance(_), Ok(_))) && self.receipt()?.is_some();
            if must_write {
                self.progress.borrow_mut().needs.push(Need::Positions(0));
            } else if reply.is_err() || !command.changes() || !self.is_behind(host)? {
                return reply;
            }
            match self.sync(host).await {
                // The reply was made from marks that have since turned out too low.
                _ if self.progress.borrow().jumps != jumps => {}
                Err(failure) if !self.may_go_on(&command, &failure)? => return Err(self.as_outage(failure)),
                _ => return reply,
            }
        }
        Err(contended())
    }

    /// Has the ledger answer, below the ceiling. Gives what a lease lacked, if it did.
    fn run(&self, host: &impl Host, command: &Command, cuts: bool) -> Result<(Result<Reply>, Option<Need>)> {
        let (receipt, now_ms) = (self.receipt()?, host.now_ms());
        let ceiling = receipt.as_ref().map(|receipt| receipt.usable_ceiling());
        let mut journaling = Journaling { limit: Limit { ceiling, cuts, unmet: None }, draft: None };
        let mut reply = self.ledger.borrow_mut().handle_within(self.index, command.clone(), now_ms, &mut journaling);
        if let (Some(receipt), Some(ceiling), Some(state)) = (receipt, journaling.limit.ceiling, self.state()?) {
            let mut planner = Planner { store: &mut *self.store(), state: &state, stripe: self.index, now_ms };
            match &mut reply {
                Ok(Reply::Lease(lease, _)) => {
                    let (need, mut progress) =
                        (planner.need_after(lease, &ceiling, &receipt.pace)?, self.progress.borrow_mut());
                    // A write that is on its way is likely to raise the ceiling already.
                    if progress.needs.is_empty() && self.turn.try_lock().is_ok() {
                        progress.needs.extend(need);
                    }
                }
                Ok(Reply::Report(report)) => {
                    let used = report.journal.insert(planner.room(&ceiling)?);
                    (used.behind, used.bytes) = (is_changed(&receipt, &state), receipt.bytes + state.log.bytes);
                }
                _ => {}
            }
        }
        Ok((reply, journaling.limit.unmet))
    }

    /// Waits for the journal, unless the stripe can answer from what it has.
    async fn prepare(&self, host: &impl Host, command: &Command) -> Result<()> {
        for round in 0..ROUNDS {
            let is_held = command.draws() && self.receipt()?.is_some_and(|receipt| receipt.is_held);
            if is_held && round > 0 {
                let hold = self.progress.borrow().hold.clone().unwrap_or_default();
                return Err(Error::new(Code::Unavailable, hold).retry_after(5_000));
            }
            if self.state()?.is_none() && (round > 0 || host.journal().is_none()) {
                return self.check_creation(host, command).await;
            }
            if !is_held && self.is_ready(host)? {
                return Ok(());
            }
            self.progress.borrow_mut().is_in_doubt |= is_held;
            if let Err(failure) = self.sync(host).await {
                return if self.may_go_on(command, &failure)? { Ok(()) } else { Err(self.as_outage(failure)) };
            }
        }
        Err(contended())
    }

    /// A server that may not use its journal stores nothing new.
    async fn check_creation(&self, host: &impl Host, command: &Command) -> Result<()> {
        if !command.creates(self.index) {
            return Ok(());
        }
        match host.standing().await?.hold {
            Some(hold) if matches!(command, Command::Define { .. }) => Err(refusal(hold)),
            // Another call may have created it meanwhile, and nobody may hear of that yet.
            _ if self.state()?.is_some() && !self.is_ready(host)? => self.sync(host).await,
            _ => Ok(()),
        }
    }

    fn is_ready(&self, host: &impl Host) -> Result<bool> {
        let (Some(receipt), Some(state)) = (self.receipt()?, self.state()?) else {
            return Ok(host.journal().is_none());
        };
        let is_refused = self.progress.borrow().failure.as_ref().is_some_and(|(error, _)| is_refusal(error));
        Ok(is_current(host, &receipt)
            && !is_refused
            && !is_restructured(&receipt, &state)
            && receipt.log == LogStatus::Live)
    }

    /// Whether the journal lacks something that the stripe has.
    fn is_behind(&self, host: &impl Host) -> Result<bool> {
        Ok(match (self.receipt()?, self.state()?) {
            (Some(receipt), Some(state)) => is_restructured(&receipt, &state) || is_changed(&receipt, &state),
            (_, state) => state.is_some() && host.journal().is_some(),
        })
    }

    /// An operator can look at a source whatever the journal does, and can stop it while the journal is out of reach.
    fn may_go_on(&self, command: &Command, failure: &Error) -> Result<bool> {
        let (Some(receipt), Some(state)) = (self.receipt()?, self.state()?) else { return Ok(false) };
        let (written, now_ms) = (&receipt.record.state.record, receipt.record.at_ms);
        Ok(!is_restructured(&receipt, &state)
            && match command {
                Command::Read | Command::Probe | Command::Report | Command::Held | Command::History(_) => true,
                Command::Switch(_)
                | Command::Confirm { .. }
                | Command::Outrank(_)
                | Command::Follow { seal_by_force: None, .. } => !is_refusal(failure),
                Command::Define { definition, .. } => {
                    !is_refusal(failure)
                        && definition.kind.clone().settle(Some(&written.kind), now_ms).as_ref() == Ok(&written.kind)
                }
                // What a backup reads. A server that has lost its journal has nothing better to wait for.
                other => {
                    is_refusal(failure)
                        && !other.changes()
                        && !other.draws()
                        && !other.appends()
                        && receipt.log == LogStatus::Live
                }
            })
    }

    /// To the callers of a source that exists, a journal that refuses is something to wait out.
    fn as_outage(&self, error: Error) -> Error {
        let is_outage = is_refusal(&error) && self.state().is_ok_and(|state| state.is_some());
        if is_outage { Error::new(Code::Unavailable, error.message).retry_after(5_000) } else { error }
    }

    /// The failure that a call gets in place of waiting for the next attempt.
    pub(super) fn standing_failure(&self, host: &impl Host) -> Option<Error> {
        let (error, at_ms) = self.progress.borrow().failure.clone()?;
        (host.now_ms().abs_diff(at_ms) < FAILURE_STANDS_MS || self.turn.try_lock().is_err()).then_some(error)
    }

    pub(super) fn note_failure(&self, host: &impl Host, error: &Error) {
        if error.code == Code::NotReady {
            return;
        }
        let mut progress = self.progress.borrow_mut();
        (progress.failure, progress.is_in_doubt) = (Some((error.clone(), host.now_ms())), true);
        progress.failures += 1;
        progress.needs.clear();
        // Or else the stripe would use its ceiling again once it has been out of memory.
        if let Some(receipt) = self.receipt().ok().flatten().filter(|receipt| receipt.is_open && is_refusal(error)) {
            self.set_receipt(Some(Receipt { is_open: false, ..Rc::unwrap_or_clone(receipt) })).ok();
        }
    }

    /// Brings the stripe and the journal level. [`Code::NotReady`] says that it has got further, but is not there yet.
    async fn sync(&self, host: &impl Host) -> Result<()> {
        if let Some(failure) = self.standing_failure(host) {
            self.progress.borrow_mut().needs.clear();
            return Err(failure);
        }
        let failures = self.progress.borrow().failures;
        let _turn = self.turn.lock().await;
        if let Some((error, _)) =
            self.progress.borrow().failure.clone().filter(|_| self.progress.borrow().failures != failures)
        {
            return Err(error);
        }
        self.take_steps(host).await.inspect_err(|error| self.note_failure(host, error))
    }

    /// The steps of [`Self::sync`], for the call that has the turn.
    pub(super) async fn take_steps(&self, host: &impl Host) -> Result<()> {
        // Few calls get here, and each would have to make room for its state.
        Box::pin(self.step_until_level(host)).await
    }

    async fn step_until_level(&self, host: &impl Host) -> Result<()> {
        let is_known = self.receipt()?.is_some_and(|receipt| is_current(host, &receipt));
        let mut must_verify =
            !is_known || self.progress.borrow().is_in_doubt || self.progress.borrow().may_lack_batches;
        let mut replays = 0;
        for _ in 0..MAX_STEPS {
            if std::mem::take(&mut must_verify) {
                self.verify(host).await?;
                let mut progress = self.progress.borrow_mut();
                (progress.checked_at_ms, progress.is_in_doubt) = (Some(host.now_ms()), false);
            }
            let (Some(receipt), Some(state)) = (self.receipt()?, self.state()?) else { return self.note_success() };
            let (is_wanted, may_lack_batches) = {
                let progress = self.progress.borrow();
                (
                    !progress.needs.is_empty() || (progress.is_closing && !receipt.record.is_closed),
                    progress.may_lack_batches,
                )
            };
            let is_taking_over = receipt.record.owner != host.identity().server;
            if let LogStatus::Uploading(from) = receipt.log.clone() {
                self.upload(host, Rc::unwrap_or_clone(receipt), from).await?;
            } else if is_wanted || is_taking_over || receipt.version.is_none() || is_changed(&receipt, &state) {
                must_verify = !self.publish(host, state, Rc::unwrap_or_clone(receipt)).await?;
            } else if receipt.log != LogStatus::Live || may_lack_batches {
                self.replay(host, Rc::unwrap_or_clone(receipt), replays == 0).await?;
                replays += 1;
            } else {
                return self.note_success();
            }
        }
        let batches = self.state()?.map_or(0, |state| state.log.batches);
        Err(Error::new(
            Code::NotReady,
            format!("the source is catching up with the journal, and is at batch {batches}"),
        )
        .retry_after(100))
    }

    fn note_success(&self) -> Result<()> {
        let mut progress = self.progress.borrow_mut();
        (progress.failure, progress.is_closing) = (None, false);
        Ok(())
    }

    /// Checks the record now, and closes it if asked.
    async fn settle(&self, host: &impl Host, closes: bool) -> Result<Reply> {
        let _turn = self.turn.lock().await;
        if host.journal().is_some() || self.receipt()?.is_some() {
            let has_log = self.receipt()?.is_some_and(|receipt| receipt.record.log.is_some());
            self.progress.borrow_mut().may_lack_batches |= has_log && !closes;
            self.progress.borrow_mut().is_in_doubt |= !closes;
            self.progress.borrow_mut().is_closing = closes;
            self.take_steps(host).await.inspect_err(|error| self.note_failure(host, error))?;
        }
        Ok(self.state()?.map_or(Reply::Stale, |state| Reply::Record(state.record)))
    }

    /// Whether there is something to write or to check that no call waits for.
    pub fn is_due(&self, host: &impl Host) -> bool {
        let Some(receipt) = self.receipt().ok().flatten() else { return false };
        let has_work =
            receipt.log != LogStatus::Live || !self.progress.borrow().needs.is_empty() || self.is_check_due(host);
        has_work && self.turn.try_lock().is_ok() && self.standing_failure(host).is_none()
    }

    fn is_check_due(&self, host: &impl Host) -> bool {
        let progress = self.progress.borrow();
        progress.is_in_doubt
            || progress.checked_at_ms.is_none_or(|at_ms| host.now_ms().abs_diff(at_ms) >= CHECK_EVERY_MS)
    }

    /// Raises the ceiling ahead of need, checks the record, or goes on with a long replay.
    pub async fn maintain(&self, host: &impl Host) -> Result<()> {
        // A write is a check too.
        let is_in_doubt = self.is_check_due(host) && self.progress.borrow().needs.is_empty();
        self.progress.borrow_mut().is_in_doubt |= is_in_doubt;
        loop {
            match self.sync(host).await {
                Err(error) if error.code == Code::NotReady => {}
                outcome => return outcome,
            }
        }
    }
}

/// Whether the stripe has compared itself with this journal since the server booted.
fn is_current(host: &impl Host, receipt: &Receipt) -> bool {
    let identity = host.identity();
    host.journal().is_some() && receipt.boot == identity.boot && receipt.record.owner == identity.server
}
