//! What FF1 enciphers. The strings that `fpe` comes with take any length, and pay for big integers in every round.

use fpe::ff1::{NumeralString, Operations};

/// A string of numerals, as the two numbers that FF1 works on. Each is below 2^56.
pub(super) struct Numerals(Half, Half);

#[derive(Clone, Copy)]
pub(super) struct Half {
    value: u64,
    count: usize,
    /// The radix to the power of `count`.
    modulus: u64,
}

impl Half {
    fn zero(radix: u8, count: usize) -> Self {
        Self { value: 0, count, modulus: u64::from(radix).pow(count as u32) }
    }

    /// A big-endian number of any size, modulo this half's range.
    fn reduce(&self, bytes: impl Iterator<Item = u8>) -> u64 {
        let push = |sum: u64, byte| (if sum >> 56 == 0 { sum } else { sum % self.modulus }) << 8 | u64::from(byte);
        bytes.fold(0, push) % self.modulus
    }

    fn plus(self, other: u64) -> Self {
        let sum = self.value + other;
        Self { value: sum.checked_sub(self.modulus).unwrap_or(sum), ..self }
    }
}

impl Numerals {
    /// A number that fits `count` numerals.
    pub(super) fn of(number: u64, radix: u8, count: usize) -> Self {
        let (high, low) = (Half::zero(radix, count / 2), Half::zero(radix, count.div_ceil(2)));
        Self(Half { value: number / low.modulus, ..high }, Half { value: number % low.modulus, ..low })
    }

    pub(super) fn number(&self) -> Option<u64> {
        self.0.value.checked_mul(self.1.modulus)?.checked_add(self.1.value)
    }

    pub(super) fn read(numerals: &[u8], radix: u8) -> Self {
        let half = |numerals: &[u8]| Half {
            value: numerals.iter().fold(0, |value, numeral| value * u64::from(radix) + u64::from(*numeral)),
            ..Half::zero(radix, numerals.len())
        };
        let (high, low) = numerals.split_at(numerals.len() / 2);
        Self(half(high), half(low))
    }

    pub(super) fn write(&self, radix: u8, numerals: &mut [u8]) {
        let (high, low) = numerals.split_at_mut(self.0.count);
        for (mut value, numerals) in [(self.0.value, high), (self.1.value, low)] {
            for numeral in numerals.iter_mut().rev() {
                (*numeral, value) = ((value % u64::from(radix)) as u8, value / u64::from(radix));
            }
        }
    }
}

impl NumeralString for Numerals {
    type Ops = Half;

    fn is_valid(&self, _radix: u32) -> bool {
        self.0.value < self.0.modulus && self.1.value < self.1.modulus
    }

    fn numeral_count(&self) -> usize {
        self.0.count + self.1.count
    }

    fn split(&self) -> (Half, Half) {
        (self.0, self.1)
    }

    fn concat(high: Half, low: Half) -> Self {
        Self(high, low)
    }
}

/// The last bytes of a number, and how many.
pub(super) struct LowBytes([u8; 8], usize);

impl AsRef<[u8]> for LowBytes {
    fn as_ref(&self) -> &[u8] {
        &self.0[8 - self.1..]
    }
}

/// FF1 always passes the half's own radix and count, which `modulus` stands for.
impl Operations for Half {
    type Bytes = LowBytes;

    fn numeral_count(&self) -> usize {
        self.count
    }

    fn to_be_bytes(&self, _radix: u32, length: usize) -> LowBytes {
        LowBytes(self.value.to_be_bytes(), length)
    }

    fn add_mod_exp(self, other: impl Iterator<Item = u8>, _radix: u32, _count: usize) -> Self {
        self.plus(self.reduce(other))
    }

    fn sub_mod_exp(self, other: impl Iterator<Item = u8>, _radix: u32, _count: usize) -> Self {
        self.plus(self.modulus - self.reduce(other))
    }
}

#[cfg(test)]
mod tests {
    use fpe::ff1::FF1;

    use super::Numerals;
    use crate::codes::aes::Aes128;

    /// Samples 1 to 3 of NIST's examples for SP 800-38G, which are those of FF1 with AES-128.
    #[test]
    fn gives_the_samples_of_nist() {
        let key = 0x2B7E1516_28AED2A6_ABF71588_09CF4F3C_u128.to_be_bytes();
        for (radix, tweak, plain, hidden) in [
            (10, "", "0123456789", "2433477484"),
            (10, "9876543210", "0123456789", "6124200773"),
            (36, "7777pqrs777", "0123456789abcdefghi", "a9tv40mll9kdu509eum"),
        ] {
            let values = |text: &str| text.chars().map(|digit| digit.to_digit(36).unwrap() as u8).collect::<Vec<_>>();
            let (plain, hidden) = (values(plain), values(hidden));
            let (cipher, mut found) = (FF1::<Aes128>::new(&key, radix.into()).unwrap(), plain.clone());
            cipher.encrypt(tweak.as_bytes(), &Numerals::read(&plain, radix)).unwrap().write(radix, &mut found);
            assert_eq!(found, hidden);
            cipher.decrypt(tweak.as_bytes(), &Numerals::read(&hidden, radix)).unwrap().write(radix, &mut found);
            assert_eq!(found, plain);
        }
    }
}
