//! Seeded properties of the self-contained formats.

use std::fmt::{Debug, Display};
use std::ops::Range;
use std::str::FromStr;

use fastrand::Rng;
use mintid::formats::{
    Alphabet, Generator, Ksuid, KsuidGenerator, NanoIdGenerator, TypeId, TypeIdGenerator, Ulid, UlidGenerator, UuidV4,
    UuidV7,
};
use mintid::internal::uuid_v1::{self, Origin, Stamper};
use mintid::{Code, Encoding, Layout, LayoutSpec, Notation, Uuid, bounds, convert, inspect, time_of, transcode};

const NOW: u64 = 1_798_200_000_000;
const CASES: usize = 2_000;

/// Random bytes, often with a run of zeros or ones, where carries and padding go wrong.
fn edgy_bytes<const N: usize>(rng: &mut Rng) -> [u8; N] {
    let mut bytes = [0; N];
    rng.fill(&mut bytes);
    let (cut, filler) = (rng.usize(..=N), if rng.bool() { 0 } else { 0xff });
    match rng.u8(..3) {
        0 => bytes[..cut].fill(filler),
        1 => bytes[cut..].fill(filler),
        _ => {}
    }
    bytes
}

fn round_trips_and_sorts<Id: Display + FromStr<Err: Debug> + Ord + Debug>(make: impl Fn(&mut Rng) -> Id) {
    let mut rng = Rng::with_seed(1);
    for _ in 0..CASES {
        let (a, b) = (make(&mut rng), make(&mut rng));
        assert_eq!(a.to_string().parse::<Id>().unwrap(), a);
        assert_eq!(a.to_string().cmp(&b.to_string()), a.cmp(&b));
    }
}

#[test]
fn text_round_trips_and_sorts_as_the_bytes_do() {
    round_trips_and_sorts(|rng| Ulid(edgy_bytes(rng)));
    round_trips_and_sorts(|rng| Ksuid(edgy_bytes(rng)));
    round_trips_and_sorts(|rng| TypeId::new("line_item", Uuid::from_bytes(edgy_bytes(rng))).unwrap());
}

#[test]
fn every_notation_round_trips_and_sorts_as_the_bytes_do() {
    let mut rng = Rng::with_seed(2);
    for notation in [Notation::Uuid, Notation::Ulid, Notation::Hex, Notation::Base62] {
        for _ in 0..CASES {
            let uuids = [(); 2].map(|()| Uuid::from_bytes(edgy_bytes(&mut rng)).to_string());
            let texts = uuids.each_ref().map(|uuid| convert(uuid, notation).unwrap());
            assert_eq!(
                transcode(&texts[0], Some(Encoding::Plain(notation)), Encoding::Plain(Notation::Uuid)).unwrap(),
                uuids[0]
            );
            assert_eq!(texts[0].cmp(&texts[1]), uuids[0].cmp(&uuids[1]));
        }
    }
}

fn rises_on_any_clock<G: Generator<Text: Ord + Debug> + Default>() {
    let (mut rng, mut generator, mut now) = (Rng::with_seed(3), G::default(), NOW);
    let mut last = None;
    for _ in 0..10 * CASES {
        now = now.saturating_add_signed(rng.choice([0, 0, 0, 0, 1, 3, -2]).unwrap());
        if rng.u8(..20) == 0 {
            generator.reseed();
        }
        let text = Some(G::text(&generator.mint(now, &edgy_bytes::<10>(&mut rng))));
        assert!(text > last);
        last = text;
    }
}

#[test]
fn ids_rise_strictly_whatever_the_clock_and_the_entropy() {
    rises_on_any_clock::<UuidV7>();
    rises_on_any_clock::<UlidGenerator>();
    rises_on_any_clock::<TypeIdGenerator>();
}

#[test]
fn a_ulid_rises_by_a_random_step_within_its_millisecond() {
    let (mut rng, mut generator) = (Rng::with_seed(8), UlidGenerator::new());
    let mut mint = || u128::from_be_bytes(generator.mint(NOW, &[(); 10].map(|()| rng.u8(..))).0);
    let ids: Vec<_> = (0..=CASES).map(|_| mint()).collect();
    for bit in 0..32 {
        let ones = ids.windows(2).filter(|pair| (pair[1] - pair[0]) >> bit & 1 == 1).count();
        assert!(ones.abs_diff(CASES / 2) < CASES / 20, "bit {bit}: {ones}");
    }
}

#[test]
fn nothing_is_read_by_a_guess() {
    for id in ["1585841080431321088", "019009be-8800-6123-8000-5d1c9a3e44b0", "067cd518-8400-7123-8000-5d1c9a3e44b0"] {
        assert!(time_of(id, None, NOW).is_err() && mintid::internal::time_of_bare(id.as_bytes()).is_none(), "{id}");
    }
    assert!(convert("1cHw6qzjn7PZswHiUuNGG8", Notation::Uuid).unwrap_err().message.contains("set from"));
}

#[test]
fn seconds_are_not_taken_for_milliseconds() {
    const SECONDS: u64 = 1_767_225_600;
    let layout = Layout::try_from(LayoutSpec { epoch_ms: SECONDS, ..Layout::default().into() }).unwrap();
    for outcome in [
        bounds::uuidv7(SECONDS..NOW).map(drop),
        bounds::ulid(0..SECONDS).map(drop),
        bounds::ksuid(SECONDS..NOW).map(drop),
        bounds::snowflake(&Layout::default(), SECONDS..NOW).map(drop),
        bounds::snowflake(&layout, NOW..NOW).map(drop),
        time_of("5", Some(&layout), NOW).map(drop),
        #[cfg(feature = "system")]
        mintid::backfill::<UuidV7>(SECONDS).map(drop),
        #[cfg(feature = "system")]
        mintid::Ids::fixed(layout.clone(), 1, None).map(drop),
    ] {
        assert!(outcome.unwrap_err().message.contains("looks like seconds"));
    }
}

#[test]
fn reseeded_copies_of_a_ulid_generator_part_ways() {
    let mut original = UlidGenerator::new();
    original.mint(NOW, &[1; 10]);
    let [a, b] = [2, 3].map(|seed| {
        let mut copy = original.clone();
        copy.reseed();
        copy.mint(NOW, &[seed; 10])
    });
    assert_ne!(a, b);
}

#[test]
fn a_version_1_stamp_follows_the_clock_and_never_repeats() {
    let (mut rng, mut stamper, mut seen) = (Rng::with_seed(4), Stamper::new(), std::collections::HashSet::new());
    for now in [1000, 1005, 1000, 1005].into_iter().chain([2000; 25_000]) {
        let (ticks, origin) = stamper.stamp(now, Origin::random(rng.u64(..).to_be_bytes())).unwrap();
        assert_eq!(uuid_v1::unix_ms(ticks), now);
        assert!(seen.insert((ticks, origin.node)) && !origin.is_mac_address());
    }
}

/// IDs inside the span are inside the bounds, and those a whole tick outside it are not.
fn bounded<Id: Ord>(tick_ms: u64, bounds: impl Fn(Range<u64>) -> Range<Id>, mint: impl Fn(u64, &mut Rng) -> Id) {
    let mut rng = Rng::with_seed(5);
    for _ in 0..CASES / 4 {
        let from = NOW + rng.u64(..5_000);
        let to = from + rng.u64(1..3_000);
        let ids = bounds(from..to);
        for (unix_ms, inside) in [(from - tick_ms, false), (from, true), (to - 1, true), (to + tick_ms - 1, false)] {
            assert_eq!(ids.contains(&mint(unix_ms, &mut rng)), inside, "{unix_ms} in {from}..{to}");
        }
    }
}

fn fresh<G: Generator + Default>(unix_ms: u64, rng: &mut Rng) -> G::Id {
    G::default().mint(unix_ms, &edgy_bytes::<16>(rng)[..G::RANDOM_BYTES])
}

#[test]
fn every_id_of_a_span_lies_within_its_bounds() {
    bounded(1, |span| bounds::uuidv7(span).unwrap(), fresh::<UuidV7>);
    bounded(1, |span| bounds::ulid(span).unwrap(), fresh::<UlidGenerator>);
    bounded(1000, |span| bounds::ksuid(span).unwrap(), fresh::<KsuidGenerator>);
    for (_, layout) in Layout::presets().filter(|(name, _)| *name != "baidu") {
        let low_bits = |rng: &mut Rng| u64::from_be_bytes(edgy_bytes(rng)) % (1 << layout.time_shift());
        let tick = |unix_ms| (unix_ms - layout.epoch_ms()) / layout.tick_ms();
        let mint = |unix_ms, rng: &mut Rng| tick(unix_ms) << layout.time_shift() | low_bits(rng);
        bounded(layout.tick_ms(), |span| bounds::snowflake(&layout, span).unwrap(), mint);
    }
}

#[test]
fn no_text_makes_a_parser_panic_or_echo_a_control_character() {
    let samples = [
        "urn:uuid:c232ab00-9414-11ec-b3c8-9f6bdeced846",
        "{017F22E279B07CC398C4DC0C0C07398F}",
        "pre_fix_01h455vb4pex5vsknk084sn02q",
        "aWgEPTl1tmebfsQzFP4bxwgy80V",
        "7ZZZZZZZZZZZZZZZZZZZZZZZZZ",
        "'18446744073709551615'",
        "0",
        "https://www.instagram.com/p/ybyPRoQWzX/?a=b",
        "<a:wave:175928847299117063>",
        "ObjectId('507f191e810c19729de860ea')",
        "AYkKXayWd0u8zrMCCZqAVw==",
        "-8000000000000000000",
    ];
    let strays: Vec<_> = "09afzZ_-+en\"'{}“ \0\x1b\u{9b}é😀\u{feff}".chars().collect();
    let layouts: Vec<_> = Layout::presets().map(|(_, layout)| layout).collect();
    let (mut rng, mut read) = (Rng::with_seed(6), 0);
    for _ in 0..10 * CASES {
        let mut characters: Vec<_> = rng.choice(samples).unwrap().chars().collect();
        for _ in 0..rng.u8(..4) {
            let start = rng.usize(..=characters.len());
            let end = characters.len().min(start + rng.choice([0, 1, 1, 1, 9]).unwrap());
            characters.splice(start..end, rng.choice(&strays).copied().filter(|_| rng.u8(..4) > 0));
        }
        let text: String = characters.into_iter().collect();
        let outcomes = [
            inspect(&text, None, NOW).map(|readings| assert!(!readings.is_empty())),
            inspect(&text, rng.choice(&layouts), NOW).map(drop),
            convert(&text, Notation::Base62).map(drop),
            transcode(&text, Some(Encoding::Base64Url), Encoding::GuidBytes).map(drop),
            time_of(&text, None, NOW)
                .map(drop)
                .or_else(|error| if error.message.contains("its layout") { Ok(()) } else { Err(error) }),
            mintid::internal::IdType::TypeId(None).parse(&text).map(drop),
            text.parse::<TypeId>().map(drop),
            text.parse::<Ulid>().map(drop),
            text.parse::<Ksuid>().map(drop),
        ];
        read += usize::from(outcomes[0].is_ok());
        for error in outcomes.into_iter().filter_map(Result::err) {
            assert!(error.code == Code::InvalidId && !error.message.contains(char::is_control), "{text:?}: {error:?}");
        }
    }
    assert!(read > CASES, "only {read} texts were read to the end");
}

#[test]
fn a_type_id_is_parsed_strictly() {
    for text in ["  user_01h455vb4pex5vsknk084sn02q", "_01h455vb4pex5vsknk084sn02q", "user_01H455VB4PEX5VSKNK084SN02Q"]
    {
        assert_eq!(text.parse::<TypeId>().unwrap_err().code, Code::InvalidId, "{text}");
    }
}

/// How many of an ID's bits are 1 in about half of many IDs. Each of the others must never change.
fn fair_bits<G: Generator + Default>() -> usize {
    let (mut rng, mut random) = (Rng::with_seed(7), vec![0; G::RANDOM_BYTES]);
    let mut ones = vec![0_usize; size_of::<G::Id>() * 8];
    for _ in 0..CASES {
        rng.fill(&mut random);
        let id = G::default().mint(NOW, &random);
        for (bit, count) in ones.iter_mut().enumerate() {
            *count += usize::from(id.as_ref()[bit / 8] >> (bit % 8) & 1);
        }
    }
    ones.retain(|count| ![0, CASES].contains(count));
    assert!(ones.iter().all(|count| count.abs_diff(CASES / 2) < CASES / 20), "{ones:?}");
    ones.len()
}

#[test]
fn random_bits_are_uniform() {
    assert_eq!([fair_bits::<UuidV4>(), fair_bits::<UuidV7>(), fair_bits::<TypeIdGenerator>()], [122, 73, 73]);
    assert_eq!([fair_bits::<UlidGenerator>(), fair_bits::<KsuidGenerator>()], [80, 128]);
}

#[test]
fn each_character_of_a_nano_id_comes_from_as_many_bytes_as_any_other() {
    for size in 2..=256 {
        let text: String = ('\u{400}'..).take(size).collect();
        let alphabet = Alphabet::new(&text).unwrap();
        let picked: Vec<_> = (0..=255).filter_map(|byte| alphabet.pick(byte)).collect();
        assert!(text.chars().all(|one| picked.iter().filter(|other| **other == one).count() == 256 / size), "{size}");
    }
    let default: Vec<_> = (0..=255).map(|byte| NanoIdGenerator.mint(0, &[byte; 21])[20]).collect();
    assert_eq!(default, Alphabet::URL_SAFE.repeat(4).as_bytes());
}
