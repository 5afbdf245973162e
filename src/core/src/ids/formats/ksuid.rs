use std::fmt;
use std::str::FromStr;

use super::text::{ascii, write_ascii};
use super::{Generator, base62, bytes_at};
use crate::{Error, Result};

/// A KSUID: 32 bits of seconds since 2014-05-13, then 16 random bytes.
///
/// ```
/// let id: mintid::formats::Ksuid = "0ujtsYcgvSTl8PAuAdqWYSMnLOv".parse()?;
/// assert_eq!(id.unix_ms(), 1_507_608_047_000);
/// # Ok::<(), mintid::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ksuid(pub [u8; 20]);

impl Ksuid {
    /// The Unix time at which the timestamp is 0.
    pub const EPOCH_MS: u64 = 1_400_000_000_000;

    /// Seconds since [`Self::EPOCH_MS`].
    pub fn timestamp(self) -> u32 {
        u32::from_be_bytes(bytes_at(&self.0, 0))
    }

    /// The start of the second that it carries.
    pub fn unix_ms(self) -> u64 {
        Self::EPOCH_MS + u64::from(self.timestamp()) * 1000
    }

    /// The random part.
    pub fn payload(self) -> [u8; 16] {
        bytes_at(&self.0, 4)
    }

    pub(crate) fn text(self) -> String {
        ascii(&KsuidGenerator::text(&self))
    }
}

impl AsRef<[u8]> for Ksuid {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for Ksuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_ascii(f, &KsuidGenerator::text(self))
    }
}

impl FromStr for Ksuid {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut bytes = [0; 20];
        base62::decode(text, "a KSUID", 27, &mut bytes).map(|()| Self(bytes))
    }
}

/// KSUIDs. They sort by second, and at random within one.
#[derive(Clone, Copy, Debug, Default)]
pub struct KsuidGenerator;

impl Generator for KsuidGenerator {
    type Id = Ksuid;
    type Text = [u8; 27];
    const RANDOM_BYTES: usize = 16;

    fn check_time(unix_ms: u64) -> Result<()> {
        let fits = (Ksuid::EPOCH_MS..Ksuid::EPOCH_MS + (1000 << 32)).contains(&unix_ms);
        Error::require(fits, "a KSUID's time must be from 2014-05-13T16:53:20Z to 2150-06-19T23:21:35Z")
    }

    #[inline]
    fn mint(&mut self, unix_ms: u64, random: &[u8]) -> Ksuid {
        let timestamp = ((unix_ms - Ksuid::EPOCH_MS) / 1000) as u32;
        let mut bytes = [0; 20];
        bytes[..4].copy_from_slice(&timestamp.to_be_bytes());
        bytes[4..].copy_from_slice(random);
        Ksuid(bytes)
    }

    #[inline]
    fn text(id: &Ksuid) -> [u8; 27] {
        let mut text = [0; 27];
        base62::encode(&id.0, &mut text);
        text
    }
}
