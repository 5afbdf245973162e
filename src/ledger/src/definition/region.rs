//! The places where a stripe can be.

use std::fmt;
use std::ops::Range;

use mintid::internal::MAX_STRIPES;
use mintid::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::series::text::quote;

/// Cloudflare's location hints, each with the continent that it is in. A place in this list names a stripe in the journal,
/// so new ones go at the end.
const REGIONS: [(&str, &str); 11] = [
    ("wnam", "NA"),
    ("enam", "NA"),
    ("sam", "SA"),
    ("weur", "EU"),
    ("eeur", "EU"),
    ("apac", "AS"),
    ("apac-ne", "AS"),
    ("apac-se", "AS"),
    ("oc", "OC"),
    ("afr", "AF"),
    ("me", "AS"),
];

/// Few sources have a region on these continents, so their callers also look next door.
const NEIGHBOURS: [(&str, &str); 3] = [("SA", "enam"), ("AF", "weur"), ("OC", "apac")];

/// Every stripe that a source can have: the numbered ones, and then one for each region.
pub(crate) const ALL_STRIPES: Range<u32> = 0..MAX_STRIPES + REGIONS.len() as u32;

/// One of Cloudflare's location hints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&str")]
pub struct Region(u8);

impl Region {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        (0..REGIONS.len() as u8).map(Self)
    }

    /// Those that are likely to be nearest to a continent, which is given by its two letters.
    pub(crate) fn near(continent: &str) -> impl Iterator<Item = Self> {
        Self::all().filter(move |region| {
            REGIONS[usize::from(region.0)].1 == continent || NEIGHBOURS.contains(&(continent, region.name()))
        })
    }

    /// The hint, such as `weur`.
    pub fn name(self) -> &'static str {
        REGIONS[usize::from(self.0)].0
    }

    /// The stripe that is placed here. An object never moves, so no other region can have it.
    pub fn stripe(self) -> u32 {
        MAX_STRIPES + u32::from(self.0)
    }

    /// The region of a stripe that is named after one.
    pub fn of_stripe(stripe: u32) -> Option<Self> {
        Self::all().find(|region| region.stripe() == stripe)
    }
}

impl TryFrom<String> for Region {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        Self::all().find(|region| region.name().eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
            let names = REGIONS.map(|(name, _)| name).join(", ");
            Error::invalid(format!("{} is no region; it must be one of {names}", quote(&name)))
        })
    }
}

impl From<Region> for &str {
    fn from(region: Region) -> Self {
        region.name()
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
