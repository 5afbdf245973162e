//! What the Worker and its Durable Objects say to each other.

use mintid::Result;
use mintid_ledger::journal::ServerRecord;
use mintid_ledger::{Command, Region, Reply, Words};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The version of [`Message`] and [`Answer`]. During a deploy, a new Worker can call an old object and the reverse.
pub const VERSION: &str = "3";
/// No source can have this name.
pub const CATALOG: &str = "#catalog";
/// Why an idle object has closed itself. A call that meets this is made again.
pub const CLOSED_IDLE: &str = "mintid closed an idle object";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Message {
    Ledger {
        source: String,
        stripe: u32,
        command: Box<Command>,
        /// What an application that embeds the coordinator says the source is.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        declared: Option<Declared>,
    },
    /// To a stripe's object: unless you hold anything, send every caller on to this region.
    Forward(Region),
    Catalog(CatalogCommand),
    Journal(JournalCommand),
}

/// What a stripe's object answers.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Routed {
    Reply(Box<Reply>),
    Forward(Region),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Declared {
    pub keys: Map<String, Value>,
    /// False if the application has said that it does without a journal.
    pub needs_journal: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer<T> {
    pub outcome: Result<T>,
    pub rows_written: u64,
}

/// A source, with what the catalog has noted of the source.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CatalogEntry {
    pub name: String,
    pub kind: String,
    pub retired: bool,
    /// The JSON of its gauges, if they were asked for and have been read.
    pub gauges: Option<String>,
    /// Whether it may have granted since they were read.
    pub is_outdated: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum CatalogCommand {
    /// Whether a source is listed.
    Has(String),
    /// Sources in order of name, as [`CatalogEntry`]. With `gauges`, those that were read longest ago come first.
    Page { after: String, limit: Option<u32>, retired: bool, gauges: bool, declared: Vec<(String, String)> },
    /// Lists a source that an operator has changed. `snapshot` and `gauges` are JSON.
    Note { name: String, kind: String, revision: u32, retired: bool, snapshot: Option<String>, gauges: String },
    /// The snapshot of the last note, if any.
    Snapshot(String),
    /// Keeps the gauges of some sources, which were read at this time.
    Gauges { read_at_ms: u64, by_name: Vec<(String, String)> },
    /// A source is granting, and will not say so again for a while.
    Active(String),
    /// Shows that storage can be written, unless it has been within this time.
    Probe { within_ms: u64 },
    /// Whether a caller has asked for this name while no source had it.
    WasAsked(String),
}

/// To the catalog, about the whole server.
#[derive(PartialEq, Serialize, Deserialize)]
pub enum JournalCommand {
    /// The server's standing, or why it may not use its journal.
    Check,
    Health,
    /// The server's evidence, without a look at the journal.
    Known,
    /// Fails if the journal has this source, and the catalog has yet to get it.
    Awaits(String),
    /// The same with a look: as it is, or as it will be after a takeover.
    Evidence {
        planned: Option<Words>,
    },
    /// A page of the names in the journal.
    Sources {
        after: String,
    },
    PlanRestore(Words),
    BeginRestore(Words),
    FinishRestore,
    PlanAttach,
    Attach,
    /// One step of the sweep.
    Sweep,
    Complete,
    SetRunning(bool),
    Close {
        keys: Vec<String>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JournalStatus {
    Ok,
    /// It lacks some of the sources that the server had before it.
    Filling,
    Unreachable,
    /// The server grants nothing.
    Refused,
    None,
}

#[derive(Serialize, Deserialize)]
pub struct Health {
    pub status: JournalStatus,
    pub cause: Option<String>,
    pub owner: Option<Owner>,
}

/// A journal's owner, as an operator is shown it.
#[derive(Serialize, Deserialize)]
pub struct Owner {
    server: String,
    label: String,
    since: u64,
    running: bool,
    at: u64,
}

impl From<ServerRecord> for Owner {
    fn from(record: ServerRecord) -> Self {
        Self {
            server: record.owner,
            label: record.label,
            since: record.owned_since_ms,
            running: record.is_running,
            at: record.at_ms,
        }
    }
}
