//! Whatever a format accepts, it writes in a form that it reads back.

#![no_main]

use std::fmt::{Debug, Display};
use std::str::FromStr;

use mintid::MAX_ID;
use mintid::formats::{Alphabet, Ksuid, TypeId, Ulid};
use mintid::internal::Decimal;

fn round_trip<T: FromStr<Err: Debug> + Display + Debug + PartialEq>(text: &str) {
    if let Ok(id) = text.parse::<T>() {
        assert_eq!(id.to_string().parse::<T>().unwrap(), id);
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    round_trip::<Ulid>(text);
    round_trip::<Ksuid>(text);
    round_trip::<TypeId>(text);
    assert!(text.parse().ok() <= Some(Decimal(MAX_ID)));
    if let Ok(alphabet) = Alphabet::new(text) {
        let picked: Vec<_> = (0..=255).filter_map(|byte| alphabet.pick(byte)).collect();
        let share = picked.len() / text.chars().count();
        assert!(text.chars().all(|character| picked.iter().filter(|other| **other == character).count() == share));
    }
});
