//! IDs as values: their formats and layouts, and reading them. Nothing here knows of leases.

pub mod bounds;
pub mod convert;
pub mod date;
pub mod entropy;
pub mod formats;
pub mod id_type;
pub mod inspect;
pub mod layout;
mod links;
mod parse;
mod presets;
