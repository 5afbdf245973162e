use super::{Reading, locate, readings, snowflake, uuid};
use crate::ids::formats::text::invalid_id;
use crate::ids::formats::{Ulid, crockford, hex};
use crate::ids::parse::{self, Id};
use crate::{Error, Layout, Result};

/// The Unix millisecond that an ID carries. A number is a Snowflake, and needs its `layout`.
///
/// It takes whatever [`inspect`](crate::inspect) does, and refuses where that can only guess. `now_ms` tells which
/// dates are possible.
///
/// ```
/// assert_eq!(mintid::time_of("01ARYZ6S41TSV4RRFFQ69G5FAV", None, 0)?, 1_469_918_176_385);
/// assert!(mintid::time_of("1585841080431321088", None, 0).is_err());
/// # Ok::<(), mintid::Error>(())
/// ```
pub fn time_of(id: &str, layout: Option<&Layout>, now_ms: u64) -> Result<i64> {
    let (text, layout) = locate(id, layout)?;
    if let Some(layout) = layout {
        return snowflake::time_of(parse::parse_long(&text)?, &layout);
    }
    match parse::parse(&text)? {
        Id::Integer(_) => Err(Error::invalid(
            "an integer does not say how its time is stored; give its layout, such as 'standard' or 'twitter'",
        )),
        Id::Uuid(id) => uuid::time_of(id, now_ms),
        Id::TypeId(id) => uuid::stated_time(id.uuid(), now_ms),
        Id::Short { base62, base64url } => uuid::time_in_either_base(base62, base64url, now_ms),
        id => time_in(&readings(&text, id, now_ms)[0]),
    }
}

/// What [`time_of`] gives for a ULID or a UUID with nothing around it, whatever the clock reads. Most IDs are such.
#[doc(hidden)]
pub fn time_of_bare(id: &[u8]) -> Option<i64> {
    match crockford::decode(id) {
        Some(bytes) => Some(Ulid(bytes).unix_ms() as i64),
        None => uuid::undoubted_time(hex::decode_uuid(id)?),
    }
}

fn time_in(reading: &Reading) -> Result<i64> {
    reading.unix_ms.ok_or_else(|| invalid_id("the ID carries no time"))
}
