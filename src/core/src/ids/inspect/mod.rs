//! Tells what an ID is.

mod reading;
mod snowflake;
mod time;
mod uuid;

pub use reading::{FieldValue, Reading};
pub use time::{time_of, time_of_bare};
pub(crate) use uuid::rfc_version;

use crate::ids::formats::text::invalid_id;
use crate::ids::formats::{Ksuid, TypeId, hex};
use crate::ids::links;
use crate::ids::parse::{self, Id};
use crate::{Layout, Result};

/// Reads an ID as people paste it, and gives each way to understand it, likeliest first.
///
/// With a `layout`, the ID must be a Snowflake of that layout, and there is one reading. `now_ms` tells which dates
/// are possible.
///
/// ```
/// let readings = mintid::inspect(" '175928847299117063' ", None, 1_798_200_000_000)?;
/// assert_eq!((readings[0].layout, readings[0].unix_ms), (Some("discord"), Some(1_462_015_105_796)));
/// # Ok::<(), mintid::Error>(())
/// ```
pub fn inspect(id: &str, layout: Option<&Layout>, now_ms: u64) -> Result<Vec<Reading>> {
    let (text, layout) = locate(id, layout)?;
    match layout {
        Some(layout) => Ok(vec![snowflake::read(parse::parse_long(&text)?, &layout, now_ms)?]),
        None => Ok(readings(&text, parse::parse(&text)?, now_ms)),
    }
}

/// The ID in what was pasted, and its layout if the caller or a link tells it.
fn locate(pasted: &str, layout: Option<&Layout>) -> Result<(String, Option<Layout>)> {
    let text = parse::unwrap(pasted)?;
    let (id, preset) = links::find(text).unwrap_or_else(|| (text.to_owned(), None));
    if id.is_empty() {
        return Err(invalid_id("the URL holds no ID; give the post's full URL"));
    }
    Ok((id, layout.cloned().or(preset.and_then(|name| Layout::preset(name).ok()))))
}

fn readings(text: &str, id: Id, now_ms: u64) -> Vec<Reading> {
    match id {
        Id::Integer(id) => snowflake::ranked(id, now_ms),
        Id::Uuid(id) => uuid::readings(id, text.as_bytes().contains(&b'-'), now_ms),
        Id::Short { base62, base64url } => uuid::in_either_base(base62, base64url, now_ms),
        Id::Ksuid(id) => vec![read_ksuid(id, now_ms)],
        Id::Object(id) => vec![read_object_id(id, now_ms)],
        Id::TypeId(id) => vec![read_type_id(&id, now_ms)],
        Id::Ulid(id) => {
            let mut readings = vec![uuid::read_ulid(id, now_ms)];
            // In lower case it is also a TypeID with no prefix. One ULID in 64 has the marks of a UUIDv7.
            if let Ok(id) = text.parse() {
                let reading = read_type_id(&id, now_ms);
                readings.insert(usize::from(reading.version != Some(7)), reading);
            }
            readings
        }
    }
}

fn read_ksuid(id: Ksuid, now_ms: u64) -> Reading {
    let mut reading = Reading::new("ksuid", id.text());
    reading.set_time(id.unix_ms() as i64, now_ms);
    reading.add_number("timestamp", id.timestamp().into());
    reading.add_text("payload", hex::encode(&id.payload()));
    reading
}

/// MongoDB's: four bytes of Unix seconds, five that are random for each process, and a counter of three.
fn read_object_id(id: [u8; 12], now_ms: u64) -> Reading {
    let [a, b, c, d, random @ .., x, y, z] = id;
    let seconds = u32::from_be_bytes([a, b, c, d]);
    let mut reading = Reading::new("objectid", hex::encode(&id));
    reading.set_time(i64::from(seconds) * 1000, now_ms);
    reading.add_number("timestamp", seconds.into());
    reading.add_text("random", hex::encode(&random));
    reading.add_number("counter", u32::from_be_bytes([0, x, y, z]).into());
    reading
}

fn read_type_id(id: &TypeId, now_ms: u64) -> Reading {
    let mut reading = uuid::read(id.uuid(), now_ms);
    let uuid = std::mem::replace(&mut reading.canonical, id.to_string());
    reading.format = "typeid";
    reading.fields.clear();
    reading.add_text("prefix", id.prefix().to_owned());
    reading.add_text("uuid", uuid);
    reading
}
