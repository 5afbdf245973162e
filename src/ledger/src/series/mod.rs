//! Series: numbers with no gap for each key and period, and the register that records them.
//!
//! [`Registers`](super::Registers) drives all of a series' stripes from outside.

mod counter;
mod csv;
mod date;
mod draft;
mod format;
mod message;
pub(super) mod query;
pub(crate) mod register;
mod stripe;
pub(crate) mod text;

pub use self::csv::to_csv;
pub use self::date::{Date, Reset};
pub(super) use self::draft::Draft;
pub use self::format::Format;
pub use self::message::{Command, Document, KeySummary, Reply};
pub use self::query::{Advance, Jump, KeyPage, KeyQuery, MAX_PAGE, Page, Query};
pub use self::register::{Entry, Place, Register, Row, Skip};
pub(super) use self::stripe::{handle, replay};
pub use self::text::normalize;
pub use crate::definition::Series;
