//! What mintid's own server, bindings and tests need besides the public API. It may change in any release.

use crate::client::Minter;
pub use crate::client::holder::{Holder, Pending};
pub use crate::client::sizing::Sizing;
pub use crate::client::windows::Stall;
pub use crate::ids::date::iso_date;
pub use crate::ids::entropy::EntropyPool;
pub use crate::ids::formats::uuid_v1;
pub use crate::ids::id_type::IdType;
pub use crate::ids::inspect::time_of_bare;
pub use crate::protocol::decimal::Decimal;
pub use crate::protocol::lease::{HORIZON_MS, LEAD_MS, MAX_RESERVE_MS, MAX_RUN, MAX_STRIPES, MAX_TICKETS};
pub use crate::protocol::name::check_name;
pub use crate::protocol::series::MAX_NUMBERS;

/// The holder inside a minter.
pub fn holder_of(minter: &mut Minter) -> &mut Holder {
    &mut minter.holder
}
