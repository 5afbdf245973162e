use super::{Generator, bytes_at};
use crate::ids::entropy::EntropyPool;
use crate::{Error, Result};

/// Nano IDs of the default shape: 21 characters of `A-Za-z0-9_-`, which is 126 random bits.
#[derive(Clone, Copy, Debug, Default)]
pub struct NanoIdGenerator;

/// The character of [`Alphabet::URL_SAFE`] for the low six bits. No table is used, so that a loop of these becomes SIMD.
#[inline]
fn url_safe(byte: u8) -> u8 {
    let digit = byte % 64;
    let step = |from: u8, by: i8| if digit >= from { by } else { 0 };
    (digit + b'A').wrapping_add_signed(step(26, 6) + step(52, -75) + step(62, -13) + step(63, 49))
}

impl Generator for NanoIdGenerator {
    type Id = [u8; 21];
    type Text = [u8; 21];
    const RANDOM_BYTES: usize = 21;

    fn check_time(_unix_ms: u64) -> Result<()> {
        Ok(())
    }

    #[inline]
    fn mint(&mut self, _unix_ms: u64, random: &[u8]) -> [u8; 21] {
        bytes_at(random, 0).map(url_safe)
    }

    #[inline]
    fn text(id: &[u8; 21]) -> [u8; 21] {
        *id
    }

    #[inline]
    fn write_text(&mut self, _unix_ms: u64, random: &[u8], out: &mut [u8]) {
        out.iter_mut().zip(random).for_each(|(slot, byte)| *slot = url_safe(*byte));
    }
}

/// The characters of a custom Nano ID, which are all equally likely.
///
/// ```
/// let dice = mintid::formats::Alphabet::new("⚀⚁⚂⚃⚄⚅")?;
/// assert_eq!(dice.pick(255), Some('⚅'));
/// assert_eq!((0..=255).filter_map(|byte| dice.pick(byte)).count(), 6 * 42);
/// # Ok::<(), mintid::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alphabet {
    characters: [char; 256],
    count: usize,
    /// How many of the 256 bytes must go unused for the rest to divide evenly.
    surplus: u8,
}

impl Alphabet {
    /// The default characters.
    pub const URL_SAFE: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

    /// Takes 2 to 256 different characters.
    pub fn new(text: &str) -> Result<Self> {
        let refusal = || Error::invalid("an alphabet must have 2 to 256 characters, with none repeated");
        let (mut characters, mut count) = (['\0'; 256], 0);
        // Spares most characters the search.
        let mut low_byte_seen = [false; 256];
        for character in text.chars() {
            let suspect = std::mem::replace(&mut low_byte_seen[usize::from(character as u8)], true);
            if count == 256 || suspect && characters.iter().take(count).any(|earlier| *earlier == character) {
                return Err(refusal());
            }
            characters[count] = character;
            count += 1;
        }
        if count < 2 { Err(refusal()) } else { Ok(Self { characters, count, surplus: (256 % count) as u8 }) }
    }

    /// The character for a random byte, or none where using it would bring a bias (Lemire's method).
    #[inline]
    pub fn pick(&self, byte: u8) -> Option<char> {
        let [index, fraction] = ((usize::from(byte) * self.count) as u16).to_be_bytes();
        (fraction >= self.surplus).then_some(self.characters[usize::from(index)])
    }

    /// Hands `length` random characters to `push`.
    #[inline]
    pub fn sample(
        &self,
        length: usize,
        entropy: &mut EntropyPool,
        draw: impl Fn(&mut [u8]) -> Result<()>,
        mut push: impl FnMut(char),
    ) -> Result<()> {
        let mut missing = length;
        while missing > 0 {
            for character in entropy.take(missing.min(1024), &draw)?.iter().filter_map(|byte| self.pick(*byte)) {
                push(character);
                missing -= 1;
            }
        }
        Ok(())
    }
}
