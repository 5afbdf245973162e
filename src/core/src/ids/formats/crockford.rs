//! 128 bits as 26 characters of Crockford's base 32.

use super::text::{NO_DIGIT, digit_values, too_large};
use crate::Result;

pub(crate) const ALPHABET: &[u8] = b"0123456789abcdefghjkmnpqrstvwxyz";

/// The case is that of `letter_a`. No table is used, so that the compiler turns the last loop into SIMD.
#[inline]
pub(super) fn encode(number: u128, letter_a: u8) -> [u8; 26] {
    let mut digits = [0; 32];
    for (eight, shift) in digits.chunks_exact_mut(8).zip([120, 80, 40, 0]) {
        eight.copy_from_slice(&spread((number >> shift) as u64));
    }
    for digit in &mut digits {
        let past = |value| u8::from(*digit > value);
        // The alphabet skips I, L, O and U.
        *digit += b'0' + past(9) * (letter_a - b'9' - 1) + past(17) + past(19) + past(21) + past(26);
    }
    super::bytes_at(&digits, 6)
}

/// The low 40 bits, five to a byte.
#[inline]
fn spread(bits: u64) -> [u8; 8] {
    // Each step splits every lane in two, and puts the high half first.
    let split = |bits: u64, width: u32, mask: u64| bits >> width & mask | (bits & mask) << (width * 8 / 5);
    split(split(split(bits, 20, 0xf_ffff), 10, 0x3ff_0000_03ff), 5, 0x1f_001f_001f_001f).to_le_bytes()
}

/// Reads 26 characters in either case.
pub(crate) fn decode(text: &[u8]) -> Option<[u8; 16]> {
    static VALUES: [u8; 256] = digit_values(ALPHABET);
    let [b'0'..=b'7', ..] = <&[u8; 26]>::try_from(text).ok()? else { return None };
    let (mut number, mut seen) = (0_u128, 0);
    for digit in text {
        let value = VALUES[usize::from(*digit)];
        (number, seen) = (number << 5 | u128::from(value), seen | value);
    }
    (seen != NO_DIGIT).then_some(number.to_be_bytes())
}

/// Like [`decode`], for text whose characters and length have been checked.
pub(super) fn parse(text: &str, what: &str) -> Result<[u8; 16]> {
    decode(text.as_bytes()).ok_or_else(|| too_large(what, 16))
}
