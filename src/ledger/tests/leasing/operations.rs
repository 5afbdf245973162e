//! Plans, a source's life, lost stripes, and restoring from a snapshot.

use mintid::internal::Decimal;
use mintid::{Code, MAX_ID, Result};
use mintid_ledger::{
    Caller, DefineOutcome, Definition, Evidence, MemoryStore, Outcome, Restore, Restored, Snapshot, Step, Switch,
};
use serde_json::{Value, json};

use crate::support::*;

fn definition(keys: Value) -> Definition {
    Definition::from_json(keys.to_string().as_bytes()).unwrap()
}

fn define(server: &Server, keys: Value) -> Result<DefineOutcome> {
    finish(server.source().define(definition(keys)))
}

fn patch(server: &Server, keys: Value) -> Result<Value> {
    finish(server.source().patch(keys.as_object().unwrap()))
        .map(|defined| json!(defined.record.definition().with_defaults()))
}

fn switch(server: &Server, switch: Switch) -> Result<()> {
    finish(server.source().switch(switch)).map(drop)
}

fn snapshot(server: &Server, is_final: bool) -> Option<Snapshot> {
    Some(finish(server.source().snapshot(is_final, server.now.get())).unwrap())
}

fn lose(server: &Server, stripe: u32) {
    server.restore([(stripe, MemoryStore::default())].into());
}

fn from(snapshot: Option<Snapshot>) -> Restore {
    Restore { run: "first".into(), snapshot, ..Restore::default() }
}

fn restore(server: &Server, request: &Restore) -> Result<Restored> {
    let restored = finish(server.source().begin_restore(request, &Evidence::default(), server.now.get()))?;
    finish(server.source().finish_restore(&request.run)).map(|_| restored)
}

#[test]
fn a_plan_shows_what_the_step_then_does_and_changes_nothing() {
    let server = Server::new(json!({ "kind": "sequence", "stripes": 2, "max": "1000" }));
    server.numbers(0, 5);
    let plan = |step| json!(finish(server.source().plan(step, true, NOW)).unwrap());
    let before = server.status();
    let slip = plan(Step::Advance(Decimal(500_000)));
    assert_eq!((&slip["before"]["next"], &slip["after"]), (&json!("10"), &json!({ "spent": 1.0, "next": null })));
    assert_eq!(slip["skipped"], "995");
    assert_eq!(plan(Step::Restripe(3))["skipped"], "4");
    let planned = plan(Step::Advance(Decimal(500)));
    assert_eq!(server.status(), before);
    finish(server.source().advance(Decimal(500))).unwrap();
    assert_eq!(server.status()["next"], planned["after"]["next"]);

    let server = Server::new(json!({ "kind": "snowflake", "offline": { "workers": 8, "maxMs": DAY } }));
    let waits = finish(server.source().plan(Step::Fence(NOW), true, NOW)).unwrap().effect.waits;
    assert_eq!(
        waits.iter().map(|wait| (wait.pool, wait.ms)).collect::<Vec<_>>(),
        [("online", 60_000), ("offline", DAY)]
    );
    server.window(json!({})).unwrap();
}

#[test]
fn a_patch_keeps_what_a_definition_resets_and_max_comes_down_to_the_mark() {
    let server = Server::new(json!({ "kind": "sequence", "stripes": 2, "max": "9999", "maxPerDay": "100" }));
    let patched = patch(&server, json!({ "public": true, "quota": { "periodMs": 60_000 } })).unwrap();
    assert_eq!([&patched["max"], &patched["maxPerDay"], &patched["quota"]["numbers"]], ["9999", "100", "1"]);
    assert_eq!(patch(&server, json!({ "maxPerDay": null })).unwrap()["maxPerDay"], "499");

    let defined = define(&server, json!({ "kind": "sequence", "public": true, "start": "0" })).unwrap();
    assert_eq!(defined.reset_keys, ["max", "quota.periodMs"]);
    let [warning] = &defined.warnings[..] else { panic!("{defined:?}") };
    assert!(warning.starts_with(r#"start stays "1" and not "0""#), "{warning}");

    assert_eq!(server.numbers(1, 10).last(), Some(&20));
    refused(patch(&server, json!({ "max": "19" })), Code::Conflict, "only to 20");
    assert_eq!(patch(&server, json!({ "max": "20" })).unwrap()["max"], "20");
    refused(patch(&server, json!({ "step": 2 })), Code::Conflict, "step");
    refused(patch(&server, json!({ "location": "mars" })), Code::InvalidArgument, "weur");
}

#[test]
fn a_pause_a_block_and_a_retirement_reach_every_stripe() {
    let server = Server::new(json!({ "kind": "sequence", "stripes": 3 }));
    let draw = |name| server.numbers_for(subject(name), 2, 1);
    patch(&server, json!({ "blocked": ["eve"] })).unwrap();
    refused(draw("eve"), Code::Forbidden, "blocked");
    assert_eq!(draw("ada"), Ok(vec![3]));
    switch(&server, Switch::Pause).unwrap();
    refused(draw("ada"), Code::Unavailable, "paused");
    switch(&server, Switch::Resume).unwrap();
    switch(&server, Switch::Retire).unwrap();
    refused(draw("ada"), Code::UnknownSource, "no source");
    refused(switch(&server, Switch::Resume), Code::UnknownSource, "no source");
    assert!(define(&server, json!({ "kind": "sequence" })).unwrap().is_new);
    refused(draw("eve"), Code::Forbidden, "blocked");
    define(&server, json!({ "kind": "sequence", "blocked": [] })).unwrap();
    assert_eq!(draw("eve"), Ok(vec![6]));
}

#[test]
fn a_lost_stripe_is_never_started_afresh() {
    for stripe in 0..2 {
        let definition = json!({ "kind": "sequence", "stripes": 2 });
        let server = Server::new(definition.clone());
        let backup = snapshot(&server, false);
        assert_eq!([server.numbers(0, 50)[49], server.numbers(1, 50)[49]], [99, 100]);
        lose(&server, stripe);
        refused(server.define(definition), Code::Conflict, "mintid restore");
        assert!(finish(server.source().snapshot(false, NOW)).is_err());
        assert!(finish(server.source().restripe(3)).is_err() && finish(server.source().advance(Decimal(1))).is_err());

        assert_eq!(restore(&server, &from(backup.clone())).unwrap().outcome, Outcome::Unbounded);
        refused(server.numbers_for(Caller::Admin, stripe, 1), Code::Unavailable, "restore");
        refused(switch(&server, Switch::Resume), Code::Conflict, "--skip");
        restore(&server, &Restore { past: Some(Decimal(100)), ..from(backup) }).unwrap();
        assert_eq!([server.numbers(0, 1), server.numbers(1, 1)], [[101], [102]]);
    }
}

#[test]
fn a_restore_skips_what_the_cap_allows_once_for_each_run() {
    let old = Server::new(json!({ "kind": "sequence", "maxPerDay": "1000" }));
    old.numbers(0, 5);
    let (server, request) = (Server::empty(), from(snapshot(&old, false)));
    server.pass(DAY);
    assert_eq!(restore(&server, &request).unwrap().effect.skipped.0, 3 * 1_064);
    assert_eq!(restore(&server, &request).unwrap().outcome, Outcome::Repeated);
    assert_eq!(server.numbers(0, 1), [6 + 3 * 1_064]);

    finish(server.source().advance(Decimal(MAX_ID - 1))).unwrap();
    restore(&server, &Restore { run: "second".into(), ..request }).unwrap();
    refused(server.numbers_for(Caller::Admin, 0, 1), Code::Exhausted, "max");
}

#[test]
fn a_log_that_ends_before_the_backup_is_no_bound_and_history_suggests_one() {
    let old = Server::new(json!({ "kind": "sequence" }));
    old.numbers(0, 700);
    old.pass(DAY);
    old.numbers(0, 1);
    let server = Server::empty();
    server.pass(2 * DAY);
    let restored = restore(&server, &Restore { past: Some(Decimal(700)), ..from(snapshot(&old, false)) }).unwrap();
    assert_eq!((restored.outcome, restored.suggested_skip.map(|skip| skip.0)), (Outcome::Unbounded, Some(14_000)));
    restore(&server, &Restore { skip: Some(Decimal(99)), ..from(None) }).unwrap();
    assert_eq!(server.numbers(0, 1), [801]);
}

#[test]
fn a_move_leaves_no_gap_on_any_stripe() {
    let old = Server::new(json!({ "kind": "sequence", "stripes": 3 }));
    assert_eq!([old.numbers(0, 3), old.numbers(1, 1)], [vec![1, 4, 7], vec![2]]);
    refused(finish(old.source().snapshot(true, NOW)), Code::Conflict, "paused");
    switch(&old, Switch::Pause).unwrap();
    let server = Server::empty();
    assert_eq!(restore(&server, &from(snapshot(&old, true))).unwrap().outcome, Outcome::Moved);
    assert_eq!([0, 1, 2].map(|turn| server.numbers(turn, 1)[0]), [10, 5, 3]);
}

#[test]
fn a_snapshot_of_other_ids_is_refused() {
    let request = from(snapshot(&Server::new(json!({ "kind": "sequence" })), false));
    for (standing, words) in [
        (json!({ "kind": "sequence", "start": "7" }), "start 7"),
        (json!({ "kind": "sequence", "step": 2 }), "step"),
        (json!({ "kind": "snowflake" }), "kind"),
    ] {
        refused(restore(&Server::new(standing), &request), Code::Conflict, words);
    }
    let mut edited = json!(request.snapshot);
    edited["marks"] = json!([]);
    refused(
        restore(&Server::empty(), &from(serde_json::from_value(edited).unwrap())),
        Code::InvalidArgument,
        "snapshot",
    );
}
