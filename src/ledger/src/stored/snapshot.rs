//! A source in a backup file, and in the catalog. JavaScript can read and write it without rounding.

use mintid::{Error, Result};
use serde::{Deserialize, Serialize};

use super::definition::KindV3;
use super::state::SkipV2;
use crate::definition::Definition;
use crate::recovery::{Count, Snapshot};

/// The version of a backup file.
const FORMAT: u32 = 2;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SnapshotV2 {
    /// 0 in format 1.
    #[serde(default)]
    format: u32,
    at: u64,
    r#final: bool,
    server: Option<String>,
    journal: Option<String>,
    definition: KindV3,
    paused: bool,
    retired: bool,
    revision: u32,
    generation: u32,
    marks: Vec<Count>,
    day: u32,
    granted_that_day: Count,
    floors: [u64; 2],
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    skips: Vec<SkipV2>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    batches: Vec<Count>,
}

impl From<Snapshot> for SnapshotV2 {
    fn from(snapshot: Snapshot) -> Self {
        let mut definition = KindV3::from(snapshot.definition.kind);
        (definition.blocked, definition.location) = (snapshot.definition.blocked, snapshot.definition.location);
        Self {
            format: FORMAT,
            at: snapshot.at_ms,
            r#final: snapshot.is_final,
            server: snapshot.server,
            journal: snapshot.journal,
            definition,
            paused: snapshot.paused,
            retired: snapshot.retired,
            revision: snapshot.revision,
            generation: snapshot.generation,
            marks: snapshot.marks,
            day: snapshot.day,
            granted_that_day: snapshot.granted_that_day,
            floors: snapshot.floors,
            skips: snapshot.skips.into_iter().map(Into::into).collect(),
            batches: snapshot.batches,
        }
    }
}

impl TryFrom<SnapshotV2> for Snapshot {
    type Error = Error;

    fn try_from(mut stored: SnapshotV2) -> Result<Self> {
        Error::require(stored.format <= FORMAT, "the backup was written by a newer mintid; upgrade the server")?;
        let (blocked, location) = (stored.definition.blocked.take(), stored.definition.location.take());
        Ok(Self {
            at_ms: stored.at,
            is_final: stored.r#final,
            server: stored.server,
            journal: stored.journal,
            definition: Definition::new(stored.definition.read(stored.format < 2)?, blocked, location),
            paused: stored.paused,
            retired: stored.retired,
            revision: stored.revision,
            generation: stored.generation,
            marks: stored.marks,
            day: stored.day,
            granted_that_day: stored.granted_that_day,
            floors: stored.floors,
            skips: stored.skips.into_iter().map(Into::into).collect(),
            batches: stored.batches,
        })
    }
}
