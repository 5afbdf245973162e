//! A stripe's record in the journal: checking it, jumping above it, and writing it.

use std::rc::Rc;

use mintid::Result;

use super::ceiling::Planner;
use super::errors::{damaged, detached, refusal};
use super::store::{Host, Stored, read, stripe_key, write};
use super::stripe::Stripe;
use crate::definition::{Kind, Pool};
use crate::state::{Counter, LogPosition, PoolState, State};
use crate::store::Store;
use crate::stored::journal::{Ceiling, LogStatus, Pace, Receipt, StripeRecord};

/// How many writes with no answer are recognised if they turn up. One that is not costs a gap.
const KEPT_ATTEMPTS: usize = 8;

impl<S: Store> Stripe<S> {
    pub(super) fn key(&self) -> String {
        stripe_key(&self.source, self.index)
    }

    async fn read_record(&self, host: &impl Host) -> Result<Option<Stored<StripeRecord>>> {
        let Some(journal) = host.journal() else { return Ok(None) };
        let found = read::<StripeRecord>(journal, &self.key()).await?;
        let record = found.as_ref().map(|found| &found.record.state.record);
        if record.is_some_and(|record| record.kind.settle_stored(record.location).is_err()) {
            return Err(damaged(&format!("{} has a definition that no server wrote", self.key())));
        }
        Ok(found)
    }

    /// Compares the stripe with its record, and takes in whatever another writer has left there.
    pub(super) async fn verify(&self, host: &impl Host) -> Result<()> {
        let (found, identity) = (self.read_record(host).await?, host.identity());
        let mut receipt = self.receipt()?.map(Rc::unwrap_or_clone);
        if found.is_none() && self.state()?.is_none() {
            return Ok(());
        }
        let is_routine = receipt.as_ref().zip(found.as_ref()).is_some_and(|(receipt, found)| {
            receipt.record.journal == found.record.journal && found.record.owner == identity.server && !receipt.is_held
        });
        let mut is_held = false;
        if !is_routine {
            let standing = host.standing().await?;
            is_held = standing.hold.is_some();
            self.progress.borrow_mut().hold = standing.hold;
            if receipt.as_ref().is_some_and(|receipt| Some(&receipt.record.journal) != standing.journal.as_ref()) {
                // A record in the new journal shows that the stripe had moved there before its file went back.
                if !standing.is_attached && found.is_none() {
                    return Err(detached("has been replaced by another"));
                }
                receipt = None;
                self.set_receipt(None)?;
            }
            match (&found, &receipt, standing.journal) {
                (_, _, None) => return Ok(()),
                (None, None, Some(journal)) => return self.join(host, journal, is_held),
                (Some(found), _, Some(journal)) if found.record.journal != journal => {
                    return Err(damaged(&format!("{} comes from another journal", self.key())));
                }
                _ => {}
            }
        }
        if let Some(receipt) = receipt.as_ref().filter(|receipt| receipt.version.is_some()) {
            let follows =
                |found: &StripeRecord| found.serial > receipt.record.serial || found.nonce == receipt.record.nonce;
            if !found.as_ref().is_some_and(|found| follows(&found.record)) {
                return Err(damaged(&format!("{} is missing, or has gone back", self.key())));
            }
            self.check_last_batch(host, receipt).await?;
        }
        match (found, receipt) {
            (Some(found), receipt) => self.take_in(host, found, receipt, is_held),
            (None, receipt) => {
                self.set_receipt(receipt.map(|receipt| Receipt { boot: identity.boot.clone(), is_held, ..receipt }))
            }
        }
    }

    /// Begins to put a stripe in the journal that has never been there.
    fn join(&self, host: &impl Host, journal: String, is_held: bool) -> Result<()> {
        let Some(mut state) = self.state()? else { return Ok(()) };
        state.log = LogPosition::default();
        self.ledger.borrow_mut().store().set_state(&state)?;
        let log = matches!(state.record.kind, Kind::Series(_)).then(|| host.nonce()).transpose()?;
        self.set_receipt(Some(Receipt {
            log: if log.is_some() { LogStatus::Uploading(None) } else { LogStatus::Live },
            record: StripeRecord {
                journal,
                owner: host.identity().server.clone(),
                serial: 0,
                nonce: String::new(),
                at_ms: 0,
                state,
                ceiling: Ceiling::default(),
                is_closed: true,
                log,
            },
            version: None,
            bytes: 0,
            boot: host.identity().boot.clone(),
            is_open: false,
            is_held,
            pace: Pace::default(),
        }))
    }

    /// Whether the stripe's storage knows of all that was granted under `found`.
    fn is_trusted(&self, host: &impl Host, found: &StripeRecord, receipt: Option<&Receipt>) -> bool {
        let is_own = |receipt: &Receipt| {
            receipt.record.nonce == found.nonce && (found.is_closed || receipt.boot == host.identity().boot)
        };
        receipt.is_some_and(is_own) || self.progress.borrow().attempts.contains(&found.nonce)
    }

    fn take_in(
        &self,
        host: &impl Host,
        found: Stored<StripeRecord>,
        old: Option<Receipt>,
        is_held: bool,
    ) -> Result<()> {
        let (Stored { record, version, bytes }, identity) = (found, host.identity());
        let is_trusted = self.is_trusted(host, &record, old.as_ref());
        if !is_trusted {
            self.jump(&record, old.as_ref())?;
        }
        let is_taking_over = record.owner != identity.server;
        let running = old.as_ref().filter(|old| is_trusted && !is_taking_over && old.boot == identity.boot);
        let log = match (running, &old) {
            (Some(running), _) => running.log.clone(),
            _ if record.log.is_none() => LogStatus::Live,
            (_, Some(Receipt { log: LogStatus::Fencing, .. })) => LogStatus::Fencing,
            _ if is_taking_over => LogStatus::Fencing,
            _ => LogStatus::Replaying,
        };
        // A write that closes the record may still be on its way, so an unchanged record opens nothing.
        let is_open =
            running.is_some_and(|old| if old.record.nonce == record.nonce { old.is_open } else { !record.is_closed });
        let pace = running.map(|old| old.pace).unwrap_or_default();
        let (version, boot) = (Some(version), identity.boot.clone());
        let receipt = Some(Receipt { record, version, bytes, boot, is_open, is_held, log, pace });
        if receipt == old { Ok(()) } else { self.set_receipt(receipt) }
    }

    /// Raises every mark to the record's ceiling. It comes before the receipt, so that a crash in between repeats it.
    fn jump(&self, found: &StripeRecord, receipt: Option<&Receipt>) -> Result<()> {
        let state = self.above(found, receipt)?;
        self.progress.borrow_mut().jumps += 1;
        let mut ledger = self.ledger.borrow_mut();
        ledger.forget_occupancy();
        ledger.store().set_state(&state)?;
        for pool in Pool::BOTH {
            for span in &found.ceiling.spans[pool as usize] {
                ledger.store().raise_marks(pool, span.first, span.last, span.until_ms)?;
            }
        }
        Ok(())
    }

    /// The stripe's state after a jump.
    fn above(&self, found: &StripeRecord, receipt: Option<&Receipt>) -> Result<State> {
        let theirs = &found.state;
        let own = self.state()?.unwrap_or_else(|| State { pools: Default::default(), ..theirs.clone() });
        if !own.record.kind.has_ids_of(&theirs.record.kind) {
            let (source, remedy) = (&self.source, "take the journal over with a new, empty server");
            return Err(refusal(format!(
                "this server's {source} is not the source of that name in the journal: {remedy}"
            )));
        }
        // A generation that is not in the journal was never used, and another there may have its number.
        let written = receipt.filter(|it| it.version.is_some()).map(|it| it.record.state.record.generation);
        let is_same_generation = written == Some(own.record.generation) && written == Some(theirs.record.generation);
        // A pause that is not there yet holds.
        let is_ahead = is_same_generation && own.record.revision > theirs.record.revision;
        let mut counter = Counter::highest([own.counter, theirs.counter]);
        counter.raise(found.ceiling.position);
        counter.sealed = theirs.counter.sealed || (is_same_generation && own.counter.sealed);
        let pool = |index: usize| PoolState {
            floor_ms: own.pools[index].floor_ms.max(theirs.pools[index].floor_ms),
            ..own.pools[index]
        };
        Ok(State {
            record: if is_ahead { own.record.clone() } else { theirs.record.clone() },
            counter,
            pools: [pool(0), pool(1)],
            // The ceiling may have worker IDs of another generation.
            lacks_marks: own.record.hands_marks_on() || theirs.record.hands_marks_on(),
            log: if receipt.is_some_and(|receipt| receipt.record.log == found.log) {
                own.log
            } else {
                LogPosition::default()
            },
        })
    }

    /// The state that the stripe would have with its record taken in, and when that was written. It changes nothing.
    pub(super) async fn preview(&self, host: &impl Host) -> Result<Option<(State, u64)>> {
        let Some(Stored { record, .. }) = self.read_record(host).await? else {
            return Ok(self.state()?.map(|state| (state, 0)));
        };
        let receipt = self.receipt()?.filter(|receipt| receipt.record.journal == record.journal);
        let own = self.state()?.filter(|_| self.is_trusted(host, &record, receipt.as_deref()));
        let mut state = own.map_or_else(|| self.above(&record, receipt.as_deref()), Ok)?;
        // Only a replay finds the last batch.
        state.log.batches = u64::MAX;
        Ok(Some((state, record.at_ms)))
    }

    /// Writes the stripe's record, and says whether that came before any other write.
    pub(super) async fn publish(&self, host: &impl Host, state: State, mut receipt: Receipt) -> Result<bool> {
        let Some(journal) = host.journal() else { return Ok(false) };
        let (needs, is_closing) = self.progress.borrow_mut().take_requests();
        let (old, now_ms) = (&receipt.record, host.now_ms());
        // A record that only changes hands stays closed, so that an idle source does not jump at every crash.
        let is_wanted =
            receipt.is_open || !needs.is_empty() || receipt.version.is_none() || is_changed(&receipt, &state);
        let opens = is_wanted && !is_closing && !receipt.is_held && state.serves(self.index);

        let (mut ceiling, mut pace) = (old.ceiling.clone(), receipt.pace);
        {
            let mut ledger = self.ledger.borrow_mut();
            let mut planner = Planner { store: ledger.store(), state: &state, stripe: self.index, now_ms };
            // Only a restore raises marks past the ceiling of a record that is in the journal.
            if !opens || receipt.version.is_none() || old.state.record.is_restoring() {
                (ceiling, pace) = (planner.at_marks()?, Pace::default());
            }
            if opens {
                planner.raise(&mut ceiling, &mut pace, &needs)?;
            }
        }
        let (owner, nonce) = (host.identity().server.clone(), host.nonce()?);
        let record = StripeRecord {
            owner,
            serial: old.serial + 1,
            nonce,
            at_ms: now_ms,
            state,
            ceiling,
            is_closed: !opens,
            ..old.clone()
        };
        if receipt.is_open && !opens {
            receipt.is_open = false;
            self.set_receipt(Some(receipt.clone()))?;
        }
        {
            let attempts = &mut self.progress.borrow_mut().attempts;
            attempts.insert(0, record.nonce.clone());
            attempts.truncate(KEPT_ATTEMPTS);
        }
        let Some(Stored { record, version, bytes }) =
            write(journal, &self.key(), record, receipt.version.as_deref()).await?
        else {
            return Ok(false);
        };
        self.progress.borrow_mut().attempts.clear();
        self.set_receipt(Some(Receipt { record, version: Some(version), bytes, is_open: opens, pace, ..receipt }))
            .map(|()| true)
    }
}

/// Whether an operator has changed the stripe since its record was written.
pub(super) fn is_changed(receipt: &Receipt, state: &State) -> bool {
    let written = &receipt.record.state;
    written.record != state.record
        || written.counter.sealed != state.counter.sealed
        || written.floors() != state.floors()
        || receipt.record.ceiling.position < state.counter.mark
}

/// Whether the change is one that other stripes would act on, and so must not be seen before it is in the journal.
pub(super) fn is_restructured(receipt: &Receipt, state: &State) -> bool {
    let written = &receipt.record.state;
    receipt.version.is_none()
        || written.record.generation != state.record.generation
        || written.counter.sealed != state.counter.sealed
}
