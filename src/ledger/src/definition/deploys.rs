//! What an application's code has declared of a source, and what a new declaration may change.
//!
//! During a deploy, old and new isolates send different declarations. So each counts once, and changes only the keys in
//! which it differs from the one before it. Whatever an operator has set since then stays.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::Definition;
use super::Kind;
use mintid::Result;

/// Enough for every version of an application that can be running at once.
const REMEMBERED: usize = 64;

/// The declarations that a source has taken in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeployHistory {
    #[serde(rename = "latest")]
    latest: Option<Map<String, Value>>,
    /// Their digests, oldest first.
    #[serde(rename = "seen")]
    seen: Vec<[u8; 8]>,
}

impl DeployHistory {
    /// Whether these keys have been taken in, so that they change nothing.
    pub fn has_seen(&self, keys: &Map<String, Value>) -> bool {
        self.seen.contains(&digest(keys))
    }

    /// The merge patch by which new `keys` change a source that stands. Fails if they would change what its IDs mean.
    pub fn patch(&self, keys: &Map<String, Value>, standing: &Kind, now_ms: u64) -> Result<Map<String, Value>> {
        Definition::from_keys(keys.clone())?.kind.settle(Some(standing), now_ms)?;
        // The first declaration of a source that an operator has defined or restored is only checked.
        let mut patch = self.latest.as_ref().map(|latest| difference(latest, keys)).unwrap_or_default();
        patch.retain(|key, _| key != "blocked" || keys.contains_key(key));
        // A `start` that the source has not reached is refused, whatever was declared before.
        patch.extend(keys.get_key_value("start").map(|(key, start)| (key.clone(), start.clone())));
        Ok(patch)
    }

    /// Notes that these keys have been taken in.
    pub fn note(&mut self, keys: Map<String, Value>) {
        self.seen.push(digest(&keys));
        self.seen.drain(..self.seen.len().saturating_sub(REMEMBERED));
        self.latest = Some(keys);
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
