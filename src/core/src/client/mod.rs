//! The client's rules: minting inside leases, and deciding when to ask, wait and give up.
//!
//! [`Minter`] is all of it as one state machine. It never sends, stores or sleeps: its host does, as each [`Action`]
//! asks. The npm package, the Worker, [`Ids`](crate::Ids) and the simulator are all hosts of it.

mod backoff;
mod clock;
mod device;
pub(crate) mod holder;
mod host;
mod minter;
mod outage;
mod pace;
mod past;
mod queue;
mod runs;
mod single_flight;
pub(crate) mod sizing;
mod stored;
mod tickets;
pub(crate) mod windows;

pub use device::{Device, Stock};
pub use host::{Action, Failure, Goal, Grant, Key, Minted, Now, Options, Rejection, Request, Timer};
pub use minter::Minter;
pub use past::Past;
pub use sizing::Reserve;

pub use crate::protocol::series::{NumberBatch, NumberResults};
