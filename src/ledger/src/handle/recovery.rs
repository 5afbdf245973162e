//! Backing a source up, and restoring it.

use serde::Serialize;
use serde_json::Value;

use super::link::{Link, SourceHandle};
use crate::definition::Kind;
use crate::errors::{interrupted, lost_stripe, not_for, unknown_source};
use crate::message::{Command, Reply};
use crate::plan::Effect;
use crate::recovery::restore::{Decision, Evidence, Outcome, Restore, Survey, decide};
use crate::recovery::rows::Rows;
use crate::recovery::snapshot::{Count, Snapshot};
use crate::state::{Record, State};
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
    /// For one that is unbounded: a skip that is well above what its history shows.
    pub suggested_skip: Option<Count>,
    /// Whether it stays paused afterwards, as it was before.
    pub paused: bool,
    /// The source as it now stands. Earlier backups know nothing of the numbers that it has skipped to.
    pub snapshot: Snapshot,
}

impl<L: Link> SourceHandle<L> {
    async fn states(&self, stripes: std::ops::Range<u32>) -> Result<Vec<Option<State>>> {
        let state = |reply| if let Reply::State(state) = reply { Some(*state) } else { None };
        Ok(self.broadcast(stripes, &Command::Inspect).await?.into_iter().map(state).collect())
    }

    /// The states of stripe 0 and the others of its record.
    async fn members(&self) -> Result<Vec<Option<State>>> {
        let mut states = self.states(0..1).await?;
        let stripes = states[0].as_ref().map_or(1, |state| state.record.kind.stripes());
        states.extend(self.states(1..stripes).await?);
        Ok(states)
    }

    /// The states of all stripes, with those that stripe 0 has forgotten.
    pub(super) async fn survey(&self, is_listed: bool) -> Result<Survey> {
        let mut states = self.members().await?;
        let width = states.len() as u32;
        states.extend(self.states(width..MAX_STRIPES.min(width + 1)).await?);
        // A stripe serves only once all before it have storage, so one empty stripe ends the search unless some is lost.
        if states.last().is_some_and(Option::is_some) || Survey::new(states.clone(), is_listed).lost.is_some() {
            states.extend(self.states(states.len() as u32..MAX_STRIPES).await?);
        }
        Ok(Survey::new(states, is_listed))
    }

    /// The source's backup, taken while it serves. `now_ms` is from before the call.
    ///
    /// A final one needs the source to be paused, and it must then never resume.
    pub async fn snapshot(&self, is_final: bool, now_ms: u64) -> Result<Snapshot> {
        let survey = Survey::new(self.members().await?, false);
        let (record, snapshot) = survey.record.as_ref().zip(survey.snapshot(now_ms)).ok_or_else(unknown_source)?;
        if let Some(stripe) = survey.lost {
            return Err(lost_stripe(stripe));
        }
        let refuse = |message| Err(Error::new(Code::Conflict, message));
        let serves = |(stripe, state): (u32, &Option<State>)| {
            state.as_ref().is_some_and(|state| state.tally(stripe).serves() && state.record.admit(None).is_ok())
        };
        if record.restoring.is_some() {
            refuse("the source's restore is not finished, so its marks may be too low: run mintid restore")
        } else if is_final && (0..).zip(&survey.states).any(serves) {
            refuse("a final backup needs the source to be paused")
        } else {
            Ok(Snapshot { is_final, ..snapshot })
        }
    }

    /// A page of the rows of a source whose snapshot [has some](Snapshot::has_rows).
    pub async fn export_rows(&self, record: &Record, from: Option<String>) -> Result<Rows> {
        match &record.kind {
            Kind::Snowflake(_) => match self.0.call(0, Command::Export(from)).await? {
                Reply::Rows(rows) => Ok(rows),
                _ => Err(interrupted()),
            },
            Kind::Series(series) => self.registers(series).export(from.as_deref()).await,
            other => Err(not_for(other)),
        }
    }

    /// Takes a page of rows back, between [`Self::begin_restore`] and [`Self::finish_restore`]. Returns how many
    /// of them a series' register contradicts, and so has left out.
    pub async fn import_rows(&self, record: &Record, rows: Vec<Value>) -> Result<u64> {
        match &record.kind {
            Kind::Snowflake(_) => self.0.call(0, Command::Import(rows)).await?.record().map(|_| 0),
            Kind::Series(series) => self.registers(series).import(rows).await,
            other => Err(not_for(other)),
        }
    }

    /// Raises the source past all that it may have granted, and holds it until [`Self::finish_restore`]. It never lowers
    /// a mark.
    pub async fn begin_restore(&self, request: &Restore, evidence: &Evidence, now_ms: u64) -> Result<Restored> {
        Error::require((1..=128).contains(&request.run.len()), "run must have 1 to 128 bytes")?;
        if let Some(since_ms) = request.since {
            Error::require(since_ms <= now_ms, "since must be the time of the copy, and is in the future")?;
            crate::recovery::fence::check_milliseconds(since_ms)?;
        }
        let survey = self.survey(evidence.is_listed).await?;
        let Decision { outcome, before, reopening, suggested_skip } = decide(&survey, request, evidence, now_ms)?;
        let record = match (reopening, survey.record) {
            (Some(mut reopening), standing) => {
                if let Some(record) = standing {
                    let seal = Command::Follow { record, seal_by_force: Some(true) };
                    let replies = self.broadcast(1..survey.states.len() as u32, &seal).await?;
                    reopening.rise_above(replies.into_iter().filter_map(Reply::tally));
                }
                self.0.call(0, Command::Reopen(Box::new(reopening))).await?.record()?
            }
            (None, standing) => standing.ok_or_else(unknown_source)?,
        };
        let record = self.publish_to_all(record).await?;
        let snapshot = Snapshot::new(&record, &self.members().await?, now_ms);
        let effect = Effect::between(Some(&before), &snapshot, now_ms);
        Ok(Restored { outcome, effect, suggested_skip, paused: record.paused, snapshot })
    }

    /// Lets a source serve again, once its rows are back. One that is unbounded stays paused.
    pub async fn finish_restore(&self, run: &str) -> Result<Record> {
        self.publish_to_all(self.0.call(0, Command::Release(run.to_owned())).await?.record()?).await
    }
}
