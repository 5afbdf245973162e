//! Backing a source up, and restoring it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;

use super::link::{Link, SourceHandle};
use crate::definition::{ALL_STRIPES, Kind, Region};
use crate::errors::{interrupted, lost_stripe, not_for, unknown_source};
use crate::journal::errors::is_refusal;
use crate::message::{Command, Reply};
use crate::plan::Effect;
use crate::recovery::machine::{Decision, decide};
use crate::recovery::{Evidence, Outcome, Restore, Restoring, Rows, Snapshot, States, Survey, rows};
use crate::state::Record;
use mintid::internal::MAX_STRIPES;
use mintid::{Code, Error, Result};

/// What the first step of a restore has done to a source.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Restored {
    /// Which way it went.
    pub outcome: Outcome,
    /// What that spends.
    #[serde(flatten)]
    pub effect: Effect,
    /// Whether it still needs a bound.
    pub needs_bound: bool,
    /// The backups whose rows it still needs: each one's checksum and time. An empty checksum stands for any.
    pub owed_rows: BTreeMap<String, u64>,
    /// In a plan: when the journal was last written for it, or 0.
    pub journaled_at: u64,
    /// Whether it stays paused afterwards, as it was before.
    pub paused: bool,
    /// The source as it now stands. Earlier backups know nothing of the numbers that it has skipped to.
    pub snapshot: Snapshot,
}

/// What some stripes have stored.
#[derive(Default)]
struct Found {
    states: States,
    /// The time of the latest of their records that a preview has read.
    journaled_at_ms: u64,
}

impl<L: Link> SourceHandle<L> {
    /// Adds the states of these stripes, by `command`.
    async fn look_at(&self, stripes: &[u32], command: &Command, found: &mut Found) -> Result<()> {
        for (stripe, reply) in self.broadcast(stripes, command).await?.0 {
            let (state, at_ms) = match reply {
                Reply::State(state) => (state, 0),
                Reply::Preview(state, at_ms) => (state, at_ms),
                _ => continue,
            };
            found.states.insert(stripe, *state);
            found.journaled_at_ms = found.journaled_at_ms.max(at_ms);
        }
        Ok(())
    }

    /// The states of stripe 0 and the others of its record.
    async fn members(&self, command: &Command) -> Result<Found> {
        let mut found = Found::default();
        self.look_at(&[0], command, &mut found).await?;
        let followers = found.states.get(&0).map(|state| state.record.followers());
        self.look_at(&followers.unwrap_or_default(), command, &mut found).await?;
        Ok(found)
    }

    /// The states of all stripes, with those that stripe 0 has forgotten.
    pub(super) async fn survey_by(&self, command: &Command, is_listed: bool) -> Result<(Survey, u64)> {
        let mut found = self.members(command).await?;
        let width = found.states.get(&0).map_or(1, |state| state.record.kind.stripes());
        self.look_at(&Vec::from_iter(width..MAX_STRIPES.min(width + 1)), command, &mut found).await?;
        // A stripe serves only once all before it have storage, so one empty stripe ends the search unless some is lost.
        if found.states.contains_key(&width) || Survey::new(found.states.clone(), is_listed).lost.is_some() {
            let rest = (width + 1..ALL_STRIPES.end).filter(|stripe| !found.states.contains_key(stripe));
            self.look_at(&Vec::from_iter(rest), command, &mut found).await?;
        }
        Ok((Survey::new(found.states, is_listed), found.journaled_at_ms))
    }

    pub(super) async fn survey(&self, is_listed: bool) -> Result<Survey> {
        Ok(self.survey_by(&Command::Inspect, is_listed).await?.0)
    }

    /// The source's backup, taken while it serves. `now_ms` is from before the call.
    ///
    /// A final one needs the source to be paused, and it must then never resume.
    pub async fn snapshot(&self, is_final: bool, now_ms: u64) -> Result<Snapshot> {
        // Until a series is level with the journal, its count of batches may be that of one which it has left.
        let is_series = matches!(self.find().await?, Some(Record { kind: Kind::Series(_), .. }));
        let counts_batches = is_series && self.sync().await.is_ok();
        let survey = Survey::new(self.members(&Command::Inspect).await?.states, false);
        let (record, snapshot) = survey.record.as_ref().zip(survey.snapshot(now_ms)).ok_or_else(unknown_source)?;
        if let Some(stripe) = survey.lost {
            return Err(lost_stripe(stripe));
        }
        let refuse = |message| Err(Error::new(Code::Conflict, message));
        if record.restoring.is_some() {
            refuse("the source's restore is not finished, so its marks may be too low: run mintid restore")
        } else if is_final && survey.states.iter().any(|(stripe, state)| state.serves(*stripe)) {
            refuse("a final backup needs the source to be paused")
        } else {
            self.journal_changes(&record.members()).await?;
            let batches = if counts_batches { snapshot.batches } else { Vec::new() };
            Ok(Snapshot { is_final, batches, ..snapshot })
        }
    }

    /// Waits until the journal has every change, or a takeover would take the backup for proof that it is wrong.
    async fn journal_changes(&self, stripes: &[u32]) -> Result<()> {
        let is_behind = self.reports(stripes).await?.iter().any(|it| it.journal.is_some_and(|used| used.behind));
        match if is_behind { self.sync().await } else { Ok(None) } {
            // A server that has lost its journal has nothing better to wait for.
            Err(error) if !is_refusal(&error) => Err(error),
            _ => Ok(()),
        }
    }

    /// A page of the rows of a source whose snapshot [has some](Snapshot::has_rows).
    pub async fn export_rows(&self, record: &Record, from: Option<String>) -> Result<Rows> {
        match &record.kind {
            Kind::Snowflake(_) => {
                let stripe = rows::owner(record, rows::parse_cursor(from.as_deref())?);
                let Reply::Rows(rows) = self.0.call(stripe, Command::Export(from)).await? else {
                    return Err(interrupted());
                };
                Ok(rows)
            }
            Kind::Series(series) => self.registers(series).export(from.as_deref()).await,
            other => Err(not_for(other)),
        }
    }

    /// Takes a page of rows back, between [`Self::begin_restore`] and [`Self::finish_restore`]. Returns how many
    /// of them a series' register contradicts, and so has left out.
    pub async fn import_rows(&self, record: &Record, rows: Vec<Value>) -> Result<u64> {
        match &record.kind {
            Kind::Snowflake(_) => {
                let replies = self.broadcast(&record.members(), &Command::Import(rows)).await?;
                replies.0.into_iter().try_for_each(|(_, reply)| reply.record().map(drop)).map(|()| 0)
            }
            Kind::Series(series) => self.registers(series).import(rows).await,
            other => Err(not_for(other)),
        }
    }

    /// Raises the source past all that it may have granted, and holds it until [`Self::finish_restore`]. It never lowers
    /// a mark.
    pub async fn begin_restore(&self, request: &Restore, evidence: &Evidence, now_ms: u64) -> Result<Restored> {
        let survey = self.survey(evidence.is_listed).await?;
        let Decision { outcome, before, reopening } = decide(&survey, request, evidence, now_ms)?;
        let record = match (reopening, survey.record) {
            (Some(mut reopening), standing) => {
                if let Some(record) = standing.filter(|record| reopening.ends_generation(record)) {
                    // Regions are in no order, so no empty stripe shows that stripe 0 has forgotten none of them.
                    let regions = Region::all().map(Region::stripe).filter(|_| record.kind.may_have_regions());
                    let others = BTreeSet::from_iter(regions.chain(record.members()).chain(survey.states.into_keys()));
                    let seal = Command::Follow { record: record.into(), seal_by_force: Some(true) };
                    let replies = self.broadcast(&Vec::from_iter(others.into_iter().skip(1)), &seal).await?;
                    reopening.rise_above(replies.tallies(), now_ms);
                }
                self.0.call(0, Command::Reopen(Box::new(reopening))).await?.record()?
            }
            (None, standing) => standing.ok_or_else(unknown_source)?,
        };
        let record = self.publish_to_all(record).await?;
        let snapshot = Snapshot::new(&record, &self.members(&Command::Inspect).await?.states, now_ms);
        let effect = Effect::between(Some(&before), &snapshot, now_ms);
        let Restoring { needs_bound, owed_rows } = record.restoring.unwrap_or_default();
        Ok(Restored { outcome, effect, needs_bound, owed_rows, journaled_at: 0, paused: record.paused, snapshot })
    }

    /// Says that the rows of the backup with this checksum have all come, and lets the source serve if it lacks nothing else.
    pub async fn finish_restore(&self, checksum: Option<String>) -> Result<Record> {
        self.publish_to_all(self.0.call(0, Command::Release(checksum)).await?.record()?).await
    }
}
