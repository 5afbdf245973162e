//! What the parsers share: checks that name the fault, and digits to bytes.

use std::fmt::{self, Write};

use crate::{Code, Error, Result};

pub(crate) fn invalid_id(message: impl Into<std::borrow::Cow<'static, str>>) -> Error {
    Error::new(Code::InvalidId, message)
}

/// Checks that every character is ASCII and `allowed` at its index. `what` is as in "a ULID".
pub(crate) fn check_characters(text: &str, what: &str, allowed: &dyn Fn(usize, u8) -> bool) -> Result<()> {
    let wrong = |(index, found): &(usize, char)| !found.is_ascii() || !allowed(*index, *found as u8);
    text.chars().enumerate().find(wrong).map_or(Ok(()), |(index, found)| Err(wrong_character(index, found, what)))
}

pub(crate) fn wrong_character(index: usize, found: char, what: &str) -> Error {
    let found = if found.is_ascii_graphic() { format!("'{found}'") } else { format!("U+{:04X}", u32::from(found)) };
    invalid_id(format!("character {}, {found}, cannot stand there in {what}", index + 1))
}

pub(crate) fn check_length(ascii: &str, what: &str, length: usize) -> Result<()> {
    if ascii.len() == length { Ok(()) } else { Err(wrong_length(ascii, what, length)) }
}

pub(super) fn wrong_length(ascii: &str, what: &str, length: usize) -> Error {
    invalid_id(format!("{what} has {length} characters, not {}", ascii.len()))
}

pub(super) fn too_large(what: &str, bytes: usize) -> Error {
    invalid_id(format!("the value is too large for the {} bits of {what}", bytes * 8))
}

/// Has every bit set, so that one check after a loop finds it.
pub(crate) const NO_DIGIT: u8 = u8::MAX;

/// Each byte's value as a digit of `alphabet` in either case, or [`NO_DIGIT`].
pub(crate) const fn digit_values(alphabet: &[u8]) -> [u8; 256] {
    let (mut values, mut value) = ([NO_DIGIT; 256], 0);
    while value < alphabet.len() {
        values[alphabet[value] as usize] = value as u8;
        values[alphabet[value].to_ascii_uppercase() as usize] = value as u8;
        value += 1;
    }
    values
}

/// Reads a big-endian number whose digits are `alphabet`, passing over any other character.
pub(crate) fn read_number(text: &str, what: &str, alphabet: &[u8], number: &mut [u8]) -> Result<()> {
    for digit in text.bytes().filter_map(|byte| alphabet.iter().position(|digit| *digit == byte)) {
        let mut carry = digit;
        for byte in number.iter_mut().rev() {
            carry += usize::from(*byte) * alphabet.len();
            (*byte, carry) = (carry as u8, carry >> 8);
        }
        if carry != 0 {
            return Err(too_large(what, number.len()));
        }
    }
    Ok(())
}

#[inline]
pub(super) fn write_ascii(f: &mut fmt::Formatter<'_>, ascii: &[u8]) -> fmt::Result {
    f.write_str(str::from_utf8(ascii).map_err(|_| fmt::Error)?)
}

pub(crate) fn ascii(bytes: &[u8]) -> String {
    str::from_utf8(bytes).unwrap_or_default().to_owned()
}

/// The start of a user's text, in quotes. Only printable ASCII is echoed, since the message may go to a terminal.
pub(crate) struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN_CHARACTERS: usize = 64;
        let mut characters = self.0.chars();
        f.write_char('\'')?;
        for character in characters.by_ref().take(SHOWN_CHARACTERS) {
            f.write_char(if matches!(character, ' '..='~') { character } else { '?' })?;
        }
        f.write_str(if characters.next().is_some() { "…'" } else { "'" })
    }
}
