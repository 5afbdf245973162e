use mintid::Code;
use mintid::internal::check_name;
use mintid_ledger::{Definition, Kind};
use serde_json::{Value, json};

use crate::support::*;

fn settled(definition: Value) -> Value {
    json!(Server::new(definition).record().definition().with_defaults())
}

#[test]
fn defaults_are_written_out() {
    let snowflake = json!({
        "kind": "snowflake", "layout": "standard", "workers": [0, 1_023], "public": false, "quota": { "workers": 256 },
    });
    assert_eq!(settled(json!({ "kind": "snowflake" })), snowflake);
    let sequence = json!({
        "kind": "sequence", "order": "cached", "start": "1", "step": 1, "max": "9223372036854775807", "stripes": 1,
        "public": false, "quota": { "numbers": "1000000", "periodMs": DAY },
    });
    assert_eq!(settled(json!({ "kind": "sequence" })), sequence);
    assert_eq!(settled(json!({ "kind": " Sequence", "order": "CACHED " })), sequence);
}

#[test]
fn default_quotas_follow_the_size_of_the_source() {
    let offline = json!({ "kind": "snowflake", "workers": [4, 27], "offline": { "workers": 21, "maxMs": 2 } });
    assert_eq!(settled(offline)["quota"], json!({ "workers": 1, "offlineWorkers": 5 }));
    assert_eq!(settled(json!({ "kind": "sequence", "max": "999" }))["quota"]["numbers"], "50");
    let capped = |period_ms| json!({ "kind": "sequence", "maxPerDay": 96_000, "quota": { "periodMs": period_ms } });
    assert_eq!(
        [DAY, HOUR, 7 * DAY].map(|ms| settled(capped(ms))["quota"]["numbers"].clone()),
        ["24000", "1000", "24000"]
    );
}

#[test]
fn a_bad_definition_names_its_cause_and_creates_nothing() {
    let offline = |workers, max_ms| json!({ "kind": "snowflake", "layout": "js53", "workers": [2, 5], "offline": { "workers": workers, "maxMs": max_ms } });
    let future = json!({ "epochMs": NOW + 1, "tickMs": 1, "fields": tiny(1)["fields"] });
    for (definition, words) in [
        (json!({}), "kind"),
        (json!([]), "object"),
        (json!({ "kind": "sequence", "stripe": 2 }), "unknown field `stripe`"),
        (json!({ "kind": "sequence", "start": 1.5 }), "start"),
        (json!({ "kind": "sequence", "max": "9223372036854775808" }), "max"),
        (json!({ "kind": "sequence", "start": "6", "max": "5" }), "start"),
        (json!({ "kind": "sequence", "step": 0 }), "step"),
        (json!({ "kind": "sequence", "stripes": 65 }), "stripes"),
        (json!({ "kind": "sequence", "maxPerDay": "0" }), "maxPerDay"),
        (json!({ "kind": "sequence", "quota": { "periodMs": 999 } }), "periodMs"),
        (json!({ "kind": "sequence", "quota": { "periodMs": 366 * DAY + 1 } }), "periodMs"),
        (json!({ "kind": "snowflake", "layout": "flake" }), "presets are: standard"),
        (json!({ "kind": "snowflake", "layout": "mastodon" }), "only decodes"),
        (json!({ "kind": "snowflake", "layout": future }), "in the future"),
        (json!({ "kind": "snowflake", "workers": [0, 1_024] }), "0 to 1023"),
        (json!({ "kind": "snowflake", "workers": [-1, 5] }), "workers"),
        (json!({ "kind": "snowflake", "workers": [6, 5] }), "first no greater"),
        (offline(0, DAY), "offline.workers"),
        (offline(4, DAY), "offline.workers"),
        (offline(3, 19), "maxMs"),
        (offline(3, 3_650 * DAY + 1), "maxMs"),
    ] {
        let server = Server::empty();
        refused(server.define(definition), Code::InvalidArgument, words);
        refused(finish(server.source().record()), Code::UnknownSource, "no source");
    }
    refused(
        Server::empty().define(json!({ "kind": "snowflake", "layout": "baidu" })),
        Code::LayoutExpired,
        "2024-11-20",
    );
    Server::new(offline(3, 20));
    Server::new(json!({ "kind": "sequence", "quota": { "periodMs": 366 * DAY } }));
}

#[test]
fn an_epoch_in_seconds_is_refused_unless_the_source_exists() {
    let layout =
        json!({ "epochMs": 1_767_225_600, "tickMs": 1, "fields": [["time", 45], ["worker", 8], ["sequence", 8]] });
    let definition = json!({ "kind": "snowflake", "layout": layout });
    refused(Server::empty().define(definition.clone()), Code::InvalidArgument, "looks like seconds");
    let stored = serde_json::from_value::<Kind>(definition).unwrap().settle(None, NOW).unwrap();
    assert!(stored.clone().settle(Some(&stored), NOW).is_ok());
}

#[test]
fn a_definition_is_read_as_people_save_it() {
    let clean = Definition::from_json(br#"{"kind":"snowflake","layout":"js53"}"#).unwrap();
    assert_eq!(
        Definition::from_json("\u{feff} {\"kind\":\"snowflake\",\r\n\"layout\":\" JS53 \"}\r\n".as_bytes()),
        Ok(clean)
    );
    refused(Definition::from_json(b"{kind"), Code::InvalidArgument, "not valid JSON");
}

#[test]
fn the_meaning_of_ids_cannot_change() {
    let (snowflake, sequence) =
        (json!({ "kind": "snowflake", "layout": tiny(1) }), json!({ "kind": "sequence", "max": "99" }));
    let other_epoch = json!({ "epochMs": 1, "tickMs": 1, "fields": tiny(1)["fields"] });
    for (standing, key, value) in
        [(&snowflake, "layout", other_epoch), (&sequence, "order", json!("strict")), (&sequence, "step", json!(2))]
    {
        let mut changed = standing.clone();
        changed[key] = value;
        refused(Server::new(standing.clone()).define(changed), Code::Conflict, key);
    }
    refused(Server::new(snowflake).define(sequence), Code::Conflict, "kind");
}

#[test]
fn what_may_change_reaches_every_stripe() {
    let server = Server::empty();
    let define = |definition| {
        let (record, is_new) = server.define(definition).unwrap();
        (is_new, record.revision, record.kind.is_public())
    };
    assert_eq!(define(json!({ "kind": "sequence", "start": "5", "stripes": 2 })), (true, 0, false));
    assert_eq!(server.numbers(1, 1), [6]);
    assert_eq!(define(json!({ "kind": "sequence", "start": "2", "stripes": 7 })), (false, 0, false));
    assert_eq!(define(json!({ "kind": "sequence", "public": true })), (false, 1, true));
    assert_eq!(define(json!({ "kind": "sequence", "maxPerDay": "6" })), (false, 2, false));
    assert_eq!(server.numbers(1, 9), [8, 10]);
}

#[test]
fn only_a_strict_sequence_is_strict() {
    let is_strict = |definition| Server::new(definition).record().kind.is_strict();
    let definitions = [
        json!({ "kind": "sequence", "order": "strict" }),
        json!({ "kind": "sequence" }),
        json!({ "kind": "snowflake" }),
    ];
    assert_eq!(definitions.map(is_strict), [true, false, false]);
}

#[test]
fn names_are_plain() {
    for name in ["a", "0rders.eu_west-1", &"x".repeat(128)] {
        assert_eq!(check_name(name), Ok(()));
    }
    for name in ["", ".a", "a#1", "a b", "é", &"x".repeat(129)] {
        refused(check_name(name), Code::InvalidArgument, "name");
    }
}
