use std::fmt;
use std::str::FromStr;

use uuid::Uuid;

use super::text::{Quoted, check_characters, check_length, invalid_id, write_ascii};
use super::{Generator, UuidV7, crockford};
use crate::{Error, Result};

const PREFIX_RULE: &str = "a TypeID's prefix is up to 63 of a-z and _, with no _ at either end";

/// A TypeID (specification 0.3.0): a prefix that names a type, and a UUID.
///
/// ```
/// let id: mintid::formats::TypeId = "user_01h455vb4pex5vsknk084sn02q".parse()?;
/// assert_eq!(id.prefix(), "user");
/// assert_eq!(id.uuid().to_string(), "01890a5d-ac96-774b-bcce-b302099a8057");
/// # Ok::<(), mintid::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeId {
    prefix: String,
    uuid: Uuid,
}

impl TypeId {
    /// Joins a prefix, which may be empty, to a UUID.
    pub fn new(prefix: &str, uuid: Uuid) -> Result<Self> {
        Self::check_prefix(prefix).map_err(|_| Error::invalid(format!("{PREFIX_RULE}, not {}", Quoted(prefix))))?;
        Ok(Self { prefix: prefix.to_owned(), uuid })
    }

    /// Checks that a TypeID can have this prefix.
    pub fn check_prefix(prefix: &str) -> Result<()> {
        let loose_end = matches!(prefix.as_bytes(), [b'_', ..] | [.., b'_']);
        Error::require(!loose_end && prefix.len() <= 63 && prefix.bytes().all(fits_prefix), PREFIX_RULE)
    }

    /// The name of the type.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// The UUID that the suffix spells.
    pub fn uuid(&self) -> Uuid {
        self.uuid
    }

    fn separator(&self) -> &'static str {
        if self.prefix.is_empty() { "" } else { "_" }
    }
}

fn fits_prefix(byte: u8) -> bool {
    byte.is_ascii_lowercase() || byte == b'_'
}

impl fmt::Display for TypeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.prefix)?;
        f.write_str(self.separator())?;
        write_ascii(f, &TypeIdGenerator::text(&self.uuid))
    }
}

impl FromStr for TypeId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        const SUFFIX: &str = "a TypeID's suffix";
        let suffix_start = text.bytes().rposition(|byte| byte == b'_').map_or(0, |index| index + 1);
        check_characters(text, "a TypeID", &|index, byte| {
            if index < suffix_start { fits_prefix(byte) } else { crockford::ALPHABET.contains(&byte) }
        })?;
        let (head, suffix) = text.split_at_checked(suffix_start).unwrap_or_default();
        check_length(suffix, SUFFIX, 26)?;
        if head == "_" {
            return Err(invalid_id("a TypeID with no prefix has no _"));
        }
        let uuid = Uuid::from_bytes(crockford::parse(suffix, SUFFIX)?);
        Self::new(head.strip_suffix('_').unwrap_or(head), uuid).map_err(|error| invalid_id(error.message))
    }
}

/// The strictly rising suffixes of TypeIDs: UUIDs of version 7, written in base 32.
#[derive(Clone, Debug, Default)]
pub struct TypeIdGenerator(UuidV7);

impl TypeIdGenerator {
    /// A generator that has minted nothing.
    pub const fn new() -> Self {
        Self(UuidV7::new())
    }
}

impl Generator for TypeIdGenerator {
    type Id = Uuid;
    type Text = [u8; 26];
    const RANDOM_BYTES: usize = UuidV7::RANDOM_BYTES;

    fn check_time(unix_ms: u64) -> Result<()> {
        UuidV7::check_time(unix_ms)
    }

    #[inline]
    fn mint(&mut self, unix_ms: u64, random: &[u8]) -> Uuid {
        self.0.mint(unix_ms, random)
    }

    #[inline]
    fn text(id: &Uuid) -> [u8; 26] {
        crockford::encode(id.as_u128(), b'a')
    }

    fn rewind_to(&mut self, unix_ms: u64) {
        self.0.rewind_to(unix_ms);
    }

    fn reseed(&mut self) {
        self.0.reseed();
    }
}
