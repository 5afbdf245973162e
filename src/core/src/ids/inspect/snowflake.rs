use super::Reading;
use super::reading::{Ranking, is_future};
use crate::ids::formats::text::invalid_id;
use crate::ids::layout::LAST_MS;
use crate::ids::parse::Long;
use crate::{Layout, Result};

/// Twitter announced Snowflake on 2010-06-01.
const FIRST_SNOWFLAKE_MS: u64 = 1_275_350_400_000;
const LAST_COUNTED_TWEET: u64 = 29_700_859_247;
const COUNTED_TWEET: &str = "tweets were numbered by counting up to 29700859247, so it carries no time";
const PAST_ANY_DATE: &str = "its time is past any date";
/// Row numbers and Unix milliseconds lie below this, and a layout passes it in its first days.
const PLAIN_NUMBERS: u64 = 1 << 41;

const COMMON_PRESETS: [&str; 4] = ["standard", "discord", "twitter", "tiktok"];
/// The other presets are taken to be 2^4 times as rare.
const RARITY_BITS: u32 = 4;
/// A recent date is weak evidence, since an old tweet is a new Discord ID. Only a far shorter description settles it.
const DECISIVE_BITS: u32 = 16;
/// More than any description takes, so that impossible dates rank last.
const IMPOSSIBLE_BITS: u32 = 1_000;

/// Past this, a double holds only some integers.
const MAX_EXACT: u64 = 1 << 53;
/// Past this it holds one in 128, so few intact IDs look like a double by chance.
const SPARSE_DOUBLES: u64 = 1 << 59;

/// Reads `id` in a layout that it is known to have.
pub(super) fn read(id: Long, layout: &Layout, now_ms: u64) -> Result<Reading> {
    check_epoch(id, layout)?;
    // Other systems count each tick's sequence from 0, which makes a round one stand out. mintid starts it anywhere.
    let counts_from_zero = !matches!(layout.name(), Some("standard" | "devices") | None);
    describe(id, layout, now_ms, if counts_from_zero { MAX_EXACT } else { SPARSE_DOUBLES })
}

pub(super) fn time_of(id: Long, layout: &Layout) -> Result<i64> {
    check_fits(id, layout)?;
    check_epoch(id, layout)?;
    match layout.time_ms(id.bits) {
        _ if is_counted_tweet(id.bits, layout) => Err(invalid_id(COUNTED_TWEET)),
        unix_ms @ ..=LAST_MS => Ok(unix_ms as i64),
        _ => Err(invalid_id(PAST_ANY_DATE)),
    }
}

/// An epoch in seconds dates IDs to the 1970s, unless they were minted with that very epoch. Those read as they should.
fn check_epoch(id: Long, layout: &Layout) -> Result<()> {
    if layout.time_ms(id.bits) < FIRST_SNOWFLAKE_MS { layout.check_epoch() } else { Ok(()) }
}

/// When a layout of 63 bits runs out, its time spills into the sign.
fn check_fits(id: Long, layout: &Layout) -> Result<()> {
    if id.is_negative && layout.bits() == 63 { Ok(()) } else { layout.check_holds(id.bits) }
}

fn is_counted_tweet(id: u64, layout: &Layout) -> bool {
    id <= LAST_COUNTED_TWEET && layout.name() == Some("twitter")
}

/// Looking like a double counts against an ID only above `suspect_above`.
fn describe(long: Long, layout: &Layout, now_ms: u64, suspect_above: u64) -> Result<Reading> {
    check_fits(long, layout)?;
    let id = long.bits;
    let canonical = if id > layout.last_id() { format!("-{}", id.wrapping_neg()) } else { id.to_string() };
    let mut reading = Reading::new("snowflake", canonical);
    reading.layout = layout.name();
    match layout.time_ms(id) {
        unix_ms @ ..=LAST_MS => reading.set_time(unix_ms as i64, now_ms),
        _ => reading.warn(PAST_ANY_DATE),
    }
    if layout.time_ms(id) < FIRST_SNOWFLAKE_MS {
        reading.warn("its time is before Snowflakes existed");
    }
    if is_counted_tweet(id, layout) {
        reading.warn(COUNTED_TWEET);
    } else if id < PLAIN_NUMBERS && reading.layout.is_some() {
        reading.warn("it is so small that it may be a plain number, which carries no time");
    }
    let mut lowest = 0;
    for field in layout.fields() {
        lowest = if field.name == "time" { id >> field.shift } else { field.read(id) };
        reading.add_number(field.name, lowest);
    }
    if long.is_negative {
        reading.warn("it is negative, so it is read as a signed 64-bit number");
    } else if id > MAX_EXACT && (prints_as_cell(id) || id > suspect_above && is_double(id, lowest)) {
        reading
            .warn("it may have been rounded by a double, as in JSON or a spreadsheet; if so, its last digits are lost");
    }
    Ok(reading)
}

/// A reading for each preset that can hold `id`.
pub(super) fn ranked(id: Long, now_ms: u64) -> Vec<Reading> {
    let mut ranking = Ranking::default();
    for (name, layout) in Layout::presets() {
        if let Ok(reading) = describe(id, &layout, now_ms, SPARSE_DOUBLES) {
            let age_ms = now_ms.abs_diff(layout.time_ms(id.bits));
            ranking.add((description_bits(id.bits, name, &layout, now_ms), age_ms), reading);
        }
    }
    ranking.finish(
        |first, second| second < first + DECISIVE_BITS,
        "another layout is about as likely, so this one is a guess; give the layout, or the post's URL",
    )
}

/// IDs tend to be recent and their other fields small, so the reading that takes the fewest bits to describe wins.
fn description_bits(id: u64, name: &str, layout: &Layout, now_ms: u64) -> u32 {
    let unix_ms = layout.time_ms(id);
    let impossibility = if is_future(unix_ms, now_ms) { 2 } else { u32::from(unix_ms < FIRST_SNOWFLAKE_MS) };
    let field_bits: u32 = layout.fields().skip(1).map(|field| bit_length(field.read(id))).sum();
    let rarity_bits = if COMMON_PRESETS.contains(&name) { 0 } else { RARITY_BITS };
    impossibility * IMPOSSIBLE_BITS + bit_length(now_ms.abs_diff(unix_ms) / layout.tick_ms()) + field_bits + rarity_bits
}

fn bit_length(number: u64) -> u32 {
    u64::BITS - number.leading_zeros()
}

/// Whether `id` is what a spreadsheet leaves: 15 digits, and then zeros.
fn prints_as_cell(id: u64) -> bool {
    id.is_multiple_of(10_u64.pow(id.ilog10() - 14).max(1000))
}

/// Whether `id` is a double, or the shortest digits that JavaScript prints for one, and then zeros.
fn is_double(id: u64, lowest_field: u64) -> bool {
    let exact = id as f64 as u64;
    let rounded = [1000, 100, 10].map(|unit| exact.saturating_add(unit / 2) / unit * unit);
    // Many true IDs are exact doubles, but only because their lowest field is 0.
    lowest_field != 0 && exact == id || rounded.iter().find(|near| **near as f64 == id as f64) == Some(&id)
}
