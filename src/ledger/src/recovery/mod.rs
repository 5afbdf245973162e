//! Backing a source up, and raising the marks of one that has forgotten.

pub mod fence;
pub mod restore;
pub mod rows;
pub mod snapshot;
