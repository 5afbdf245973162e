//! A stored reserve, and the tabs that slice it.

use mintid::client::{Device, Reserve, Stock};
use mintid::internal::{Holder, Pending, Sizing};
use mintid::{Code, Lease};
use serde_json::json;

use crate::support::*;

const NUMBERS: Reserve = Reserve::Count(40);
const TIME: Reserve = Reserve::Ms(DAY);

fn stocked(reserve: Reserve, lease: Lease) -> Device {
    let mut device = Device::default();
    let pending = device.top_up(reserve, None, NOW).unwrap();
    device.install(reserve, &pending, lease, NOW).unwrap();
    stored(&device)
}

/// The device as another tab reads it.
fn stored(device: &Device) -> Device {
    serde_json::from_str(&serde_json::to_string(device).unwrap()).unwrap()
}

fn new_tab_asks(wanted: u64) -> Pending {
    Holder::new(Sizing::Slices).request(NOW, wanted)
}

#[test]
fn two_tills_never_sell_the_same_invoice() {
    let server = Server::new(json!({ "kind": "sequence", "start": "42" }));
    let firsts = [(); 2].map(|()| {
        let request = Device::default().top_up(NUMBERS, None, NOW).unwrap().request;
        stocked(NUMBERS, server.grant(0, subject("till"), request).unwrap()).slice(&new_tab_asks(1), NOW)
    });
    assert_eq!(firsts, [Some(run(42, 10)), Some(run(82, 10))]);
}

#[test]
fn slices_of_numbers_follow_each_other_and_a_call_gets_all_or_none() {
    let mut device = stocked(NUMBERS, run(1, 40));
    assert_eq!(device.slice(&new_tab_asks(1), NOW), Some(run(1, 10)));
    let mut device = stored(&device);
    assert_eq!(device.slice(&new_tab_asks(31), NOW), None);
    assert_eq!(device.slice(&new_tab_asks(30), NOW), Some(run(11, 30)));
    assert_eq!(device.slice(&new_tab_asks(0), NOW), None);
    assert_eq!(device.top_up(NUMBERS, Some(&new_tab_asks(500)), NOW).unwrap().request.count, Some(500));
}

#[test]
fn slices_of_time_follow_each_other_and_the_clock() {
    let mut device = stocked(TIME, window(3, 0, DAY, 0));
    let mut slice = |pending: Pending, ms| {
        device = stored(&device);
        device.slice(&pending, NOW + ms)
    };
    assert_eq!(slice(new_tab_asks(1), 0), Some(window(3, 0, 200, 0)));
    assert_eq!(slice(new_tab_asks(1), 0), Some(window(3, 200, 400, 0)));
    assert_eq!(slice(holding(window(1, 0, 900, 0), NOW).request(NOW, 0), 0), Some(window(3, 900, 2_700, 0)));
    assert_eq!(slice(new_tab_asks(1), DAY - 50), Some(window(3, DAY - 50, DAY, DAY - 50)));
    assert_eq!(slice(new_tab_asks(1), DAY - 50), None);
}

#[test]
fn stock_is_low_at_a_quarter() {
    let mut device = stocked(NUMBERS, run(1, 40));
    let stocks = [29, 10].map(|wanted| {
        let mut device = device.clone();
        device.slice(&new_tab_asks(wanted), NOW);
        device.stock(NUMBERS, NOW)
    });
    assert_eq!(stocks, [11, 30].map(|left| Stock { left, wanted: 40, low: false }));
    device.slice(&new_tab_asks(30), NOW);
    assert_eq!(device.stock(NUMBERS, NOW), Stock { left: 10, wanted: 40, low: true });
    assert_eq!(device.top_up_in_ms(NUMBERS, NOW), Some(0));
}

#[test]
fn one_tab_tops_up_at_a_time_until_it_fails_or_vanishes() {
    let mut device = Device::default();
    let asks = [0, 2_999, 3_000, 3_001].map(|ms| device.top_up(NUMBERS, None, NOW + ms).is_some());
    assert_eq!(asks, [true, false, true, false]);
    device.failed(&outage(), NOW + 3_001, 0);
    assert_eq!(device.top_up_in_ms(NUMBERS, NOW + 3_001), Some(40));
    assert!(device.top_up(NUMBERS, None, NOW + 3_001).is_some());
}

#[test]
fn a_reserve_that_the_source_cuts_short_is_not_asked_for_in_a_loop() {
    assert_eq!(stocked(TIME, window(3, 0, 60_000, 0)).top_up_in_ms(TIME, NOW), Some(30_000));
    // A full reserve says nothing of a limit, so a larger one is fetched at once.
    assert_eq!(stocked(TIME, window(3, 0, DAY, 0)).top_up_in_ms(Reserve::Ms(2 * DAY), NOW), Some(0));
}

#[test]
fn after_a_wipe_a_top_up_starts_past_the_tab_that_asks() {
    let unmet = holding(window(1, 0, 900, 0), NOW).request(NOW, 1);
    assert_eq!(Device::default().top_up(TIME, Some(&unmet), NOW).unwrap().request.after, Some(NOW + 900));
}

#[test]
fn a_device_keeps_its_own_numbers_when_the_coordinator_is_restored() {
    let mut device = stocked(NUMBERS, run(101, 40));
    let pending = device.top_up(NUMBERS, None, NOW).unwrap();
    refused(device.install(NUMBERS, &pending, run(1, 5), NOW), Code::Rewound, "restored");
    assert_eq!(device.slice(&new_tab_asks(1), NOW), Some(run(101, 10)));
}

#[test]
fn a_record_of_another_kind_or_a_newer_release_is_refused() {
    let (empty, numbers, time) = (Device::default(), stocked(NUMBERS, run(1, 5)), stocked(TIME, window(0, 0, 5, 0)));
    let traits =
        |device: Device| (device.has_leased(), device.check_kind(NUMBERS).is_ok(), device.check_kind(TIME).is_ok());
    assert_eq!([empty, numbers, time].map(traits), [(false, true, true), (true, true, false), (true, false, true)]);
    assert_eq!([0, Device::FORMAT].map(Device::check_format), [Ok(()), Ok(())]);
    refused(Device::check_format(Device::FORMAT + 1), Code::StorageFailed, "newer");
}

#[test]
fn tabs_wait_for_slices_that_were_taken_and_not_for_time_that_was_skipped() {
    let mut device = stocked(TIME, window(3, 0, DAY, 0));
    let tenth = std::iter::repeat_with(|| device.slice(&new_tab_asks(1), NOW)).nth(9).unwrap();
    assert_eq!(tenth, Some(window(3, 1_800, 2_000, 0)));

    let mut far_ahead = new_tab_asks(1);
    far_ahead.request.after = Some(NOW + 10_000);
    device.slice(&far_ahead, NOW);
    assert_eq!(device.slice(&new_tab_asks(1), NOW), Some(window(3, 10_200, 10_400, 9_000)));
}
