#![cfg_attr(feature = "system", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "system"), doc = "Unique IDs, and the rules by which they are leased.")]
#![warn(missing_docs)]

pub mod client;
mod error;
mod ids;
#[cfg(feature = "system")]
mod native;
mod protocol;

#[doc(hidden)]
pub use client as holder;
pub use error::{Code, Error, Result};
pub use ids::convert::{Encoding, Notation, convert, transcode};
pub use ids::date::iso_date;
pub use ids::entropy::EntropyPool;
pub use ids::id_type::IdType;
pub use ids::inspect::{FieldValue, Reading, inspect, time_of, time_of_bare};
pub use ids::layout::{Field, Layout, LayoutSpec};
pub use ids::{bounds, formats};
#[cfg(feature = "system")]
pub use native::{
    FileStore, Ids, IssuedNumber, ReserveStore, Series, SourceTransport, Transport, backfill, ksuid, nanoid,
    nanoid_with, reseed, typeid, ulid, uuidv4, uuidv7,
};
pub use protocol::decimal::Decimal;
pub use protocol::lease::{
    HORIZON_MS, LEAD_MS, Lease, LeaseRequest, MAX_RESERVE_MS, MAX_RUN, MAX_STRIPES, MAX_TICKETS, Run, Segment, Window,
};
pub use protocol::name::check_name;
pub use protocol::series::NumberRequest;
pub use uuid::Uuid;

/// The largest leased ID. Every one fits a signed 64-bit column.
pub const MAX_ID: u64 = i64::MAX as u64;
