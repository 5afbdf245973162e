use uuid::{Uuid, Variant};

use super::Reading;
use super::reading::{Ranking, is_future};
use crate::Result;
use crate::ids::date::signed_iso_date;
use crate::ids::formats::text::invalid_id;
use crate::ids::formats::uuid_v1::{self, Order, Origin};
use crate::ids::formats::{Ulid, hex};

/// 2016-01-01, before the first ULID or UUIDv7. Random bits fall between it and today less than once in 500.
const FIRST_RECENT_MS: i64 = 1_451_606_400_000;
/// 2100-01-01. A row may be dated ahead, and a clock may be wrong, but not by so much.
const FAR_FUTURE_MS: i64 = 4_102_444_800_000;

/// What speaks for a way to decode a text, from the strongest sign down.
#[derive(Clone, Copy, PartialEq)]
enum Evidence {
    VersionAndRecentTime,
    Version4,
    RecentTime,
    OtherVersion,
    None,
}

pub(crate) fn rfc_version(id: Uuid) -> Option<u64> {
    Some(id.get_version_num() as u64)
        .filter(|version| id.get_variant() == Variant::RFC4122 && (1..=8).contains(version))
}

fn unix_ms(id: Uuid) -> Option<i64> {
    match rfc_version(id)? {
        1 => Some(uuid_v1::unix_ms(Order::V1.read(id))),
        6 => Some(uuid_v1::unix_ms(Order::V6.read(id))),
        7 => Some(leading_ms(id)),
        _ => None,
    }
}

/// The first 48 bits, which are the time of a UUIDv7 or a ULID.
fn leading_ms(id: Uuid) -> i64 {
    (id.as_u64_pair().0 >> 16) as i64
}

fn is_recent(unix_ms: i64, now_ms: u64) -> bool {
    unix_ms >= FIRST_RECENT_MS && !is_future(unix_ms as u64, now_ms)
}

/// ULIDs are often kept in `uuid` columns, and one in eight has the bits of some version by chance.
fn may_be_ulid(id: Uuid, now_ms: u64) -> bool {
    rfc_version(id) != Some(7) && is_recent(leading_ms(id), now_ms)
}

/// Whether `id` cannot have been minted at the time that its version says.
fn has_impossible_time(id: Uuid, now_ms: u64) -> bool {
    unix_ms(id)
        .is_some_and(|ms| ms < 0 || is_future(ms as u64, now_ms) && (ms >= FAR_FUTURE_MS || may_be_ulid(id, now_ms)))
}

/// The time of `id`, if no reading of the clock could make it impossible.
pub(super) fn undoubted_time(id: Uuid) -> Option<i64> {
    let unix_ms = unix_ms(id).filter(|ms| (0..FAR_FUTURE_MS).contains(ms))?;
    (unix_ms == leading_ms(id) || !may_be_ulid(id, FAR_FUTURE_MS as u64)).then_some(unix_ms)
}

/// The time that the version of `id` says it has.
pub(super) fn stated_time(id: Uuid, now_ms: u64) -> Result<i64> {
    let fault = match (unix_ms(id), rfc_version(id)) {
        (Some(ms), _) if !has_impossible_time(id, now_ms) => return Ok(ms),
        (Some(ms), _) => format!("the UUID cannot have been minted at {}, as its bits say", signed_iso_date(ms)),
        (None, Some(version)) => format!("a UUID of version {version} carries no time; only versions 1, 6 and 7 do"),
        (None, None) => "a UUID of no version carries no time; only versions 1, 6 and 7 do".to_owned(),
    };
    let advice = if may_be_ulid(id, now_ms) {
        ". If it holds a ULID, convert it to ulid first"
    } else if read_draft(id, now_ms).is_some() {
        ". It may follow the 2021 draft of version 7, which inspect reads"
    } else {
        ""
    };
    Err(invalid_id(fault + advice))
}

/// Only a UUID that makes no sense as it stands is read in .NET's byte order.
pub(super) fn time_of(id: Uuid, now_ms: u64) -> Result<i64> {
    let is_senseless = rfc_version(id).is_none() && !may_be_ulid(id, now_ms);
    stated_time(from_guid_bytes(id, now_ms).filter(|_| is_senseless).unwrap_or(id), now_ms)
}

/// Other alphabets make 22 characters too, so only a version and a recent time together show which one this is.
pub(super) fn time_in_either_base(base62: Option<Uuid>, base64url: Option<Uuid>, now_ms: u64) -> Result<i64> {
    match [base62, base64url].map(|id| recent_time(id?, now_ms)) {
        [Some(ms), None] | [None, Some(ms)] => Ok(ms),
        _ => Err(invalid_id("22 characters do not say their alphabet; convert the ID first, and name it in from")),
    }
}

fn recent_time(id: Uuid, now_ms: u64) -> Option<i64> {
    unix_ms(id).filter(|ms| is_recent(*ms, now_ms))
}

/// The recent UUIDv7 that `id` is in .NET's byte order, unless it is a recent UUID as it stands.
fn from_guid_bytes(id: Uuid, now_ms: u64) -> Option<Uuid> {
    let swapped = Uuid::from_bytes_le(id.into_bytes());
    let is_recent_v7 = rfc_version(swapped) == Some(7) && recent_time(swapped, now_ms).is_some();
    (is_recent_v7 && recent_time(id, now_ms).is_none()).then_some(swapped)
}

fn evidence(reading: &Reading, now_ms: u64) -> Evidence {
    match (reading.version, reading.unix_ms.is_some_and(|ms| is_recent(ms, now_ms))) {
        (Some(_), true) => Evidence::VersionAndRecentTime,
        (Some(4), _) => Evidence::Version4,
        (None, true) => Evidence::RecentTime,
        (Some(_), false) => Evidence::OtherVersion,
        (None, false) => Evidence::None,
    }
}

/// The UUID as it is written, and whatever else gives its bits a recent time.
pub(super) fn readings(id: Uuid, has_hyphens: bool, now_ms: u64) -> Vec<Reading> {
    let mut readings = in_either_byte_order(id, has_hyphens, now_ms);
    let ulid = may_be_ulid(id, now_ms).then(|| {
        let mut reading = read_ulid(Ulid(id.into_bytes()), now_ms);
        reading.warn("it is read as a ULID that was stored as a UUID, which is a guess");
        reading
    });
    if let Some(other) = ulid.or_else(|| read_draft(id, now_ms)) {
        if has_impossible_time(id, now_ms) {
            readings.insert(0, other);
        } else {
            if readings[0].unix_ms.is_some() {
                readings[0].warn("it may also be a ULID, with another time, as in the last reading");
            }
            readings.push(other);
        }
    }
    readings
}

fn in_either_byte_order(id: Uuid, has_hyphens: bool, now_ms: u64) -> Vec<Reading> {
    let mut plain = read(id, now_ms);
    let Some(swapped) = from_guid_bytes(id, now_ms) else { return vec![plain] };
    let mut swapped = read(swapped, now_ms);
    swapped.from = Some("guid-bytes");
    swapped.warn("it is read in .NET's byte order, which is a guess");
    // Bytes out of .NET are mostly seen as bare hex, so hyphens and a version speak for the plain reading.
    if has_hyphens && plain.version.is_some() && plain.unix_ms.is_none() {
        plain.warn("it may also be a UUIDv7 in .NET's byte order, as in the next reading");
        return vec![plain, swapped];
    }
    vec![swapped, plain]
}

/// The 2021 draft of version 7 starts with 36 bits of seconds. Libraries differ on the fraction that follows.
fn read_draft(id: Uuid, now_ms: u64) -> Option<Reading> {
    let seconds = leading_ms(id) >> 12;
    (rfc_version(id) == Some(7) && is_recent(seconds * 1000, now_ms)).then(|| {
        let mut reading = Reading::new("uuid", hex::uuid_text(id));
        reading.version = Some(7);
        reading.set_time(seconds * 1000, now_ms);
        reading.add_number("seconds", seconds as u64);
        reading.warn("it is read to the second, in the layout of the 2021 draft of version 7, which is a guess");
        reading
    })
}

/// The readings of 22 characters, given what each base makes of them.
pub(super) fn in_either_base(base62: Option<Uuid>, base64url: Option<Uuid>, now_ms: u64) -> Vec<Reading> {
    let mut ranking = Ranking::default();
    for (from, id) in [("base62", base62), ("base64url", base64url)] {
        let Some(id) = id else { continue };
        for mut reading in [read(id, now_ms), read_ulid(Ulid(id.into_bytes()), now_ms)] {
            let evidence = evidence(&reading, now_ms);
            reading.from = Some(from);
            reading.warn(
                "22 characters do not say their alphabet, so this is a guess; in base 58 or 57 they are another ID",
            );
            if reading.format == "uuid" || evidence == Evidence::RecentTime && rfc_version(id) != Some(7) {
                ranking.add((evidence as u32, 0), reading);
            }
        }
    }
    ranking.finish(
        |first, second| first == second || first > 0 && second < Evidence::None as u32,
        "the next reading is about as likely, so this one is a guess",
    )
}

pub(super) fn read_ulid(id: Ulid, now_ms: u64) -> Reading {
    let mut reading = Reading::new("ulid", id.text());
    reading.set_time(id.unix_ms() as i64, now_ms);
    reading.add_text("random", hex::encode(&id.0[6..]));
    reading.add_text("uuid", hex::uuid_text(Uuid::from_bytes(id.0)));
    reading
}

pub(super) fn read(id: Uuid, now_ms: u64) -> Reading {
    let mut reading = Reading::new("uuid", hex::uuid_text(id));
    reading.version = rfc_version(id);
    if let Some(unix_ms) = unix_ms(id) {
        reading.set_time(unix_ms, now_ms);
        if unix_ms < 0 {
            reading.warn("its time is before UUIDs existed");
        }
    }
    if id.is_nil() || id.is_max() {
        reading.add_text("special", if id.is_nil() { "nil" } else { "max" }.to_owned());
    } else if let Some(version) = reading.version {
        read_fields(&mut reading, id, version);
    } else {
        reading.warn("it has no RFC 9562 version, so its bits have no known meaning");
    }
    reading
}

fn read_fields(reading: &mut Reading, id: Uuid, version: u64) {
    let (high, low) = id.as_u64_pair();
    let origin = Origin::of(id);
    match version {
        1 | 6 => {
            let ticks = if version == 1 { Order::V1 } else { Order::V6 }.read(id);
            reading.add_text("timestamp", ticks.to_string());
            reading.add_number("clockSequence", origin.clock_sequence.into());
            read_node(reading, origin);
        }
        // DCE Security: a user or group number stands where the low bits of the time would.
        2 => {
            reading.add_number("localId", high >> 32);
            reading.add_number("domain", low >> 48 & 0xff);
            read_node(reading, origin);
        }
        3 | 5 => reading.add_text("hash", if version == 3 { "md5" } else { "sha1" }.to_owned()),
        7 | 8 => {
            let names = if version == 7 { ["randA", "randB"] } else { ["customB", "customC"] };
            if version == 8 {
                reading.add_text("customA", hex::digits(high >> 16, 12));
            }
            reading.add_text(names[0], hex::digits(high, 3));
            reading.add_text(names[1], hex::digits(low << 2 >> 2, 16));
        }
        _ => {}
    }
}

fn read_node(reading: &mut Reading, origin: Origin) {
    reading.add_text("node", hex::encode(&origin.node));
    if origin.is_mac_address() {
        reading.warn("its node reveals the MAC address of the machine that minted it");
    }
}
