//! Sightings, bounds, and what a restore still owes.

use mintid::internal::Decimal;
use mintid::{Code, LeaseRequest, MAX_ID};
use mintid_ledger::series::{Advance, Date};
use mintid_ledger::{Caller, Command, GrantRequest, Kind, MemoryStore, Outcome, Reply, Switch};
use serde_json::{Value, json};

use crate::support::*;

fn sequence() -> Value {
    json!({ "kind": "sequence" })
}

fn skip(count: u64) -> Value {
    json!({ "skip": count.to_string() })
}

fn outcome(server: &Server, words: Value, file: Option<&File>) -> Outcome {
    server.run_restore(words, file).unwrap().outcome
}

/// A file of a sequence that has given out so many numbers.
fn file_at(count: u32) -> File {
    let old = Server::new(sequence());
    old.numbers(0, count);
    old.file(false)
}

#[test]
fn a_source_resumes_only_with_a_bound_and_a_cap_is_none() {
    let old = Server::new(json!({ "kind": "sequence", "maxPerDay": "100" }));
    old.numbers(0, 5);
    let (server, file) = (Server::empty(), old.file(false));
    assert_eq!(outcome(&server, json!({}), Some(&file)), Outcome::Unbounded);
    refused(server.next(), Code::Unavailable, "restore");
    refused(server.switch(Switch::Resume), Code::Conflict, "not finished");
    refused(finish(server.source().advance(Decimal(9))), Code::Conflict, "not finished");
    refused(finish(server.source().restripe(2)), Code::Conflict, "not finished");
    refused(finish(server.source().snapshot(false, NOW)), Code::Conflict, "not finished");
    assert_eq!(outcome(&server, json!({}), None), Outcome::Unbounded);
    assert_eq!(outcome(&server, skip(5_000), None), Outcome::Skipped);
    assert_eq!(server.next(), Ok(5_006));
}

#[test]
fn a_skip_counts_from_the_highest_sighting_and_ends_at_the_last_number() {
    let server = Server::new(sequence());
    server.numbers(0, 50);
    let next_after = |count, file| server.run_restore(skip(count), Some(&file_at(file))).and_then(|_| server.next());
    assert_eq!([next_after(10, 5), next_after(10, 500)], [Ok(61), Ok(511)]);
    refused(next_after(MAX_ID, 5), Code::Exhausted, "max");
}

#[test]
fn a_file_that_was_restored_before_counts_from_where_that_left_it() {
    let (file, first, second) = (file_at(5), Server::empty(), Server::empty());
    [&first, &second].into_iter().for_each(|server| _ = server.run_restore(skip(100), Some(&file)).unwrap());
    assert_eq!([first.next(), second.next()], [Ok(106), Ok(206)]);
}

#[test]
fn a_restore_that_is_run_again_does_not_skip_twice() {
    let (file, server) = (file_at(5), Server::on(Bucket::default()));
    assert_eq!(server.begin_restore(skip(100), Some(&file)).unwrap().outcome, Outcome::Skipped);
    assert_eq!([(); 2].map(|()| outcome(&server, skip(100), Some(&file))), [Outcome::Repeated; 2]);
    assert_eq!(server.next(), Ok(106));
}

#[test]
fn evidence_in_any_order_ends_at_least_as_high_as_at_once() {
    let next_after = |runs: &[(Value, u32)]| {
        let server = Server::empty();
        runs.iter().for_each(|(words, at)| _ = server.run_restore(words.clone(), Some(&file_at(*at))).unwrap());
        server.next()
    };
    assert_eq!(next_after(&[(skip(100), 50)]), Ok(151));
    assert_eq!(next_after(&[(json!({}), 50), (skip(100), 5)]), Ok(151));
    assert_eq!(next_after(&[(json!({}), 5), (skip(100), 50)]), Ok(151));
    assert_eq!(next_after(&[(skip(10), 50), (skip(100), 50)]), Ok(161));
    refused(next_after(&[(skip(100), 5), (json!({}), 500)]), Code::Unavailable, "restore");
}

#[test]
fn a_sighting_above_the_journal_disproves_it() {
    let mut old = Server::journaled(sequence());
    let earlier = old.bucket().copy();
    old.numbers(0, 5_000);
    let file = old.file(false);
    old.journal = Some(earlier);
    let heir = old.heir();
    assert_eq!(outcome(&heir, json!({ "takeOver": true }), Some(&file)), Outcome::Disproved);
    refused(heir.next(), Code::Unavailable, "restore");
    assert_eq!(outcome(&heir, json!({ "takeOver": true }), None), Outcome::Unbounded);
    heir.run_restore(skip(7), None).unwrap();
    assert_eq!(heir.next(), Ok(5_008));
}

#[test]
fn an_older_file_takes_nothing_from_the_journals_bound() {
    let old = Server::journaled(json!({ "kind": "series" }));
    old.issue("a").unwrap();
    let file = old.file(false);
    old.issue("b").unwrap();
    let heir = old.heir();
    assert_eq!(outcome(&heir, json!({ "takeOver": true }), Some(&file)), Outcome::Recovered);
    assert_eq!([heir.issue("c"), heir.issue("b")], [Ok(3), Ok(2)]);
}

#[test]
fn a_move_leaves_no_gap_on_any_stripe_and_counts_once() {
    let old = Server::new(json!({ "kind": "sequence", "stripes": 3 }));
    assert_eq!([old.numbers(0, 3), old.numbers(1, 1)], [vec![1, 4, 7], vec![2]]);
    refused(finish(old.source().snapshot(true, NOW)), Code::Conflict, "paused");
    let moved = || json!({ "moved": true });
    refused(Server::empty().run_restore(moved(), Some(&old.file(false))), Code::InvalidArgument, "--final");

    let (file, first, second) = (old.file(true), Server::empty(), Server::empty());
    refused(old.run_restore(moved(), Some(&file)), Code::Conflict, "call the move off");
    assert_eq!(outcome(&first, json!({}), Some(&file)), Outcome::Unbounded);
    assert_eq!(outcome(&first, moved(), Some(&file)), Outcome::Moved);
    assert_eq!([0, 1, 2].map(|turn| first.numbers(turn, 1)[0]), [10, 5, 3]);

    assert_eq!(outcome(&second, moved(), Some(&file)), Outcome::Disproved);
    refused(second.next(), Code::Unavailable, "restore");
}

#[test]
fn a_move_goes_on_above_the_journal_if_that_shows_later_grants() {
    for (is_resumed, expected) in [(false, (Outcome::Moved, Ok(6))), (true, (Outcome::Recovered, Ok(1_030)))] {
        let old = Server::journaled(sequence());
        old.numbers(0, 5);
        let (file, heir) = (old.file(true), old.heir());
        if is_resumed {
            old.switch(Switch::Resume).unwrap();
        }
        assert_eq!((outcome(&heir, json!({ "moved": true }), Some(&file)), heir.next()), expected);
    }
}

#[test]
fn a_series_waits_for_the_rows_of_the_file_that_it_began_with() {
    let old = Server::new(json!({ "kind": "series" }));
    let stale = old.file(false);
    (1..=120).for_each(|n| _ = old.issue(&n.to_string()).unwrap());
    let (file, server) = (old.file(false), Server::empty());
    server.begin_restore(json!({}), Some(&file)).unwrap();
    for other in [None, Some(&stale)] {
        let restored = server.run_restore(skip(50), other).unwrap();
        assert!(restored.owed_rows.contains_key(&file.backup.borrow().checksum));
        refused(server.issue("new"), Code::Unavailable, "restore");
    }
    let Kind::Series(series) = server.record().kind else { unreachable!() };
    let advance = Advance { past: Decimal(500), key: None, period: None };
    refused(
        finish(server.source().registers(&series).advance(&advance, Date::in_utc(NOW))),
        Code::Conflict,
        "not finished",
    );
    server.run_restore(skip(50), Some(&file)).unwrap();
    assert_eq!([server.issue("101"), server.issue("new")], [Ok(101), Ok(271)]);
}

#[test]
fn a_new_device_is_served_at_once_after_a_takeover_and_waits_for_the_clock_with_no_journal() {
    let old = Server::journaled(json!({ "kind": "snowflake", "offline": { "workers": 8, "maxMs": 30 * DAY } }));
    let device = || json!({ "offline": true, "ms": 30 * DAY });
    assert_eq!(old.window(device()), Ok((1_016, 0, 30 * DAY)));
    let (file, heir, server) = (old.file(false), old.heir(), Server::empty());
    heir.run_restore(json!({ "takeOver": true }), None).unwrap();
    // The ceiling had one more worker ID in hand.
    assert_eq!(heir.window(device()), Ok((1_018, 0, 30 * DAY)));

    let waits = server.run_restore(json!({}), Some(&file)).unwrap().effect.waits;
    assert_eq!(
        Vec::from_iter(waits.iter().map(|wait| (wait.pool, wait.ms))),
        [("online", 60_000), ("offline", 30 * DAY)]
    );
    assert_eq!(refused(server.window(json!({})), Code::Unavailable, "no journal"), Some(55_000));
    assert_eq!(refused(server.window(device()), Code::Unavailable, "no journal"), Some(30 * DAY - 5_000));
    assert_eq!(server.status()["workers"]["offline"]["fencedUntil"], NOW + 30 * DAY);
    server.pass(55_000);
    assert_eq!(server.window(json!({ "worker": 9 })), Ok((9, 60_000, 61_000)));
}

#[test]
fn a_copied_folder_grants_nothing_until_it_has_a_bound() {
    let old = Server::journaled(sequence());
    old.numbers(0, 5);
    old.handle(0, Command::Close).unwrap();
    let inside = || old.copied(old.bucket().copy(), true);
    refused(inside().run_restore(json!({ "takeOver": true }), None), Code::Conflict, "journal is a copy too");
    for (copy, words, next) in [
        (inside(), json!({ "moved": true }), 6),
        (inside(), skip(100), 106),
        (old.copied(Bucket::default(), false), skip(100), 106),
        (old.copied(old.bucket(), false), json!({ "takeOver": true }), 6),
    ] {
        refused(copy.next(), Code::Unavailable, "is a copy");
        refused(copy.run_restore(json!({}), None), Code::Conflict, "is a copy");
        copy.run_restore(words, None).unwrap();
        copy.pass(1_000);
        assert_eq!(copy.next(), Ok(next));
    }
}

#[test]
fn a_pause_that_was_cut_off_shows_which_stripes_lack_it() {
    let server = Server::journaled(json!({ "kind": "sequence", "stripes": 3 }));
    server.handle(0, Command::Switch(Switch::Pause)).unwrap();
    assert_eq!(server.status()["outOfStep"], json!([1, 2]));
    server.switch(Switch::Pause).unwrap();
    assert_eq!(server.status()["outOfStep"], Value::Null);
}

#[test]
fn a_lost_stripe_comes_back_from_the_journal_and_is_never_started_afresh() {
    for stripe in 0..2 {
        let definition = json!({ "kind": "sequence", "stripes": 2 });
        let servers = [Server::journaled(definition.clone()), Server::new(definition.clone())];
        for server in &servers {
            assert_eq!([server.numbers(0, 50)[49], server.numbers(1, 50)[49]], [99, 100]);
            server.restore([(stripe, MemoryStore::default())].into());
        }
        let [journaled, server] = servers;
        assert_eq!(journaled.numbers(stripe, 1), [2_049 + u64::from(stripe)]);

        refused(server.define(definition), Code::Conflict, "mintid restore");
        assert!(finish(server.source().snapshot(false, NOW)).is_err());
        assert!(finish(server.source().restripe(3)).is_err() && finish(server.source().advance(Decimal(1))).is_err());
        assert_eq!(outcome(&server, json!({}), None), Outcome::Unbounded);
        server.run_restore(skip(1), None).unwrap();
        assert_eq!([server.numbers(0, 1), server.numbers(1, 1)], [[103], [104 - 2 * u64::from(stripe)]]);
    }
}

#[test]
fn a_stripe_0_that_has_gone_back_finds_the_stripes_that_it_forgot() {
    for stripes in [1, 2] {
        let server = Server::new(json!({ "kind": "sequence", "stripes": stripes }));
        let mut backup = server.back_up();
        backup.retain(|stripe, _| *stripe == 0);
        [3, 4].into_iter().for_each(|count| _ = finish(server.source().restripe(count)).unwrap());
        assert_eq!(server.numbers(3, 10).last(), Some(&40));
        server.restore(backup);

        server.run_restore(skip(0), None).unwrap();
        assert_eq!((server.record().generation, server.next()), (3, Ok(41)));
    }
}

#[test]
fn a_snapshot_of_other_ids_is_refused() {
    let file = file_at(1);
    for standing in [
        json!({ "kind": "sequence", "start": "7" }),
        json!({ "kind": "sequence", "step": 2 }),
        json!({ "kind": "snowflake" }),
    ] {
        refused(Server::new(standing).run_restore(skip(1), Some(&file)), Code::Conflict, "another kind");
    }
    let mut edited = json!(file.backup.borrow().snapshot);
    edited["marks"] = json!([]);
    file.backup.borrow_mut().snapshot = serde_json::from_value(edited).unwrap();
    refused(Server::empty().run_restore(skip(1), Some(&file)), Code::InvalidArgument, "snapshot");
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
fn a_skip_holds_if_one_stripe_granted_it_all() {
    let old = Server::new(json!({ "kind": "sequence", "stripes": 3 }));
    let (file, server) = (old.file(false), Server::empty());
    let highest = old.numbers(0, 1_000).into_iter().max().unwrap();
    assert_eq!(outcome(&server, skip(1_000), Some(&file)), Outcome::Skipped);
    assert!(server.next().unwrap() > highest);
}

#[test]
fn an_offline_range_that_is_added_again_after_a_restore_by_the_clock_waits_as_long_as_it_reaches() {
    let (old, server) = (Server::new(json!({ "kind": "snowflake" })), Server::empty());
    let (file, offline) = (old.file(false), json!({ "kind": "snowflake", "offline": { "workers": 1, "maxMs": DAY } }));
    old.define(offline.clone()).unwrap();
    let (worker, _, until_ms) = old.window(json!({ "offline": true, "ms": DAY })).unwrap();
    assert_eq!(outcome(&server, json!({}), Some(&file)), Outcome::Skipped);
    server.pass(3_600_000);
    server.define(offline).unwrap();
    if let Ok((again, from_ms, _)) = server.window(json!({ "offline": true })) {
        assert!(again != worker || from_ms >= until_ms, "{from_ms} is before {until_ms}");
    }
    server.pass(DAY);
    server.window(json!({ "offline": true })).unwrap();
}
