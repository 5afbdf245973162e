//! The journal's records, and what a stripe and a catalog keep of them. Every key is spelt out, apart from its field.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::series::{Place, Row};
use crate::state::State;

/// The version of the journal.
pub(crate) const FORMAT: u32 = 1;
const MAGIC: &str = "mintid-journal";

pub(crate) enum Unreadable {
    Newer(u32),
    Damaged,
}

fn checksum(json: &str) -> String {
    BASE64.encode(Sha256::digest(json))
}

/// A record as the journal holds it: a line with the format and a checksum, and a line of JSON.
pub(crate) fn seal(record: &impl Serialize) -> String {
    let json = serde_json::to_string(record).unwrap_or_default();
    format!("{MAGIC} {FORMAT} {}\n{json}", checksum(&json))
}

pub(crate) fn unseal<T: DeserializeOwned>(body: &str) -> Result<T, Unreadable> {
    let (head, json) = body.split_once('\n').unwrap_or((body, ""));
    let mut words = head.split(' ');
    match (words.next(), words.next().and_then(|format| format.parse().ok())) {
        (Some(MAGIC), Some(format)) if format > FORMAT => Err(Unreadable::Newer(format)),
        (Some(MAGIC), Some(FORMAT)) if words.next() == Some(&checksum(json)) => {
            serde_json::from_str(json).map_err(|_| Unreadable::Damaged)
        }
        _ => Err(Unreadable::Damaged),
    }
}

/// Who owns a journal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ServerRecord {
    /// The journal's ID, which a takeover keeps.
    #[serde(rename = "journal")]
    pub journal: String,
    /// The owner's identity.
    #[serde(rename = "owner")]
    pub owner: String,
    /// Where the owner runs, for people.
    #[serde(rename = "label")]
    pub label: String,
    /// When it became the owner.
    #[serde(rename = "since")]
    pub owned_since_ms: u64,
    /// False after a clean stop.
    #[serde(rename = "running")]
    pub is_running: bool,
    /// Whether every source and every earlier entry is in the journal. Until then it bounds nothing.
    #[serde(rename = "complete")]
    pub is_complete: bool,
    /// When this was written.
    #[serde(rename = "at")]
    pub at_ms: u64,
    #[serde(rename = "nonce")]
    pub(crate) nonce: String,
}

/// What a server's catalog keeps of its journal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Membership {
    /// The journal that the server has joined.
    #[serde(rename = "journal")]
    pub journal: Option<String>,
    /// Whether an operator has moved the server there.
    #[serde(rename = "attached")]
    pub(crate) is_attached: bool,
    #[serde(rename = "takenOver")]
    pub(crate) is_taken_over: bool,
    /// Whether a restore that has moved the server to this journal is unfinished.
    #[serde(rename = "held")]
    pub(crate) is_held: bool,
    /// The last copy of a folder that was restored.
    #[serde(rename = "restoredCopy")]
    pub(crate) restored_copy: Option<String>,
}

/// How far one stripe may have gone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StripeRecord {
    #[serde(rename = "journal")]
    pub journal: String,
    #[serde(rename = "owner")]
    pub owner: String,
    /// Rises with each write, so that a journal which has gone back is noticed.
    #[serde(rename = "serial")]
    pub serial: u64,
    /// Tells this write from that of a copy which wrote the same.
    #[serde(rename = "nonce")]
    pub nonce: String,
    #[serde(rename = "at")]
    pub at_ms: u64,
    #[serde(rename = "state")]
    pub state: State,
    #[serde(rename = "ceiling")]
    pub ceiling: Ceiling,
    /// Whether nothing is granted under this record.
    #[serde(rename = "closed")]
    pub is_closed: bool,
    /// Of a series: what names its batches.
    #[serde(rename = "log")]
    pub log: Option<String>,
}

/// All that a stripe has granted lies below this.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ceiling {
    /// Of a sequence.
    #[serde(rename = "position")]
    pub position: u64,
    /// Of each pool of a Snowflake source, in order. A worker ID that is in none has never been leased.
    #[serde(rename = "workers")]
    pub spans: [Vec<Span>; 2],
}

/// These worker IDs, until this time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Span {
    #[serde(rename = "first")]
    pub first: u32,
    #[serde(rename = "last")]
    pub last: u32,
    #[serde(rename = "until")]
    pub until_ms: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Batch {
    #[serde(rename = "rows")]
    pub rows: Vec<Row>,
}

/// A stripe's own note of its record in the journal. A store keeps it whole, and does not look inside.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    #[serde(rename = "record")]
    pub(crate) record: StripeRecord,
    /// `None` until the record has been stored for the first time.
    #[serde(rename = "version")]
    pub(crate) version: Option<String>,
    #[serde(rename = "bytes")]
    pub(crate) bytes: u64,
    /// The boot in which the stripe last compared itself with the record.
    #[serde(rename = "boot")]
    pub(crate) boot: String,
    /// Whether the stripe may grant below the record's ceiling.
    #[serde(rename = "open")]
    pub(crate) is_open: bool,
    /// Whether the server was waiting for a restore.
    #[serde(rename = "held")]
    pub(crate) is_held: bool,
    #[serde(rename = "log")]
    pub(crate) log: LogStatus,
    #[serde(rename = "pace")]
    pub(crate) pace: Pace,
}

/// How a series' register stands to its batches. Other kinds are always live.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum LogStatus {
    /// It has rows that no batch has: after so many batches, from this place on.
    #[serde(rename = "uploading")]
    Uploading(Option<(u64, Place)>),
    /// It may lack batches.
    #[serde(rename = "replaying")]
    Replaying,
    /// The same, after a takeover.
    #[serde(rename = "fencing")]
    Fencing,
    #[serde(rename = "live")]
    Live,
}

/// What the last raise was sized by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Pace {
    #[serde(rename = "at")]
    pub at_ms: u64,
    #[serde(rename = "mark")]
    pub mark: u64,
    /// How far ahead it went: in positions, or in milliseconds for each pool.
    #[serde(rename = "lead")]
    pub lead: [u64; 2],
}

impl Receipt {
    pub(crate) fn usable_ceiling(&self) -> Ceiling {
        if self.is_open { self.record.ceiling.clone() } else { Ceiling::default() }
    }
}
