//! How much a holder asks for, and when.

use mintid::client::{Device, Reserve};
use mintid::internal::{Holder, Sizing};
use mintid::{Code, Error, LeaseRequest};
use serde_json::json;

use crate::support::*;

#[test]
fn windows_double_on_one_worker_and_start_over_after_idling() {
    let (server, mut holder) = (Server::new(json!({ "kind": "snowflake" })), Holder::new(Sizing::Adaptive));
    let mut renew = |idle_ms| {
        let request = server.renew(&mut holder, 0);
        server.pass(holder.left(server.now.get()) + idle_ms);
        (request.ms.unwrap() / 1_000, request.worker)
    };
    assert_eq!(renew(0), (1, None));
    let lengths = [0, 0, 0, 0, 0, 59_999, 60_000, 0].map(&mut renew);
    assert_eq!(lengths.map(|(seconds, _)| seconds), [2, 4, 8, 16, 32, 60, 60, 1]);
    assert!(lengths.iter().all(|(_, worker)| *worker == Some(0)));
}

#[test]
fn a_window_is_renewed_at_half_time_from_its_end() {
    let mut holder = holding(window(2, 0, 1_000, 0), NOW);
    assert_eq!([0, 499, 500].map(|ms| holder.renewal_in_ms(NOW + ms)), [Some(500), Some(1), Some(0)]);
    let LeaseRequest { after, worker, offline, .. } = holder.request(NOW + 500, 0).request;
    assert_eq!((after, worker, offline), (Some(NOW + 1_000), Some(2), false));
}

#[test]
fn windows_outlast_four_round_trips_and_forget_a_slow_one_slowly() {
    let mut holder = Holder::new(Sizing::Adaptive);
    let mut now = 0;
    let asked = [2_000, 0, 0, DAY, 0].map(|round_trip_ms| {
        let pending = holder.request(NOW + now, 0);
        now += round_trip_ms + 1;
        holder.install(&pending, window(0, now, now + 1, now), NOW + now - 1).unwrap();
        pending.request.ms.unwrap()
    });
    assert_eq!(asked, [1_000, 8_000, 6_000, 4_500, 40_000]);
}

#[test]
fn runs_grow_eightfold_under_load_and_shrink_fourfold_without() {
    let (server, mut holder) = (Server::new(json!({ "kind": "sequence" })), Holder::new(Sizing::Adaptive));
    let sizes = [0, 0, 0, 0, 0, 30_000, DAY, DAY, 0].map(|lasts_ms| {
        let count = server.renew(&mut holder, 0).count.unwrap();
        holder.mint(0, count.into()).unwrap();
        server.pass(lasts_ms);
        count
    });
    assert_eq!(sizes, [32, 256, 2_048, 16_384, 131_072, 1_000_000, 500_000, 125_000, 31_250]);
}

#[test]
fn a_retry_asks_for_no_more_and_a_large_call_for_all_that_it_lacks() {
    let mut holder = holding(run(1, 40), NOW);
    let mut after_using = |count, wanted| {
        holder.mint(NOW, count).unwrap();
        holder.request(NOW, wanted).request.count.unwrap()
    };
    assert_eq!([after_using(15, 0), after_using(1, 0), after_using(1, 0)], [32, 128, 128]);
    assert_eq!([after_using(1, 1_000), after_using(1, 5_000_000)], [978, 1_000_000]);
}

#[test]
fn on_a_slow_link_runs_are_longer_and_fetched_sooner() {
    let due_at = |granted| {
        let mut holder = Holder::new(Sizing::Adaptive);
        let pending = holder.request(0, 1);
        holder.install(&pending, run(1, 1_000), 2_000).unwrap();
        holder.mint(2_000, 1_000).unwrap();
        // A hundred a second, for ten round trips.
        let pending = holder.request(10_000, 0);
        assert_eq!(pending.request.count, Some(2_000));
        holder.install(&pending, run(5_000, granted), 12_000).unwrap();
        while holder.renewal_in_ms(12_000).is_none() {
            holder.mint(12_000, 1).unwrap();
        }
        holder.left(12_000)
    };
    assert_eq!([due_at(1_500), due_at(500), due_at(3_000)], [600, 450, 900]);
}

#[test]
fn a_device_that_was_refused_is_quiet_until_a_lease_comes_or_its_clock_jumps() {
    let (mut device, reserve) = (Device::default(), Reserve::Count(40));
    let pending = device.top_up(reserve, None, NOW).unwrap();
    device.failed(&Error::new(Code::Forbidden, ""), NOW, 0);
    let due = [NOW, NOW + 4_000, NOW - DAY].map(|ms| device.top_up_in_ms(reserve, ms));
    assert_eq!(due, [Some(5_000), Some(1_000), Some(0)]);
    device.install(reserve, &pending, run(1, 1), NOW).unwrap();
    device.failed(&outage(), NOW, 0);
    assert_eq!(device.top_up_in_ms(reserve, NOW), Some(40));
}

#[test]
fn a_reserve_of_numbers_is_topped_up_at_half() {
    let mut holder = Holder::new(Sizing::Reserve(Reserve::Count(100)));
    let request = Server::new(json!({ "kind": "sequence" })).renew(&mut holder, 0);
    assert_eq!((request.count, request.offline), (Some(100), true));
    let due = [49, 1].map(|count| holder.mint(NOW, count).ok().and_then(|_| holder.renewal_in_ms(NOW)));
    assert_eq!((due, holder.request(NOW, 0).request.count), ([None, Some(0)], Some(50)));
}

#[test]
fn a_reserve_of_time_is_topped_up_at_half_or_hourly() {
    for (wanted, granted, due_in) in [(HOUR, HOUR, HOUR / 2), (DAY, DAY, HOUR), (DAY, 60_000, 30_000)] {
        let mut holder = Holder::new(Sizing::Reserve(Reserve::Ms(wanted)));
        give(&mut holder, window(0, 0, granted, 0), NOW).unwrap();
        assert_eq!(holder.renewal_in_ms(NOW), Some(due_in));
        assert_eq!(holder.request(NOW + due_in, 0).request.ms, Some(wanted - granted + due_in));
    }
}

#[test]
fn a_reserve_has_bounds() {
    for reserve in [Reserve::Ms(1), Reserve::Ms(3_650 * DAY), Reserve::Count(1), Reserve::Count(1_000_000)] {
        assert_eq!(reserve.checked(), Ok(reserve));
    }
    for reserve in [Reserve::Ms(0), Reserve::Ms(3_650 * DAY + 1), Reserve::Count(0), Reserve::Count(1_000_001)] {
        refused(reserve.checked(), Code::InvalidArgument, "offline.");
    }
}

#[test]
fn a_tab_holds_ten_numbers_and_refills_at_three() {
    let mut tab = Holder::new(Sizing::Slices);
    give(&mut tab, run(1, 10), NOW).unwrap();
    let due = [6, 1].map(|count| tab.mint(NOW, count).ok().and_then(|_| tab.renewal_in_ms(NOW)));
    assert_eq!((due, tab.request(NOW, 0).request.count), ([None, Some(0)], Some(7)));
    tab.mint(NOW, 3).unwrap();
    assert_eq!(tab.request(NOW, 1).request.count, Some(10));
}

#[test]
fn runs_that_come_shorter_than_asked_still_measure_the_load() {
    let mut holder = holding(run(1, 4), NOW);
    holder.mint(NOW, 4).unwrap();
    give(&mut holder, run(5, 20), NOW).unwrap();
    holder.mint(NOW, 10).unwrap();
    assert_eq!(holder.request(NOW, 0).request.count, Some(80));
}
