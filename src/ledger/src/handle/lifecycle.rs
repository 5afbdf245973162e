//! Defining, changing, pausing and retiring a source.

use serde_json::{Map, Value};

use super::link::{Link, SourceHandle};
use crate::definition::{Definition, Kind};
use crate::errors::{interrupted, lost_stripe, unknown_source};
use crate::message::{Command, Reply};
use crate::sequence::{check_max, check_start};
use crate::state::{Record, Switch};
use mintid::{Code, Result};

/// How often a patch is made again, when other changes keep getting in between.
const PATCH_ATTEMPTS: u32 = 5;

const OLD_SKIPS: &str = "earlier backups have fewer regions, so with no journal a --skip from one would count too few \
                         numbers; take a new backup";
const OLD_BACKUPS: &str = "earlier backups have the old worker IDs, and a restore from one with no journal would lease \
    them as before: take a new backup now, and delete those";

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
        let new = old.iter().fold(new, |new, old| new.keeping_regions(&old.kind));
        match &old {
            Some(record) => self.check_stripes_allow(record, &new).await?,
            None => self.check_is_new(&new).await?,
        }
        let reply = self.0.call(0, Command::Define { definition: new.clone(), revision }).await?;
        let is_new = match reply {
            Reply::Stale => return Ok(None),
            _ => matches!(reply, Reply::Created(_)),
        };
        let mut record = self.publish_to_all(reply.record()?).await?;
        let wanted = new.kind.clone().fill_in(Some(&record.kind));
        let is_divided_anew = record.kind.clone().divided_as(&wanted) != record.kind;
        // An earlier change of regions may have been cut off, with some of them sealed.
        if is_divided_anew || !(record.kind.regions().is_empty() || is_new || record.is_restoring()) {
            record = self.divide(record, &wanted).await?;
        }
        let (stored, mut reset_keys) = (record.definition(), Vec::new());
        let mut warnings = new.ignored_in(&stored);
        if let Some(old) = old {
            let is_sequence = matches!(record.kind, Kind::Sequence(_));
            reset_keys = new.reset_keys(&old.definition(), &stored);
            warnings
                .extend((old.members().len() < record.members().len() && is_sequence).then(|| OLD_SKIPS.to_owned()));
            warnings.extend((old.kind.narrowing() < record.kind.narrowing()).then(|| OLD_BACKUPS.to_owned()));
        }
        Ok(Some(DefineOutcome { warnings, reset_keys, record, is_new }))
    }

    /// Other stripes are opened only after stripe 0. If another call has just done both, stripe 0 is there by now.
    async fn check_is_new(&self, new: &Definition) -> Result<()> {
        let others = [1].into_iter().chain(new.kind.regions().iter().map(|region| region.stripe()));
        let replies = self.broadcast(&Vec::from_iter(others), &Command::Read).await?;
        if replies.0.iter().any(|(_, reply)| *reply != Reply::Stale) && self.find().await?.is_none() {
            return Err(lost_stripe(0));
        }
        Ok(())
    }

    /// Checks a new definition against each stripe's mark.
    async fn check_stripes_allow(&self, record: &Record, new: &Definition) -> Result<()> {
        for (stripe, reply) in self.gather(&record.members(), &Command::Report).await {
            // A block must reach the other stripes, whichever is down.
            let needs_mark = || check_max(&record.kind, &new.kind, u64::MAX).is_err();
            match reply.map(|reply| reply.report().map(|report| report.tally.counter.mark)) {
                Ok(Some(mark)) => {
                    check_max(&record.kind, &new.kind, mark).and(check_start(&record.kind, new.named_start(), mark))?
                }
                Ok(None) if record.unconfirmed => {}
                Ok(None) => return Err(lost_stripe(stripe)),
                Err(error) if needs_mark() || check_start(&record.kind, new.named_start(), 0).is_err() => {
                    return Err(error);
                }
                Err(_) => {}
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
