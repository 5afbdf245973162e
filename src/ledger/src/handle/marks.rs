//! Raising a source's marks, and changing its stripes.

use super::link::{Link, SourceHandle, first_lost};
use crate::definition::Kind;
use crate::definition::check_stripes;
use crate::errors::{interrupted, lost_stripe, not_for};
use crate::message::{Command, Reply};
use crate::state::Record;
use crate::status::Report;
use mintid::Result;
use mintid::internal::{Decimal, MAX_STRIPES};

/// Which stripes are sealed to end a generation.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sweep {
    /// Those that stripe 0 knows of.
    Members,
    /// All that there can be, because a restored stripe 0 may have forgotten some that still serve.
    All,
}

impl<L: Link> SourceHandle<L> {
    /// Makes every later lease start above `past`. A source that has had several stripes starts a generation.
    pub async fn advance(&self, past: Decimal) -> Result<Record> {
        // Stripe 0 first: any later generation starts above its mark.
        let record = self.0.call(0, Command::Advance(past)).await?.record()?;
        let stripes = record.kind.stripes();
        // Stripe 0 may have been restored to before there were others, so all that there can be are asked.
        if stripes == 1 && self.reports(MAX_STRIPES).await?.iter().skip(1).all(Option::is_none) {
            return Ok(record);
        }
        self.next_generation(record, stripes, Sweep::All).await
    }

    /// Changes the number of stripes. Stripe 0 serves throughout.
    pub async fn restripe(&self, count: u32) -> Result<Record> {
        check_stripes(count)?;
        let record = self.record().await?;
        if !matches!(record.kind, Kind::Sequence(_)) {
            return Err(not_for(&record.kind));
        }
        record.check_restored()?;
        let serves = |report: &Option<Report>| {
            report.as_ref().is_some_and(|Report { tally, .. }| tally.generation == record.generation && tally.serves())
        };
        if count == record.kind.stripes() && self.reports(count).await?.iter().all(serves) {
            return Ok(record);
        }
        self.next_generation(record, count, Sweep::Members).await
    }

    async fn next_generation(&self, record: Record, count: u32, sweep: Sweep) -> Result<Record> {
        let force = sweep == Sweep::All;
        let others = 1..if force { MAX_STRIPES } else { record.kind.stripes() };
        let replies =
            self.broadcast(others, &Command::Follow { record: record.clone(), seal_by_force: Some(force) }).await?;
        if let Some(stripe) = first_lost(&replies) {
            return Err(lost_stripe(stripe));
        }
        if !force && replies.contains(&Reply::Stale) {
            return Err(interrupted());
        }
        let sealed = replies.into_iter().filter_map(Reply::tally).collect();
        let restripe = Command::Restripe { generation: record.generation, count, sealed };
        self.publish_to_all(self.0.call(0, restripe).await?.record()?).await
    }
}
