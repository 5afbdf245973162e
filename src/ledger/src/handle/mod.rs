//! What is done to a source as a whole, as messages to its stripes.

mod lifecycle;
mod link;
mod marks;
mod recovery;
mod rehearsal;
mod route;
mod series;
mod serving;

pub use self::lifecycle::DefineOutcome;
pub use self::link::{Link, SourceHandle};
pub use self::recovery::Restored;
pub use self::rehearsal::Step;
pub use self::route::Route;
pub use self::series::Registers;
