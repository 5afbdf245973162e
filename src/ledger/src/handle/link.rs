//! Reaching one stripe, and all of them.

use std::ops::Range;

use futures_util::future::join_all;

use crate::errors::{interrupted, lost_stripe};
use crate::message::{Command, Reply};
use crate::state::{Record, Tally};
use crate::status::Report;
use mintid::Result;

/// How many stripes are called at once.
const WAVE: u32 = 16;

/// The way to one source's stripes.
pub trait Link {
    /// Delivers a command to a stripe's [`Ledger`](crate::Ledger). An error leaves open whether it was carried
    /// out.
    fn call(&self, stripe: u32, command: Command) -> impl Future<Output = Result<Reply>>;
}

/// A handle to all of a source's stripes. Each operation may be cut off at any step and run again.
#[derive(Clone, Copy, Debug)]
pub struct SourceHandle<L>(pub L);

impl Reply {
    pub(crate) fn record(self) -> Result<Record> {
        if let Self::Record(record) | Self::Created(record) = self { Ok(record) } else { Err(interrupted()) }
    }

    pub(crate) fn tally(self) -> Option<Tally> {
        if let Self::Tally(tally) = self { Some(tally) } else { None }
    }
}

impl<L: Link> SourceHandle<L> {
    /// The record as it stands.
    pub async fn record(&self) -> Result<Record> {
        self.0.call(0, Command::Read).await?.record()
    }

    /// Sends a command to several stripes side by side, and returns their replies in order.
    pub(crate) async fn broadcast(&self, stripes: Range<u32>, command: &Command) -> Result<Vec<Reply>> {
        let mut replies = Vec::new();
        for first in stripes.clone().step_by(WAVE as usize) {
            let wave = (first..stripes.end.min(first + WAVE)).map(|stripe| self.0.call(stripe, command.clone()));
            for reply in join_all(wave).await {
                replies.push(reply?);
            }
        }
        Ok(replies)
    }

    /// The report of each of the first stripes, unless it is empty.
    pub(super) async fn reports(&self, stripes: u32) -> Result<Vec<Option<Report>>> {
        let report = |reply| if let Reply::Report(report) = reply { Some(*report) } else { None };
        Ok(self.broadcast(0..stripes, &Command::Report).await?.into_iter().map(report).collect())
    }

    /// Takes stripe 0's record to the other stripes, and tells stripe 0 once they all have it. Returns the record, and
    /// the first stripe that has lost its storage, if any has.
    pub(super) async fn publish(&self, mut record: Record) -> Result<(Record, Option<u32>)> {
        loop {
            let replies = self
                .broadcast(1..record.kind.stripes(), &Command::Follow { record: record.clone(), seal_by_force: None })
                .await?;
            // A stripe of a later generation has passed the record over, as when stripe 0 has gone back in an outage.
            if replies.contains(&Reply::Stale) {
                return Err(interrupted());
            }
            let lost = first_lost(&replies);
            let tallies: Vec<_> = replies.into_iter().map(Reply::tally).collect();
            // Stripe 0 may have lost a change that it took in an outage. The others would pass over all that it sends.
            let ahead = tallies.iter().flatten().map(|tally| tally.revision).max().filter(|it| *it > record.revision);
            let next = match ahead {
                Some(revision) => Command::Outrank(revision),
                None if record.unconfirmed && !tallies.contains(&None) => {
                    Command::Confirm { generation: record.generation }
                }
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

/// Of the replies from stripe 1 on.
pub(super) fn first_lost(replies: &[Reply]) -> Option<u32> {
    (1..).zip(replies).find_map(|(stripe, reply)| (*reply == Reply::Lost).then_some(stripe))
}
