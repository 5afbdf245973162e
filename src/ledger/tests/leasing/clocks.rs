//! A holder of windows, under every kind of clock.

use mintid::client::Reserve;
use mintid::internal::{Holder, Sizing, Stall};
use mintid::{Code, Layout, Lease, Window};

use crate::support::*;

/// Mints until it has to stop, and says why.
fn drain(holder: &mut Holder, local_ms: u64) -> (Vec<u64>, Stall) {
    let mut ids = Vec::new();
    loop {
        match holder.mint(local_ms, 100) {
            Ok(run) => ids.extend(run),
            Err(stall) => return (ids, stall),
        }
        assert!(ids.len() < 100_000);
    }
}

fn fixed() -> Holder {
    Holder::fixed(tiny_layout(1), 2, 0).unwrap()
}

fn leased() -> Holder {
    holding(window(0, 0, 60_000, 0), NOW)
}

#[test]
fn ids_rise_when_the_clock_steps_back() {
    let mut holder = fixed();
    let mut mint = |local_ms| holder.mint(local_ms, 4).map(|run| run.first);
    let (first, second) = (mint(1_000).unwrap(), mint(1_005).unwrap());
    assert_eq!(mint(1_000), Err(Stall::Wait(1)));
    let ids = [first, second, mint(1_001).unwrap()];
    assert!(ids.is_sorted_by(|a, b| a < b));
    assert_eq!([ids[0] >> 2, ids[1] >> 2], [1_000 << 2 | 2, 1_005 << 2 | 2]);
    assert!(ids[2] >> 4 <= 1_006);
}

#[test]
fn ids_that_are_alone_in_their_tick_spread_over_shards() {
    for name in ["standard", "devices", "js53", "baidu29"] {
        let layout = Layout::preset(name).unwrap();
        let mut steady = Holder::fixed(layout.clone(), 7, 0).unwrap();
        let mut one_holder = |index: u64| steady.mint(NOW + 5 * index * layout.tick_ms(), 1).unwrap().first;
        let mut one_each = |index: u64| {
            let mut holder = Holder::fixed(layout.clone(), index as u32 % 100, 0).unwrap();
            holder.mint(NOW + index / 100 * layout.tick_ms(), 1).unwrap().first
        };
        for mint in [&mut one_holder as &mut dyn FnMut(u64) -> u64, &mut one_each] {
            let mut shards = [0; 16];
            (0..1_600).for_each(|index| shards[mint(index) as usize % 16] += 1);
            assert!(shards.iter().all(|count| (60..140).contains(count)), "{name}: {shards:?}");
        }
    }
}

#[test]
fn a_frozen_clock_gives_5000_different_snowflakes() {
    let window = Window { worker: 1, from_ms: NOW, until_ms: NOW + 1_000 };
    let mut holder = holding(Lease::Snowflake { layout: Layout::default(), window, now_ms: NOW }, NOW);
    let mut next = || holder.mint_unchecked(NOW).unwrap_or_else(|| holder.mint(NOW, 1).unwrap().first);
    let ids: Vec<_> = (0..5_000).map(|_| next()).collect();
    assert!(ids.is_sorted_by(|a, b| a < b));
    // The first tick starts anywhere, and one that is borrowed is whole.
    let in_first_tick = 4_096 - ids[0] as usize % 4_096;
    assert_eq!(Layout::default().time_ms(ids[in_first_tick - 1]), NOW);
    assert_eq!(ids[in_first_tick], ids[0] - ids[0] % 4_096 + (1 << 22));
}

#[test]
fn the_fast_path_serves_only_the_tick_and_the_moment_that_were_checked() {
    let mut holder = fixed();
    assert_eq!(holder.mint_unchecked(NOW), None);
    let first = holder.mint(NOW, 1).unwrap().first;
    assert_eq!(holder.mint_unchecked(NOW + 1), None);
    assert_eq!([(); 4].map(|()| holder.mint_unchecked(NOW)), [Some(first + 1), Some(first + 2), Some(first + 3), None]);
}

#[test]
fn a_holder_leads_by_a_second_and_then_waits() {
    let mut holder = leased();
    let (ids, stall) = drain(&mut holder, NOW);
    assert_eq!((ids.len(), stall), (4 * 1_001, Stall::Wait(1)));
    // The clock moved, so the wait is not counted twice.
    holder.waited(NOW + 3, 3);
    assert_eq!(drain(&mut holder, NOW + 3).0.len(), 4 * 3);
}

#[test]
fn a_wait_counts_as_time_on_a_frozen_clock() {
    let mut holder = leased();
    drain(&mut holder, NOW);
    holder.waited(NOW, 10);
    let (ids, stall) = drain(&mut holder, NOW);
    assert_eq!((ids.len(), stall), (4 * 10, Stall::Wait(1)));
}

#[test]
fn a_clock_set_back_eight_hours_causes_no_long_wait() {
    // A leased holder knows that its clock is wrong, and still counts the time that passes.
    let mut holder = leased();
    drain(&mut holder, NOW);
    assert_eq!(holder.mint(NOW - 8 * HOUR, 1), Err(Stall::Wait(1)));
    assert_eq!(stamp(&mut holder, NOW - 8 * HOUR + 5_000), 5_000);
}

#[test]
fn after_a_small_step_back_it_goes_on_at_the_speed_of_time() {
    let mut holder = leased();
    drain(&mut holder, NOW + 5_000);
    assert_eq!(holder.mint(NOW + 4_000, 1), Err(Stall::Wait(1)));
    assert_eq!(drain(&mut holder, NOW + 4_010).0.len(), 4 * 10);
}

#[test]
fn a_device_set_to_2001_stamps_the_coordinators_time() {
    let local_ms = 1_000_000_000_000;
    let mut holder = holding(window(0, 0, 60_000, 0), local_ms);
    assert_eq!([stamp(&mut holder, local_ms), stamp(&mut holder, local_ms + 700)], [0, 700]);
}

#[test]
fn a_successor_with_an_earlier_clock_stays_above_its_predecessor() {
    let mut successor = holding(window(0, 5_001, 6_000, 4_000), NOW + 4_000);
    assert_eq!(successor.mint(NOW + 4_000, 1), Err(Stall::Wait(1)));
    assert_eq!(stamp(&mut successor, NOW + 4_001), 5_001);
}

#[test]
fn a_window_excludes_its_end() {
    let (ids, stall) = drain(&mut holding(window(3, 0, 2, 0), NOW), NOW);
    assert_eq!((ids.len(), ids.last(), stall), (8, Some(&((NOW + 1) << 4 | 15)), Stall::Dry));
    assert_eq!(holding(window(3, 0, 1_000, 0), NOW).mint(NOW + 1_000, 1), Err(Stall::Dry));
    assert_eq!(stamp(&mut holding(window(3, 0, 1_000, 0), NOW), NOW + 999), 999);
}

#[test]
fn a_tick_is_left_when_its_time_is_over() {
    let mut holder = Holder::fixed(tiny_layout(10), 0, 0).unwrap();
    let ticks = [0, 9, 10].map(|ms| tiny_layout(10).time_ms(holder.mint(NOW + ms, 1).unwrap().first) - NOW);
    assert_eq!(ticks, [0, 0, 10]);
}

#[test]
fn a_window_that_arrives_over_still_serves_for_a_moment() {
    let mut holder = holding(window(0, 0, 10, 10), NOW);
    assert_eq!([0, 249].map(|ms| stamp(&mut holder, NOW + ms)), [0, 1]);
    assert_eq!(holder.mint(NOW + 250, 1), Err(Stall::Dry));
    assert_eq!(stamp(&mut holding(window(0, 0, 10, 1_009), NOW), NOW), 9);
    assert_eq!(holding(window(0, 0, 10, 1_010), NOW).mint(NOW, 1), Err(Stall::Dry));
}

#[test]
fn a_holder_that_slept_with_the_reply_in_hand_does_not_stamp_the_past() {
    let mut holder = Holder::new(Sizing::Adaptive);
    let pending = holder.request(5, 1);
    holder.install(&pending, window(0, 0, 60_000, 0), 5 + 40_000).unwrap();
    assert_eq!(stamp(&mut holder, 5 + 40_000), 40_000);
}

#[test]
fn a_clock_that_fits_the_round_trip_is_kept() {
    let mut holder = Holder::new(Sizing::Adaptive);
    let pending = holder.request(NOW, 1);
    holder.install(&pending, window(0, 50, 1_050, 50), NOW + 100).unwrap();
    assert_eq!(stamp(&mut holder, NOW + 100), 100);
}

#[test]
fn a_clock_that_jumps_ahead_and_back_loses_no_window() {
    let mut holder = holding(window(0, 0, 60_000, 0), NOW);
    assert_eq!(holder.mint(NOW + DAY, 1), Err(Stall::Dry));
    assert_eq!(stamp(&mut holder, NOW + 7), 7);
}

#[test]
fn a_clock_that_jumps_during_a_round_trip_loses_no_reserve() {
    let mut holder = Holder::new(Sizing::Reserve(Reserve::Ms(DAY)));
    give(&mut holder, window(0, 0, DAY, 0), NOW).unwrap();
    let pending = holder.request(NOW, 0);
    holder.install(&pending, window(0, DAY, DAY + 5, 5), NOW + 365 * DAY).unwrap();
    give(&mut holder, window(0, DAY + 5, DAY + 9, 9), NOW + 365 * DAY).unwrap();
    assert_eq!(stamp(&mut holder, NOW + 365 * DAY), 9);
}

#[test]
fn a_window_that_the_coordinator_has_passed_is_dropped() {
    let mut holder = holding(window(0, 0, 1_000, 0), NOW);
    give(&mut holder, window(0, 1_000, 2_000, 1_000), NOW + 1_000).unwrap();
    give(&mut holder, window(0, 2_000, 3_000, 500), NOW + 1_000).unwrap();
    assert_eq!(stamp(&mut holder, NOW + 1_000), 1_000);
}

#[test]
fn a_cursor_left_far_ahead_goes_on_at_the_speed_of_time() {
    let mut holder = holding(window(0, 0, 30_000, 0), NOW);
    assert_eq!(stamp(&mut holder, NOW + 20_000), 20_000);
    give(&mut holder, window(0, 30_000, 40_000, 1), NOW + 20_000).unwrap();
    let (ids, stall) = drain(&mut holder, NOW + 20_000);
    assert_eq!((ids.len(), stall), (4 * 1_000, Stall::Wait(1)));
    assert_eq!(drain(&mut holder, NOW + 20_500).0.len(), 4 * 500);
}

#[test]
fn a_cursor_left_far_ahead_crosses_a_gap_between_windows() {
    let mut holder = holding(window(0, 0, 30_000, 0), NOW);
    assert_eq!(stamp(&mut holder, NOW + 29_999), 29_999);
    give(&mut holder, window(1, 33_000, 40_000, 1), NOW + 29_999).unwrap();
    assert_eq!(stamp(&mut holder, NOW + 29_999), 33_000);
    assert_eq!(holder.mint(NOW + 29_999, 1), Err(Stall::Wait(1)));
}

#[test]
fn a_window_too_far_ahead_to_wait_for_is_used_at_once() {
    assert_eq!(holding(window(0, 21_000, DAY, 0), NOW).mint(NOW, 1), Err(Stall::Wait(20_000)));
    assert_eq!(stamp(&mut holding(window(0, 21_001, DAY, 0), NOW), NOW), 21_001);
}

#[test]
fn a_fixed_worker_goes_on_after_its_last_id() {
    let mut holder = fixed();
    holder.skip_past((NOW + HOUR) << 4 | 9).unwrap();
    assert_eq!(stamp(&mut holder, NOW), HOUR + 1);
    holder.skip_past(NOW << 4).unwrap();
    assert_eq!(stamp(&mut holder, NOW + 1), HOUR + 2);

    let mut holder = fixed();
    let id = holder.mint(NOW, 1).unwrap().first;
    holder.skip_past(id + 2).unwrap();
    assert_eq!((holder.mint_unchecked(NOW), stamp(&mut holder, NOW + 1)), (None, 1));

    holder.skip_past((1 << 52) - 1).unwrap();
    refused(fixed().skip_past(1 << 52), Code::InvalidArgument, "after");
    refused(
        Holder::fixed(Layout::preset("discord").unwrap(), 0, 0).unwrap().skip_past(1 << 63),
        Code::InvalidArgument,
        "after",
    );
}

#[test]
fn a_fixed_worker_mints_only_in_its_layouts_lifetime() {
    let failure = |holder: &mut Holder, local_ms| match holder.mint(local_ms, 1) {
        Err(Stall::Failed(error)) => Err::<(), _>(error),
        minted => panic!("{minted:?}"),
    };
    let mut baidu = Holder::fixed(Layout::preset("baidu").unwrap(), 0, 0).unwrap();
    refused(failure(&mut baidu, NOW), Code::LayoutExpired, "2024-11-20");
    assert!(baidu.mint(1_700_000_000_000, 1).is_ok());
    refused(failure(&mut baidu, NOW), Code::LayoutExpired, "2024-11-20");

    let mut standard = Holder::fixed(Layout::default(), 0, 0).unwrap();
    refused(failure(&mut standard, 1_000_000_000_000), Code::InvalidArgument, "in the future");
    assert!(standard.mint(NOW, 1).is_ok() && standard.mint(1_000_000_000_000, 1).is_ok());
    assert_eq!((standard.renewal_in_ms(NOW), standard.left(NOW + 1)), (None, Layout::default().end_ms() - NOW - 1));
}
