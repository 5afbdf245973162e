//! A text that is accepted is the one code of its number. The lines are a length, a secret, a name and the texts.

#![no_main]

use mintid::codes::{Alphabet, Options, PublicCodes};
use mintid::{Code, MAX_ID};

fn as_written(typed: &str) -> String {
    let characters = typed.chars().filter(char::is_ascii_alphanumeric).collect::<String>();
    characters.to_uppercase().replace('O', "0").replace(['I', 'L'], "1")
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut lines = text.split('\n');
    let [length, secret, name] = [(); 3].map(|()| lines.next().unwrap_or_default());
    for alphabet in [Alphabet::Base32, Alphabet::Digits] {
        let Ok(codes) = PublicCodes::new(secret, Options { name, alphabet, length: length.parse().ok() }) else {
            continue;
        };
        for line in lines.clone() {
            match codes.decode(line) {
                Ok(number) => assert_eq!(codes.encode(number).unwrap(), as_written(line)),
                Err(error) => assert_eq!(error.code, Code::InvalidId),
            }
            if let Ok(number) = line.parse() {
                let again = codes.encode(number).ok().map(|code| codes.decode(&code).unwrap());
                assert_eq!(again, (number <= MAX_ID).then_some(number));
            }
        }
    }
});
