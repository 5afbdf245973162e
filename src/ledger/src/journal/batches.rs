//! A series' entries in the journal: numbered batches, each written once, which the register is a replay of.

use std::pin::pin;

use futures_channel::oneshot;
use futures_util::future::{Either, join_all, select};
use mintid::{Code, Error, Result};

use super::errors::{contended, damaged};
use super::store::{Host, JournalStore, Stored, read, write};
use super::stripe::Stripe;
use crate::message::{Command, Reply};
use crate::series::{Draft, Place, Row, replay};
use crate::store::Store;
use crate::stored::journal::{Batch, LogStatus, Receipt};
use crate::stripe::Journaling;

/// A batch ends at the first command that takes it past this. With a page of a backup on top, it still fits a row of D1.
const BYTES_IN_A_BATCH: usize = 128 * 1024;
const ROWS_IN_AN_UPLOAD: u32 = 1_000;
/// How many batches a replay reads side by side.
const READ_AHEAD: u64 = 32;
/// How often a batch is made again, when another server keeps writing its number first.
const ATTEMPTS: u32 = 4;

/// A command that waits for its batch.
pub(super) type Waiter = (Command, oneshot::Sender<Result<Reply>>);

fn name(number: u64) -> String {
    format!("{number:012}")
}

impl<S: Store> Stripe<S> {
    fn folder(&self, receipt: &Receipt) -> String {
        format!("batches/{}@{}@{}/", self.source, self.index, receipt.record.log.as_deref().unwrap_or_default())
    }

    fn batches(&self) -> Result<u64> {
        Ok(self.state()?.map_or(0, |state| state.log.batches))
    }

    /// Counts a batch whose rows are in the register. A crash before this has them replayed, which changes nothing.
    fn count_batch(&self, bytes: u64) -> Result<()> {
        let Some(mut state) = self.state()? else { return Ok(()) };
        (state.log.batches, state.log.bytes) = (state.log.batches + 1, state.log.bytes + bytes);
        self.ledger.borrow_mut().store().set_state(&state)
    }

    /// Writes the batch after the last that is counted. Gives its size, unless that number is taken.
    async fn write_batch(&self, host: &impl Host, receipt: &Receipt, rows: Vec<Row>) -> Result<Option<u64>> {
        let Some(journal) = host.journal() else { return Ok(None) };
        let key = self.folder(receipt) + &name(self.batches()? + 1);
        Ok(write(journal, &key, Batch { rows }, None).await?.map(|stored| stored.bytes))
    }

    /// Answers a command that adds to the register, once its rows are in the journal. Those that wait share a batch.
    pub(super) async fn append(&self, host: &impl Host, command: Command) -> Result<Reply> {
        if let Some(failure) = self.standing_failure(host) {
            // A ref that has its number needs no write.
            let mut journaling = Journaling::drafting();
            let reply = self.ledger.borrow_mut().handle_within(self.index, command, host.now_ms(), &mut journaling);
            return if journaling.draft.is_some_and(|draft| draft.rows().is_empty()) { reply } else { Err(failure) };
        }
        let (sender, mut reply) = oneshot::channel();
        self.waiting.borrow_mut().push_back((command, sender));
        loop {
            let _turn = match select(&mut reply, pin!(self.turn.lock())).await {
                Either::Left((reply, _)) => {
                    return reply.unwrap_or_else(|_| Err(Error::new(Code::Unavailable, "the write was cut off")));
                }
                Either::Right((turn, _)) => turn,
            };
            if let Err(error) = self.write_waiting(host).await {
                self.note_failure(host, &error);
                self.waiting.take().into_iter().for_each(|(_, sender)| _ = sender.send(Err(error.clone())));
            }
        }
    }

    /// Makes one batch of the commands at the front of the queue, and answers them.
    async fn write_waiting(&self, host: &impl Host) -> Result<()> {
        for _ in 0..ATTEMPTS {
            self.take_steps(host).await?;
            let receipt = self.receipt()?.ok_or_else(contended)?;
            let (mut journaling, mut replies) = (Journaling::drafting(), Vec::new());
            for (command, _) in self.waiting.borrow().iter() {
                replies.push(self.ledger.borrow_mut().handle_within(
                    self.index,
                    command.clone(),
                    host.now_ms(),
                    &mut journaling,
                ));
                if journaling.draft.as_ref().is_some_and(|draft| draft.bytes() > BYTES_IN_A_BATCH) {
                    break;
                }
            }
            let draft: Draft = journaling.draft.unwrap_or_default();
            if !draft.rows().is_empty() {
                // Whatever comes of the write, short of success, the next batch may be there and must be read.
                self.progress.borrow_mut().may_lack_batches = true;
                let Some(bytes) = self.write_batch(host, &receipt, draft.rows().to_vec()).await? else { continue };
                draft.commit(self.ledger.borrow_mut().store())?;
                self.count_batch(bytes)?;
                self.progress.borrow_mut().may_lack_batches = false;
            }
            let answered: Vec<_> = self.waiting.borrow_mut().drain(..replies.len()).collect();
            answered.into_iter().zip(replies).for_each(|((_, sender), reply)| _ = sender.send(reply));
            return Ok(());
        }
        Err(contended())
    }

    /// Puts one batch of the rows that came before the journal into it. The register stands still meanwhile.
    pub(super) async fn upload(&self, host: &impl Host, receipt: Receipt, from: Option<(u64, Place)>) -> Result<()> {
        let (uploaded, from) = from.unwrap_or_default();
        // The count comes before the receipt, and a crash may have come in between.
        if let Some(mut state) = self.state()?.filter(|state| state.log.batches != uploaded) {
            state.log.batches = uploaded;
            self.ledger.borrow_mut().store().set_state(&state)?;
        }
        let mut rows = self.ledger.borrow_mut().store().register()?.range(&from, None, ROWS_IN_AN_UPLOAD + 1)?;
        let sizes = rows.iter().scan(0, |bytes, row| Some(std::mem::replace(bytes, *bytes + row.bytes())));
        let count = sizes.take_while(|before| *before <= BYTES_IN_A_BATCH).count().min(ROWS_IN_AN_UPLOAD as usize);
        let next = rows.get(count).map(|row| (uploaded + 1, row.entry.place()));
        rows.truncate(count);
        if !rows.is_empty() {
            // The log is this stripe's alone, so a batch that is there is an earlier attempt at this one.
            let bytes = self.write_batch(host, &receipt, rows).await?;
            self.count_batch(bytes.unwrap_or(0))?;
        }
        let log = if next.is_some() { LogStatus::Uploading(next) } else { LogStatus::Live };
        self.set_receipt(Some(Receipt { log, ..receipt }))
    }

    /// Reads some of the batches that the register lacks. At their end, a takeover fills the next number, so that the old
    /// server's next write fails.
    pub(super) async fn replay(&self, host: &impl Host, receipt: Receipt, is_first: bool) -> Result<()> {
        let Some(journal) = host.journal() else { return Ok(()) };
        let (folder, first) = (self.folder(&receipt), self.batches()? + 1);
        let keys: Vec<_> = (first..first + if is_first { 1 } else { READ_AHEAD })
            .map(|number| folder.clone() + &name(number))
            .collect();
        for batch in join_all(keys.iter().map(|key| read::<Batch>(journal, key))).await {
            let Some(Stored { record, bytes, .. }) = batch? else {
                return self.end_replay(host, journal, receipt).await;
            };
            if let Some(state) = self.state()? {
                replay(self.ledger.borrow_mut().store(), &state.record, record.rows, host.now_ms())?;
            }
            self.count_batch(bytes)?;
        }
        Ok(())
    }

    async fn end_replay(&self, host: &impl Host, journal: &impl JournalStore, receipt: Receipt) -> Result<()> {
        let (folder, last) = (self.folder(&receipt), self.batches()?);
        if !journal.list(&folder, &name(last), 1).await?.is_empty() {
            // Another server may have written the next one just now.
            let next = folder + &name(last + 1);
            return journal.get(&next).await?.map(drop).ok_or_else(|| damaged(&format!("{next} is missing")));
        }
        if receipt.log == LogStatus::Fencing {
            let Some(bytes) = self.write_batch(host, &receipt, Vec::new()).await? else { return Ok(()) };
            self.count_batch(bytes)?;
        }
        self.progress.borrow_mut().may_lack_batches = false;
        if receipt.log == LogStatus::Live {
            Ok(())
        } else {
            self.set_receipt(Some(Receipt { log: LogStatus::Live, ..receipt }))
        }
    }

    /// Checks that the journal still has the last batch that the register does.
    pub(super) async fn check_last_batch(&self, host: &impl Host, receipt: &Receipt) -> Result<()> {
        let (Some(journal), last @ 1..) = (host.journal(), self.batches()?) else { return Ok(()) };
        let key = self.folder(receipt) + &name(last);
        journal.get(&key).await?.map(drop).ok_or_else(|| damaged(&format!("{key} is missing")))
    }
}
