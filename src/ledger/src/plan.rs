//! What a step spends, in figures.

use serde::Serialize;

use super::recovery::{Count, Snapshot};
use crate::definition::Change;
use crate::definition::{Kind, Sequence};
use mintid::internal::Decimal;

/// How far a source has got.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Position {
    /// The share of the sequence's range, or of the layout's lifetime, that is gone.
    pub spent: f64,
    /// Of a sequence: the lowest number above all that are spent. `None` at its end.
    pub next: Option<Decimal>,
}

/// A pool of worker IDs that grants nothing for a while.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Wait {
    /// `online` or `offline`.
    pub pool: &'static str,
    /// The Unix time at which the wait ends.
    pub until: u64,
    /// How long that is from now.
    pub ms: u64,
}

/// The difference that a step makes to a source.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Effect {
    /// The kind of source.
    pub kind: &'static str,
    /// `None` for a new source.
    pub before: Option<Position>,
    /// After the step.
    pub after: Position,
    /// How many numbers are spent without being issued.
    pub skipped: Count,
    /// Who is locked out.
    pub waits: Vec<Wait>,
    /// The keys of the definition that change.
    pub changes: Vec<Change>,
}

/// One counter of a series.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CounterName {
    /// Its key.
    pub key: String,
    /// Its period.
    pub period: String,
}

/// What a step would do.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    /// What it would change and spend.
    #[serde(flatten)]
    pub effect: Effect,
    /// The keys that a definition leaves out, and that would go back to their defaults.
    pub reset_keys: Vec<String>,
    /// What the operator should know first.
    pub warnings: Vec<String>,
    /// In a series: the counter that would move.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counter: Option<CounterName>,
}

impl Effect {
    pub(super) fn between(before: Option<&Snapshot>, after: &Snapshot, now_ms: u64) -> Self {
        let kind = &after.definition.kind;
        let skipped = match (kind, before) {
            (Kind::Sequence(source), Some(before)) => spent(source, after).saturating_sub(spent(source, before)),
            _ => 0,
        };
        let raised = |pool: &usize| after.floors[*pool] > now_ms.max(before.map_or(0, |before| before.floors[*pool]));
        let wait = |pool: usize| Wait {
            pool: ["online", "offline"][pool],
            until: after.floors[pool],
            ms: after.floors[pool] - now_ms,
        };
        Self {
            kind: kind.name(),
            before: before.map(|before| position(before, now_ms)),
            after: position(after, now_ms),
            skipped: Count(skipped),
            waits: (0..2).filter(raised).map(wait).collect(),
            changes: after.definition.changes_from(before.map(|before| &before.definition)),
        }
    }
}

/// How many of a sequence's numbers lie below the mark of the stripe that owns them.
fn spent(source: &Sequence, snapshot: &Snapshot) -> u64 {
    let stripes = snapshot.marks.len() as u64;
    let below = |(stripe, mark): (u64, &Count)| mark.0.min(source.length()).saturating_sub(stripe).div_ceil(stripes);
    (0..).zip(&snapshot.marks).map(below).sum()
}

fn position(snapshot: &Snapshot, now_ms: u64) -> Position {
    match &snapshot.definition.kind {
        Kind::Sequence(source) => {
            Position { spent: source.share_below(snapshot.top()), next: source.number_at(snapshot.top()).map(Decimal) }
        }
        Kind::Snowflake(source) => Position { spent: source.share_before(now_ms), next: None },
        Kind::Series(_) => Position { spent: 0.0, next: None },
    }
}
