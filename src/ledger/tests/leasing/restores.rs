//! Fencing and advancing after a restore.

use mintid::internal::Decimal;
use mintid::{Code, LeaseRequest};
use mintid_ledger::{Caller, Command, Definition, GrantRequest, MemoryStore, Reply};
use serde_json::{Value, json};

use crate::support::*;

fn capped(cap: u64) -> Value {
    json!({ "kind": "sequence", "maxPerDay": cap.to_string() })
}

fn fence(server: &Server, since_ms: u64) -> mintid::Result<()> {
    finish(server.source().fence(since_ms, server.now.get())).map(drop)
}

#[test]
fn a_fence_holds_each_pool_back_until_every_window_has_ended() {
    let server = Server::new(json!({ "kind": "snowflake", "offline": { "workers": 8, "maxMs": DAY } }));
    fence(&server, NOW).unwrap();
    assert_eq!(refused(server.window(json!({})), Code::Unavailable, "fenced"), Some(55_000));
    server.pass(55_000);
    assert_eq!(server.window(json!({ "worker": 9 })), Ok((9, 60_000, 61_000)));
    assert_eq!(refused(server.window(json!({ "offline": true })), Code::Unavailable, "fenced"), Some(DAY - 60_000));
    server.pass(5_000);
    let workers = &server.status()["workers"];
    assert_eq!((&workers["online"]["fencedUntil"], &workers["offline"]["fencedUntil"]), (&json!(0), &json!(NOW + DAY)));
}

#[test]
fn a_fence_skips_max_per_day_for_each_day_touched_and_one_more() {
    let server = Server::new(capped(1_000));
    server.numbers(0, 5);
    server.pass(3 * DAY);
    refused(fence(&server, server.now.get() + 1), Code::InvalidArgument, "future");
    fence(&server, NOW).unwrap();
    assert_eq!(server.numbers(0, 1), [6 + 5 * (1_000 + 64)]);
}

#[test]
fn a_fence_counts_the_highest_max_per_day_that_there_has_been() {
    let server = Server::new(capped(1_000));
    server.define(capped(10)).unwrap();
    server.define(capped(20)).unwrap();
    fence(&server, NOW).unwrap();
    assert_eq!(server.numbers(0, 1), [1 + 2 * (1_000 + 64)]);
}

#[test]
fn a_fence_is_refused_for_any_time_without_max_per_day() {
    let server = Server::new(json!({ "kind": "sequence", "stripes": 2 }));
    refused(fence(&server, NOW), Code::Conflict, "maxPerDay");
    server.pass(HOUR);
    server.define(capped(10)).unwrap();
    refused(fence(&server, NOW + HOUR - 1), Code::Conflict, "maxPerDay");
    assert_eq!(server.numbers(1, 1), [2], "no stripe was sealed");
    fence(&server, NOW + HOUR).unwrap();
}

#[test]
fn a_stripe_0_restored_alone_finds_the_stripes_that_it_forgot() {
    let remedies: [fn(&Server) -> mintid::Result<()>; 2] =
        [|server| fence(server, NOW), |server| finish(server.source().advance(Decimal(40))).map(drop)];
    for (remedy, stripes) in remedies.into_iter().flat_map(|remedy| [(remedy, 1), (remedy, 2)]) {
        let server = Server::new(json!({ "kind": "sequence", "stripes": stripes, "maxPerDay": "1000" }));
        let mut backup = server.back_up();
        backup.retain(|stripe, _| *stripe == 0);
        for count in [3, 4] {
            finish(server.source().restripe(count)).unwrap();
        }
        assert_eq!(server.numbers(3, 10).last(), Some(&40));
        server.restore(backup);

        if stripes > 1 {
            refused(finish(server.source().restripe(5)), Code::Unavailable, "restriped");
        }
        remedy(&server).unwrap();
        assert_eq!(server.record().generation, 3);
        finish(server.source().restripe(5)).unwrap();
        let mut numbers: Vec<_> = (0..5).flat_map(|turn| server.numbers(turn, 20)).collect();
        numbers.sort();
        assert!(numbers[0] > 40 && numbers.is_sorted_by(|a, b| a < b), "{numbers:?}");
    }
}

#[test]
fn an_advance_finds_a_forgotten_stripe_beyond_an_unused_one() {
    let server = Server::new(json!({ "kind": "sequence" }));
    let mut backup = server.back_up();
    backup.insert(1, MemoryStore::default());
    finish(server.source().restripe(3)).unwrap();
    assert_eq!(server.numbers(2, 2), [3, 6]);
    server.restore(backup);

    finish(server.source().advance(Decimal(6))).unwrap();
    // An isolate that still believes in three stripes.
    let asked = GrantRequest::new(LeaseRequest::default(), Caller::Isolate);
    assert!(matches!(server.handle(2, Command::Grant(asked)), Ok(Reply::Stale)));
    assert_eq!(server.numbers(0, 3), [7, 8, 9]);
}

#[test]
fn a_cap_counts_for_a_fence_only_from_when_every_stripe_has_it() {
    let server = Server::new(json!({ "kind": "sequence", "stripes": 2 }));
    let definition = Definition::from_json(capped(10).to_string().as_bytes()).unwrap();
    server.handle(0, Command::Define { definition: definition, revision: None }).unwrap();
    server.pass(HOUR);
    let backup = server.back_up();
    assert_eq!(server.numbers(1, 1_000).len(), 1_000);
    server.restore(backup);
    refused(fence(&server, NOW + HOUR), Code::Conflict, "every stripe");

    server.pass(HOUR);
    server.define(capped(10)).unwrap();
    refused(fence(&server, NOW + HOUR), Code::Conflict, "every stripe");
    fence(&server, NOW + 2 * HOUR).unwrap();
}

#[test]
fn a_time_in_seconds_burns_no_sequence() {
    let server = Server::new(capped(1_000));
    refused(fence(&server, NOW / 1_000), Code::InvalidArgument, "seconds");
    assert_eq!(server.numbers(0, 1), [1]);
}
