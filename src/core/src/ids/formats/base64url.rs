//! 128 bits as 22 characters of RFC 4648's URL-safe base 64.

use super::text::{ascii, check_characters, check_length, invalid_id, read_number};
use crate::Result;

pub(crate) const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

pub(crate) fn encode(bytes: [u8; 16]) -> String {
    let (mut number, mut text) = (u128::from_be_bytes(bytes), [0; 22]);
    for digit in &mut text {
        (*digit, number) = (ALPHABET[(number >> 122) as usize], number << 6);
    }
    ascii(&text)
}

/// Reads plain base 64 too, and padding.
pub(crate) fn decode(text: &str) -> Result<[u8; 16]> {
    const WHAT: &str = "a base64url ID";
    let text = text.strip_suffix("==").unwrap_or(text);
    check_characters(text, WHAT, &|_, byte| ALPHABET.contains(&url_safe(byte)))?;
    check_length(text, WHAT, 22)?;
    // Two more digits of 0 make whole bytes.
    let mut digits = [b'A'; 24];
    digits.iter_mut().zip(text.bytes()).for_each(|(digit, byte)| *digit = url_safe(byte));
    let mut bytes = [0; 18];
    read_number(&ascii(&digits), WHAT, ALPHABET, &mut bytes)?;
    match bytes {
        [id @ .., 0, 0] => Ok(id),
        _ => Err(invalid_id("128 bits in base64url end with A, Q, g or w")),
    }
}

fn url_safe(digit: u8) -> u8 {
    match digit {
        b'+' => b'-',
        b'/' => b'_',
        _ => digit,
    }
}
