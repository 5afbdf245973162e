//! Raising a source's marks, and changing its stripes.

use super::link::{Link, SourceHandle};
use crate::definition::{ALL_STRIPES, Kind, Sequence, check_stripes};
use crate::errors::{interrupted, lost_stripe, not_for};
use crate::message::{Command, Reply};
use crate::state::Record;
use mintid::internal::Decimal;
use mintid::{Code, Error, Result};

impl<L: Link> SourceHandle<L> {
    /// Makes every later lease start above `past`. A source that has had several stripes starts a generation.
    pub async fn advance(&self, past: Decimal) -> Result<Record> {
        // Stripe 0 first: any later generation starts above its mark.
        let record = self.0.call(0, Command::Advance(past)).await?.record()?;
        // Stripe 0 may have been restored to before there were others, so all that there can be are asked.
        let reports = self.reports(&Vec::from_iter(1..ALL_STRIPES.end)).await?;
        let mut others = record.followers();
        let forgotten = reports.iter().map(|report| report.tally.stripe).filter(|stripe| !others.contains(stripe));
        others.extend(Vec::from_iter(forgotten));
        if others.is_empty() {
            return Ok(record);
        }
        self.next_generation(record.kind.clone(), record, &others, true).await
    }

    /// Changes the number of stripes. Stripe 0 serves throughout.
    pub async fn restripe(&self, count: u32) -> Result<Record> {
        check_stripes(count)?;
        let record = self.record().await?;
        let Kind::Sequence(source) = &record.kind else { return Err(not_for(&record.kind)) };
        if !source.regions.is_empty() {
            let message = "the source has regions in place of stripes: change those, with mintid source regions";
            return Err(Error::new(Code::Conflict, message));
        }
        let wanted = Kind::Sequence(Sequence { stripes: count, ..source.clone() });
        record.check_restored()?;
        self.divide(record, &wanted).await
    }

    /// Divides the space as `wanted` has it, unless it is so already and every stripe serves.
    pub(super) async fn divide(&self, record: Record, wanted: &Kind) -> Result<Record> {
        let (wanted, members) = (record.kind.clone().divided_as(wanted), record.members());
        // A stripe that cannot be reached fails this, before any other is sealed.
        let reports = self.reports(&members).await?;
        let serving = reports.iter().filter(|it| it.tally.generation == record.generation && it.tally.serves());
        if wanted == record.kind && serving.count() == members.len() {
            return Ok(record);
        }
        record.check_restored()?;
        self.reports(&wanted.members(record.location)).await?;
        self.next_generation(wanted, record, &members[1..], false).await
    }

    /// With `by_force`, it also seals stripes of a later generation, which a restored stripe 0 has forgotten.
    async fn next_generation(&self, wanted: Kind, record: Record, others: &[u32], by_force: bool) -> Result<Record> {
        let generation = record.generation;
        let replies =
            self.broadcast(others, &Command::Follow { record: record.into(), seal_by_force: Some(by_force) }).await?;
        if let Some(stripe) = replies.first(&Reply::Lost) {
            return Err(lost_stripe(stripe));
        }
        if !by_force && replies.first(&Reply::Stale).is_some() {
            return Err(interrupted());
        }
        let restripe = Command::Restripe { generation, wanted, sealed: replies.tallies().collect() };
        self.publish_to_all(self.0.call(0, restripe).await?.record()?).await
    }
}
