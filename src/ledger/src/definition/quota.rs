use serde::{Deserialize, Serialize};

use mintid::internal::Decimal;
use mintid::{Error, Result};

use super::DAY_MS;

/// A limit for each subject of a sequence or a series.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct NumberQuota {
    /// Numbers in a period.
    pub numbers: Option<Decimal>,
    /// The length of the period.
    pub period_ms: u64,
}

impl Default for NumberQuota {
    fn default() -> Self {
        Self { numbers: None, period_ms: DAY_MS }
    }
}

impl NumberQuota {
    pub(crate) fn check(&self) -> Result<()> {
        Error::require(
            (1_000..=366 * DAY_MS).contains(&self.period_ms),
            "quota.periodMs must be from a second to a year",
        )
    }
}
