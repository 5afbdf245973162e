//! Finds the ID in what someone has pasted, and tells its format by its shape.

use uuid::Uuid;

use crate::Result;
use crate::ids::formats::text::{check_characters, invalid_id, read_number};
use crate::ids::formats::{Ksuid, TypeId, Ulid, base62, base64url, hex};

const MAX_BYTES: usize = 1024;
const WRAPPERS: [(char, char); 9] =
    [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’'), ('{', '}'), ('(', ')'), ('[', ']'), ('<', '>')];

pub(crate) enum Id {
    Uuid(Uuid),
    Ulid(Ulid),
    Ksuid(Ksuid),
    TypeId(TypeId),
    /// A MongoDB ObjectId.
    Object([u8; 12]),
    Integer(Long),
    /// 22 characters, as each base reads them. At least one does.
    Short {
        base62: Option<Uuid>,
        base64url: Option<Uuid>,
    },
}

/// 64 bits, which may have been printed as a signed number, as Java and SQL do.
#[derive(Clone, Copy)]
pub(crate) struct Long {
    pub bits: u64,
    pub is_negative: bool,
}

/// The text without the spaces, quotes, brackets and list commas around it.
pub(crate) fn unwrap(mut text: &str) -> Result<&str> {
    if text.len() > MAX_BYTES {
        return Err(invalid_id("the text is over 1024 bytes long, which no ID is"));
    }
    loop {
        // The last three are the no-break space, the zero-width space and the byte order mark.
        text = text.trim_matches(|c| matches!(c, '\t'..='\r' | ' ' | ',' | ';' | '\u{a0}' | '\u{200b}' | '\u{feff}'));
        let mut inside = text.chars();
        match inside.next().zip(inside.next_back()) {
            Some(ends) if WRAPPERS.contains(&ends) => text = inside.as_str(),
            _ if text.is_empty() => return Err(invalid_id("the ID is empty")),
            _ => return Ok(text),
        }
    }
}

/// A name from a fixed list, as it is compared.
pub(crate) fn keyword(name: &str) -> String {
    name.trim_ascii().to_ascii_lowercase()
}

/// The text before the first of these ASCII `separators`, and the text after it if there is one.
pub(crate) fn split<'a>(text: &'a str, separators: &[u8]) -> (&'a str, Option<&'a str>) {
    let end = text.bytes().position(|byte| separators.contains(&byte)).unwrap_or(text.len());
    (text.get(..end).unwrap_or_default(), text.get(end + 1..))
}

/// The text after `prefix`, which may be in either case.
pub(crate) fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

/// Reads text that has been unwrapped. A fault is told in terms of the format that the text is closest to.
pub(crate) fn parse(text: &str) -> Result<Id> {
    if after_uuid_label(text).is_some() {
        return parse_uuid(text).map(Id::Uuid);
    }
    if let Some(argument) = after(text, "ObjectId").filter(|rest| rest.starts_with('(')) {
        return hex::parse(unwrap(argument)?, "an ObjectId").map(Id::Object);
    }
    let bytes = text.as_bytes();
    let others = bytes.iter().filter(|byte| !byte.is_ascii_digit()).count();
    // Digits with zeros before them are a padded number.
    if others > 0 || !text.starts_with('0') {
        if let Some(id) = parse_short(text).filter(|_| others > 0) {
            return Ok(id);
        }
        if let (24, Ok(id)) = (bytes.len(), hex::parse(text, "an ObjectId")) {
            return Ok(Id::Object(id));
        }
    }
    let numeric = others == 0 || bytes.len() < 26 && (others * 3 <= bytes.len() || bytes[0] == b'-' && others == 1);
    match bytes.len() {
        26 | 27 | 32 if others == 0 => parse_by_length(text),
        21 if others > 6 && !bytes.contains(&b' ') => {
            Err(invalid_id("21 characters may be a Nano ID, which is all random and has nothing to read"))
        }
        _ if numeric => parse_long(text).map(Id::Integer),
        _ if bytes.contains(&b'_') => text.parse().map(Id::TypeId),
        _ if bytes.contains(&b'-') => hex::parse_uuid(text).map(Id::Uuid),
        _ => parse_by_length(text),
    }
}

fn after_uuid_label(text: &str) -> Option<&str> {
    after(text, "urn:uuid:").or(after(text, "0x").filter(|rest| rest.len() >= 32))
}

/// Reads a UUID, with or without `urn:uuid:` or `0x` before it.
pub(crate) fn parse_uuid(text: &str) -> Result<Uuid> {
    hex::parse_uuid(after_uuid_label(text).unwrap_or(text))
}

fn parse_short(text: &str) -> Option<Id> {
    if !matches!(text.len(), 22 | 24) {
        return None;
    }
    let (base62, base64url) = (base62::decode_uuid(text).ok(), base64url::decode(text).ok().map(Uuid::from_bytes));
    base62.or(base64url).map(|_| Id::Short { base62, base64url })
}

fn parse_by_length(text: &str) -> Result<Id> {
    check_characters(text, "an ID", &|_, byte| byte.is_ascii_alphanumeric())?;
    match text.len() {
        26 => text.parse().map(Id::Ulid),
        27 => text.parse().map(Id::Ksuid),
        32 => hex::parse_uuid(text).map(Id::Uuid),
        22 => base62::decode_uuid(text).map(Id::Uuid),
        24 => hex::parse(text, "an ObjectId").map(Id::Object),
        length => Err(invalid_id(format!(
            "no format has {length} characters: an ObjectId has 24, a ULID 26, a KSUID 27, and a UUID 22, 32 or 36"
        ))),
    }
}

/// Reads a Snowflake. A small negative number is a placeholder or a slip, and not one whose top bit is set.
pub(crate) fn parse_long(text: &str) -> Result<Long> {
    match after(text, "-").map(parse_integer) {
        Some(Ok(size)) if (1 << 32..=1 << 63).contains(&size) => {
            Ok(Long { bits: size.wrapping_neg(), is_negative: true })
        }
        _ => parse_integer(text).map(|bits| Long { bits, is_negative: false }),
    }
}

/// Reads decimal digits, with or without the `n` of a JavaScript `bigint`.
pub(crate) fn parse_integer(text: &str) -> Result<u64> {
    const WHAT: &str = "a Snowflake";
    if text.as_bytes().windows(2).any(|pair| matches!(pair, [b'e' | b'E', b'+'])) {
        return Err(invalid_id("scientific notation has lost the ID's last digits; export the ID as text"));
    }
    check_characters(text, WHAT, &|index, byte| {
        byte.is_ascii_digit() || byte == b'n' && index > 0 && index + 1 == text.len()
    })?;
    let mut bytes = [0; 8];
    read_number(text, WHAT, b"0123456789", &mut bytes).map(|()| u64::from_be_bytes(bytes))
}
