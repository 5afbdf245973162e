//! What a seed chooses before its first step.

use fastrand::Rng;
use mintid::internal::Decimal;
use mintid::{LayoutSpec, MAX_ID};
use mintid_ledger::series::Series;
use mintid_ledger::{Kind, NumberQuota, Offline, Order, Region, Sequence, Snowflake};
use serde_json::json;

pub const MINUTE_MS: u64 = 60_000;
pub const DAY_MS: u64 = 86_400_000;
/// A minute before a UTC midnight, so that most runs cross one.
pub const START_MS: u64 = 20_813 * DAY_MS - MINUTE_MS;
pub const MOST_STRIPES: u32 = 5;

/// The regions that a source may have.
pub fn regions() -> [Region; 3] {
    ["enam", "weur", "apac"].map(|name| name.to_owned().try_into().expect("a region"))
}

/// Every stripe that a scenario may open.
pub fn stripes() -> impl Iterator<Item = u32> {
    (0..MOST_STRIPES).chain(regions().map(Region::stripe))
}

/// Up to `most` regions, in any order.
pub fn any_regions(rng: &mut Rng, most: usize) -> Vec<Region> {
    let mut regions = regions();
    rng.shuffle(&mut regions);
    regions[..rng.usize(..=most.min(3))].to_vec()
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

pub fn one_in(rng: &mut Rng, chances: u32) -> bool {
    rng.u32(..chances) == 0
}

/// From a millisecond to seven weeks, with every order of magnitude as likely.
pub fn any_span_ms(rng: &mut Rng) -> u64 {
    let bits = rng.u32(1..=32);
    rng.u64(1..1 << bits)
}

pub fn kind(rng: &mut Rng) -> Kind {
    match rng.u8(..11) {
        0..4 => Kind::Snowflake(snowflake(rng)),
        4..8 => Kind::Sequence(sequence(rng)),
        _ => Kind::Series(series(rng)),
    }
}

fn series(rng: &mut Rng) -> Series {
    let formats =
        [("{n}", "never"), ("{yy}{n:2}", "year"), ("{n}{mm}{yyyy}", "month"), ("{yy}{mm}{dd}{key}-{n}", "day")];
    let ((format, reset), start) = (pick(rng, &formats), pick(rng, &["0", "1", "99"]));
    let (stripes, quota) = (rng.u32(1..=3), json!({ "numbers": pick(rng, &["2", "1000"]) }));
    let series = json!({ "format": format, "reset": reset, "start": start, "stripes": stripes, "quota": quota });
    serde_json::from_value(series).expect("a valid series")
}

/// Four workers or eight, and four IDs a tick, so that both run out all the time.
fn snowflake(rng: &mut Rng) -> Snowflake {
    let tick_ms = pick(rng, &[1, 1, 10, 100, 1_000, 10_000]);
    let ends_soon = one_in(rng, 8);
    let (time_bits, epoch_ms) = match ends_soon {
        true => {
            let bits = 36 - u64::ilog2(tick_ms);
            (bits, START_MS + rng.u64(1_000..5 * MINUTE_MS) - (tick_ms << bits))
        }
        false => (46, START_MS - any_span_ms(rng)),
    };
    let bits = rng.u32(2..=3);
    let below_time: [&[(&str, u32)]; 3] = [
        &[("worker", bits), ("sequence", 2)],
        &[("sequence", 2), ("machine", bits)],
        &[("site", 1), ("sequence", 2), ("worker", bits - 1)],
    ];
    let fields = [&[("time", time_bits)][..], pick(rng, &below_time)].concat();
    let fields = fields.into_iter().map(|(name, bits)| (name.to_owned(), bits)).collect();
    let offline = Offline { workers: rng.u32(1..=2), max_ms: pick(rng, &[MINUTE_MS, 60 * MINUTE_MS, 30 * DAY_MS]) };
    let last = (1 << bits) - 1;
    let mut source = Snowflake {
        layout: LayoutSpec { epoch_ms, tick_ms, fields }.try_into().expect("a valid layout"),
        workers: Some(pick(rng, &[(0, last), (0, last), (1, last), (0, last - 1)])),
        regions: any_regions(rng, if bits == 3 { 3 } else { 1 }),
        offline: rng.bool().then_some(offline),
        ..Snowflake::default()
    };
    (source.quota.workers, source.quota.offline_workers) = (Some(rng.u32(1..=3)), Some(rng.u32(1..=2)));
    source
}

fn sequence(rng: &mut Rng) -> Sequence {
    let (start, step) = (pick(rng, &[0, 1, 1_000, MAX_ID - 20_000]), pick(rng, &[1, 1, 3, 10]));
    let order = if one_in(rng, 5) { Order::Strict } else { Order::Cached };
    let regions = if order == Order::Cached && one_in(rng, 3) { any_regions(rng, 3) } else { Vec::new() };
    Sequence {
        order,
        start: Decimal(start),
        step,
        max: Decimal(if one_in(rng, 3) { start + rng.u64(50..2_000) * u64::from(step) } else { MAX_ID }),
        stripes: if regions.is_empty() { rng.u32(1..=MOST_STRIPES) } else { 1 },
        regions,
        max_per_day: rng.bool().then(|| daily_cap(rng)),
        public: false,
        quota: NumberQuota { numbers: Some(Decimal(rng.u64(20..2_000))), period_ms: pick(rng, &[1_000, DAY_MS]) },
    }
}

pub fn daily_cap(rng: &mut Rng) -> Decimal {
    Decimal(pick(rng, &[50, 300, 1_000, 20_000]))
}
