//! What a backup keeps of a source, apart from its rows.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::definition::Definition;
use crate::definition::Kind;
use crate::series::register::Skip;
use crate::state::{Counter, Record, State};
use mintid::{Error, MAX_ID, Result};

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

/// A source at one time. It holds no secret, and JavaScript can read and write it without rounding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Snapshot {
    /// A time at which all that had been granted was below these marks.
    #[serde(rename = "at")]
    pub at_ms: u64,
    /// Whether the source was paused for good, so that nothing follows.
    #[serde(rename = "final")]
    pub is_final: bool,
    /// The source as its operator would write it.
    pub definition: Definition,
    pub(crate) paused: bool,
    pub(crate) retired: bool,
    pub(crate) revision: u32,
    pub(crate) generation: u32,
    /// Each stripe's mark.
    pub(crate) marks: Vec<Count>,
    /// The highest `maxPerDay` that there has been, if every stripe has one now.
    pub(crate) cap: Option<Count>,
    /// The latest day with a grant, what the busiest stripe granted in it, and the most in any day.
    pub(crate) day: u32,
    pub(crate) granted_that_day: Count,
    pub(crate) busiest_day: Count,
    /// Each pool's floor.
    pub(crate) floors: [u64; 2],
    /// A series' skips.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) skips: Vec<Skip>,
}

impl Snapshot {
    /// From a record, and what each stripe has stored, if anything.
    pub(crate) fn new(record: &Record, states: &[Option<State>], at_ms: u64) -> Self {
        let counters = || states.iter().flatten().map(|state| state.counter).chain([record.opening]);
        let most = |figure: &dyn Fn(Counter) -> u64| counters().map(figure).max().unwrap_or(0);
        let day = most(&|counter| counter.day);
        let mark = |stripe: u32| {
            let stored = states.get(stripe as usize).and_then(Option::as_ref).map_or(0, |state| state.counter.mark);
            Count(stored.max(record.opening_of(stripe).mark))
        };
        let cap = match &record.kind {
            Kind::Sequence(source) => record.past_caps.highest_now(source).map(Count),
            _ => None,
        };
        let first = states.first().and_then(Option::as_ref);
        Self {
            at_ms,
            is_final: false,
            definition: record.definition(),
            paused: record.paused,
            retired: record.retired,
            revision: record.revision,
            generation: record.generation,
            marks: (0..record.kind.stripes()).map(mark).collect(),
            cap,
            day: day as u32,
            granted_that_day: Count(most(&|counter| counter.granted_on(day)).min(MAX_ID)),
            busiest_day: Count(most(&|counter| counter.busiest_day).min(MAX_ID)),
            floors: first.map_or([0; 2], |state| state.pools.map(|pool| pool.floor_ms)),
            skips: record.skips.clone(),
        }
    }

    /// Whether the source has rows that a restore needs too. A fence makes up for a Snowflake source's marks.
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

    /// A counter that has spent as much as any stripe.
    pub(crate) fn counter(&self) -> Counter {
        let (day, granted_that_day, busiest_day) = (self.day.into(), self.granted_that_day.0, self.busiest_day.0);
        Counter { mark: self.top(), sealed: false, day, granted_that_day, busiest_day }
    }

    /// Checks one that comes from outside, and that it describes the same IDs as `standing`, if there is one.
    pub(crate) fn check(&self, standing: Option<&Kind>) -> Result<()> {
        let kind = &self.definition.kind;
        // A layout that has run out is still restored.
        let at_ms = if let Kind::Snowflake(source) = kind { source.layout.epoch_ms() } else { self.at_ms };
        let is_sound = kind.clone().settle(None, at_ms)? == *kind
            && self.marks.len() == kind.stripes() as usize
            && self.generation.max(self.revision) < u32::MAX / 2
            && self.floors.iter().all(|floor_ms| *floor_ms < 1 << 53)
            && self.at_ms < 1 << 53;
        Error::require(is_sound, "the snapshot is not one that a backup wrote")?;
        kind.clone().settle(standing, at_ms)?;
        match (kind, standing) {
            (Kind::Sequence(new), Some(Kind::Sequence(old))) if new.start != old.start => {
                let message =
                    format!("the source exists with start {}, and the backup has {}", old.start.0, new.start.0);
                Err(Error::new(mintid::Code::Conflict, message))
            }
            _ => Ok(()),
        }
    }
}
