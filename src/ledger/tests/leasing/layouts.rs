use fastrand::Rng;
use mintid::internal::Holder;
use mintid::{Code, Layout, LayoutSpec, MAX_ID};

use crate::support::*;

fn layout(epoch_ms: u64, tick_ms: u64, fields: &[(&str, u32)]) -> mintid::Result<Layout> {
    LayoutSpec { epoch_ms, tick_ms, fields: fields.iter().map(|(name, bits)| ((*name).into(), *bits)).collect() }
        .try_into()
}

#[test]
fn published_ids_are_minted_again() {
    for (name, unix_ms, worker, sequence, id) in [
        ("discord", 1_462_015_105_796, 1 << 5, 7, 175_928_847_299_117_063),
        ("twitter", 1_588_421_624_602, 619, 18, 1_256_557_484_213_448_722),
        ("sonyflake", 1_489_156_632_030, 11, 5, 133_591_991_580_950_539),
        ("instagram", 1_315_607_284_721, 1_341, 905, 11_637_205_501_278_089),
        ("baidu29", 1_484_799_346_000, 4, 9, 180_363_646_902_239_241),
    ] {
        let layout = Layout::preset(name).unwrap();
        assert_eq!((layout.time_ms(id), layout.worker(id), layout.name()), (unix_ms, worker, Some(name)));
        assert_eq!(Holder::fixed(layout, worker, 0).unwrap().mint(unix_ms, 10_000).unwrap().nth(sequence), Some(id));
    }
}

#[test]
fn any_layout_gives_back_the_time_worker_and_sequence_of_its_ids() {
    let mut rng = Rng::with_seed(7);
    for _ in 0..2_000 {
        let mut fields = ["sequence", "site", "rack"].map(|name| (name, rng.u32(1..=7))).to_vec();
        rng.shuffle(&mut fields);
        fields.insert(0, ("time", rng.u32(20..=43)));
        let layout = layout(rng.u64(NOW / 10..NOW), rng.u64(1..=10_000), &fields).unwrap();
        let unix_ms = if rng.bool() { layout.end_ms() - 1 } else { rng.u64(layout.epoch_ms()..layout.end_ms()) };
        let worker = rng.u32(..=layout.last_worker());
        let ids = Holder::fixed(layout.clone(), worker, 0).unwrap().mint(unix_ms, u64::MAX).unwrap();
        assert!(ids.count == layout.ids_per_tick() && ids.highest() <= MAX_ID);
        let sequence = layout.fields().find(|field| field.name == "sequence").unwrap();
        for (index, id) in (0..).zip(ids) {
            assert_eq!(
                (layout.time_ms(id), layout.worker(id), sequence.read(id)),
                (layout.tick_start(unix_ms), worker, index)
            );
        }
    }
}

#[test]
fn every_preset_is_a_valid_layout_and_ends_below_2_to_the_63() {
    for (name, preset) in Layout::presets() {
        assert_eq!(Layout::try_from(LayoutSpec::from(preset.clone())).as_ref(), Ok(&preset), "{name}");
        let highest = MAX_ID.min(u64::MAX >> (64 - preset.bits()));
        assert_eq!(preset.time_ms(highest) + preset.tick_ms(), preset.end_ms(), "{name}");
    }
    assert_eq!(Layout::preset("js53").unwrap().bits(), 53);
}

#[test]
fn a_worker_out_of_range_is_refused() {
    assert!(Holder::fixed(Layout::default(), 1_023, 0).is_ok());
    refused(Holder::fixed(Layout::default(), 1_024, 0), Code::InvalidArgument, "0 to 1023");
    refused(Holder::fixed(Layout::preset("mastodon").unwrap(), 0, 0), Code::InvalidArgument, "only decodes");
}

#[test]
fn a_bad_layout_names_its_cause() {
    let (time, sequence) = (("time", 41), ("sequence", 12));
    let many: Vec<_> = [time, sequence].into_iter().chain((0..15).map(|at| (&"abcdefghijklmno"[at..=at], 1))).collect();
    for (result, words) in [
        (layout(u64::MAX, 1, &[time, sequence]), "epochMs"),
        (layout(0, 0, &[time, sequence]), "tickMs"),
        (layout(0, 10_001, &[time, sequence]), "tickMs"),
        (layout(0, 1, &[]), "first field"),
        (layout(0, 1, &[sequence, time]), "first field"),
        (layout(0, 1, &[time, ("worker", 1)]), "named sequence"),
        (layout(0, 1, &[time, sequence, ("time", 1)]), "different names"),
        (layout(0, 1, &[time, sequence, ("", 1)]), "1 to 32 bytes"),
        (layout(0, 1, &[time, sequence, ("worker", 0)]), "1 to 53 bits"),
        (layout(0, 1, &[time, sequence, ("worker", u32::MAX)]), "1 to 53 bits"),
        (layout(0, 1, &[time, sequence, ("worker", 12)]), "64 bits"),
        (layout(0, 1, &[("time", 9), sequence, ("worker", 33)]), "32 bits together"),
        (layout(0, 1, &many), "16 fields"),
    ] {
        refused(result, Code::InvalidArgument, words);
    }
}
