//! The coordinator's rules: grant ahead, store first, never take back.
//!
//! A [`Ledger`] is one stripe of one source, over a [`Store`], and a [`journal::Stripe`] puts it behind a journal.
//! A [`SourceHandle`] drives all of a source's stripes
//! from outside, over a [`Link`]. Nothing here does I/O.

#![warn(missing_docs)]

mod definition;
mod entry;
mod errors;
mod handle;
mod history;
pub mod journal;
pub mod json;
mod memory;
mod message;
mod plan;
pub mod proof;
mod recovery;
mod request;
mod sequence;
pub mod series;
mod snowflake;
mod state;
mod status;
mod store;
mod stored;
mod stripe;
pub mod token;

pub use definition::{
    Change, DECLARE_EVERY_MS, Definition, Deploy, DeployHistory, Kind, NumberQuota, Offline, Order, Pool, Region,
    Sequence, Snowflake, WorkerQuota,
};
pub use entry::{Entry, Extent, Granted};
pub use errors::{lost_stripe, not_for, strict_source, unknown_source};
pub use handle::{DefineOutcome, Link, Registers, Restored, Route, SourceHandle, Step};
pub use memory::{MemoryLink, MemoryStore};
pub use message::{Command, Reply};
pub use plan::{CounterName, Effect, Plan, Position, Wait};
pub use recovery::{Backup, Count, Evidence, FolderCopy, Outcome, Reopening, Restore, Rows, Snapshot, Words};
pub use request::{Caller, GrantRequest};
pub use snowflake::{HeldWorker, PoolUse, WorkerUse};
pub use state::{Record, State, Switch, Tally};
pub use status::{DayUse, Progress, RegionStatus, Report, Status, StripeStatus};
pub use store::{Mark, Store};
pub use stored::STORAGE_FORMAT;
pub use stripe::Ledger;
