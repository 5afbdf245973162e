//! What a backup keeps of a source, apart from its rows.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::survey::States;
use crate::definition::{Definition, Kind};
use crate::series::register::Skip;
use crate::state::{Counter, Record, State};
use crate::stored::snapshot::SnapshotV2;
use mintid::{Code, Error, MAX_ID, Result};

/// A figure up to 2^63 that travels as a decimal string. A mark at the very end is one more than the largest ID.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Count(pub u64);

impl Serialize for Count {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let count = String::deserialize(deserializer)?.parse().ok().filter(|count| *count <= MAX_ID + 1);
        count.map(Self).ok_or_else(|| de::Error::custom("expected decimal digits, from 0 to 9223372036854775808"))
    }
}

/// A source at one time. It holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "SnapshotV2", try_from = "SnapshotV2")]
pub struct Snapshot {
    /// A time at which all that had been granted was below these marks.
    pub at_ms: u64,
    /// Whether the source was paused for good, so that nothing follows.
    pub is_final: bool,
    /// The identity of the server that it was on.
    pub server: Option<String>,
    /// The ID of that server's journal.
    pub journal: Option<String>,
    /// The source as its operator would write it.
    pub definition: Definition,
    pub(crate) paused: bool,
    pub(crate) retired: bool,
    pub(crate) revision: u32,
    pub(crate) generation: u32,
    /// The mark of each stripe, in the order of their parts.
    pub(crate) marks: Vec<Count>,
    /// The latest day with a grant, and what the busiest stripe granted in it.
    pub(crate) day: u32,
    pub(crate) granted_that_day: Count,
    /// Each pool's floor.
    pub(crate) floors: [u64; 2],
    /// A series' skips, and how many of the journal's batches each of its stripes has.
    pub(crate) skips: Vec<Skip>,
    pub(crate) batches: Vec<Count>,
}

impl Snapshot {
    /// From a record, and what each stripe has stored, if anything.
    pub(crate) fn new(record: &Record, states: &States, at_ms: u64) -> Self {
        let latest = Counter::highest(states.values().map(|state| state.counter).chain([record.opening_of(0)]));
        let each = |figure: &dyn Fn(u32, Option<&State>) -> u64| {
            let count = |stripe| Count(figure(stripe, states.get(&stripe)).min(MAX_ID + 1));
            record.members().into_iter().map(count).collect()
        };
        let is_series = matches!(record.kind, Kind::Series(_));
        Self {
            at_ms,
            is_final: false,
            server: None,
            journal: None,
            definition: record.definition(),
            paused: record.paused,
            retired: record.retired,
            revision: record.revision,
            generation: record.generation,
            marks: each(&|stripe, state| {
                state.map_or(0, |state| state.counter.mark).max(record.opening_of(stripe).mark)
            }),
            day: latest.day as u32,
            granted_that_day: Count(latest.granted_that_day.min(MAX_ID)),
            floors: [0, 1].map(|pool| states.values().map(|state| state.floors()[pool]).max().unwrap_or(0)),
            skips: record.skips.clone(),
            batches: if is_series { each(&|_, state| state.map_or(0, |state| state.log.batches)) } else { Vec::new() },
        }
    }

    /// Whether this shows a change or a grant that `other` lacks.
    pub(crate) fn lies_above(&self, other: &Self) -> bool {
        let has_higher_mark = match self.generation == other.generation {
            true => self.marks.iter().zip(&other.marks).any(|(own, other)| own > other),
            false => self.top() > other.top(),
        };
        has_higher_mark || self.generation > other.generation || self.revision > other.revision
    }

    /// Whether the source has rows that a restore needs too. The clock makes up for a Snowflake source's marks.
    pub fn has_rows(&self) -> bool {
        match self.definition.kind {
            Kind::Snowflake(_) => self.is_final,
            Kind::Sequence(_) => false,
            Kind::Series(_) => true,
        }
    }

    /// The highest mark.
    pub(crate) fn top(&self) -> u64 {
        self.marks.iter().max().map_or(0, |mark| mark.0)
    }

    /// A counter above every stripe. Its day is charged as if all had kept up with the busiest.
    pub(crate) fn counter(&self) -> Counter {
        let granted_that_day = self.granted_that_day.0.saturating_mul(self.marks.len() as u64).min(MAX_ID);
        Counter { mark: self.top(), sealed: false, day: self.day.into(), granted_that_day }
    }

    /// Checks one that comes from outside, and that it describes the same IDs as `standing`, if there is one.
    pub(crate) fn check(&self, standing: Option<&Kind>) -> Result<()> {
        let kind = &self.definition.kind;
        let is_sound = kind.settle_stored(self.definition.location)? == *kind
            && self.marks.len() == kind.members(self.definition.location).len()
            && self.generation.max(self.revision) < u32::MAX / 2
            && self.floors.iter().all(|floor_ms| *floor_ms < 1 << 53)
            && self.at_ms < 1 << 53;
        Error::require(is_sound, "the snapshot is not one that a backup wrote")?;
        if standing.is_some_and(|standing| !standing.has_ids_of(kind)) {
            let message = "the source exists with another kind, layout, start, step or format than the backup has";
            return Err(Error::new(Code::Conflict, message));
        }
        Ok(())
    }
}
