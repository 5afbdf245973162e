//! Reaching one stripe, and all of them.

use std::future::pending;

use futures_util::future::join_all;

use crate::errors::{interrupted, lost_stripe};
use crate::message::{Command, Reply};
use crate::state::{Record, Tally};
use crate::status::Report;
use mintid::Result;

/// How many stripes are called at once.
const WAVE: usize = 16;

/// The way to one source's stripes.
pub trait Link {
    /// Delivers a command to a stripe's [`Ledger`](crate::Ledger). An error leaves open whether it was carried
    /// out.
    fn call(&self, stripe: u32, command: Command) -> impl Future<Output = Result<Reply>>;

    /// Ends when a caller has waited long enough for one stripe, and should ask the next too. By default, never.
    fn hedge(&self) -> impl Future<Output = ()> {
        pending()
    }
}

/// A handle to all of a source's stripes. Each operation may be cut off at any step and run again.
#[derive(Clone, Copy, Debug)]
pub struct SourceHandle<L>(pub L);

impl Reply {
    pub(crate) fn record(self) -> Result<Record> {
        if let Self::Record(record) | Self::Created(record) = self { Ok(record) } else { Err(interrupted()) }
    }

    pub(crate) fn report(self) -> Option<Report> {
        if let Self::Report(report) = self { Some(*report) } else { None }
    }
}

impl<L: Link> SourceHandle<L> {
    /// The record as it stands.
    pub async fn record(&self) -> Result<Record> {
        self.0.call(0, Command::Read).await?.record()
    }

    /// Sends a command to several stripes side by side, and returns what came of each, in order.
    pub(super) async fn gather(&self, stripes: &[u32], command: &Command) -> Vec<(u32, Result<Reply>)> {
        let mut outcomes = Vec::new();
        for wave in stripes.chunks(WAVE) {
            let replies = join_all(wave.iter().map(|stripe| self.0.call(*stripe, command.clone()))).await;
            outcomes.extend(wave.iter().copied().zip(replies));
        }
        outcomes
    }

    /// The same, and fails if any has failed. The others have had the command even so.
    pub(crate) async fn broadcast(&self, stripes: &[u32], command: &Command) -> Result<Replies> {
        let outcomes = self.gather(stripes, command).await.into_iter();
        outcomes.map(|(stripe, reply)| Ok((stripe, reply?))).collect::<Result<_>>().map(Replies)
    }

    /// The report of each of these stripes, unless it is empty.
    pub(super) async fn reports(&self, stripes: &[u32]) -> Result<Vec<Report>> {
        Ok(self.broadcast(stripes, &Command::Report).await?.0.into_iter().filter_map(|(_, it)| it.report()).collect())
    }

    /// Takes stripe 0's record to the other stripes, and tells stripe 0 once they all have it. Returns the record, and
    /// the first stripe that has lost its storage, if any has.
    pub(super) async fn publish(&self, mut record: Record) -> Result<(Record, Option<u32>)> {
        loop {
            let follow = Command::Follow { record: record.clone().into(), seal_by_force: None };
            let replies = self.broadcast(&record.followers(), &follow).await?;
            // A stripe of a later generation has passed the record over, as when stripe 0 has gone back in an outage.
            if replies.first(&Reply::Stale).is_some() {
                return Err(interrupted());
            }
            let lost = replies.first(&Reply::Lost);
            // Stripe 0 may have lost a change that it took in an outage. The others would pass over all that it sends.
            let ahead = replies.tallies().map(|tally| tally.revision).max().filter(|it| *it > record.revision);
            let next = match ahead {
                Some(revision) => Command::Outrank(revision),
                None if record.unconfirmed && lost.is_none() => Command::Confirm { generation: record.generation },
                None => return Ok((record, lost)),
            };
            record = self.0.call(0, next).await?.record()?;
        }
    }

    /// Publishes a record, and fails if a stripe has lost its storage.
    pub(super) async fn publish_to_all(&self, record: Record) -> Result<Record> {
        let (record, lost) = self.publish(record).await?;
        lost.map_or(Ok(record), |stripe| Err(lost_stripe(stripe)))
    }
}

/// Several stripes, each with its reply.
pub(crate) struct Replies(pub Vec<(u32, Reply)>);

impl Replies {
    /// The first stripe that gave this reply.
    pub fn first(&self, wanted: &Reply) -> Option<u32> {
        self.0.iter().find_map(|(stripe, reply)| (reply == wanted).then_some(*stripe))
    }

    pub fn tallies(self) -> impl Iterator<Item = Tally> {
        self.0.into_iter().filter_map(|(_, reply)| if let Reply::Tally(tally) = reply { Some(tally) } else { None })
    }
}
