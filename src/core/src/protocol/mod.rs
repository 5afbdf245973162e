//! What a holder and a coordinator must agree on.

pub mod decimal;
pub mod lease;
pub mod name;
pub mod series;
