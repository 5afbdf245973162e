//! The characters of a code, and its check character.

use super::MAX_LENGTH;
use crate::ids::formats::crockford;
use crate::ids::formats::text::{digit_values, wrong_character};
use crate::{Error, Result};

/// Damm's quasigroup of order 10.
const DAMM: [[u8; 10]; 10] = [
    [0, 3, 1, 7, 5, 9, 8, 6, 4, 2],
    [7, 0, 9, 2, 1, 5, 4, 8, 6, 3],
    [4, 2, 0, 6, 8, 7, 1, 3, 5, 9],
    [1, 7, 5, 0, 9, 8, 3, 4, 2, 6],
    [6, 1, 2, 3, 0, 4, 5, 9, 7, 8],
    [3, 6, 7, 4, 2, 0, 9, 5, 8, 1],
    [5, 8, 6, 9, 7, 2, 0, 1, 3, 4],
    [8, 9, 4, 5, 3, 6, 2, 0, 1, 7],
    [9, 4, 3, 8, 6, 1, 7, 2, 0, 5],
    [2, 5, 8, 1, 4, 3, 6, 7, 9, 0],
];
/// x^5 + x^2 + 1, which makes a field of the 32 values.
const POLYNOMIAL: u8 = 0b10_0101;

/// The characters that codes are made of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Alphabet {
    /// Crockford's: the digits, and the capitals other than I, L, O and U.
    #[default]
    Base32,
    /// 0 to 9, as for a telephone's keys.
    Digits,
}

impl Alphabet {
    pub(super) fn radix(self) -> u8 {
        match self {
            Self::Base32 => 32,
            Self::Digits => 10,
        }
    }

    /// FF1 needs a million values to choose from, besides the check character.
    pub(super) fn check_length(self, length: Option<usize>) -> Result<usize> {
        let (least, usual, rule) = match self {
            Self::Base32 => (5, 8, "length must be an integer from 5 to 20"),
            Self::Digits => (7, 10, "length must be an integer from 7 to 20 for digits"),
        };
        let length = length.unwrap_or(usual);
        Error::require((least..=MAX_LENGTH).contains(&length), rule).map(|()| length)
    }

    pub(super) fn character(self, numeral: u8) -> u8 {
        crockford::ALPHABET[usize::from(numeral)].to_ascii_uppercase()
    }

    /// The value of the character at `index`, or `None` if it is a separator.
    pub(super) fn read(self, index: usize, character: char) -> Result<Option<u8>> {
        static VALUES: [u8; 256] = digit_values(crockford::ALPHABET);
        let value = match character {
            'O' | 'o' if self == Self::Base32 => Some(0),
            'I' | 'i' | 'L' | 'l' if self == Self::Base32 => Some(1),
            _ => VALUES.get(character as usize).copied().filter(|value| *value < self.radix()),
        };
        // Word processors and phones turn a hyphen into one of these dashes.
        if value.is_some() || character.is_whitespace() || matches!(character, '-' | '\u{2010}'..='\u{2015}') {
            return Ok(value);
        }
        Err(wrong_character(index, character, if self == Self::Digits { "a code of digits" } else { "a code" }))
    }

    /// Damm's check. It starts from the count, since from 0 any code would pass with a 0 added to it.
    pub(super) fn check(self, numerals: &[u8]) -> u8 {
        numerals.iter().fold(numerals.len() as u8 % self.radix(), |check, numeral| match self {
            Self::Digits => DAMM[usize::from(check)][usize::from(*numeral)],
            Self::Base32 => {
                let doubled = (check ^ numeral) << 1;
                if doubled < 32 { doubled } else { doubled ^ POLYNOMIAL }
            }
        })
    }
}
