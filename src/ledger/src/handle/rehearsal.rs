//! Showing what a step would do, by taking it on a copy of the source in memory. So a plan cannot differ from the step.

use serde_json::{Map, Value};

use super::link::{Link, SourceHandle};
use super::recovery::Restored;
use crate::definition::{Definition, Kind};
use crate::errors::{lost_stripe, unknown_source};
use crate::memory::MemoryLink;
use crate::message::Command;
use crate::plan::{CounterName, Effect, Plan, Position};
use crate::recovery::{Count, Evidence, Restore, Snapshot, Survey};
use crate::series::{Advance, Date, Jump, Series};
use crate::state::Switch;
use crate::store::Store;
use mintid::internal::Decimal;
use mintid::{MAX_ID, Result};

/// Something that an operator can do to a source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// [`SourceHandle::advance`].
    Advance(Decimal),
    /// [`SourceHandle::restripe`].
    Restripe(u32),
    /// [`SourceHandle::define`].
    Define(Definition),
    /// [`SourceHandle::patch`].
    Patch(Map<String, Value>),
    /// [`Switch::Retire`].
    Retire,
}

fn copy_of(survey: &Survey, now_ms: u64) -> Result<SourceHandle<MemoryLink>> {
    let copy = MemoryLink::at(now_ms);
    survey.states.iter().try_for_each(|(stripe, state)| copy.ledger(*stripe).store().set_state(state))?;
    Ok(SourceHandle(copy))
}

impl<L: Link> SourceHandle<L> {
    /// What a step would change and spend. It changes nothing, and is refused if the step would be.
    pub async fn plan(&self, step: Step, is_listed: bool, now_ms: u64) -> Result<Plan> {
        let survey = self.survey(is_listed).await?;
        if survey.lost == Some(0) {
            return Err(lost_stripe(0));
        }
        let copy = copy_of(&survey, now_ms)?;
        let defined = match step {
            Step::Advance(past) => copy.advance(past).await.map(|_| None),
            Step::Restripe(count) => copy.restripe(count).await.map(|_| None),
            Step::Define(definition) => copy.define(definition).await.map(Some),
            Step::Patch(patch) => copy.patch(&patch).await.map(Some),
            Step::Retire => copy.switch(Switch::Retire).await.map(|_| None),
        };
        let (reset_keys, mut warnings) =
            defined?.map(|defined| (defined.reset_keys, defined.warnings)).unwrap_or_default();
        let before = survey.snapshot(now_ms);
        let after = copy.survey(false).await?.snapshot(now_ms).ok_or_else(unknown_source)?;
        if let Some(before) = &before {
            warnings.extend(consequences(before, &after).map(str::to_owned));
        }
        Ok(Plan { effect: Effect::between(before.as_ref(), &after, now_ms), reset_keys, warnings, counter: None })
    }

    /// What advancing one counter of a series would do. It changes nothing.
    pub async fn plan_jump(&self, series: &Series, advance: &Advance, today: Date) -> Result<Plan> {
        let Jump { key, period, before, after } = self.registers(series).plan_advance(advance, today).await?;
        let number = |next: Option<Decimal>| next.map_or(MAX_ID + 1, |next| next.0);
        let effect = Effect {
            kind: "series",
            before: Some(Position { spent: 0.0, next: before }),
            after: Position { spent: 0.0, next: after },
            skipped: Count(number(after) - number(before)),
            waits: Vec::new(),
            changes: Vec::new(),
        };
        Ok(Plan { effect, reset_keys: Vec::new(), warnings: Vec::new(), counter: Some(CounterName { key, period }) })
    }

    /// What [`Self::begin_restore`] would do. It changes nothing.
    pub async fn plan_restore(&self, request: &Restore, evidence: &Evidence, now_ms: u64) -> Result<Restored> {
        let (survey, journaled_at) = self.survey_by(&Command::Preview, evidence.is_listed).await?;
        Ok(Restored { journaled_at, ..copy_of(&survey, now_ms)?.begin_restore(request, evidence, now_ms).await? })
    }
}

/// What the figures do not show.
fn consequences(before: &Snapshot, after: &Snapshot) -> impl Iterator<Item = &'static str> {
    let (old, new) = (&before.definition, &after.definition);
    let (has_holders, is_sequence) = (new.kind.may_have_regions(), matches!(new.kind, Kind::Sequence(_)));
    let blocks = new.blocked.iter().flatten().any(|subject| !old.blocked.iter().flatten().any(|it| it == subject));
    let (regions, retires) = (new.kind.regions(), after.retired && !before.retired);
    let all = [
        (retires, "every caller gets unknown_source, until the source is defined again"),
        (before.retired && !after.retired, "the source is retired, and comes back above its marks"),
        (
            has_holders
                && (retires || blocks || after.top() > before.top() || old.kind.narrowing() < new.kind.narrowing()),
            "holders go on minting from the leases that they already have, until those run out",
        ),
        (blocks && new.kind.is_public(), "the source is public, so a blocked subject can still mint with no token"),
        (
            is_sequence && has_holders && before.marks.len() != after.marks.len(),
            "each subject's quota is shared among the stripes anew, so in this period it may get more or less than that",
        ),
        (
            regions != old.kind.regions() && !regions.is_empty() && after.marks.len() > regions.len(),
            "the first stripe is in none of these regions and cannot move: it keeps a part, for when none of them answers",
        ),
    ];
    all.into_iter().filter_map(|(applies, warning)| applies.then_some(warning))
}
