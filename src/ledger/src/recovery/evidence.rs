//! What a restore is told, and what it leaves in a source.

use std::collections::BTreeMap;

use mintid::internal::Decimal;
use serde::{Deserialize, Serialize};

use super::snapshot::Snapshot;
use crate::journal::Standing;
use crate::series::Date;

/// In place of a checksum, where an earlier release did not note which file it had begun with.
pub(crate) const ANY_BACKUP: &str = "";

/// What an operator says of a whole restore.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Words {
    /// This server replaces the one that owns the journal.
    pub take_over: bool,
    /// No server has run from the final backup or the stopped folder.
    pub moved: bool,
    /// No sequence, and no counter of a series, has given more numbers than this since its highest sighting.
    pub skip: Option<Decimal>,
    /// With `skip`, for a series: the latest date that a forgotten number can have.
    pub through: Option<Date>,
    /// Whether there is a backup file.
    pub has_backup: bool,
    /// The server that the file names.
    pub server: Option<String>,
}

impl Words {
    pub(crate) fn has_bound(&self) -> bool {
        self.take_over || self.moved || self.skip.is_some()
    }
}

/// What an operator brings to the restore of one source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Restore {
    /// The same for every source.
    pub words: Words,
    /// The source in the backup file, if it is there.
    pub backup: Option<Backup>,
}

/// One source in a backup file.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Backup {
    /// Names the file.
    pub checksum: String,
    /// The source as it was.
    pub snapshot: Snapshot,
    /// Where an earlier restore of this file left it.
    pub restored: Option<Snapshot>,
}

/// What `mintid serve` has noticed of its folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FolderCopy {
    /// Differs for each copy, even of one archive.
    pub id: String,
    /// When the original was last served from.
    #[serde(rename = "at")]
    pub at_ms: u64,
    /// Whether the journal is inside the folder, and so is a copy too.
    pub has_journal: bool,
}

/// What the server knows of a source, apart from its stripes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    /// Whether the catalog lists it.
    pub is_listed: bool,
    /// The snapshot that the catalog keeps.
    pub cataloged: Option<Snapshot>,
    /// The copy of a folder that the server runs on, unless that has been restored.
    pub copy: Option<FolderCopy>,
    /// The server's identity.
    pub server: String,
    /// Its journal.
    pub standing: Standing,
}

/// What a source waits for, before it serves again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Restoring {
    pub needs_bound: bool,
    /// The checksum and the time of each backup whose rows have not all come.
    pub owed_rows: BTreeMap<String, u64>,
}

/// The evidence that a source has last taken in, so that a restore which is run again does not skip twice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct LastRestore {
    /// Names the backup and the copy.
    pub evidence: String,
    pub skip: Option<Decimal>,
}
