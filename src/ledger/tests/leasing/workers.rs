//! A Snowflake source's ledger.

use mintid::internal::{Decimal, Holder, Sizing};
use mintid::{Code, Layout, Lease, LeaseRequest};
use mintid_ledger::{Caller, Command, GrantRequest, Ledger, Mark, Pool, Reply, Store};
use serde_json::{Value, json};

use crate::support::*;

fn with_workers(count: u32) -> Server {
    Server::new(json!({ "kind": "snowflake", "workers": [0, count - 1] }))
}

fn with_offline() -> Server {
    Server::new(json!({ "kind": "snowflake", "workers": [10, 25], "offline": { "workers": 8, "maxMs": DAY } }))
}

#[test]
fn like_callers_get_different_workers_and_free_ones_come_first() {
    let server = with_workers(1_024);
    assert_eq!([(); 2].map(|()| server.window(json!({})).unwrap()), [(0, 0, 1_000), (1, 0, 1_000)]);
    server.pass(999);
    assert_eq!(server.window(json!({ "ms": 5 })), Ok((2, 999, 1_004)));
    server.pass(1);
    // Of those that are free, the one that came free last.
    assert_eq!(server.window(json!({})), Ok((1, 1_000, 2_000)));
    server.pass(4);
    assert_eq!([(); 2].map(|()| server.window(json!({})).unwrap().0), [2, 0]);
}

#[test]
fn two_thousand_restarts_all_get_a_lease() {
    let server = Server::new(json!({ "kind": "snowflake", "layout": tiny(1) }));
    let mut last_by_worker = [0; 4];
    for _ in 0..2_000 {
        let mut holder = Holder::new(Sizing::Adaptive);
        server.renew(&mut holder, 1);
        let id = holder.mint(server.now.get(), 1).unwrap().first;
        assert!(std::mem::replace(&mut last_by_worker[tiny_layout(1).worker(id) as usize], id) < id);
        server.pass(334);
    }
}

#[test]
fn a_renewal_keeps_its_worker_where_that_is_free() {
    let server = with_workers(1_024);
    assert_eq!(server.window(json!({ "worker": 1 })), Ok((1, 0, 1_000)));
    assert_eq!(server.window(json!({ "worker": 1, "after": NOW + 1_000 })), Ok((1, 1_000, 2_000)));
    assert_eq!(server.window(json!({ "worker": 1, "after": NOW + 1_999 })), Ok((0, 1_999, 2_999)));
    assert_eq!(server.window(json!({})), Ok((2, 0, 1_000)));
}

#[test]
fn windows_hold_whole_ticks_and_end_within_the_horizon() {
    let server = Server::new(json!({ "kind": "snowflake", "layout": "js53" }));
    server.pass(13);
    assert_eq!(server.window(json!({ "ms": 1 })), Ok((0, 10, 20)));
    assert_eq!(server.window(json!({ "ms": u64::MAX, "after": NOW + 21 })), Ok((1, 30, 60_010)));
    assert_eq!(server.window(json!({ "after": NOW + 60_000 })), Ok((2, 60_000, 60_010)));
    assert_eq!(refused(server.window(json!({ "after": NOW + 60_021 })), Code::Unavailable, "horizon"), Some(30));
    let wait_ms = refused(server.window(json!({ "after": u64::MAX })), Code::Unavailable, "horizon");
    assert!(wait_ms > Some(365 * DAY));
}

#[test]
fn a_bad_request_is_refused_and_changes_nothing() {
    let server = with_workers(1_024);
    refused(server.window(json!({ "ms": 0 })), Code::InvalidArgument, "ms");
    refused(server.window(json!({ "worker": 1_024 })), Code::InvalidArgument, "0 to 1023");
    refused(server.window(json!({ "offline": true })), Code::Conflict, "offline");
    refused(finish(server.source().advance(Decimal(1))), Code::Conflict, "a snowflake source");
    refused(finish(server.source().restripe(1)), Code::Conflict, "a snowflake source");
    assert_eq!(server.window(json!({})), Ok((0, 0, 1_000)));
}

#[test]
fn windows_shorten_as_the_pool_fills_and_lengthen_as_it_empties() {
    let server = with_workers(16);
    let length = |request: Value| server.window(request).map(|(_, from, until)| until - from).unwrap();
    let lengths = [(); 17].map(|()| length(json!({ "ms": 60_000 })));
    assert_eq!(lengths[7..], [60_000, 40_194, 25_312, 14_648, 7_500, 3_163, 1_000, 1_000, 500, 10]);
    // A renewal does not count its own worker as taken.
    assert_eq!(length(json!({ "ms": 60_000, "worker": 14, "after": NOW + 1_000 })), 500);

    server.pass(30_000);
    assert_eq!(length(json!({ "ms": 60_000 })), 25_312);
    server.now.set(NOW);
    assert_eq!(length(json!({ "ms": 60_000 })), 10);
    server.pass(DAY);
    assert_eq!(length(json!({ "ms": 60_000 })), 60_000);
}

#[test]
fn the_count_of_workers_in_use_survives_renewals_and_a_restart() {
    let server = with_workers(4);
    let length = |request: Value| server.window(request).map(|(_, from, until)| until - from).unwrap();
    for renewal in 0..5 {
        assert_eq!(length(json!({ "worker": 0, "after": NOW + renewal * 1_000 })), 1_000);
    }
    assert_eq!(length(json!({ "ms": 60_000, "worker": 1 })), 60_000);
    server.restore(server.back_up());
    assert_eq!(length(json!({ "ms": 60_000, "worker": 2 })), 7_500);
    server.pass(5_000);
    assert_eq!(length(json!({ "ms": 60_000, "worker": 0 })), 7_500);
    assert_eq!(length(json!({ "ms": 60_000 })), 1_000);
}

#[test]
fn a_crowd_queues_for_five_seconds_and_is_then_told_when_to_come_back() {
    let server = with_workers(1);
    let last = std::iter::from_fn(|| server.window(json!({})).ok()).take(999).last();
    assert_eq!(last, Some((0, 5_000, 5_010)));
    assert_eq!(refused(server.window(json!({})), Code::Unavailable, "every worker"), Some(10));
    server.pass(10);
    assert_eq!(server.window(json!({})), Ok((0, 5_010, 5_020)));
}

#[test]
fn a_retry_time_is_long_enough_for_a_renewal_too() {
    let server = Server::new(json!({ "kind": "snowflake", "offline": { "workers": 1, "maxMs": 2 * DAY } }));
    server.window(json!({ "offline": true, "ms": DAY })).unwrap();
    let renew = || server.window(json!({ "offline": true, "after": NOW + DAY - 5_001 }));
    server.pass(refused(renew(), Code::Unavailable, "every worker").unwrap() - 1);
    assert_eq!(refused(renew(), Code::Unavailable, "every worker"), Some(1));
    server.pass(1);
    assert_eq!(renew(), Ok((1_023, DAY, DAY + 1_000)));
    server.now.set(NOW);
    assert_eq!(
        server.window(json!({ "offline": true, "after": NOW + DAY - 4_000 })),
        Ok((1_023, DAY + 1_000, DAY + 2_000))
    );
}

#[test]
fn offline_windows_are_long_and_keep_to_their_own_workers() {
    let server = with_offline();
    assert_eq!(server.window(json!({ "offline": true, "ms": 2 * DAY, "worker": 17 })), Ok((18, 0, DAY)));
    assert_eq!(server.window(json!({ "ms": DAY, "worker": 19 })), Ok((10, 0, 60_000)));
    (19..=25)
        .for_each(|worker| assert_eq!(server.window(json!({ "offline": true, "ms": HOUR })), Ok((worker, 0, HOUR))));
    assert_eq!(server.window(json!({ "ms": DAY })), Ok((11, 0, 60_000)));
    let in_use = |total, in_use| json!({ "total": total, "inUse": in_use, "fencedUntil": 0 });
    assert_eq!(server.status()["workers"], json!({ "online": in_use(8, 2), "offline": in_use(8, 8) }));
    server.pass(HOUR);
    assert_eq!(server.status()["workers"], json!({ "online": in_use(8, 0), "offline": in_use(8, 1) }));
}

#[test]
fn a_subject_holds_only_its_quota_and_may_always_renew() {
    let server = with_offline();
    let ada = |request| server.window_for(subject("ada"), request);
    assert_eq!([ada(json!({ "ms": 700 })), ada(json!({}))], [Ok((10, 0, 700)), Ok((11, 0, 1_000))]);
    assert_eq!(refused(ada(json!({})), Code::QuotaExceeded, "quota of 2"), Some(700));
    assert_eq!(ada(json!({ "worker": 11, "after": NOW + 1_000 })), Ok((11, 1_000, 2_000)));
    assert_eq!(ada(json!({ "offline": true })), Ok((18, 0, 1_000)));
    assert_eq!(server.window_for(subject("bob"), json!({})), Ok((12, 0, 1_000)));
    refused(ada(json!({ "worker": 12, "after": NOW + 1_000 })), Code::QuotaExceeded, "quota");

    server.pass(700);
    assert_eq!(ada(json!({ "worker": 15 })), Ok((15, 700, 1_700)));
    refused(ada(json!({ "worker": 10 })), Code::QuotaExceeded, "quota");
}

#[test]
fn a_layout_serves_to_its_last_tick() {
    let fields = json!([["time", 36], ["worker", 2], ["sequence", 2]]);
    let definition =
        json!({ "kind": "snowflake", "layout": { "epochMs": NOW + 768 - (1 << 36), "tickMs": 1, "fields": fields } });
    let server = Server::empty();
    refused(server.define(definition.clone()), Code::InvalidArgument, "runs out within a year, at 2026-12-25");
    server.now.set(NOW + 768 - (3 << 34));
    server.define(definition).unwrap();
    assert_eq!(
        (&server.status()["spent"], &server.status()["endsAt"]),
        (&json!(0.25), &json!("2026-12-25T12:00:00.768Z"))
    );
    server.now.set(NOW);
    assert_eq!(server.window(json!({})), Ok((0, 0, 768)));
    refused(server.window(json!({ "after": NOW + 768 })), Code::LayoutExpired, "2026-12-25");
    server.pass(768);
    refused(server.window(json!({})), Code::LayoutExpired, "2026-12-25");
}

#[test]
fn history_tells_whose_lease_an_id_came_from() {
    let server = with_offline();
    server.window_for(subject("ada"), json!({ "offline": true, "worker": 20 })).unwrap();
    server.pass(1);
    server.window(json!({ "worker": 12 })).unwrap();
    let history = |id: Option<(u64, u64)>| {
        let id = id.map(|(ms, worker)| Decimal((NOW + ms - Layout::default().epoch_ms()) << 22 | worker << 12));
        finish(server.source().history(&server.record(), id)).unwrap()
    };
    let subjects = |id| history(id).into_iter().map(|entry| entry.subject).collect::<Vec<_>>().join(" ");
    assert_eq!(
        [None, Some((0, 20)), Some((999, 20)), Some((1, 12))].map(subjects),
        ["admin ada", "ada", "ada", "admin"]
    );
    assert_eq!([Some((1_000, 20)), Some((0, 12)), Some((5, 13))].map(subjects), ["", "", ""]);
    let expected = json!([{
        "kind": "snowflake", "worker": 20, "from": NOW, "until": NOW + 1_000,
        "subject": "ada", "via": "token", "offline": true, "at": NOW,
    }]);
    assert_eq!(json!(history(Some((0, 20)))), expected);
}

#[test]
fn the_workers_in_use_are_listed_until_their_windows_end() {
    let server = with_offline();
    server.window_for(subject("ada"), json!({ "offline": true, "worker": 20, "ms": 5_000 })).unwrap();
    server.window(json!({ "worker": 12 })).unwrap();
    let held = || json!(finish(server.source().held_workers(&server.record())).unwrap());
    let device = json!({ "worker": 20, "offline": true, "until": NOW + 5_000, "subject": "ada" });
    assert_eq!(held(), json!([{ "worker": 12, "offline": false, "until": NOW + 1_000, "subject": null }, device]));
    server.pass(1_000);
    assert_eq!(held(), json!([device]));
}

#[test]
fn a_lease_neither_searches_nor_counts_the_pool_again() {
    let mut ledger = Ledger::new(with_workers(4).back_up().remove(&0).unwrap());
    let grant = |ledger: &mut Ledger<_>, now_ms| {
        let request = LeaseRequest { ms: Some(60_000), ..Default::default() };
        match ledger.handle(0, Command::Grant(GrantRequest::new(request, Caller::Admin)), now_ms) {
            Ok(Reply::Lease(Lease::Snowflake { window, .. }, _)) => window.until_ms - window.from_ms,
            reply => panic!("{reply:?}"),
        }
    };
    grant(&mut ledger, NOW);
    // Only a new count would find this mark, and it would shorten each of the next windows.
    ledger.store().set_mark(Pool::Online, 3, &Mark { until_ms: NOW + DAY, subject: None, is_jump: false }).unwrap();
    assert_eq!([NOW, NOW + 1].map(|now_ms| grant(&mut ledger, now_ms)), [60_000, 7_500]);
    assert_eq!(json!(ledger.store().state().unwrap())["pools"][0]["marked"], 3);
}

#[test]
fn a_window_that_a_wrong_clock_put_a_year_ahead_counts_against_no_quota() {
    let server = Server::new(json!({ "kind": "snowflake", "quota": { "workers": 1 } }));
    server.pass(365 * DAY);
    server.window_for(subject("a"), json!({})).unwrap();
    server.now.set(NOW);
    assert_eq!(server.window_for(subject("a"), json!({})), Ok((1, 0, 1_000)));
    refused(server.window_for(subject("a"), json!({})), Code::QuotaExceeded, "quota.workers");
}
