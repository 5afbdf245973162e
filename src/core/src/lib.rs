#![cfg_attr(feature = "system", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "system"), doc = "Unique IDs, and the rules by which they are leased.")]
#![warn(missing_docs)]

pub mod bounds;
mod convert;
mod date;
mod decimal;
mod entropy;
mod error;
pub mod formats;
pub mod holder;
mod inspect;
#[cfg(feature = "coordinator")]
pub mod json;
mod layout;
mod lease;
#[cfg(feature = "coordinator")]
pub mod ledger;
mod name;
mod pasted;
mod presets;
#[cfg(feature = "system")]
mod system;
#[cfg(feature = "coordinator")]
pub mod token;

pub use convert::{Notation, convert};
pub use date::iso_date;
pub use decimal::Decimal;
pub use entropy::EntropyPool;
pub use error::{Code, Error, Result};
pub use inspect::{FieldValue, Reading, inspect};
pub use layout::{Field, Layout, LayoutSpec};
pub use lease::{HORIZON_MS, LEAD_MS, Lease, LeaseRequest, MAX_RUN, MAX_STRIPES, Run, Segment, Window};
pub use name::check_name;
#[cfg(feature = "system")]
pub use system::{Ids, Transport, backfill, ksuid, nanoid, nanoid_with, reseed, typeid, ulid, uuidv4, uuidv7};
pub use uuid::Uuid;

/// The largest leased ID. Every one fits a signed 64-bit column.
pub const MAX_ID: u64 = i64::MAX as u64;
