//! Reading what a source has granted, and bringing it level with the journal.

use std::cmp::Reverse;

use super::link::{Link, SourceHandle};
use crate::entry::Entry;
use crate::errors::interrupted;
use crate::history;
use crate::message::{Command, Reply};
use crate::request::Caller;
use crate::snowflake::HeldWorker;
use crate::state::Record;
use crate::status::Status;
use mintid::internal::{Decimal, MAX_STRIPES};
use mintid::{Code, Result};

impl<L: Link> SourceHandle<L> {
    /// How much of the source is spent. A region that cannot be reached is shown as such.
    pub async fn status(&self, record: &Record, now_ms: u64) -> Result<Status> {
        let mut reports = Vec::new();
        for (_, reply) in self.gather(&record.members(), &Command::Report).await {
            reports.push(match reply {
                Err(error) if error.code == Code::Unavailable && !record.kind.regions().is_empty() => None,
                reply => reply?.report(),
            });
        }
        Status::of(record, &reports, now_ms)
    }

    /// Brings every stripe level with the journal, and gives the record, if the source has one. That puts a source in a
    /// journal that lacks it, takes it over from another server, or rebuilds it.
    pub async fn sync(&self) -> Result<Option<Record>> {
        let Some(record) = self.sync_first().await? else { return Ok(None) };
        self.broadcast(&Vec::from_iter(record.followers().into_iter().chain(former_regions(&record))), &Command::Sync)
            .await?;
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
    pub async fn held_workers(&self, record: &Record) -> Result<Vec<HeldWorker>> {
        let mut held = Vec::new();
        for (_, reply) in self.broadcast(&record.members(), &Command::Held).await?.0 {
            let Reply::Held(workers) = reply else { return Err(interrupted()) };
            held.extend(workers);
        }
        held.sort_by_key(|worker| (worker.offline, Reverse(worker.until)));
        Ok(held)
    }

    /// Recent leases, newest first, or the one that holds `id`.
    pub async fn history(&self, record: &Record, id: Option<Decimal>) -> Result<Vec<Entry>> {
        self.entries(record, Command::History(id)).await
    }

    /// A caller's latest offline leases, newest first.
    pub async fn reserves(&self, record: &Record, caller: Caller) -> Result<Vec<Entry>> {
        self.entries(record, Command::Reserves(caller)).await
    }

    async fn entries(&self, record: &Record, command: Command) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        let known = Vec::from_iter(record.members().into_iter().chain(former_regions(record)));
        for (_, reply) in self.broadcast(&known, &command).await?.0 {
            if let Reply::History(more) = reply {
                entries.extend(more);
            }
        }
        // Stripes of an earlier generation keep their history. They were opened in order, so the first empty one ends them.
        for stripe in (record.kind.stripes()..MAX_STRIPES).filter(|_| record.generation > 0) {
            let Reply::History(more) = self.0.call(stripe, command.clone()).await? else { break };
            entries.extend(more);
        }
        Ok(history::merge(entries))
    }
}

/// The stripes of the regions that the source no longer has.
fn former_regions(record: &Record) -> impl Iterator<Item = u32> {
    record.past_regions.iter().map(|region| region.stripe()).filter(|stripe| !record.members().contains(stripe))
}
