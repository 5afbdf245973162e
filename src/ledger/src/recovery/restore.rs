//! Deciding where a restored source goes on.

use serde::{Deserialize, Serialize};

use super::fence;
use super::snapshot::{Count, Snapshot};
use crate::definition::Definition;
use crate::definition::{Kind, day};
use crate::errors::unknown_source;
use crate::series::Date;
use crate::series::register::Skip;
use crate::state::{Counter, PoolState, Record, Restoring, State, Tally};
use mintid::internal::Decimal;
use mintid::{Code, Error, MAX_ID, Result};

/// A suggested skip allows for this many times the busiest day, on every day since the backup.
const SAFETY_FACTOR: u64 = 10;
const LEAST_SUGGESTION: u64 = 1_000;

/// What an operator brings to the restore of one source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Restore {
    /// Names this restore. A source that has had it is not raised again, so one that was cut off can go on.
    pub run: String,
    /// The source's backup.
    pub snapshot: Option<Snapshot>,
    /// With no backup: the time to which the source's own storage has gone back.
    pub since: Option<u64>,
    /// The highest number that the log shows as granted.
    pub past: Option<Decimal>,
    /// If nothing else gives a bound: how many numbers to skip.
    pub skip: Option<Decimal>,
    /// With `skip`, for a series: the latest date that a forgotten number can have.
    pub through: Option<Date>,
    /// For a series: whether the log's entries will follow as rows, so that nothing is forgotten.
    pub logged: bool,
}

/// What the server knows of a source, apart from its stripes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Evidence {
    /// Whether the list of sources has it.
    pub is_listed: bool,
    /// The snapshot that was kept with that list. Any amount may have been granted after it.
    pub cataloged: Option<Snapshot>,
    /// If all the storage is a copy: when that was made.
    pub copied_at_ms: Option<u64>,
}

/// What a restore does to a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    /// It goes on above all that can have been granted.
    Fenced,
    /// It goes on exactly where its final backup left off.
    Moved,
    /// Nothing bounds what it has forgotten, so it stays paused.
    Unbounded,
    /// This restore has raised it before.
    Repeated,
    /// It is whole, and no backup or time was given.
    Untouched,
}

/// The record that stripe 0 is to start again with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reopening {
    /// The generation and revision that stripe 0 had when this was decided, if it had any.
    replaces: Option<(u32, u32)>,
    record: Record,
    floors: [u64; 2],
}

/// A source as a restore finds it.
pub struct Survey {
    /// What each stripe has stored.
    pub states: Vec<Option<State>>,
    /// The record of stripe 0, or else the latest that another stripe has.
    pub record: Option<Record>,
    /// The first stripe that has lost its storage.
    pub lost: Option<u32>,
}

/// What a restore has decided.
pub struct Decision {
    pub outcome: Outcome,
    /// The most that the source is known to have spent.
    pub before: Snapshot,
    pub reopening: Option<Reopening>,
    pub suggested_skip: Option<Count>,
}

impl Survey {
    pub fn new(states: Vec<Option<State>>, is_listed: bool) -> Self {
        let first = states[0].as_ref().map(|state| &state.record);
        let latest = || states.iter().flatten().map(|state| &state.record).max_by_key(|record| record.age());
        let record = first.or_else(latest).cloned();
        let lost = match first {
            None => (is_listed || record.is_some()).then_some(0),
            Some(record) if record.unconfirmed => None,
            Some(record) => (1..record.kind.stripes()).find(|stripe| states[*stripe as usize].is_none()),
        };
        Self { states, record, lost }
    }

    pub fn snapshot(&self, at_ms: u64) -> Option<Snapshot> {
        self.record.as_ref().map(|record| Snapshot::new(record, &self.states, at_ms))
    }
}

pub fn decide(survey: &Survey, request: &Restore, evidence: &Evidence, now_ms: u64) -> Result<Decision> {
    let (backup, record) = (request.snapshot.as_ref(), survey.record.as_ref());
    let since_ms = request.since.into_iter().chain(evidence.copied_at_ms).min();
    let own = survey.snapshot(since_ms.unwrap_or(now_ms));
    let cataloged = evidence.cataloged.as_ref().filter(|_| survey.lost.is_some());
    // Of two with the same revision, the later in this list counts.
    let known: Vec<&Snapshot> = [backup, cataloged, own.as_ref()].into_iter().flatten().collect();
    let Some(latest) = known.iter().copied().max_by_key(|snapshot| snapshot.revision) else {
        let gone = "the source has lost its storage and its definition: only a backup file can bring it back";
        return Err(if evidence.is_listed { Error::new(Code::NotFound, gone) } else { unknown_source() });
    };
    if let Some(backup) = backup {
        backup.check(own.as_ref().or(cataloged).map(|own| &own.definition.kind))?;
    }
    let before = known.iter().copied().max_by_key(|snapshot| snapshot.top()).unwrap_or(latest).clone();
    let unchanged = |outcome| Ok(Decision { outcome, before: before.clone(), reopening: None, suggested_skip: None });
    let is_unfinished = record.is_some_and(|record| record.restoring.is_some());
    let lacks_log = record.is_some_and(|record| record.restoring == Some(Restoring::Replaying)) && !request.logged;
    if survey.lost.is_none()
        && !lacks_log
        && record.is_some_and(|record| record.restored.as_ref() == Some(&request.run))
    {
        return unchanged(Outcome::Repeated);
    }
    if backup.is_none() && since_ms.is_none() && survey.lost.is_none() && !is_unfinished {
        return unchanged(Outcome::Untouched);
    }

    // The server's own state says how things stood at a time only if it is whole.
    let is_whole = survey.lost.is_none() && !is_unfinished;
    let baseline = backup.or(own.as_ref().filter(|_| is_whole));
    let is_stopped = record.is_none_or(|record| record.paused || record.retired);
    let is_move = backup.is_some_and(|backup| backup.is_final) && is_whole && is_stopped && since_ms.is_none();

    let mut next = merged(latest, &known, record, baseline, now_ms);
    next.paused = baseline.map_or(latest.paused, |baseline| baseline.paused && !baseline.is_final);
    let mut pools = [0, 1].map(|pool| PoolState { marked: 0, floor_ms: most(&known, |known| known.floors[pool]) });
    let mut suggested_skip = None;
    let is_bounded = match &latest.definition.kind {
        _ if is_move => {
            // Each stripe of a new server goes on from its own mark, or those that lag would leave a gap.
            if let (None, Some(backup)) = (record, backup) {
                next.starts = backup.marks.iter().map(|mark| mark.0).collect();
                next.opening.mark = next.starts.iter().copied().min().unwrap_or(0);
            }
            true
        }
        Kind::Snowflake(source) => {
            fence::raise_floors(&mut pools, source, now_ms.max(backup.map_or(0, |backup| backup.at_ms)));
            true
        }
        Kind::Sequence(source) => {
            let capped = baseline.and_then(|baseline| capped_growth(baseline, record, now_ms));
            let logged = request.past.map(|past| source.position_after(past.0));
            // A log that ends below what the backup knows cannot be complete.
            let is_logged = logged.is_some_and(|logged| logged >= baseline.unwrap_or(&before).top());
            let skip = capped.or(is_logged.then_some(0)).or(request.skip.map(|skip| skip.0));
            next.opening.raise(before.top().saturating_add(skip.unwrap_or(0)).max(logged.unwrap_or(0)).min(MAX_ID + 1));
            let basis = baseline.or(own.as_ref().filter(|_| survey.lost.is_none()));
            let since_ms =
                |basis: &Snapshot| basis.at_ms.min(record.and_then(Record::unbounded_since).unwrap_or(now_ms));
            suggested_skip = basis.filter(|_| skip.is_none()).map(|basis| suggest(basis, since_ms(basis), now_ms));
            skip.is_some()
        }
        Kind::Series(_) => {
            let skip = request.skip.filter(|_| !request.logged);
            next.skips.extend(skip.map(|count| Skip::new(count, request.through, now_ms)));
            request.logged || skip.is_some()
        }
    };
    (next.restoring, next.restored) = match is_bounded {
        true if request.logged && !is_move => (Some(Restoring::Replaying), Some(request.run.clone())),
        true => (Some(Restoring::Loading), Some(request.run.clone())),
        false => {
            let earlier = record.and_then(Record::unbounded_since);
            (Some(Restoring::Unbounded { since_ms: earlier.unwrap_or(baseline.unwrap_or(&before).at_ms) }), None)
        }
    };
    let outcome = match (is_move, is_bounded) {
        (true, _) => Outcome::Moved,
        (_, true) => Outcome::Fenced,
        _ => Outcome::Unbounded,
    };
    let replaces = survey.states[0].as_ref().map(|state| (state.record.generation, state.record.revision));
    let reopening = Reopening { replaces, record: next, floors: pools.map(|pool| pool.floor_ms) };
    Ok(Decision { outcome, before, reopening: Some(reopening), suggested_skip })
}

fn most(known: &[&Snapshot], figure: impl Fn(&Snapshot) -> u64) -> u64 {
    known.iter().map(|snapshot| figure(snapshot)).max().unwrap_or(0)
}

/// The latest definition, in a generation above all that is known.
fn merged(
    latest: &Snapshot,
    known: &[&Snapshot],
    own: Option<&Record>,
    baseline: Option<&Snapshot>,
    now_ms: u64,
) -> Record {
    let Definition { kind, blocked, location, .. } = latest.definition.clone();
    let mut record = Record::new(Definition::new(kind, blocked, location));
    record.retired = latest.retired;
    record.skips = known.iter().map(|known| &known.skips).max_by_key(|skips| skips.len()).cloned().unwrap_or_default();
    record.revision = most(known, |known| known.revision.into()) as u32 + 1;
    record.generation = most(known, |known| known.generation.into()) as u32 + 1;
    let stripes = record.kind.stripes();
    let openings = known.iter().map(|known| Counter::above([known.counter()], known.marks.len() as u32, stripes));
    record.opening = Counter::highest(openings);
    let capped_from_ms = match own {
        _ if known.iter().any(|known| known.cap.is_none()) => now_ms,
        Some(_) => 0,
        None => baseline.unwrap_or(latest).at_ms,
    };
    let caps = own.map(|own| own.past_caps).unwrap_or_default().confirmed(now_ms);
    record.past_caps = caps.with_history(most(known, |known| known.cap.map_or(0, |cap| cap.0)), capped_from_ms);
    record
}

/// The most positions spent since the baseline, if both it and the server's own record had a cap all that time.
fn capped_growth(baseline: &Snapshot, own: Option<&Record>, now_ms: u64) -> Option<u64> {
    let own_cap = match own.map(|own| (own, &own.kind)) {
        // A record that has not changed since needs no clock to say so.
        Some((own, Kind::Sequence(source))) if own.age() == (baseline.generation, baseline.revision, true) => {
            own.past_caps.highest_now(source)?
        }
        Some((own, Kind::Sequence(source))) => own.past_caps.highest_since(source, baseline.at_ms)?,
        _ => 0,
    };
    Some(fence::most_spent_under(baseline.cap?.0.max(own_cap), baseline.at_ms, now_ms))
}

fn suggest(basis: &Snapshot, since_ms: u64, now_ms: u64) -> Count {
    let days = day(now_ms).saturating_sub(day(since_ms)) + 1;
    Count(basis.busiest_day.0.saturating_mul(days * SAFETY_FACTOR).clamp(LEAST_SUGGESTION, MAX_ID))
}

impl Reopening {
    /// Takes in what the other stripes answered when they were sealed. They may have served until then.
    pub(crate) fn rise_above(&mut self, sealed: impl IntoIterator<Item = Tally>) {
        for tally in sealed {
            self.record.generation = self.record.generation.max(tally.generation + 1);
            self.record.opening.raise(tally.counter.mark);
        }
    }

    /// Stripe 0's new state, or `None` if its record has changed since this was decided.
    pub(crate) fn apply(mut self, old: Option<&State>) -> Option<State> {
        if self.replaces != old.map(|old| (old.record.generation, old.record.revision)) {
            return None;
        }
        self.rise_above(old.map(|old| old.tally(0)));
        let mut state = State::opening(self.record, 0, old);
        for (pool, floor_ms) in state.pools.iter_mut().zip(self.floors) {
            pool.floor_ms = pool.floor_ms.max(floor_ms);
        }
        Some(state)
    }
}
