//! The module behind everything but self-contained minting: layouts, reading IDs, and leases.

mod device;
mod holder;
mod read;
mod requests;
mod tickets;
mod values;
mod writer;
