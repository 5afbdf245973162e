//! Unique IDs, and the rules by which they are leased.
//!
//! Nothing here does I/O: time, entropy and storage are arguments.

#![warn(missing_docs)]

mod date;
mod decimal;
mod entropy;
mod error;
pub mod formats;
mod layout;
mod presets;

pub use date::iso_date;
pub use decimal::Decimal;
pub use entropy::EntropyPool;
pub use error::{Code, Error, Result};
pub use layout::{Field, Layout, LayoutSpec};

/// The largest leased ID. Every one fits a signed 64-bit column.
pub const MAX_ID: u64 = i64::MAX as u64;
