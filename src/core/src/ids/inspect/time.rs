use super::{Reading, locate, readings, snowflake, uuid};
use crate::ids::formats::text::invalid_id;
use crate::ids::formats::{Ulid, crockford, hex};
use crate::ids::parse::{self, Id};
use crate::{Layout, Result};

/// The Unix millisecond that an ID carries. A number is a Snowflake of `layout`, which is `standard` by default.
///
/// It takes whatever [`inspect`](crate::inspect) does. `now_ms` helps to read text that is ambiguous.
///
/// ```
/// assert_eq!(mintid::time_of("01ARYZ6S41TSV4RRFFQ69G5FAV", None, 0)?, 1_469_918_176_385);
/// # Ok::<(), mintid::Error>(())
/// ```
pub fn time_of(id: &str, layout: Option<&Layout>, now_ms: u64) -> Result<i64> {
    let (text, layout) = locate(id, layout)?;
    match if layout.is_some() { Id::Integer(parse::parse_long(&text)?) } else { parse::parse(&text)? } {
        Id::Integer(id) => snowflake::time_of(id, &layout.unwrap_or_default()),
        Id::Uuid(id) if uuid::rfc_version(id).is_some() => time_in(&uuid::read(id, now_ms)),
        id => time_in(&readings(&text, id, now_ms)[0]),
    }
}

/// What [`time_of`] gives for a ULID or a UUID with nothing around it. Most IDs are such, and this builds no reading.
#[doc(hidden)]
pub fn time_of_bare(id: &[u8]) -> Option<i64> {
    match crockford::decode(id) {
        Some(bytes) => Some(Ulid(bytes).unix_ms() as i64),
        None => uuid::unix_ms(hex::decode_uuid(id)?),
    }
}

fn time_in(reading: &Reading) -> Result<i64> {
    reading.unix_ms.ok_or_else(|| {
        let version = reading.version.map_or("no version".to_owned(), |version| format!("version {version}"));
        invalid_id(format!("a UUID of {version} carries no time; only versions 1, 6 and 7 do"))
    })
}
