//! Whose journal it is, and what a server does with one that it may not use.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use mintid::Code;
use mintid::internal::Decimal;
use mintid_ledger::journal::{Host, Standing};
use mintid_ledger::{Caller, Command, Evidence, GrantRequest, Outcome, Reply, Restore, Switch};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::*;

fn take_over() -> Value {
    json!({ "takeOver": true })
}

/// A sequence that has given out 1 to 5.
fn used() -> Server {
    let server = Server::journaled(json!({ "kind": "sequence" }));
    server.numbers(0, 5);
    server
}

/// Checks that a server which starts on a spoilt journal grants nothing, says why, and writes nothing.
#[track_caller]
fn assert_refuses(spoil: impl FnOnce(&mut Server), words: &str) {
    let mut server = used();
    spoil(&mut server);
    server.crash();
    let objects = || server.journal.as_ref().map(|journal| journal.objects.clone());
    let before = objects();
    refused(server.next(), Code::Unavailable, words);
    assert_eq!(objects(), before);
}

#[test]
fn a_journal_that_is_not_as_the_server_left_it_is_refused_with_the_cause() {
    assert_refuses(|server| server.journal = None, "is no longer bound");
    assert_refuses(|server| server.journal = Some(Bucket::default()), "journal is empty");
    assert_refuses(|server| server.bucket().edit("sources/ids", "1024", "1"), "sources/ids is not as it was written");
    assert_refuses(|server| server.bucket().edit("sources/ids", "journal 1", "journal 2"), "has format 2");
    let forge = |server: &mut Server| {
        server.bucket().edit("sources/ids", r#""step":1"#, r#""step":0"#);
        let mut objects = server.journal.as_ref().unwrap().objects.borrow_mut();
        let body = &mut objects.get_mut("sources/ids").unwrap().body;
        let json = body.split_once('\n').unwrap().1;
        *body = format!("mintid-journal 1 {}\n{json}", URL_SAFE_NO_PAD.encode(Sha256::digest(json)));
    };
    assert_refuses(forge, "a definition that no server wrote");
    assert_refuses(|server| server.journal = used().journal, "belongs to another server (a label)");
    assert_refuses(|server| _ = server.bucket().objects.borrow_mut().remove("sources/ids"), "is missing");
    let go_back = |server: &mut Server| {
        let earlier = server.bucket().copy();
        server.numbers(0, 5_000);
        server.journal = Some(earlier);
    };
    assert_refuses(go_back, "has gone back");
    assert_refuses(|server| _ = server.heir().run_restore(take_over(), None).unwrap(), "was taken over by another");
}

#[test]
fn a_series_that_lacks_a_batch_is_refused() {
    let server = Server::journaled(json!({ "kind": "series" }));
    ["a", "b", "c"].into_iter().for_each(|reference| _ = server.issue(reference).unwrap());
    server.bucket().objects.borrow_mut().retain(|key, _| !key.ends_with("/000000000002"));
    refused(server.heir().run_restore(take_over(), None), Code::Conflict, "000000000002 is missing");
}

#[test]
fn a_new_server_on_anothers_journal_creates_nothing() {
    refused(used().heir().define(json!({ "kind": "sequence" })), Code::Conflict, "mintid restore --take-over");
}

#[test]
fn a_server_that_was_taken_over_stops_at_its_next_check_and_for_good() {
    let mut old = used();
    let heir = old.heir();
    assert_eq!(heir.run_restore(take_over(), None).unwrap().outcome, Outcome::Recovered);
    assert_eq!([heir.next(), old.next()], [Ok(1_025), Ok(6)]);
    old.pass(10_000);
    assert_eq!(old.next(), Ok(7));
    refused(old.next(), Code::Unavailable, "taken over");
    old.journal = Some(Bucket::default());
    refused(old.attach(), Code::Conflict, "taken over");
    refused(old.run_restore(json!({ "skip": "5" }), None), Code::Conflict, "journal is empty");
}

#[test]
fn a_takeover_of_a_series_keeps_every_ref_and_stops_the_old_servers_next_number() {
    let old = Server::journaled(json!({ "kind": "series" }));
    (1..=700).for_each(|n| assert_eq!(old.issue(&n.to_string()), Ok(n)));
    let heir = old.heir();
    heir.run_restore(take_over(), None).unwrap();
    refused(old.issue("late"), Code::Unavailable, "taken over");
    assert_eq!([heir.issue("350"), heir.issue("new")], [Ok(350), Ok(701)]);
}

#[test]
fn a_journal_bounds_nothing_until_it_is_swept() {
    refused(Server::on(Bucket::default()).run_restore(take_over(), None), Code::Conflict, "nothing to take over");
    let mut old = Server::new(json!({ "kind": "series" }));
    (1..=2_500).for_each(|n| _ = old.issue(&n.to_string()).unwrap());
    old.journal = Some(Bucket::default());
    assert_eq!(old.issue("first"), Ok(2_501));
    refused(old.heir().run_restore(take_over(), None), Code::Conflict, "never got all");
    old.sweep().unwrap();
    let heir = old.heir();
    heir.run_restore(take_over(), None).unwrap();
    assert_eq!([heir.issue("1"), heir.issue("2500"), heir.issue("next")], [Ok(1), Ok(2_500), Ok(2_502)]);
}

#[test]
fn a_sweep_takes_in_the_stripes_of_earlier_generations() {
    let mut server = Server::new(json!({ "kind": "sequence", "stripes": 2 }));
    let mut earlier = server.back_up();
    earlier.remove(&0);
    server.numbers(1, 5);
    finish(server.source().restripe(1)).unwrap();
    server.journal = Some(Bucket::default());
    server.sweep().unwrap();
    server.restore(earlier);
    server.crash();
    // An isolate that still believes in two stripes.
    let asked = GrantRequest::new(Default::default(), Caller::Isolate);
    assert_eq!(server.handle(1, Command::Grant(asked)), Ok(Reply::Stale));
}

#[test]
fn attaching_moves_a_server_to_an_empty_journal_or_to_none_with_no_gap() {
    let mut server = used();
    let before = server.back_up();
    server.journal = used().journal;
    refused(server.attach(), Code::Conflict, "another server");
    server.journal = Some(Bucket::default());
    server.attach().unwrap();
    assert_eq!(server.next(), Ok(6));

    // The catalog is lost, and the stripe's file goes back to before the move.
    server.membership.take();
    server.restore(before);
    server.crash();
    assert_eq!(server.next(), Ok(1_030));

    server.journal = None;
    server.attach().unwrap();
    assert_eq!(server.next(), Ok(1_031));
}

#[test]
fn a_server_that_has_lost_its_journal_and_gone_back_resumes_on_an_empty_one_with_a_skip() {
    let mut server = used();
    server.journal = Some(Bucket::default());
    server.crash();
    refused(server.run_restore(json!({}), None), Code::Conflict, "journal is empty");
    let words = serde_json::from_value(json!({ "skip": "100" })).unwrap();
    server.own(async |ownership| ownership.begin_restore(&words).await).unwrap();
    server.sweep().unwrap();

    // Cut off here, the new journal has only what the stripes remember.
    refused(server.next(), Code::Unavailable, "cut off");
    assert!(!finish(server.standing()).unwrap().is_bound);
    refused(server.run_restore(json!({}), None), Code::Conflict, "cut off");
    refused(server.heir().run_restore(take_over(), None), Code::Conflict, "never got all");
    server.run_restore(json!({ "skip": "100" }), None).unwrap();
    assert_eq!(server.next(), Ok(106));
}

#[test]
fn two_servers_with_one_identity_share_a_series_and_a_sync_brings_each_level() {
    let one = Server::journaled(json!({ "kind": "series" }));
    let mut other = one.heir();
    other.identity.server.clone_from(&one.identity.server);
    assert_eq!([one.issue("a"), other.issue("b"), one.issue("b"), other.issue("c")], [Ok(1), Ok(2), Ok(2), Ok(3)]);
    one.sweep().unwrap();
    assert_eq!(one.file(false).rows.len(), 3);
}

#[test]
fn a_backup_shows_nothing_that_the_journal_lacks() {
    let server = used();
    server.bucket().is_down.set(true);
    server.switch(Switch::Pause).unwrap();
    // A takeover would take this for proof that the journal is wrong.
    refused(finish(server.source().snapshot(false, NOW)), Code::Unavailable, "no answer");
}

#[test]
fn a_change_reaches_stripes_that_have_one_which_stripe_0_has_lost() {
    let server = Server::journaled(json!({ "kind": "sequence", "stripes": 2 }));
    server.bucket().is_down.set(true);
    [Switch::Pause, Switch::Resume].into_iter().for_each(|switch| server.switch(switch).unwrap());
    server.bucket().is_down.set(false);
    server.pass(1_000);
    server.restore([(0, Default::default())].into());
    server.switch(Switch::Pause).unwrap();
    refused(server.numbers_for(Caller::Admin, 1, 1), Code::Unavailable, "paused");
}

#[test]
fn a_pause_fails_when_stripe_0_has_gone_back_a_generation_in_an_outage() {
    let mut server = Server::journaled(json!({ "kind": "sequence", "stripes": 2 }));
    let mut earlier = server.back_up();
    earlier.remove(&1);
    finish(server.source().restripe(3)).unwrap();
    server.restore(earlier);
    server.crash();
    server.bucket().is_down.set(true);
    refused(server.switch(Switch::Pause), Code::Unavailable, "try again");
}

#[test]
fn the_plan_of_a_takeover_shows_where_it_goes_on_and_writes_nothing() {
    let heir = used().heir();
    let request = Restore { words: serde_json::from_value(take_over()).unwrap(), backup: None };
    let evidence = Evidence { standing: Standing { is_bound: true, ..Standing::default() }, ..Evidence::default() };
    heir.bucket().writes.take();
    let plan = json!(finish(heir.source().plan_restore(&request, &evidence, NOW)).unwrap());
    assert_eq!((&plan["after"]["next"], &plan["journaledAt"]), (&json!("1025"), &json!(NOW)));
    assert_eq!((plan["outcome"].as_str(), heir.bucket().writes.get()), (Some("recovered"), 0));
    heir.run_restore(take_over(), None).unwrap();
    assert_eq!(heir.next(), Ok(1_025));
}

#[test]
fn a_server_that_has_lost_its_catalog_and_its_journal_can_be_attached() {
    let mut server = used();
    (server.journal, server.membership) = (Some(Bucket::default()), Default::default());
    server.crash();
    refused(server.next(), Code::Unavailable, "mintid journal attach");
    server.attach().unwrap();
    assert_eq!(server.next(), Ok(6));
}

#[test]
fn a_backup_in_the_middle_of_an_attach_does_not_disprove_the_new_journal() {
    let mut server = Server::journaled(json!({ "kind": "series" }));
    (1..=5).for_each(|n| _ = server.issue(&n.to_string()).unwrap());
    server.journal = Some(Bucket::default());
    server.own(async |ownership| ownership.attach().await).unwrap();
    let file = server.file(false);
    server.sweep().unwrap();
    assert_eq!(server.heir().run_restore(take_over(), Some(&file)).unwrap().outcome, Outcome::Recovered);
}

#[test]
fn a_generation_that_never_reached_the_journal_yields_to_the_one_that_did() {
    let one = used();
    let mut other = one.heir();
    other.identity.server.clone_from(&one.identity.server);
    one.bucket().is_down.set(true);
    [Switch::Pause, Switch::Resume].into_iter().for_each(|switch| one.switch(switch).unwrap());
    let wanted = serde_json::from_value(json!({ "kind": "sequence", "stripes": 3 })).unwrap();
    one.handle(0, mintid_ledger::Command::Restripe { generation: 0, wanted, sealed: Vec::new() }).unwrap_err();
    one.bucket().is_down.set(false);
    assert_eq!(finish(other.source().restripe(2)).unwrap().generation, 1);
    one.pass(1_000);
    assert_eq!((one.record().generation, one.record().kind.stripes()), (1, 2));
}

#[test]
fn an_advance_returns_only_once_it_is_in_the_journal_even_below_the_ceiling() {
    let server = used();
    server.bucket().is_down.set(true);
    refused(finish(server.source().advance(Decimal(500))), Code::Unavailable, "no answer");
    server.bucket().is_down.set(false);
    server.pass(1_000);
    finish(server.source().advance(Decimal(500))).unwrap();
    assert!(server.bucket().objects.borrow()["sources/ids"].body.contains(r#""counter":{"mark":500,"#));
}
