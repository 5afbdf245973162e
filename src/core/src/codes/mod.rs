//! Short codes for leased IDs, to show in their place. A code hides how many IDs there are, and catches a slip of the
//! hand. It can be guessed, so it must never grant access.
//!
//! Users store codes, so nothing here may ever give another code for the same number and options.
//!
//! ```
//! use mintid::codes::{Options, PublicCodes};
//!
//! let secret = "at least 32 characters, kept as long as the codes";
//! let codes = PublicCodes::new(secret, Options { name: "orders", ..Options::default() })?;
//! let code = codes.encode(1042)?;
//! assert_eq!(codes.decode(&code.to_lowercase())?, 1042);
//! # Ok::<(), mintid::Error>(())
//! ```

mod aes;
mod alphabet;
mod numerals;

use std::fmt;

use aes::Aes128;
pub use alphabet::Alphabet;
use fpe::ff1::FF1;
use hmac::{Hmac, KeyInit, Mac};
use numerals::Numerals;
use sha2::Sha256;

use crate::ids::formats::text::{ascii, invalid_id};
use crate::{Error, MAX_ID, Result};

const MIN_SECRET_CHARACTERS: usize = 32;
/// That of 2^63 − 1 in digits, with its check character.
const MAX_LENGTH: usize = 20;
/// Room for the longest code with any separators.
const MAX_TEXT_BYTES: usize = 256;

/// What codes depend on besides the secret. A change to any of it gives other codes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// Gives other codes from the same secret, as for orders and for customers.
    pub name: &'a str,
    /// The characters that codes are made of.
    pub alphabet: Alphabet,
    /// Of the shortest code, with its check character: 8 by default, or 10 of digits.
    pub length: Option<usize>,
}

/// Turns numbers into codes, and back.
pub struct PublicCodes {
    cipher: FF1<Aes128>,
    alphabet: Alphabet,
    length: usize,
}

impl PublicCodes {
    /// Fails if the secret has fewer than 32 characters, or the length is out of range.
    pub fn new(secret: &str, Options { name, alphabet, length }: Options<'_>) -> Result<Self> {
        Error::require(
            secret.chars().count() >= MIN_SECRET_CHARACTERS,
            "the secret must have at least 32 characters; make one with `openssl rand -hex 32`, and keep it",
        )?;
        let length = alphabet.check_length(length)?;
        let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).expect("HMAC takes any key");
        let key = mac.chain_update("mintid/codes:").chain_update(name).finalize().into_bytes();
        let cipher = FF1::new(&key[..16], alphabet.radix().into()).expect("FF1 takes both radixes");
        Ok(Self { cipher, alphabet, length })
    }

    /// The one code of a number from 0 to [`MAX_ID`].
    pub fn encode(&self, number: u64) -> Result<String> {
        Error::require(number <= MAX_ID, "only a number from 0 to 9223372036854775807 has a code")?;
        let (radix, count) = (self.alphabet.radix(), self.numerals_for(number));
        let hidden = self.cipher.encrypt(&[], &Numerals::of(number, radix, count)).expect("the length was checked");
        let code = &mut [0; MAX_LENGTH][..=count];
        hidden.write(radix, &mut code[..count]);
        code[count] = self.alphabet.check(&code[..count]);
        code.iter_mut().for_each(|numeral| *numeral = self.alphabet.character(*numeral));
        Ok(ascii(code))
    }

    /// The number of a code, in either letter case and with any spaces and hyphens. Otherwise it fails with
    /// [`InvalidId`](crate::Code::InvalidId).
    pub fn decode(&self, text: &str) -> Result<u64> {
        let mut buffer = [0; MAX_LENGTH];
        let length = self.read(text, &mut buffer)?;
        let (check, body) = (buffer[length - 1], &buffer[..length - 1]);
        if self.alphabet.check(body) != check {
            return Err(invalid_id("the code is mistyped: its last character does not match the others"));
        }
        let hidden = Numerals::read(body, self.alphabet.radix());
        let number = self.cipher.decrypt(&[], &hidden).expect("the length was checked").number();
        // A number that has a shorter code must not have this one too.
        number.filter(|number| *number <= MAX_ID && self.numerals_for(*number) == body.len()).ok_or_else(|| {
            invalid_id("no number has this code: it is mistyped, or was made with another secret, name or length")
        })
    }

    /// How many characters of a number's code come before the check character.
    fn numerals_for(&self, number: u64) -> usize {
        let needed = number.checked_ilog(self.alphabet.radix().into()).unwrap_or(0) as usize + 1;
        needed.max(self.length - 1)
    }

    /// Writes the values of a code's characters, and returns how many it has.
    fn read(&self, text: &str, numerals: &mut [u8; MAX_LENGTH]) -> Result<usize> {
        if text.len() > MAX_TEXT_BYTES {
            return Err(invalid_id("the text is far too long for a code"));
        }
        let mut length = 0;
        for (index, character) in text.chars().enumerate() {
            let Some(value) = self.alphabet.read(index, character)? else { continue };
            if let Some(numeral) = numerals.get_mut(length) {
                *numeral = value;
            }
            length += 1;
        }
        if length < self.length {
            return Err(invalid_id(format!("a code has at least {} characters, not {length}", self.length)));
        }
        let longest = self.numerals_for(MAX_ID) + 1;
        if length > longest {
            return Err(invalid_id(format!("a code has at most {longest} characters, not {length}")));
        }
        Ok(length)
    }
}

/// It leaves the key out.
impl fmt::Debug for PublicCodes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PublicCodes")
            .field("alphabet", &self.alphabet)
            .field("length", &self.length)
            .finish_non_exhaustive()
    }
}
