//! What goes to disk, letter for letter. A failure here means a new format, with a reader for the old one.

use mintid::Code;
use mintid_ledger::journal::{Membership, Receipt};
use mintid_ledger::series::Row;
use mintid_ledger::{Entry, MemoryStore, Snapshot, State, Store};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::support::*;

/// Writes a value, and checks that it reads back.
fn written<T: Serialize + DeserializeOwned + PartialEq + std::fmt::Debug>(value: &T) -> String {
    let text = serde_json::to_string(value).unwrap();
    assert_eq!(serde_json::from_str::<T>(&text).unwrap(), *value);
    text
}

/// All that a server has stored and journaled, and a backup of it: one line for each thing.
fn dump(server: &Server) -> Vec<String> {
    let (mut store, file) = (server.back_up().remove(&0).unwrap(), server.file(false));
    let mut lines = vec![
        format!("state {}", written::<State>(&store.state().unwrap().unwrap())),
        format!("receipt {}", written::<Receipt>(&store.receipt().unwrap().unwrap())),
        format!("membership {}", written::<Membership>(&server.membership.borrow())),
        format!("snapshot {}", written::<Snapshot>(&file.backup.borrow().snapshot)),
    ];
    let history = finish(server.source().history(&server.record(), None)).unwrap();
    lines.extend(history.iter().map(|entry| format!("lease {}", written::<Entry>(entry))));
    let rows = file.rows.into_iter().map(|row| serde_json::from_value(row).unwrap());
    lines.extend(rows.map(|row| format!("row {}", written::<Row>(&row))));
    lines.extend(server.bucket().objects.borrow().iter().map(|(key, object)| format!("{key} {}", object.body)));
    lines
}

#[test]
fn each_kind_of_source_is_stored_as_in_format_3() {
    crate::hosts::NAMES.set(0);
    let snowflakes = Server::journaled(json!({
        "kind": "snowflake", "layout": tiny(1), "offline": { "workers": 1, "maxMs": DAY }, "public": true,
        "quota": { "workers": 2, "offlineWorkers": 1 }, "blocked": ["eve"], "location": "weur",
    }));
    snowflakes.window_for(subject("ada"), json!({ "offline": true })).unwrap();

    let old = Server::new(json!({ "kind": "sequence", "stripes": 2, "maxPerDay": "900", "quota": { "numbers": "9" } }));
    old.numbers(0, 3);
    let numbers = Server::on(Bucket::default());
    numbers.run_restore(json!({ "moved": true }), Some(&old.file(true))).unwrap();
    numbers.numbers(0, 2);

    let series = Server::journaled(json!({ "kind": "series", "format": "{yyyy}-{n:3}", "reset": "year" }));
    series.run_restore(json!({ "skip": "4" }), None).unwrap();
    series.issue("a").unwrap();

    let regional = Server::journaled(json!({ "kind": "snowflake", "layout": tiny(1), "regions": ["weur", "oc"] }));
    regional.window(json!({})).unwrap();
    finish(regional.source().patch(json!({ "regions": ["me"] }).as_object().unwrap())).unwrap();

    let mut lines = [&snowflakes, &numbers, &series, &regional].map(dump).concat();
    let restoring = Server::empty();
    restoring.begin_restore(json!({}), Some(&series.file(false))).unwrap();
    lines.push(format!("record {}", written(&restoring.record())));
    let text = lines.join("\n") + "\n";
    assert_eq!(text, include_str!("stored.txt"));
}

/// A server on a state that an earlier release has written.
fn opened(definition: &str, more: &str, mark: u64, floor_ms: u64) -> Server {
    let text = format!(
        r#"{{"record":{{"definition":{definition},"revision":1,"generation":1,{more}
        "opening":{{"mark":0,"sealed":false,"day":0,"grantedThatDay":0}},"pastCaps":{{"highest":0,"noneUntilMs":0}}}},
        "counter":{{"mark":{mark},"sealed":false,"day":20812,"grantedThatDay":82,"busiestDay":82}},
        "pools":[{{"marked":2,"floorMs":{floor_ms}}},{{"marked":0,"floorMs":0}}]}}"#
    );
    let (server, mut store) = (Server::empty(), MemoryStore::default());
    store.set_state(&serde_json::from_str(&text).unwrap()).unwrap();
    server.restore([(0, store)].into());
    server
}

const SEQUENCE: &str = r#"{"kind":"sequence","order":"cached","start":"1","step":2,"max":"999","stripes":1,"public":true,
    "quota":{"numbers":"50","periodMs":86400000}}"#;
const SNOWFLAKE: &str = r#"{"kind":"snowflake","layout":{"epochMs":1700000000000,"tickMs":10,
    "fields":[["time",39],["worker",8],["sequence",8]]},"workers":[4,99],"public":true,"quota":{"workers":16}}"#;
const SERIES: &str = r#"{"kind":"series","format":"{n}","reset":"never","timeZone":"UTC","start":"1","stripes":1,
    "quota":{"numbers":"100000","periodMs":86400000}}"#;

#[test]
fn a_state_of_format_1_or_2_goes_on_where_it_was() {
    // A public sequence had no cap by default, and gets none that would stop it.
    assert_eq!(opened(SEQUENCE, "", 82, 0).numbers(0, 100), Vec::from_iter((165..364).step_by(2)));
    assert_eq!(opened(SNOWFLAKE, "", 0, NOW + 20).window(json!({})), Ok((6, 20, 1_020)));
    refused(opened(SEQUENCE, r#""paused":true,"#, 82, 0).next(), Code::Unavailable, "paused");
    let skipped = r#""restored":"earlier","skips":[{"count":"50","through":"2027-01-30"}],"#;
    assert_eq!(opened(SERIES, skipped, 0, 0).issue("a"), Ok(51));
}

#[test]
fn a_restore_that_format_2_left_unfinished_needs_a_bound_and_any_rows() {
    for restoring in [r#""loading""#, r#""replaying""#, r#"{"unbounded":{"sinceMs":1798200000000}}"#] {
        let awaits = |definition, floor_ms| {
            json!(opened(definition, &format!(r#""restoring":{restoring},"#), 0, floor_ms).record())["awaits"].clone()
        };
        let [bound, both] = [json!({}), json!({ "": 0 })].map(|rows| json!({ "bound": true, "rows": rows }));
        assert_eq!([awaits(SEQUENCE, 0), awaits(SNOWFLAKE, NOW)], [bound.clone(), bound]);
        assert_eq!([awaits(SERIES, 0), awaits(SNOWFLAKE, 0)], [both.clone(), both]);
    }
}

#[test]
fn a_backup_of_format_1_is_restored_and_a_newer_one_is_refused() {
    let mut snapshot = json!({
        "at": NOW, "final": false, "definition": serde_json::from_str::<Value>(SEQUENCE).unwrap(), "paused": false,
        "retired": false, "revision": 0, "generation": 0, "marks": ["82"], "day": 20_812, "grantedThatDay": "82",
        "busiestDay": "82", "floors": [0, 0],
    });
    let (server, file) = (Server::empty(), Server::new(json!({ "kind": "sequence" })).file(false));
    file.backup.borrow_mut().snapshot = serde_json::from_value(snapshot.clone()).unwrap();
    server.run_restore(json!({ "skip": "8" }), Some(&file)).unwrap();
    assert_eq!(server.next(), Ok(181));
    snapshot["format"] = 3.into();
    assert!(serde_json::from_value::<Snapshot>(snapshot).unwrap_err().to_string().contains("newer mintid"));
}
