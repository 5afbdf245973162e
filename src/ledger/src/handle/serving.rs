//! Drawing on a source, and reading what it has granted.

use super::link::{Link, SourceHandle};
use crate::entry::Entry;
use crate::errors::interrupted;
use crate::history;
use crate::message::{Command, Reply};
use crate::request::{Caller, GrantRequest};
use crate::snowflake::HeldWorker;
use crate::state::Record;
use crate::status::Status;
use mintid::internal::{Decimal, MAX_STRIPES};
use mintid::{Code, Error, Lease, Result};

impl<L: Link> SourceHandle<L> {
    /// A lease from the first stripe that grants one, starting at `turn`. `stripes` may be out of date.
    /// It comes with that stripe's record, if that was asked for.
    pub async fn grant(&self, stripes: u32, turn: u32, asked: &GrantRequest) -> Result<(Lease, Option<Record>)> {
        // Of several refusals, the one that will pass soonest is the answer.
        let lasts = |error: &Error| {
            [Code::Unavailable, Code::QuotaExceeded, Code::Exhausted].iter().position(|code| *code == error.code)
        };
        let mut refusals = Vec::new();
        for stripe in (0..stripes).map(|offset| (turn % stripes + offset) % stripes) {
            match self.0.call(stripe, Command::Grant(asked.clone())).await {
                Ok(Reply::Lease(lease, record)) => return Ok((lease, record.map(|record| *record))),
                Ok(_) => {}
                Err(error) if lasts(&error).is_some() => refusals.push(error),
                Err(error) => return Err(error),
            }
        }
        Err(refusals.into_iter().min_by_key(lasts).unwrap_or_else(interrupted))
    }

    /// How much of the source is spent.
    pub async fn status(&self, record: &Record, now_ms: u64) -> Result<Status> {
        Status::of(record, &self.reports(record.kind.stripes()).await?, now_ms)
    }

    /// Brings every stripe level with the journal, and gives the record, if the source has one. That puts a source in a
    /// journal that lacks it, takes it over from another server, or rebuilds it.
    pub async fn sync(&self) -> Result<Option<Record>> {
        let Some(record) = self.sync_first().await? else { return Ok(None) };
        self.broadcast(1..record.kind.stripes(), &Command::Sync).await?;
        // A stripe of an earlier generation would serve again, if its file went back to before a seal that the journal lacks.
        for stripe in (record.kind.stripes()..MAX_STRIPES).filter(|_| record.generation > 0) {
            if self.0.call(stripe, Command::Sync).await? == Reply::Stale {
                break;
            }
        }
        Ok(Some(record))
    }

    /// The same for stripe 0 alone.
    pub async fn sync_first(&self) -> Result<Option<Record>> {
        Ok(self.0.call(0, Command::Sync).await?.record().ok())
    }

    /// The worker IDs that are in use. Only a Snowflake source has any.
    pub async fn held_workers(&self) -> Result<Vec<HeldWorker>> {
        match self.0.call(0, Command::Held).await? {
            Reply::Held(workers) => Ok(workers),
            _ => Err(interrupted()),
        }
    }

    /// Recent leases, newest first, or the one that holds `id`.
    pub async fn history(&self, record: &Record, id: Option<Decimal>) -> Result<Vec<Entry>> {
        self.entries(record, Command::History(id)).await
    }

    /// A caller's latest offline leases, newest first.
    pub async fn reserves(&self, record: &Record, caller: Caller) -> Result<Vec<Entry>> {
        self.entries(record, Command::Reserves(caller)).await
    }

    async fn entries(&self, record: &Record, search: Command) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for stripe in 0..MAX_STRIPES {
            // Stripes are opened in order, so none has served beyond the first that never was.
            let Reply::History(more) = self.0.call(stripe, search.clone()).await? else { break };
            entries.extend(more);
            // Stripes of an earlier generation keep their history, but a source that never had any needs no search.
            if record.generation == 0 && stripe + 1 == record.kind.stripes() {
                break;
            }
        }
        Ok(history::merge(entries))
    }
}
