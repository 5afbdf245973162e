#![cfg_attr(feature = "system", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "system"), doc = "Unique IDs, and the rules by which they are leased.")]
#![warn(missing_docs)]

pub mod client;
#[cfg(feature = "codes")]
pub mod codes;
mod error;
mod ids;
#[doc(hidden)]
pub mod internal;
#[cfg(feature = "system")]
mod native;
mod protocol;

pub use error::{Code, Error, Result};
pub use ids::bounds;
pub use ids::convert::{Encoding, Notation, convert, transcode};
pub use ids::inspect::{FieldValue, Reading, inspect, time_of};
pub use ids::layout::{Field, Layout, LayoutSpec};
#[cfg(feature = "tokio")]
pub use native::tokio;
#[cfg(feature = "system")]
pub use native::{
    FileStore, Ids, ReserveStore, Series, SourceTransport, backfill, ksuid, nanoid, nanoid_with, reseed, typeid, ulid,
    uuidv4, uuidv7,
};
pub use protocol::lease::{Lease, LeaseRequest, Run, Segment, Window};
pub use protocol::series::{IssuedNumber, NumberRequest};
pub use uuid::Uuid;

/// The IDs that need no coordinator, and generators of them that take the time and random bytes as arguments.
pub mod formats {
    pub use crate::ids::formats::{
        Alphabet, Generator, Ksuid, KsuidGenerator, NanoIdGenerator, TypeId, TypeIdGenerator, Ulid, UlidGenerator,
        UuidV4, UuidV7,
    };
}

/// The largest leased ID. Every one fits a signed 64-bit column.
pub const MAX_ID: u64 = i64::MAX as u64;
