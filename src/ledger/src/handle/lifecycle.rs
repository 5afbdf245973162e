//! Defining, changing, pausing and retiring a source.

use serde_json::{Map, Value};

use super::link::{Link, SourceHandle};
use crate::definition::Definition;
use crate::errors::{interrupted, lost_stripe, unknown_source};
use crate::message::{Command, Reply};
use crate::sequence::{check_max, check_start};
use crate::state::{Record, Switch};
use mintid::{Code, Result};

/// How often a patch is made again, when other changes keep getting in between.
const PATCH_ATTEMPTS: u32 = 5;

/// What came of a definition or a patch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DefineOutcome {
    /// The source as it now stands.
    pub record: Record,
    /// Whether it is new, or back from retirement.
    pub is_new: bool,
    /// The keys that were left out, and so went back to their defaults.
    pub reset_keys: Vec<String>,
    /// What was asked for and not done.
    pub warnings: Vec<String>,
}

impl<L: Link> SourceHandle<L> {
    /// The record, if stripe 0 has one.
    pub async fn find(&self) -> Result<Option<Record>> {
        match self.record().await {
            Err(error) if error.code == Code::UnknownSource => Ok(None),
            found => found.map(Some),
        }
    }

    /// Creates the source or changes what may change. It refuses a source that has lost a stripe.
    pub async fn define(&self, definition: Definition) -> Result<DefineOutcome> {
        let standing = self.find().await?;
        self.replace(standing, definition, None).await?.ok_or_else(interrupted)
    }

    /// Changes the keys that a JSON merge patch names, and keeps the rest.
    pub async fn patch(&self, patch: &Map<String, Value>) -> Result<DefineOutcome> {
        for _ in 0..PATCH_ATTEMPTS {
            let standing = self.find().await?.filter(|record| !record.retired).ok_or_else(unknown_source)?;
            let (definition, revision) = (standing.definition().patched(patch)?, standing.revision);
            if let Some(defined) = self.replace(Some(standing), definition, Some(revision)).await? {
                return Ok(DefineOutcome { reset_keys: Vec::new(), ..defined });
            }
        }
        Err(interrupted())
    }

    /// `None` if the record no longer has `revision`.
    async fn replace(
        &self,
        old: Option<Record>,
        new: Definition,
        revision: Option<u32>,
    ) -> Result<Option<DefineOutcome>> {
        match &old {
            Some(record) => self.check_stripes_allow(record, &new).await?,
            // Stripe 1 is opened only after stripe 0. If another call has just done both, stripe 0 is there by now.
            None if self.0.call(1, Command::Read).await? != Reply::Stale && self.find().await?.is_none() => {
                return Err(lost_stripe(0));
            }
            None => {}
        }
        let reply = self.0.call(0, Command::Define { definition: new.clone(), revision }).await?;
        let is_new = match reply {
            Reply::Stale => return Ok(None),
            _ => matches!(reply, Reply::Created(_)),
        };
        let record = self.publish_to_all(reply.record()?).await?;
        let stored = record.definition();
        let reset_keys = old.map(|old| new.reset_keys(&old.definition(), &stored)).unwrap_or_default();
        Ok(Some(DefineOutcome { warnings: new.ignored_in(&stored), reset_keys, record, is_new }))
    }

    /// Checks a new definition against each stripe's mark.
    async fn check_stripes_allow(&self, record: &Record, new: &Definition) -> Result<()> {
        for (stripe, report) in (0..).zip(self.reports(record.kind.stripes()).await?) {
            match report.map(|report| report.tally.counter.mark) {
                Some(mark) => {
                    check_max(&record.kind, &new.kind, mark).and(check_start(&record.kind, new.named_start(), mark))?
                }
                None if record.unconfirmed => {}
                None => return Err(lost_stripe(stripe)),
            }
        }
        Ok(())
    }

    /// Pauses, resumes or retires the source. When it returns, every stripe has the change.
    pub async fn switch(&self, switch: Switch) -> Result<Record> {
        // A stripe that has lost its storage grants nothing, and must not keep the others from being paused.
        Ok(self.publish(self.0.call(0, Command::Switch(switch)).await?.record()?).await?.0)
    }
}
