//! What the Worker and its Durable Objects say to each other.

use mintid::Result;
use mintid_ledger::Command;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The version of [`Message`] and [`Answer`]. During a deploy, a new Worker can call an old object and the reverse.
pub const VERSION: &str = "2";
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
        declared: Option<Map<String, Value>>,
    },
    Catalog(CatalogCommand),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer<T> {
    pub outcome: Result<T>,
    pub rows_written: u64,
}

/// A source, with what the catalog has noted of the source.
#[derive(Serialize, Deserialize)]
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
    Page { after: String, limit: Option<u32>, retired: bool, gauges: bool },
    /// Lists a source that an operator has changed. `snapshot` and `gauges` are JSON.
    Note { name: String, kind: String, revision: u32, retired: bool, snapshot: Option<String>, gauges: String },
    /// The snapshot of the last note, if any.
    Snapshot(String),
    /// Keeps the gauges of some sources, which were read at this time.
    Gauges { read_at_ms: u64, by_name: Vec<(String, String)> },
    /// A source is granting, and will not say so again for a while.
    Active(String),
    /// A setting of the whole server.
    Get(String),
    /// Changes one. It also shows that storage can be written.
    Set(String, Option<String>),
}
