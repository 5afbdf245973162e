use uuid::{Uuid, Variant};

use super::Reading;
use super::reading::{Ranking, is_future};
use crate::ids::formats::uuid_v1::{self, Order, Origin};
use crate::ids::formats::{Ulid, hex};

/// 2016-01-01, before the first ULID or UUIDv7. Random bits fall between it and today less than once in 500.
const FIRST_RECENT_MS: i64 = 1_451_606_400_000;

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

pub(super) fn unix_ms(id: Uuid) -> Option<i64> {
    match rfc_version(id)? {
        1 => Some(uuid_v1::unix_ms(Order::V1.read(id))),
        6 => Some(uuid_v1::unix_ms(Order::V6.read(id))),
        7 => Some((id.as_u64_pair().0 >> 16) as i64),
        _ => None,
    }
}

fn evidence(reading: &Reading, now_ms: u64) -> Evidence {
    let is_recent = reading.unix_ms.is_some_and(|ms| ms >= FIRST_RECENT_MS && !is_future(ms as u64, now_ms));
    match (reading.version, is_recent) {
        (Some(_), true) => Evidence::VersionAndRecentTime,
        (Some(4), _) => Evidence::Version4,
        (None, true) => Evidence::RecentTime,
        (Some(_), false) => Evidence::OtherVersion,
        (None, false) => Evidence::None,
    }
}

/// The UUID as it is written, and in .NET's byte order too if that makes it a recent UUIDv7.
pub(super) fn in_either_byte_order(id: Uuid, has_hyphens: bool, now_ms: u64) -> Vec<Reading> {
    let mut plain = read(id, now_ms);
    let mut swapped = read(Uuid::from_bytes_le(id.into_bytes()), now_ms);
    let is_sure = |reading| evidence(reading, now_ms) == Evidence::VersionAndRecentTime;
    if swapped.version != Some(7) || !is_sure(&swapped) || is_sure(&plain) {
        return vec![plain];
    }
    swapped.from = Some("guid-bytes");
    swapped.warn("it is read in .NET's byte order, which is a guess");
    // Bytes out of .NET are mostly seen as bare hex, so hyphens and a version speak for the plain reading.
    if has_hyphens && plain.version.is_some() && plain.unix_ms.is_none() {
        plain.warn("it may also be a UUIDv7 in .NET's byte order, as in the next reading");
        return vec![plain, swapped];
    }
    vec![swapped, plain]
}

/// The readings of 22 characters, given what each base makes of them.
pub(super) fn in_either_base(base62: Option<Uuid>, base64url: Option<Uuid>, now_ms: u64) -> Vec<Reading> {
    let mut ranking = Ranking::default();
    for (from, id) in [("base62", base62), ("base64url", base64url)] {
        let Some(id) = id else { continue };
        for mut reading in [read(id, now_ms), read_ulid(Ulid(id.into_bytes()), now_ms)] {
            let evidence = evidence(&reading, now_ms);
            reading.from = Some(from);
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
