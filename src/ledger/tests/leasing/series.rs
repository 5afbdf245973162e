use std::collections::BTreeSet;

use mintid::internal::Decimal;
use mintid::{Code, NumberRequest, Result};
use mintid_ledger::series::{Advance, Date, Format, KeyQuery, Query, Series};
use mintid_ledger::{Caller, Kind, MemoryStore, Switch};
use serde_json::{Value, json};

use crate::support::{DAY, NOW, Server, finish};

struct Invoices {
    server: Server,
    series: Series,
}

impl Invoices {
    fn new(mut definition: Value) -> Self {
        definition["kind"] = "series".into();
        let server = Server::new(definition);
        let Kind::Series(series) = server.record().kind else { unreachable!() };
        Self { server, series }
    }

    fn yearly() -> Self {
        Self::new(json!({ "format": "{yyyy}-{n}", "reset": "year" }))
    }

    fn issue(&self, key: &str, reference: &str, date: &str) -> Result<String> {
        let [key, reference, date] = [key, reference, date].map(|text| (!text.is_empty()).then(|| text.to_owned()));
        let (source, request) = (self.server.source(), NumberRequest { key, reference, date });
        let issued =
            finish(source.registers(&self.series).issue(&[request], &Caller::Admin, Date::in_utc(NOW))).remove(0)?;
        Ok(issued.text)
    }

    fn rows(&self) -> Vec<Value> {
        finish(self.server.source().export_rows(&self.server.record(), None)).unwrap().rows
    }

    /// Returns how many rows were in conflict.
    fn load(&self, rows: &[Value]) -> u64 {
        finish(self.server.source().import_rows(&self.server.record(), rows.to_vec())).unwrap()
    }

    fn skip(&self, count: u64, through: Option<&str>) {
        self.server.run_restore(json!({ "skip": count.to_string(), "through": through }), None).unwrap();
    }

    /// A key's register: a ref for each number, and the span of each jump.
    fn register(&self, key: &str) -> Vec<String> {
        let query = Query { key: Some(key.into()), ..Query::default() };
        let page = finish(self.server.source().registers(&self.series).page(&query)).unwrap();
        let jump = |first: Option<Decimal>, last: Decimal| format!("{}..{}", first.unwrap().0, last.0);
        page.numbers
            .into_iter()
            .map(|entry| entry.reference.unwrap_or_else(|| jump(entry.skipped_from, entry.n)))
            .collect()
    }
}

#[test]
fn no_format_that_is_accepted_writes_one_text_twice_for_a_key() {
    let pieces = ["{n}", "{n:2}", "{key}", "{yyyy}", "{yy}", "{mm}", "{dd}", "1", "0", "-", "{", "}", "é"];
    let dates = ["1971-11-11", "2001-01-11", "2001-11-01", "2011-01-01", "2011-11-11", "2011-11-12", "2071-11-11"];
    let (mut rng, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..1_500 {
        let format: String = (0..rng.usize(1..7)).map(|_| rng.choice(pieces).unwrap()).collect();
        let definition =
            json!({ "kind": "series", "format": format, "reset": rng.choice(["never", "year", "month", "day"]) });
        if Server::empty().define(definition.clone()).is_err() {
            continue;
        }
        assert_eq!(format.parse::<Format>().unwrap().to_string(), format);
        let (invoices, mut texts) = (Invoices::new(definition), BTreeSet::new());
        invoices.server.pass(50 * 366 * DAY);
        for index in 0..90 {
            match invoices.issue("1", &index.to_string(), dates[index % dates.len()]) {
                Ok(text) => assert!(texts.insert(text.clone()), "{format} wrote {text} twice"),
                Err(error) => assert!(error.message.contains("2000 to 2099"), "{error}"),
            }
        }
        accepted += 1;
    }
    assert!(accepted > 50, "only {accepted} formats were accepted");
}

#[test]
fn a_skip_moves_known_and_forgotten_keys_once_and_spares_later_periods() {
    let invoices = Invoices::yearly();
    invoices.server.pass(7 * DAY);
    invoices.issue("known", "a", "2026-01-01").unwrap();
    invoices.issue("known", "ahead", "2028-01-01").unwrap();
    invoices.skip(10, Some("2026-12-25"));
    let text = |key, reference, date| invoices.issue(key, reference, date).unwrap();
    assert_eq!([text("known", "b", "2026-01-01"), text("known", "c", "2026-01-01")], ["2026-12", "2026-13"]);
    assert_eq!([text("forgotten", "a", "2026-01-01"), text("forgotten", "b", "2025-01-01")], ["2026-11", "2025-11"]);
    assert_eq!([text("known", "d", "2027-01-01"), text("known", "e", "2027-01-01")], ["2027-1", "2027-2"]);
    assert_eq!(text("known", "f", "2028-01-01"), "2028-12");
    assert_eq!(invoices.register("known"), ["a", "2..11", "b", "c", "d", "e", "ahead", "2..11", "f"]);

    invoices.skip(100, None);
    assert_eq!([text("known", "g", "2026-01-01"), text("idle", "a", "2026-01-01")], ["2026-114", "2026-111"]);
    // With no date, it allows for a month of dating ahead, which here reaches into the next year.
    assert_eq!([text("new", "a", "2027-06-01"), text("new", "b", "2028-01-01")], ["2027-101", "2028-1"]);
}

#[test]
fn loading_rows_can_be_repeated_and_records_what_is_missing_as_a_jump() {
    let old = Invoices::yearly();
    for reference in ["a", "b", "c", "d"] {
        old.issue("", reference, "2026-01-01").unwrap();
    }
    let (new, rows) = (Invoices::yearly(), old.rows());
    let rows = [rows[0].clone(), rows[3].clone()];
    assert_eq!([new.load(&rows), new.load(&rows)], [0, 0]);
    assert_eq!(new.register(""), ["a", "2..3", "d"]);
    assert_eq!(new.issue("", "d", "2026-01-01").unwrap(), "2026-4");
}

#[test]
fn loading_into_a_register_that_has_gone_its_own_way_keeps_it_and_raises_the_counter() {
    let (old, new) = (Invoices::yearly(), Invoices::yearly());
    for reference in ["a", "b"] {
        old.issue("", reference, "2026-01-01").unwrap();
    }
    new.issue("", "b", "2026-01-01").unwrap();
    assert_eq!(new.load(&old.rows()), 2);
    assert_eq!(new.register(""), ["b", "2..2"]);
}

#[test]
fn a_plan_for_an_advance_changes_nothing() {
    let invoices = Invoices::yearly();
    let (source, advance) = (invoices.server.source(), Advance { past: Decimal(41), key: None, period: None });
    let jump = finish(source.registers(&invoices.series).plan_advance(&advance, Date::in_utc(NOW))).unwrap();
    assert_eq!(json!(jump), json!({ "key": "", "period": "2026", "before": "1", "after": "42" }));
    assert!(invoices.rows().is_empty());
}

#[test]
fn every_stripe_obeys_a_pause_and_a_lost_one_never_starts_afresh() {
    let invoices = Invoices::new(json!({ "stripes": 2 }));
    let key_of =
        |stripe| (0..).map(|n: u32| n.to_string()).find(|key| invoices.series.stripe_of(key) == stripe).unwrap();
    let issue = |stripe| invoices.issue(&key_of(stripe), "a", "2026-01-01");
    finish(invoices.server.source().switch(Switch::Pause)).unwrap();
    assert_eq!([0, 1].map(|stripe| issue(stripe).unwrap_err().code), [Code::Unavailable; 2]);
    finish(invoices.server.source().switch(Switch::Resume)).unwrap();
    assert_eq!([0, 1].map(|stripe| issue(stripe).unwrap()), ["1", "1"]);

    invoices.server.restore([(1, MemoryStore::default())].into());
    assert!(issue(1).unwrap_err().message.contains("lost the storage of stripe 1"));
    assert!(invoices.server.define(json!({ "kind": "series", "stripes": 2 })).is_err());
    assert!(issue(1).is_err());
}

#[test]
fn no_format_that_is_accepted_writes_one_text_for_two_keys() {
    let pieces = ["{n}", "{n:2}", "{key}", "{yy}", "1", "-", "a1"];
    let (mut rng, mut accepted) = (fastrand::Rng::with_seed(2), 0);
    for _ in 0..2_000 {
        let format: String = (0..rng.usize(2..5)).map(|_| rng.choice(pieces).unwrap()).collect();
        if format.matches("{key}").count() != 1
            || Server::empty().define(json!({ "kind": "series", "format": format })).is_err()
        {
            continue;
        }
        let (parsed, mut texts) = (format.parse::<Format>().unwrap(), BTreeSet::new());
        for key in ["1", "11", "126", "a", "a1", "1a", "-", "1-1"] {
            assert!((1..300).all(|n| texts.insert(parsed.write(n, key, Date::in_utc(NOW)))), "{format} repeats a text");
        }
        accepted += 1;
    }
    assert!(accepted > 20, "only {accepted} formats were accepted");
}

#[test]
fn pages_of_counters_have_every_period_once_whatever_the_limit() {
    let invoices = Invoices::new(json!({ "format": "{yyyy}-{n}", "reset": "year", "stripes": 3 }));
    let mut all = Vec::new();
    for (key, years) in [("a", 1), ("b", 5), ("c", 2), ("d", 1), ("e", 3)] {
        for year in 2020..2020 + years {
            invoices.issue(key, &year.to_string(), &format!("{year}-06-01")).unwrap();
            all.push(format!("{key} {year}"));
        }
    }
    for limit in 1..14 {
        let (mut seen, mut from) = (Vec::new(), Some(String::new()));
        while from.is_some() {
            let query = KeyQuery { from, limit: Some(limit.to_string()) };
            let page = finish(invoices.server.source().registers(&invoices.series).keys(&query)).unwrap();
            assert!(page.keys.len() <= limit || page.keys.iter().all(|counter| counter.key == page.keys[0].key));
            seen.extend(page.keys.iter().map(|counter| format!("{} {}", counter.key, counter.period)));
            from = page.next;
        }
        assert_eq!(seen, all, "with a limit of {limit}");
    }
}
