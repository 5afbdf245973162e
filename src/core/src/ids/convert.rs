use std::str::FromStr;

use uuid::Uuid;

use crate::ids::formats::text::{Quoted, ascii, invalid_id};
use crate::ids::formats::{TypeId, Ulid, base62, base64url, hex};
use crate::ids::parse::{self, Id};
use crate::{Error, Result};

/// A way to write a 128-bit ID that sorts as its bytes do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// 36 characters, with hyphens.
    Uuid,
    /// 26 characters of Crockford's base 32.
    Ulid,
    /// 32 hexadecimal digits.
    Hex,
    /// 22 characters of `0-9A-Za-z`.
    Base62,
}

/// Any way to write 128 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding<'a> {
    /// One of the plain notations.
    Plain(Notation),
    /// A TypeID with this prefix.
    TypeId(&'a str),
    /// 22 characters of `A-Za-z0-9-_`, which can look like base 62.
    Base64Url,
    /// 32 hexadecimal digits in the order of .NET's `Guid.ToByteArray()`, which look like plain ones.
    GuidBytes,
}

impl FromStr for Notation {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match Encoding::named(name, "") {
            Ok(Encoding::Plain(notation)) => Ok(notation),
            _ => Err(Error::invalid(format!("a notation is uuid, ulid, hex or base62, not {}", Quoted(name)))),
        }
    }
}

impl<'a> Encoding<'a> {
    /// The encoding that JavaScript knows by `name`. `prefix` is for a TypeID.
    pub fn named(name: &str, prefix: &'a str) -> Result<Self> {
        Ok(match parse::keyword(name).as_str() {
            "uuid" => Self::Plain(Notation::Uuid),
            "ulid" => Self::Plain(Notation::Ulid),
            // JavaScript's bytes cross as hex.
            "hex" | "bytes" => Self::Plain(Notation::Hex),
            "base62" => Self::Plain(Notation::Base62),
            "typeid" => Self::TypeId(prefix),
            "base64url" => Self::Base64Url,
            "guid-bytes" => Self::GuidBytes,
            _ => {
                let names = "an ID converts to uuid, ulid, hex, base62, typeid, base64url, guid-bytes or bytes, not ";
                return Err(Error::invalid(format!("{names}{}", Quoted(name))));
            }
        })
    }

    fn write(self, id: Uuid) -> Result<String> {
        Ok(match self {
            Self::Plain(Notation::Uuid) => hex::uuid_text(id),
            Self::Plain(Notation::Ulid) => Ulid(id.into_bytes()).text(),
            Self::Plain(Notation::Hex) => hex::encode(id.as_bytes()),
            Self::Plain(Notation::Base62) => {
                let mut text = [0; base62::UUID_LENGTH];
                base62::encode(id.as_bytes(), &mut text);
                ascii(&text)
            }
            Self::TypeId(prefix) => TypeId::new(prefix, id)?.to_string(),
            Self::Base64Url => base64url::encode(id.into_bytes()),
            Self::GuidBytes => hex::encode(&id.to_bytes_le()),
        })
    }
}

/// Writes a 128-bit ID another way, without loss. It takes a UUID, a ULID, hex, and a TypeID, whose prefix it drops.
///
/// ```
/// let uuid = mintid::convert("01ARYZ6S41TSV4RRFFQ69G5FAV", mintid::Notation::Uuid)?;
/// assert_eq!(uuid, "01563df3-6481-d676-4c61-efb99302bd5b");
/// # Ok::<(), mintid::Error>(())
/// ```
pub fn convert(id: &str, to: Notation) -> Result<String> {
    transcode(id, None, Encoding::Plain(to))
}

/// Like [`convert`], for every [`Encoding`]. It never guesses: base 62, base64url and .NET's byte order must be named
/// in `from`.
///
/// ```
/// use mintid::{Encoding, transcode};
///
/// let id = transcode("AYkKXayWd0u8zrMCCZqAVw", Some(Encoding::Base64Url), Encoding::TypeId("user"))?;
/// assert_eq!(id, "user_01h455vb4pex5vsknk084sn02q");
/// # Ok::<(), mintid::Error>(())
/// ```
pub fn transcode(id: &str, from: Option<Encoding>, to: Encoding) -> Result<String> {
    let text = parse::unwrap(id)?;
    to.write(match from {
        Some(Encoding::Plain(Notation::Base62)) => base62::decode_uuid(text)?,
        Some(Encoding::Base64Url) => Uuid::from_bytes(base64url::decode(text)?),
        Some(Encoding::GuidBytes) => Uuid::from_bytes_le(parse::parse_uuid(text)?.into_bytes()),
        _ => read(text)?,
    })
}

fn read(text: &str) -> Result<Uuid> {
    if text.strip_suffix("==").unwrap_or(text).len() == base62::UUID_LENGTH {
        return Err(invalid_id(
            "22 characters do not say their alphabet, and the wrong one gives another ID; \
             set from to base62 or base64url. Base 58 and base 57 are neither",
        ));
    }
    match parse::parse(text)? {
        Id::Uuid(uuid) => Ok(uuid),
        Id::TypeId(id) => Ok(id.uuid()),
        Id::Ulid(ulid) => Ok(Uuid::from_bytes(ulid.0)),
        _ => Err(invalid_id("only 128-bit IDs convert: a KSUID has 160, an ObjectId 96, a Snowflake 64")),
    }
}
