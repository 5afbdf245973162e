//! A sequence's ledgers, and restriping.

use mintid::internal::Decimal;
use mintid::{Code, Lease, LeaseRequest, MAX_ID};
use mintid_ledger::{Caller, Command, GrantRequest, Reply};
use serde_json::json;

use crate::support::*;

fn striped(stripes: u32) -> Server {
    Server::new(json!({ "kind": "sequence", "stripes": stripes }))
}

fn grant_one() -> Command {
    Command::Grant(GrantRequest::new(LeaseRequest { count: Some(1), ..Default::default() }, Caller::Admin))
}

#[test]
fn a_restarted_ledger_goes_on_above_what_it_granted() {
    let server = striped(1);
    assert_eq!(server.grant(0, Caller::Admin, LeaseRequest::default()), Ok(run(1, 1_000)));
    server.restore(server.back_up());
    let most = LeaseRequest { count: Some(u32::MAX), ..Default::default() };
    assert_eq!(server.grant(0, Caller::Admin, most), Ok(run(1_001, 1_000_000)));
    refused(server.numbers_for(Caller::Admin, 0, 0), Code::InvalidArgument, "count");
}

#[test]
fn an_undefined_source_grants_nothing() {
    refused(Server::empty().handle(0, grant_one()), Code::UnknownSource, "no source");
    assert_eq!(Server::empty().handle(1, grant_one()), Ok(Reply::Stale));
}

#[test]
fn a_sequence_ends_at_its_max_until_that_is_raised() {
    let definition =
        |max: u64| json!({ "kind": "sequence", "start": (MAX_ID - 9).to_string(), "step": 3, "max": max.to_string() });
    let server = Server::new(definition(MAX_ID - 1));
    assert_eq!(server.numbers(0, 10), [MAX_ID - 9, MAX_ID - 6, MAX_ID - 3]);
    refused(server.numbers_for(Caller::Admin, 0, 1), Code::Exhausted, "9223372036854775806");
    assert_eq!((&server.status()["spent"], &server.status()["next"]), (&json!(1.0), &json!(null)));
    server.define(definition(MAX_ID)).unwrap();
    assert_eq!((&server.status()["spent"], server.numbers(0, 10)), (&json!(0.75), vec![MAX_ID]));
}

#[test]
fn a_strict_sequence_gives_tickets_whole_and_no_leases() {
    let server = Server::new(json!({ "kind": "sequence", "order": "strict", "max": "5" }));
    refused(server.numbers_for(Caller::Admin, 0, 1), Code::StrictSource, "no leases");
    assert_eq!(server.numbers_for(Caller::Tickets, 0, 3), Ok(vec![1, 2, 3]));
    refused(server.numbers_for(Caller::Tickets, 0, 3), Code::Exhausted, "max");
    assert_eq!(server.numbers_for(Caller::Tickets, 0, 2), Ok(vec![4, 5]));
    assert_eq!(finish(server.source().history(&server.record(), None)), Ok(vec![]));
}

#[test]
fn stripes_interleave_and_stand_in_for_each_other() {
    let server = Server::new(json!({ "kind": "sequence", "start": "10", "step": 10, "stripes": 3, "max": "80" }));
    assert_eq!(
        [server.numbers(4, 2), server.numbers(2, 9), server.numbers(2, 9)],
        [vec![20, 50], vec![30, 60], vec![10, 40, 70]]
    );
    assert_eq!(server.numbers(u32::MAX, 9), [80]);
    refused(server.numbers_for(Caller::Admin, 0, 1), Code::Exhausted, "80");
}

#[test]
fn of_several_refusals_the_one_that_will_pass_soonest_is_given() {
    let server = Server::new(json!({ "kind": "sequence", "stripes": 2, "max": "4", "maxPerDay": "3" }));
    assert_eq!([server.numbers(0, 9), server.numbers(1, 9)], [vec![1, 3], vec![2]]);
    refused(server.numbers_for(Caller::Admin, 0, 1), Code::QuotaExceeded, "maxPerDay");
    server.cut_at.set(Some(server.calls.get() + 3));
    refused(server.numbers_for(Caller::Admin, 0, 1), Code::Unavailable, "no answer");

    let calls = server.calls.get();
    refused(server.numbers_for(Caller::Admin, 0, 0), Code::InvalidArgument, "count");
    assert_eq!(server.calls.get() - calls, 2, "the record, and one stripe");
}

#[test]
fn max_per_day_holds_across_stripes_and_a_clock_set_back() {
    let server = Server::new(json!({ "kind": "sequence", "stripes": 3, "maxPerDay": "11" }));
    assert_eq!([(0, 1), (0, 9), (1, 9), (2, 9)].map(|(turn, count)| server.numbers(turn, count).len()), [1, 3, 4, 3]);
    let wait_ms = || refused(server.numbers_for(Caller::Isolate, 0, 1), Code::QuotaExceeded, "maxPerDay");
    assert_eq!(wait_ms(), Some(12 * HOUR));
    server.now.set(NOW - DAY);
    assert_eq!(wait_ms(), Some(36 * HOUR));
    server.now.set(NOW + 12 * HOUR);
    assert_eq!(server.numbers(0, 9).len(), 4);
}

#[test]
fn restriping_does_not_renew_the_days_allowance() {
    let server = Server::new(json!({ "kind": "sequence", "stripes": 2, "maxPerDay": "30" }));
    server.numbers(1, 6);
    finish(server.source().restripe(3)).unwrap();
    assert_eq!([0, 1, 2].map(|turn| server.numbers(turn, 99).len()), [8, 8, 8]);
}

#[test]
fn a_subject_leases_only_its_quota_in_each_period() {
    let server = Server::new(json!({ "kind": "sequence", "quota": { "numbers": "10", "periodMs": 60_000 } }));
    let count = |name, count| server.numbers_for(subject(name), 0, count).map(|numbers| numbers.len());
    assert_eq!([count("ada", 4), count("bob", 99), count("ada", 3)], [Ok(4), Ok(10), Ok(3)]);
    server.pass(15_000);
    assert_eq!(count("ada", 99), Ok(3));
    assert_eq!(refused(count("ada", 1), Code::QuotaExceeded, "quota.numbers"), Some(45_000));
    assert_eq!(server.numbers(0, 99).len(), 99);
    server.pass(45_000);
    assert_eq!(count("ada", 99), Ok(10));
}

#[test]
fn advance_only_raises() {
    let server = Server::new(json!({ "kind": "sequence", "start": "100", "step": 10 }));
    let next_after = |past| finish(server.source().advance(Decimal(past))).map(|_| server.numbers(0, 1)[0]);
    assert_eq!([5, 110, 509, 200].map(next_after), [Ok(100), Ok(120), Ok(510), Ok(520)]);
    assert_eq!(server.record().generation, 0);
    finish(server.source().advance(Decimal(MAX_ID))).unwrap();
    refused(server.numbers_for(Caller::Admin, 0, 1), Code::Exhausted, "max");

    let server = striped(3);
    finish(server.source().advance(Decimal(1_000))).unwrap();
    assert_eq!([0, 1, 2].map(|turn| server.numbers(turn, 1)[0]), [1_003, 1_001, 1_002]);
}

#[test]
fn new_stripes_start_above_every_old_one() {
    let server = striped(2);
    assert_eq!(server.numbers(1, 5).last(), Some(&10));
    assert_eq!(finish(server.source().restripe(3)).unwrap().generation, 1);
    assert_eq!([0, 1, 2].map(|turn| server.numbers(turn, 2)), [[13, 16], [11, 14], [12, 15]]);
    assert_eq!(finish(server.source().restripe(3)).unwrap().generation, 1);
    assert_eq!(finish(server.source().restripe(1)).unwrap().generation, 2);
    assert_eq!((server.handle(2, grant_one()), server.numbers(0, 1)), (Ok(Reply::Stale), vec![17]));
    for count in [0, 65] {
        refused(finish(server.source().restripe(count)), Code::InvalidArgument, "1 to 64");
    }
}

#[test]
fn a_restriping_cut_off_at_any_step_keeps_serving_and_can_be_run_again() {
    for (count, steps) in [(4, 7), (2, 5)] {
        for step in 1..=steps {
            let server = striped(3);
            let mut numbers: Vec<_> = (0..3).flat_map(|turn| server.numbers(turn, 2 + turn)).collect();
            server.cut_at.set(Some(server.calls.get() + step));
            refused(finish(server.source().restripe(count)), Code::Unavailable, "no answer");
            numbers.extend((0..4).flat_map(|turn| server.numbers(turn, 3)));
            finish(server.source().restripe(count)).unwrap();
            for stripe in 0..count {
                let Ok(Reply::Lease(Lease::Sequence(segment), _)) = server.handle(stripe, grant_one()) else {
                    panic!()
                };
                numbers.push(segment.run.first);
            }
            numbers.sort();
            assert!(numbers.is_sorted_by(|a, b| a < b), "step {step}: {numbers:?}");
        }
    }
}

#[test]
fn status_shows_a_stripe_that_was_left_sealed() {
    let server = striped(2);
    server.numbers(1, 2);
    server.handle(1, Command::Follow { record: server.record().into(), seal_by_force: Some(false) }).unwrap();
    let stripes = json!([{ "serving": true, "mark": "1" }, { "serving": false, "mark": "5" }]);
    assert_eq!((&server.status()["stripes"], &server.status()["next"]), (&stripes, &json!("5")));
    finish(server.source().restripe(2)).unwrap();
    assert_eq!(server.status()["stripes"][1]["serving"], true);
}

#[test]
fn late_messages_of_an_old_generation_change_nothing() {
    let server = striped(2);
    let old = server.record();
    let follow = Command::Follow { record: old.clone().into(), seal_by_force: None };
    let Ok(Reply::Tally(open)) = server.handle(1, follow) else { panic!() };
    let restripe = |sealed| Command::Restripe { generation: 0, wanted: old.kind.clone(), sealed };
    refused(server.handle(0, restripe(vec![open])), Code::InvalidArgument, "sealed first");
    let seal = Command::Follow { record: old.clone().into(), seal_by_force: Some(false) };
    let Ok(Reply::Tally(sealed)) = server.handle(1, seal.clone()) else { panic!() };
    server.handle(1, Command::Follow { record: old.clone().into(), seal_by_force: None }).unwrap();
    assert_eq!(server.handle(1, grant_one()), Ok(Reply::Stale));
    assert_eq!(server.handle(1, restripe(vec![sealed.clone()])), Ok(Reply::Stale));

    finish(server.source().restripe(2)).unwrap();
    for (stripe, late) in [
        (1, seal.clone()),
        (1, Command::Follow { record: old.clone().into(), seal_by_force: None }),
        (0, restripe(vec![sealed.clone()])),
        (2, seal),
    ] {
        assert_eq!(server.handle(stripe, late), Ok(Reply::Stale));
    }
    let stale_tally = Command::Restripe { generation: 1, wanted: old.kind.clone(), sealed: vec![sealed] };
    refused(server.handle(0, stale_tally), Code::InvalidArgument, "sealed first");
    assert_eq!([server.numbers(0, 1), server.numbers(1, 1)], [[1], [2]]);
}

#[test]
fn a_command_for_another_stripe_is_refused() {
    let server = striped(2);
    let record = server.record();
    refused(
        server.handle(1, Command::Define { definition: record.definition(), revision: None }),
        Code::Conflict,
        "a sequence source",
    );
    refused(
        server.handle(0, Command::Follow { record: record.clone().into(), seal_by_force: None }),
        Code::Conflict,
        "does not apply",
    );
    refused(
        server.handle(0, Command::Follow { record: record.into(), seal_by_force: Some(true) }),
        Code::Conflict,
        "does not apply",
    );
}

#[test]
fn history_finds_a_number_on_any_stripe_past_or_present() {
    let server = striped(3);
    server.numbers_for(subject("ada"), 2, 2).unwrap();
    let subjects = |id: Option<u64>| {
        let (record, calls) = (server.record(), server.calls.get());
        let entries = finish(server.source().history(&record, id.map(Decimal))).unwrap();
        (entries.into_iter().map(|entry| entry.subject).collect::<Vec<_>>().join(" "), server.calls.get() - calls)
    };
    assert_eq!(subjects(Some(6)), ("ada".into(), 3));
    finish(server.source().restripe(1)).unwrap();
    server.pass(1);
    server.numbers_for(Caller::Isolate, 0, 2).unwrap();
    assert_eq!([Some(3), Some(4), Some(8), Some(9)].map(|id| subjects(id).0), ["ada", "", "isolate", ""]);
    assert_eq!(subjects(None), ("isolate ada".into(), 4));
}

#[test]
fn the_last_number_of_all_stays_spent_through_a_restriping() {
    let server = Server::new(json!({ "kind": "sequence", "start": "0" }));
    finish(server.source().advance(Decimal(MAX_ID - 1))).unwrap();
    assert_eq!(server.numbers(0, 9), [MAX_ID]);
    finish(server.source().restripe(2)).unwrap();
    refused(server.numbers_for(Caller::Admin, 0, 1), Code::Exhausted, "max");
}

#[test]
fn tickets_that_one_stripe_cannot_give_are_refused_with_that_cause() {
    let server = Server::new(json!({ "kind": "sequence", "order": "strict", "stripes": 4, "maxPerDay": "1000" }));
    let tickets = |count| server.numbers_for(Caller::Tickets, 0, count);
    assert_eq!(refused(tickets(300), Code::QuotaExceeded, "among 4 stripes, allows at most 250"), None);
    (0..4).for_each(|_| assert_eq!(tickets(200).unwrap().len(), 200));
    assert_eq!(refused(tickets(51), Code::QuotaExceeded, "only 50 left of today's maxPerDay"), Some(12 * HOUR));

    let server = Server::new(json!({ "kind": "sequence", "order": "strict", "stripes": 2, "max": "10" }));
    refused(server.numbers_for(Caller::Tickets, 0, 6), Code::Exhausted, "one stripe, and that has only 5 left");
}

#[test]
fn a_cap_and_a_quota_go_on_by_day_after_the_clock_was_a_year_ahead() {
    let server = Server::new(json!({ "kind": "sequence", "maxPerDay": "10", "quota": { "numbers": "6" } }));
    server.pass(365 * DAY);
    assert_eq!(server.numbers_for(subject("a"), 0, 4).unwrap().len(), 4);
    server.now.set(NOW);
    assert_eq!(server.numbers(0, 99).len(), 6, "what was granted under the wrong clock counts for today");
    assert_eq!(refused(server.numbers_for(Caller::Admin, 0, 1), Code::QuotaExceeded, "maxPerDay"), Some(12 * HOUR));
    server.pass(DAY);
    assert_eq!([server.numbers_for(subject("a"), 0, 99).unwrap().len(), server.numbers(0, 99).len()], [6, 4]);
}
