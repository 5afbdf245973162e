//! What a series' definition may say.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::definition::NumberQuota;
use crate::series::Format;
use crate::series::Reset;
use crate::series::text::{given, quote};
use mintid::internal::{Decimal, MAX_STRIPES};
use mintid::{Error, Result};

/// Enough for a busy service, and yet a subject that sends the longest keys and refs needs weeks to fill a stripe.
const DEFAULT_QUOTA: u64 = 100_000;

/// A series: numbers with no gap for each key and period, and a register of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Series {
    /// How a number is written.
    pub format: Format,
    /// When a key's counter starts again.
    pub reset: Reset,
    /// The IANA time zone in which periods begin.
    pub time_zone: String,
    /// The first number of each key and period.
    pub start: Decimal,
    /// How many coordinators share the keys.
    pub stripes: u32,
    /// How many entries one subject may add to each stripe's register. By default 100,000 a day.
    pub quota: NumberQuota,
}

impl Default for Series {
    fn default() -> Self {
        let (format, reset, quota) = Default::default();
        Self { format, reset, time_zone: "UTC".to_owned(), start: Decimal(1), stripes: 1, quota }
    }
}

impl Series {
    /// The stripe that keeps a normalised key. Stored registers depend on it, so it can never change.
    pub fn stripe_of(&self, key: &str) -> u32 {
        if self.stripes == 1 {
            return 0;
        }
        let digest = Sha256::digest(key);
        u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]) % self.stripes
    }

    /// The same for a key as a caller gives it.
    pub fn stripe_for(&self, key: Option<&str>) -> Result<u32> {
        given("key", key).map(|key| self.stripe_of(&key))
    }

    /// The error for a host whose zone data lacks this series' zone.
    pub fn unknown_zone(&self) -> Error {
        let zone = quote(&self.time_zone);
        Error::invalid(format!(r#"timeZone is {zone}; it must be an IANA name, such as "Europe/Berlin" or "UTC""#))
    }

    pub(crate) fn number_quota(&self) -> u64 {
        self.quota.numbers.map_or(DEFAULT_QUOTA, |numbers| numbers.0)
    }

    /// Checks the definition.
    pub(crate) fn settle(&mut self) -> Result<()> {
        self.format.check_shows(self.reset)?;
        Error::require((1..=MAX_STRIPES).contains(&self.stripes), "a series has from 1 to 64 stripes")?;
        self.quota.check()?;
        self.time_zone = self.time_zone.trim().to_owned();
        Ok(())
    }

    pub(crate) fn check_new(&self) -> Result<()> {
        // Runtimes take abbreviations and offsets too, and read BST as Bangladesh and not as British Summer Time.
        let zone = self.time_zone.to_ascii_uppercase();
        if zone.starts_with(['+', '-', '−']) || (zone.len() <= 3 && zone != "UTC" && zone != "GMT") {
            return Err(self.unknown_zone());
        }
        self.format.check_separates_key()
    }

    /// For each key that issued numbers depend on: whether this would change it, and the refusal.
    pub(crate) fn changes_from(&self, standing: &Self) -> [(bool, &'static str); 5] {
        [
            (self.format != standing.format, "format cannot change"),
            (self.reset != standing.reset, "reset cannot change"),
            (!self.time_zone.eq_ignore_ascii_case(&standing.time_zone), "timeZone cannot change"),
            (self.start != standing.start, "start cannot change; to move a counter on, run mintid source advance"),
            (self.stripes != standing.stripes, "stripes cannot change"),
        ]
    }
}
