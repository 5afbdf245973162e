use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::future::pending;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use mintid::internal::Decimal;
use mintid::{Code, Lease, LeaseRequest, Result};
use mintid_ledger::{Caller, Command, DefineOutcome, GrantRequest, Link, Reply, Route, SourceHandle, Step, Switch};
use serde_json::{Value, json};

use crate::support::*;

const ENAM: u32 = 65;
const WEUR: u32 = 67;
const APAC: u32 = 69;

fn regional(kind: &str) -> Server {
    Server::new(json!({ "kind": kind, "regions": ["enam", "weur", "apac"] }))
}

fn set(server: &Server, patch: Value) -> Result<DefineOutcome> {
    finish(server.source().patch(patch.as_object().unwrap()))
}

fn lease_at(server: &Server, stripe: u32, request: Value) -> Result<Lease> {
    let asked = GrantRequest::new(serde_json::from_value(request).unwrap(), Caller::Admin);
    match server.handle(stripe, Command::Grant(asked))? {
        Reply::Lease(lease, _) => Ok(lease),
        _ => Err(outage()),
    }
}

fn window_at(server: &Server, stripe: u32, request: Value) -> (u32, u64, u64) {
    let Ok(Lease::Snowflake { window, .. }) = lease_at(server, stripe, request) else { panic!("no window") };
    (window.worker, window.from_ms - NOW, window.until_ms - NOW)
}

fn numbers_at(server: &Server, stripe: u32, count: u32) -> Vec<u64> {
    let Ok(Lease::Sequence(segment)) = lease_at(server, stripe, json!({ "count": count })) else { panic!("no run") };
    segment.run.collect()
}

#[test]
fn each_region_has_a_part_and_the_first_has_the_offline_range() {
    let offline = json!({ "workers": 124, "maxMs": DAY });
    let server = Server::new(json!({ "kind": "snowflake", "regions": [" ENAM", "weur", "apac"], "offline": offline }));
    assert_eq!(server.record().members(), [0, WEUR, APAC]);
    assert_eq!([0, WEUR, APAC].map(|stripe| window_at(&server, stripe, json!({})).0), [600, 300, 0]);
    assert_eq!(server.window(json!({ "offline": true })).unwrap().0, 900);
    assert_eq!(server.status()["workers"]["online"], json!({ "total": 900, "inUse": 3, "fencedUntil": 0 }));
    assert_eq!(server.status()["regions"][0], json!({ "region": "enam", "up": true, "leases": 2 }));

    let server = regional("sequence");
    assert_eq!([0, WEUR, APAC].map(|stripe| numbers_at(&server, stripe, 2)), [[1, 4], [2, 5], [3, 6]]);
    let shown = json!(server.record().definition().with_defaults());
    assert!(shown.get("stripes").or(shown.get("location")).is_none(), "{shown}");
}

#[test]
fn regions_that_cannot_be_are_refused_with_the_cause() {
    for (definition, cause) in [
        (
            json!({ "kind": "sequence", "order": "strict", "regions": ["weur"] }),
            "a strict sequence cannot have regions",
        ),
        (json!({ "kind": "series", "regions": ["weur"] }), "a series cannot have regions"),
        (
            json!({ "kind": "sequence", "regions": ["weur", "mars"] }),
            r#"regions[1]: "mars" is no region; it must be one of wnam"#,
        ),
        (json!({ "kind": "sequence", "regions": ["weur", "WEUR"] }), "weur twice"),
        (json!({ "kind": "sequence", "regions": ["weur"], "stripes": 2 }), "takes the place of stripes"),
        (json!({ "kind": "snowflake", "regions": ["weur"], "location": "oc" }), "takes the place of stripes"),
        (json!({ "kind": "snowflake", "regions": ["weur", "oc", "me"], "workers": [0, 1] }), "has 2 online worker IDs"),
    ] {
        let server = Server::empty();
        refused(server.define(definition), Code::InvalidArgument, cause);
        assert_eq!(finish(server.source().find()), Ok(None));
    }
    let server = Server::new(json!({ "kind": "snowflake", "workers": [0, 1] }));
    refused(set(&server, json!({ "regions": ["weur", "oc"] })), Code::InvalidArgument, "so does the first stripe");
    refused(finish(regional("sequence").source().restripe(2)), Code::Conflict, "mintid source regions");
}

#[test]
fn a_worker_id_goes_to_another_region_above_its_mark_and_no_other_waits() {
    let server = Server::new(json!({ "kind": "snowflake" }));
    assert_eq!(server.window(json!({ "ms": 60_000 })).unwrap(), (0, 0, 60_000));
    set(&server, json!({ "regions": ["weur"] })).unwrap();
    assert_eq!(window_at(&server, WEUR, json!({ "worker": 0 })), (1, 0, 1_000));
    assert_eq!(window_at(&server, 0, json!({ "worker": 0 })), (512, 0, 1_000));
    server.pass(30_000);
    assert_eq!(window_at(&server, WEUR, json!({ "worker": 0, "after": NOW + 60_000 })), (0, 60_000, 61_000));

    set(&server, json!({ "regions": null })).unwrap();
    assert_eq!(lease_at(&server, WEUR, json!({})), Err(outage()));
    assert_ne!(server.window(json!({ "worker": 0, "after": NOW + 60_000 })).unwrap().0, 0);
    let history = finish(server.source().history(&server.record(), None)).unwrap();
    assert_eq!(history.len(), 5, "a region that has gone keeps its history");
}

#[test]
fn a_change_of_regions_serves_wherever_it_is_cut_off_and_can_be_made_again() {
    for cut in 1.. {
        let server = regional("sequence");
        let mut numbers = BTreeSet::from_iter([0, WEUR, APAC].into_iter().flat_map(|it| numbers_at(&server, it, 5)));
        server.cut_at.set(Some(server.calls.get() + cut));
        let first_try = set(&server, json!({ "regions": ["weur", "oc"] }));
        let was_cut = server.cut_at.take() <= Some(server.calls.get());
        assert!(server.numbers(0, 5).into_iter().all(|number| numbers.insert(number)));
        set(&server, json!({ "regions": ["weur", "oc"] })).unwrap();
        for stripe in server.record().members() {
            assert!(numbers_at(&server, stripe, 5).into_iter().all(|number| numbers.insert(number)));
        }
        if !was_cut {
            return assert!(first_try.is_ok() && cut > 10);
        }
    }
}

#[test]
fn a_definition_keeps_the_regions_unless_it_names_some() {
    let server = Server::new(json!({ "kind": "sequence", "stripes": 4, "location": "weur" }));
    let step = Step::Patch(json!({ "regions": ["oc"] }).as_object().unwrap().clone());
    let plan = finish(server.source().plan(step, true, NOW)).unwrap();
    assert!(plan.warnings.iter().any(|warning| warning.contains("first stripe is in none")), "{plan:?}");
    assert_eq!(server.record().members(), [0, 1, 2, 3]);

    set(&server, json!({ "regions": ["weur", "apac"] })).unwrap();
    assert_eq!(server.define(json!({ "kind": "sequence" })).unwrap().0.members(), [0, APAC]);
    assert_eq!(server.define(json!({ "kind": "sequence", "regions": ["enam"] })).unwrap().0.members(), [0, ENAM]);
    assert_eq!(server.define(json!({ "kind": "sequence", "regions": [] })).unwrap().0.members(), [0]);
}

#[test]
fn the_rest_of_the_day_is_granted_after_a_new_generation() {
    for change in [
        |server: &Server| finish(server.source().restripe(4)),
        |server: &Server| finish(server.source().advance(Decimal(9_000))),
    ] {
        let server = Server::new(json!({ "kind": "sequence", "stripes": 2, "maxPerDay": 1_000 }));
        assert_eq!(server.numbers(0, 500).len(), 500);
        change(&server).unwrap();
        assert_eq!(server.status()["today"]["granted"], "500");
        let rest = std::iter::from_fn(|| server.numbers_for(Caller::Admin, 0, 1_000).ok());
        assert_eq!(rest.flatten().count(), 500);
    }
}

#[test]
fn an_offline_range_can_be_added_and_grown_and_worker_ids_given_up() {
    let server = Server::new(json!({ "kind": "snowflake", "workers": [0, 3] }));
    assert_eq!(server.window(json!({ "worker": 3, "ms": 5_000 })).unwrap(), (3, 0, 5_000));
    let added = set(&server, json!({ "offline": { "workers": 1, "maxMs": DAY } })).unwrap();
    assert!(added.warnings[0].contains("take a new backup"));
    assert_eq!(server.window(json!({ "offline": true, "ms": HOUR })).unwrap(), (3, 5_000, HOUR + 5_000));
    assert_ne!(server.window(json!({ "worker": 3 })).unwrap().0, 3);

    set(&server, json!({ "workers": [1, 3], "offline": { "workers": 2 } })).unwrap();
    assert_eq!(server.window(json!({ "offline": true })).unwrap().0, 2);
    assert_eq!(server.window(json!({ "worker": 0 })).unwrap().0, 1);
    refused(set(&server, json!({ "workers": [0, 3] })), Code::Conflict, "only be narrowed");
    for offline in [json!(null), json!({ "workers": 1 }), json!({ "maxMs": HOUR })] {
        refused(set(&server, json!({ "offline": offline })), Code::Conflict, "can only grow");
    }
}

/// Stripes at distances, on a clock that moves only when nothing else can. A stripe with no distance hangs.
struct Network<'a> {
    server: &'a Server,
    distances: RefCell<Vec<(u32, u64)>>,
    clock_ms: Cell<u64>,
    asked: RefCell<Vec<u32>>,
}

impl<'a> Network<'a> {
    fn new(server: &'a Server, distances: &[(u32, u64)]) -> Self {
        Self { server, distances: distances.to_vec().into(), clock_ms: NOW.into(), asked: RefCell::default() }
    }

    async fn wait(&self, ms: u64) {
        let until_ms = self.clock_ms.get() + ms;
        std::future::poll_fn(|_| if self.clock_ms.get() < until_ms { Poll::Pending } else { Poll::Ready(()) }).await
    }

    /// How long a lease takes, and the stripes that are asked for it.
    fn time(&self, route: &Route, request: LeaseRequest) -> (u64, Vec<u32>) {
        let (began_ms, source, asked) =
            (self.clock_ms.get(), SourceHandle(self), GrantRequest::new(request, Caller::Admin));
        let mut grant = pin!(source.grant(route, &asked, false, began_ms));
        loop {
            if let Poll::Ready(outcome) = grant.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                outcome.unwrap();
                return (self.clock_ms.get() - began_ms, self.asked.take());
            }
            assert!(self.clock_ms.replace(self.clock_ms.get() + 1) < began_ms + 5_000, "no lease came");
        }
    }
}

impl Link for &Network<'_> {
    async fn call(&self, stripe: u32, command: Command) -> Result<Reply> {
        self.asked.borrow_mut().push(stripe);
        let reply = self.server.handle(stripe, command);
        let distance = self.distances.borrow().iter().find(|(known, _)| *known == stripe).map(|(_, ms)| *ms);
        match distance {
            Some(ms) => self.wait(ms).await,
            None => pending().await,
        }
        reply
    }

    async fn hedge(&self) {
        self.wait(400).await
    }
}

fn count(count: u32) -> LeaseRequest {
    LeaseRequest { count: Some(count), ..LeaseRequest::default() }
}

#[test]
fn a_caller_stays_with_the_nearest_moves_on_when_that_hangs_and_comes_back() {
    let (server, route) = (regional("sequence"), Route::new(None, "EU"));
    let network = Network::new(&server, &[(0, 80), (APAC, 200), (WEUR, 5)]);
    assert_eq!(network.time(&route, count(32)).0, 5);
    assert_eq!(network.time(&route, count(32)), (5, vec![WEUR]));

    network.distances.borrow_mut().pop();
    assert_eq!(network.time(&route, count(32)), (480, vec![WEUR, 0]));
    assert_eq!(network.time(&route, count(32)).0, 80);
    assert_eq!(network.time(&route, count(32)), (80, vec![0]));

    network.distances.borrow_mut().push((WEUR, 5));
    network.clock_ms.update(|now_ms| now_ms + 30_000);
    assert_eq!(network.time(&route, count(32)).0, 5);
    assert_eq!(network.time(&route, count(32)), (5, vec![WEUR]));
}

#[test]
fn a_large_lease_is_taken_from_one_region_only() {
    let server = regional("sequence");
    let network = Network::new(&server, &[(0, 80), (APAC, 200), (WEUR, 5)]);
    assert_eq!(network.time(&Route::new(None, "EU"), count(100_000)).0, 10);
    let leases = server.status()["regions"].as_array().unwrap().iter().map(|it| it["leases"].clone()).collect();
    assert_eq!(Value::Array(leases), json!([0, 1, 0]));
}

#[test]
fn a_cold_caller_needs_no_first_stripe_and_wakes_no_other_while_that_answers() {
    let striped = Server::new(json!({ "kind": "sequence", "stripes": 3 }));
    assert_eq!(Network::new(&striped, &[(0, 5)]).time(&Route::new(None, ""), count(32)), (5, vec![0]));
    assert_eq!(Network::new(&striped, &[(1, 5)]).time(&Route::new(None, ""), count(32)).0, 405);
    let server = regional("sequence");
    assert_eq!(Network::new(&server, &[(APAC, 200)]).time(&Route::new(None, ""), count(1_000)).0, 800);
}

#[test]
fn a_pause_and_a_block_reach_every_region() {
    let server = regional("snowflake");
    server.switch(Switch::Pause).unwrap();
    for stripe in [0, WEUR, APAC] {
        refused(lease_at(&server, stripe, json!({})), Code::Unavailable, "paused");
    }
    server.switch(Switch::Resume).unwrap();
    set(&server, json!({ "blocked": ["thief"] })).unwrap();
    let asked = GrantRequest::new(LeaseRequest::default(), subject("thief"));
    refused(server.handle(APAC, Command::Grant(asked)), Code::Forbidden, "blocked");
}
