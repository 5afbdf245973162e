//! A source as its operator writes it, and what differs between two versions of that.

mod deploys;
mod division;
mod kind;
mod quota;
mod region;
mod series;
mod validate;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub use self::deploys::{DECLARE_EVERY_MS, Deploy, DeployHistory};
pub(crate) use self::division::Part;
pub(crate) use self::kind::{DAY_MS, day, end_of_day};
pub use self::kind::{Kind, Offline, Order, Pool, Sequence, Snowflake, WorkerQuota};
pub use self::quota::NumberQuota;
pub(crate) use self::region::ALL_STRIPES;
pub use self::region::Region;
pub use self::series::Series;
pub(crate) use self::validate::check_stripes;
use crate::json;
use crate::token::is_subject;
use mintid::{Error, Result};

/// A [`Kind`], with the keys that every kind of source has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Definition {
    /// The keys that depend on the kind.
    #[serde(flatten)]
    pub kind: Kind,
    /// The subjects that get nothing. Left out, they stay as they are, so that a deploy never lifts a block.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocked: Option<BTreeSet<String>>,
    /// Where the numbered stripes are. It counts at creation only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Region>,
    /// The keys that were written, if it was read from JSON. The others have their defaults.
    #[serde(skip)]
    written: BTreeSet<String>,
}

/// One key that differs. A key inside another is written as `quota.numbers`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    /// The key.
    pub key: String,
    /// Its value before, or null.
    pub from: Value,
    /// Its value after, or null.
    pub to: Value,
}

#[derive(Deserialize)]
struct CommonKeys {
    blocked: Option<BTreeSet<String>>,
    location: Option<Region>,
}

impl From<Kind> for Definition {
    fn from(kind: Kind) -> Self {
        Self::new(kind, None, None)
    }
}

impl Definition {
    pub(crate) fn new(kind: Kind, blocked: Option<BTreeSet<String>>, location: Option<Region>) -> Self {
        Self { kind, blocked, location, written: BTreeSet::new() }
    }

    /// Reads one from JSON.
    pub fn from_json(text: &[u8]) -> Result<Self> {
        Self::from_keys(json::parse(text)?)
    }

    /// Like [`Self::from_json`], for JSON that has been parsed.
    pub fn from_keys(mut keys: Map<String, Value>) -> Result<Self> {
        let written = leaves(keys.clone().into()).into_keys().collect();
        let names_blocked = keys.contains_key("blocked");
        let common = json!({ "blocked": keys.remove("blocked"), "location": keys.remove("location") });
        let CommonKeys { blocked, location } = json::from_value(common)?;
        let blocked = names_blocked.then(|| blocked.unwrap_or_default());
        Error::require(
            blocked.iter().flatten().all(|subject| is_subject(subject)),
            "a blocked subject has 1 to 256 bytes",
        )?;
        let kind = Kind::from_keys(keys)?;
        let is_placed_twice = !kind.regions().is_empty() && (location.is_some() || kind.stripes() != 1);
        Error::require(!is_placed_twice, "regions takes the place of stripes and location; leave those out")?;
        Ok(Self { kind, blocked, location, written })
    }

    /// This with a JSON merge patch (RFC 7396) applied. A key that the patch sets to null goes back to its default.
    pub fn patched(&self, patch: &Map<String, Value>) -> Result<Self> {
        let mut keys = merge(json!(self), patch);
        if keys.get("regions").is_some_and(|regions| *regions != json!([])) {
            keys.retain(|key, _| !matches!(key.as_str(), "stripes" | "location") || patch.contains_key(key));
        }
        let mut patched = Self::from_keys(keys)?;
        patched.written.insert("regions".into());
        Ok(Self { blocked: Some(patched.blocked.unwrap_or_default()), ..patched })
    }

    /// This with the regions of `standing`, unless it names its own, so that a deploy never takes any away.
    pub(crate) fn keeping_regions(mut self, standing: &Kind) -> Self {
        if !self.written.contains("regions") {
            self.kind.set_regions(standing.regions());
        }
        self
    }

    /// Where the first stripe of a new source goes.
    pub fn home(&self) -> Option<Region> {
        self.location.or(self.kind.regions().first().copied())
    }

    /// This as an operator is shown it. Stored, a default stays open, so that it follows the keys that it derives from.
    pub fn with_defaults(self) -> Self {
        let location = self.location.filter(|_| self.kind.regions().is_empty());
        Self { kind: self.kind.with_defaults(), location, ..self }
    }

    /// The `start` of a sequence, if this names one.
    pub(crate) fn named_start(&self) -> Option<u64> {
        match &self.kind {
            Kind::Sequence(source) if self.written.contains("start") => Some(source.start.0),
            _ => None,
        }
    }

    /// The keys that differ from `before`.
    pub fn changes_from(&self, before: Option<&Self>) -> Vec<Change> {
        let shown = |of: Option<&Self>| leaves(json!(of.cloned().map(Self::with_defaults)));
        let (before, after) = (shown(before), shown(Some(self)));
        let value = |of: &BTreeMap<String, Value>, key: &str| of.get(key).cloned().unwrap_or_default();
        let keys: BTreeSet<_> = before.keys().chain(after.keys()).collect();
        let all =
            keys.into_iter().map(|key| Change { key: key.clone(), from: value(&before, key), to: value(&after, key) });
        all.filter(|change| change.from != change.to).collect()
    }

    /// The keys that this leaves out, and that changed when it made `before` into `after`.
    pub(crate) fn reset_keys(&self, before: &Self, after: &Self) -> Vec<String> {
        let was_set = leaves(json!(before));
        let is_placement = |key: &str| matches!(key, "stripes" | "location");
        let changed =
            after.changes_from(Some(before)).into_iter().map(|change| change.key).filter(|key| !is_placement(key));
        changed
            .filter(|key| !self.written.contains(key) && was_set.get(key).is_some_and(|value| !value.is_null()))
            .collect()
    }

    /// A warning for each key that counts at creation only, and that this sets to something other than `stored` has.
    pub(crate) fn ignored_in(&self, stored: &Self) -> Vec<String> {
        let is_below_start =
            matches!(&stored.kind, Kind::Sequence(source) if self.named_start() < Some(source.start.0));
        let warn = |Change { key, from, to }| {
            let remedy = match key.as_str() {
                // A higher one has been reached, or else the definition was refused.
                "start" if is_below_start => "a sequence never goes back",
                "stripes" | "location" if !stored.kind.regions().is_empty() => "the source has regions",
                "stripes" => "to change it, run mintid source stripes",
                "location" => "a Durable Object cannot be moved",
                _ => return None,
            };
            let warning = format!("{key} stays {from} and not {to}, because it counts at creation only: {remedy}");
            (self.written.contains(&key) && !to.is_null()).then_some(warning)
        };
        self.changes_from(Some(stored)).into_iter().filter_map(warn).collect()
    }
}

fn merge(target: Value, patch: &Map<String, Value>) -> Map<String, Value> {
    let mut keys = if let Value::Object(keys) = target { keys } else { Map::new() };
    for (key, value) in patch {
        let old = keys.remove(key).unwrap_or_default();
        match value {
            Value::Null => None,
            Value::Object(inner) => keys.insert(key.clone(), merge(old, inner).into()),
            _ => keys.insert(key.clone(), value.clone()),
        };
    }
    keys
}

/// Every value that is not an object, by its dotted path.
fn leaves(value: Value) -> BTreeMap<String, Value> {
    let Value::Object(keys) = value else { return BTreeMap::new() };
    let flatten = |(key, value): (String, Value)| match value {
        Value::Object(_) => leaves(value).into_iter().map(|(inner, leaf)| (format!("{key}.{inner}"), leaf)).collect(),
        leaf => vec![(key, leaf)],
    };
    keys.into_iter().flat_map(flatten).collect()
}
