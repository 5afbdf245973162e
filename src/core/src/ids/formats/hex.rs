//! Hexadecimal, and a UUID's 36 characters.

use uuid::Uuid;

use super::text::{NO_DIGIT, ascii, check_characters, check_length, digit_values, wrong_length};
use crate::Result;

const ALPHABET: &[u8; 16] = b"0123456789abcdef";

pub(crate) fn encode(bytes: &[u8]) -> String {
    bytes.iter().flat_map(|byte| [byte >> 4, *byte]).map(|nibble| digit(nibble.into())).collect()
}

/// The last `count` digits of `number`.
pub(crate) fn digits(number: u64, count: u32) -> String {
    (0..count).rev().map(|place| digit(number >> (4 * place))).collect()
}

fn digit(number: u64) -> char {
    ALPHABET[number as usize % 16].into()
}

pub(crate) fn uuid_text(id: Uuid) -> String {
    ascii(&hyphenated(&id))
}

/// Reads two digits in either case for each of `bytes`, and tells whether all were digits.
fn decode(text: &[u8], bytes: &mut [u8]) -> bool {
    static VALUES: [u8; 256] = digit_values(ALPHABET);
    let mut seen = 0;
    for index in 0..bytes.len() {
        let (high, low) = (VALUES[usize::from(text[2 * index])], VALUES[usize::from(text[2 * index + 1])]);
        (bytes[index], seen) = (high << 4 | low, seen | high | low);
    }
    seen != NO_DIGIT
}

/// Reads a UUID's 36 characters, in either case.
pub(crate) fn decode_uuid(text: &[u8]) -> Option<Uuid> {
    let text: &[u8; 36] = text.try_into().ok()?;
    let mut bytes = [0; 16];
    let is_uuid = [text[8], text[13], text[18], text[23]] == [b'-'; 4]
        && decode(text, &mut bytes[..4])
        && decode(&text[9..], &mut bytes[4..6])
        && decode(&text[14..], &mut bytes[6..8])
        && decode(&text[19..], &mut bytes[8..10])
        && decode(&text[24..], &mut bytes[10..]);
    is_uuid.then_some(Uuid::from_bytes(bytes))
}

pub(crate) fn parse<const BYTES: usize>(text: &str, what: &str) -> Result<[u8; BYTES]> {
    check_characters(text, what, &|_, byte| byte.is_ascii_hexdigit())?;
    check_length(text, what, 2 * BYTES)?;
    let mut bytes = [0; BYTES];
    decode(text.as_bytes(), &mut bytes);
    Ok(bytes)
}

/// Reads a UUID in either case, with all of its hyphens or none.
pub(crate) fn parse_uuid(text: &str) -> Result<Uuid> {
    const WHAT: &str = "a UUID";
    if !text.as_bytes().contains(&b'-') {
        return parse(text, "a UUID without hyphens").map(Uuid::from_bytes);
    }
    check_characters(text, WHAT, &|index, byte| match index {
        8 | 13 | 18 | 23 => byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    })?;
    decode_uuid(text.as_bytes()).ok_or_else(|| wrong_length(text, WHAT, 36))
}

#[cfg(not(target_arch = "wasm32"))]
#[inline]
pub(super) fn hyphenated(id: &Uuid) -> [u8; 36] {
    let mut text = [0; 36];
    id.hyphenated().encode_lower(&mut text);
    text
}

/// For wasm that becomes JavaScript. Inlined, it writes each character straight to its place, with no copy to interpret.
#[cfg(all(target_arch = "wasm32", not(target_feature = "simd128")))]
#[inline(always)]
pub(super) fn hyphenated(id: &Uuid) -> [u8; 36] {
    const PLACES: [usize; 16] = [0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34];
    let mut text = [b'-'; 36];
    for (byte, place) in id.as_bytes().iter().zip(PLACES) {
        (text[place], text[place + 1]) = (digit((byte >> 4).into()) as u8, digit((*byte).into()) as u8);
    }
    text
}

#[cfg(target_feature = "simd128")]
#[inline]
pub(super) fn hyphenated(id: &Uuid) -> [u8; 36] {
    use std::arch::wasm32::*;

    const fn load(bytes: &[u8; 16]) -> v128 {
        let whole = u128::from_le_bytes(*bytes);
        u64x2(whole as u64, (whole >> 64) as u64)
    }
    const DIGITS: v128 = load(ALPHABET);

    let bytes = load(id.as_bytes());
    let high = u8x16_swizzle(DIGITS, u8x16_shr(bytes, 4));
    let low = u8x16_swizzle(DIGITS, v128_and(bytes, u8x16_splat(0x0f)));
    // Only these two shuffles are single instructions. Placing the hyphens with others took three times as long.
    let first = u8x16_shuffle::<0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23>(high, low);
    let second = u8x16_shuffle::<8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31>(high, low);

    let mut text = [b'-'; 36];
    text[..8].copy_from_slice(&u64x2_extract_lane::<0>(first).to_le_bytes());
    text[9..13].copy_from_slice(&u32x4_extract_lane::<2>(first).to_le_bytes());
    text[14..18].copy_from_slice(&u32x4_extract_lane::<3>(first).to_le_bytes());
    text[19..23].copy_from_slice(&u32x4_extract_lane::<0>(second).to_le_bytes());
    text[24..28].copy_from_slice(&u32x4_extract_lane::<1>(second).to_le_bytes());
    text[28..].copy_from_slice(&u64x2_extract_lane::<1>(second).to_le_bytes());
    text
}
