use std::fmt;
use std::str::FromStr;

use super::text::{ascii, check_characters, check_length, write_ascii};
use super::{Generator, bytes_at, check_48_bit_time, crockford};
use crate::{Error, Result};

const RANDOM_BITS: u32 = 80;

/// A ULID: 48 bits of Unix milliseconds, then 80 random bits.
///
/// ```
/// let id: mintid::formats::Ulid = "01gzg7pcspvhf0s44w7g5re071".parse()?;
/// assert_eq!(id.unix_ms(), 1_683_098_383_158);
/// assert_eq!(id.to_string(), "01GZG7PCSPVHF0S44W7G5RE071");
/// # Ok::<(), mintid::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ulid(pub [u8; 16]);

impl Ulid {
    /// The time that it carries.
    pub fn unix_ms(self) -> u64 {
        (u128::from_be_bytes(self.0) >> RANDOM_BITS) as u64
    }

    pub(crate) fn text(self) -> String {
        ascii(&UlidGenerator::text(&self))
    }
}

impl AsRef<[u8]> for Ulid {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for Ulid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_ascii(f, &UlidGenerator::text(self))
    }
}

impl From<Ulid> for String {
    /// Quicker than `to_string`, which goes through a formatter.
    #[inline]
    fn from(id: Ulid) -> Self {
        Self::from_utf8(UlidGenerator::text(&id).into()).unwrap_or_default()
    }
}

impl FromStr for Ulid {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        const WHAT: &str = "a ULID";
        check_characters(text, WHAT, &|_, byte| crockford::ALPHABET.contains(&byte.to_ascii_lowercase()))?;
        check_length(text, WHAT, 26)?;
        crockford::parse(text, WHAT).map(Self)
    }
}

/// Strictly rising ULIDs.
///
/// Within a millisecond, and when the clock steps back, the random part rises by a random step of up to 2^32, so that
/// one ID does not give away the next. It carries into the time, and so never wraps.
///
/// ```
/// use mintid::formats::{Generator, UlidGenerator};
///
/// let mut generator = UlidGenerator::new();
/// assert_eq!(generator.mint(1, &[0xff; 10]).to_string(), "0000000001ZZZZZZZZZZZZZZZZ");
/// assert_eq!(generator.mint(1, &[0xff; 10]).to_string(), "00000000020000000003ZZZZZZ");
/// ```
#[derive(Clone, Debug, Default)]
pub struct UlidGenerator {
    /// 0 before the first ID.
    last: u128,
    reseeded: bool,
}

impl UlidGenerator {
    /// A generator that has minted nothing.
    pub const fn new() -> Self {
        Self { last: 0, reseeded: false }
    }

    #[inline]
    fn last_ms(&self) -> u64 {
        (self.last >> RANDOM_BITS) as u64
    }

    /// Starts anew in a later millisecond, or else moves far from where any copy of this generator goes on.
    #[cold]
    fn jump(&mut self, unix_ms: u64, random: &[u8]) {
        let high = u128::from(u16::from_be_bytes(bytes_at(random, 0)));
        let low = u128::from(u64::from_be_bytes(bytes_at(random, 2)));
        self.last = if unix_ms > self.last_ms() || self.last == 0 {
            u128::from(unix_ms) << RANDOM_BITS | high << 64 | low
        } else {
            self.last.saturating_add(low + 1)
        };
        self.reseeded = false;
    }
}

impl Generator for UlidGenerator {
    type Id = Ulid;
    type Text = [u8; 26];
    const RANDOM_BYTES: usize = 10;

    fn check_time(unix_ms: u64) -> Result<()> {
        check_48_bit_time(unix_ms)
    }

    #[inline]
    fn mint(&mut self, unix_ms: u64, random: &[u8]) -> Ulid {
        if unix_ms > self.last_ms() || self.last == 0 || self.reseeded {
            self.jump(unix_ms, random);
        } else {
            self.last = self.last.saturating_add(u128::from(u32::from_le_bytes(bytes_at(random, 0))) + 1);
        }
        Ulid(self.last.to_be_bytes())
    }

    #[inline]
    fn text(id: &Ulid) -> [u8; 26] {
        crockford::encode(u128::from_be_bytes(id.0), b'A')
    }

    fn rewind_to(&mut self, unix_ms: u64) {
        self.last = if self.last_ms() > unix_ms { 0 } else { self.last };
    }

    fn reseed(&mut self) {
        self.reseeded = true;
    }
}
