//! What goes to disk. These types are the formats, so a name here changes only with a version and a migration.
//!
//! The ledger's own types are written through them, and can be renamed freely. Each reader takes every earlier format.

mod definition;
mod history;
pub mod journal;
mod rows;
pub mod snapshot;
mod state;

pub(crate) use self::history::LeaseV1;
pub(crate) use self::rows::RowV1;
pub(crate) use self::state::{RecordV3, StateV3};

/// The version of a Durable Object's tables, and of the JSON in them.
pub const STORAGE_FORMAT: u32 = 3;
