//! What an application's code has declared of a source, and what a new declaration may change.
//!
//! During a deploy, old and new isolates send different declarations. A new one counts at once. An earlier one counts again
//! only when the one in force has fallen silent, as after a rollback. Each changes only the keys in which it differs from
//! the one before it, so whatever an operator has set since then stays.

use mintid::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::{Definition, Kind};

/// Enough for every version of an application that can be running at once.
const REMEMBERED: usize = 64;
/// How often an isolate that uses a source brings its declaration.
pub const DECLARE_EVERY_MS: u64 = 60_000;
const SILENT_AFTER_MS: u64 = 3 * DECLARE_EVERY_MS;

/// What a source makes of a declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deploy {
    /// It is new, and must apply whole.
    New,
    /// It has come back. What cannot be undone stays, since that must not stop the application.
    Rollback,
    /// It is in force, and is to be noted as still running.
    Running,
    /// It changes nothing.
    Known,
}

/// The declarations that a source has taken in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeployHistory {
    #[serde(rename = "latest")]
    latest: Option<Map<String, Value>>,
    /// Their digests, oldest first.
    #[serde(rename = "seen")]
    seen: Vec<[u8; 8]>,
    /// When the latest was last brought.
    #[serde(rename = "heardAt", default)]
    heard_at_ms: u64,
}

impl DeployHistory {
    /// What these keys mean, when an isolate brings them now.
    pub fn judge(&self, keys: &Map<String, Value>, now_ms: u64) -> Deploy {
        match (self.latest.as_ref() == Some(keys), now_ms.abs_diff(self.heard_at_ms)) {
            (true, DECLARE_EVERY_MS..) => Deploy::Running,
            (false, _) if !self.seen.contains(&digest(keys)) => Deploy::New,
            (false, SILENT_AFTER_MS..) => Deploy::Rollback,
            _ => Deploy::Known,
        }
    }

    /// A patch for each key in which these differ from the declaration in force. A lower `max` could exhaust the source.
    pub fn patches_back(&self, keys: &Map<String, Value>, standing: &Kind) -> Vec<Map<String, Value>> {
        let lowers_max = matches!(
            (Definition::from_keys(keys.clone()).map(|old| old.kind), standing),
            (Ok(Kind::Sequence(old)), Kind::Sequence(standing)) if old.max < standing.max
        );
        let changes = self.difference(keys).into_iter().filter(|(key, _)| !(lowers_max && key == "max"));
        changes.map(|change| Map::from_iter([change])).collect()
    }

    /// The first declaration of a source that an operator has defined or restored changes nothing.
    fn difference(&self, keys: &Map<String, Value>) -> Map<String, Value> {
        let mut patch = self.latest.as_ref().map(|latest| difference(latest, keys)).unwrap_or_default();
        patch.retain(|key, _| key != "blocked" || keys.contains_key(key));
        patch
    }

    /// The merge patch by which new `keys` change a source that stands. Fails if they would change what its IDs mean.
    pub fn patch(&self, keys: &Map<String, Value>, standing: &Kind, now_ms: u64) -> Result<Map<String, Value>> {
        Definition::from_keys(keys.clone())?.kind.settle(Some(standing), now_ms)?;
        let mut patch = self.difference(keys);
        // A `start` that the source has not reached is refused, whatever was declared before.
        patch.extend(keys.get_key_value("start").map(|(key, start)| (key.clone(), start.clone())));
        Ok(patch)
    }

    /// Notes that these keys have been taken in.
    pub fn note(&mut self, keys: Map<String, Value>, now_ms: u64) {
        self.seen.retain(|seen| *seen != digest(&keys));
        self.seen.push(digest(&keys));
        self.seen.drain(..self.seen.len().saturating_sub(REMEMBERED));
        (self.latest, self.heard_at_ms) = (Some(keys), now_ms);
    }
}

/// A map writes its keys in order, so their order in the code does not count.
fn digest(keys: &Map<String, Value>) -> [u8; 8] {
    let hash = Sha256::digest(serde_json::to_vec(keys).unwrap_or_default());
    std::array::from_fn(|index| hash[index])
}

/// The merge patch that makes `old` into `new`.
fn difference(old: &Map<String, Value>, new: &Map<String, Value>) -> Map<String, Value> {
    let changed = old.keys().chain(new.keys()).filter(|key| old.get(*key) != new.get(*key));
    let patch_of = |key: &String| match (old.get(key), new.get(key)) {
        (Some(Value::Object(old)), Some(Value::Object(new))) => difference(old, new).into(),
        (Some(Value::Object(old)), None) => difference(old, &Map::new()).into(),
        (_, new) => new.cloned().unwrap_or_default(),
    };
    changed.map(|key| (key.clone(), patch_of(key))).collect()
}
