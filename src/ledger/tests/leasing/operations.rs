//! Plans, and a source's life.

use mintid::internal::Decimal;
use mintid::{Code, Result};
use mintid_ledger::{DefineOutcome, Definition, Step, Switch};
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
    server.switch(Switch::Pause).unwrap();
    refused(draw("ada"), Code::Unavailable, "paused");
    server.switch(Switch::Resume).unwrap();
    server.switch(Switch::Retire).unwrap();
    refused(draw("ada"), Code::UnknownSource, "no source");
    refused(server.switch(Switch::Resume), Code::UnknownSource, "no source");
    assert!(define(&server, json!({ "kind": "sequence" })).unwrap().is_new);
    refused(draw("eve"), Code::Forbidden, "blocked");
    define(&server, json!({ "kind": "sequence", "blocked": [] })).unwrap();
    assert_eq!(draw("eve"), Ok(vec![6]));
}
