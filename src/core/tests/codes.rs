//! Public codes, at every length of both alphabets. The numbers come from a fixed seed.

#![cfg(feature = "codes")]

use std::collections::HashSet;

use mintid::codes::{Alphabet, Options, PublicCodes};
use mintid::{Code, MAX_ID};

const SECRET: &str = "a secret for the tests, and for nothing else";

/// Each alphabet with its characters and its least length.
const ALPHABETS: [(Alphabet, &str, usize); 2] =
    [(Alphabet::Base32, "0123456789ABCDEFGHJKMNPQRSTVWXYZ", 5), (Alphabet::Digits, "0123456789", 7)];

fn codes(alphabet: Alphabet, length: usize) -> PublicCodes {
    PublicCodes::new(SECRET, Options { alphabet, length: Some(length), ..Options::default() }).unwrap()
}

fn at_every_length(mut check: impl FnMut(&PublicCodes, &str, usize)) {
    for (alphabet, characters, least) in ALPHABETS {
        (least..=20).for_each(|length| check(&codes(alphabet, length), characters, length));
    }
}

/// The ends of the range, those on both sides of each step in length, and some of every size.
fn numbers(radix: usize, rng: &mut fastrand::Rng) -> Vec<u64> {
    let steps = (0..).map_while(|power| (radix as u64).checked_pow(power).filter(|step| *step <= MAX_ID));
    let drawn = (1..64).step_by(4).map(|shift| rng.u64(..) >> shift);
    steps.flat_map(|step| [step - 1, step]).chain([MAX_ID]).chain(drawn).collect()
}

#[test]
fn gives_the_frozen_answers() {
    for line in include_str!("codes.jsonl").lines() {
        let known: serde_json::Value = serde_json::from_str(line).unwrap();
        let text = |key: &str| known[key].as_str().unwrap_or_default();
        let alphabet = if text("alphabet") == "digits" { Alphabet::Digits } else { Alphabet::Base32 };
        let length = known["length"].as_u64().map(|length| length as usize);
        let codes = PublicCodes::new(text("secret"), Options { name: text("name"), alphabet, length }).unwrap();
        for (number, code) in known["codes"].as_object().unwrap() {
            let (number, code) = (number.parse().unwrap(), code.as_str().unwrap());
            assert_eq!((codes.encode(number).unwrap().as_str(), codes.decode(code)), (code, Ok(number)));
        }
    }
}

#[test]
fn a_code_is_as_short_as_its_number_allows_and_reads_back() {
    let mut rng = fastrand::Rng::with_seed(1);
    at_every_length(|codes, characters, length| {
        for number in numbers(characters.len(), &mut rng) {
            let code = codes.encode(number).unwrap();
            let fits = |length: &usize| u128::from(number) < (characters.len() as u128).pow(*length as u32 - 1);
            assert_eq!(Some(code.len()), (length..).find(fits));
            assert!(code.chars().all(|character| characters.contains(character)));
            assert_eq!(codes.decode(&code), Ok(number));
        }
        assert_eq!(codes.encode(MAX_ID + 1).unwrap_err().code, Code::InvalidArgument);
    });
}

#[test]
fn refuses_every_wrong_character_and_every_swap_of_neighbours() {
    let mut rng = fastrand::Rng::with_seed(2);
    at_every_length(|codes, characters, _| {
        for number in numbers(characters.len(), &mut rng) {
            let code = codes.encode(number).unwrap().into_bytes();
            let refuses = |change: &dyn Fn(&mut Vec<u8>)| {
                let mut typed = code.clone();
                change(&mut typed);
                typed == code || codes.decode(str::from_utf8(&typed).unwrap()).unwrap_err().code == Code::InvalidId
            };
            for at in 0..code.len() {
                assert!(characters.bytes().all(|wrong| refuses(&|typed| typed[at] = wrong)));
                assert!(at == 0 || refuses(&|typed| typed.swap(at - 1, at)));
            }
            assert!(refuses(&|typed| typed.push(b'0')));
        }
    });
}

#[test]
fn a_text_that_is_accepted_is_the_one_code_of_its_number() {
    let (mut rng, mut without_number) = (fastrand::Rng::with_seed(3), 0);
    at_every_length(|codes, characters, least| {
        for length in (least..=20).flat_map(|length| [length; 6]) {
            let body: String =
                (1..length).map(|_| rng.choice(characters.as_bytes()).map_or('0', |at| *at as char)).collect();
            for text in characters.chars().map(|check| format!("{body}{check}")) {
                match codes.decode(&text) {
                    Ok(number) => assert_eq!(codes.encode(number).unwrap(), text),
                    Err(error) => without_number += usize::from(error.message.starts_with("no number")),
                }
            }
        }
    });
    assert!(without_number > 100, "only {without_number} texts passed the check and had no number");
}

/// With a greater least length, the same secret gives a small number a code of that length, with a right check.
#[test]
fn a_longer_code_never_gives_a_number_that_has_a_shorter_one() {
    for (alphabet, _, least) in ALPHABETS {
        for (length, number) in (least + 1..=20).flat_map(|length| [0, 1042, 999_999].map(|number| (length, number))) {
            let longer = codes(alphabet, length).encode(number).unwrap();
            assert_eq!(codes(alphabet, least).decode(&longer).unwrap_err().code, Code::InvalidId);
        }
    }
}

#[test]
fn neighbours_get_unlike_codes() {
    let codes = codes(Alphabet::Digits, 7);
    let all: Vec<_> = (0..2_000).map(|number| codes.encode(number).unwrap()).collect();
    assert_eq!(all.iter().collect::<HashSet<_>>().len(), all.len());
    assert!((900..1_100).contains(&all.windows(2).filter(|pair| pair[0] < pair[1]).count()));
}

#[test]
fn shows_no_key() {
    assert_eq!(format!("{:?}", codes(Alphabet::Digits, 9)), "PublicCodes { alphabet: Digits, length: 9, .. }");
}
