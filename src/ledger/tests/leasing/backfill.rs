use std::collections::BTreeSet;

use mintid::client::Past;
use mintid::{Code, Layout, Lease, LeaseRequest, Result};
use mintid_ledger::Caller;
use serde_json::json;

use crate::support::*;

fn lease(server: &Server) -> Result<Lease> {
    server.grant(0, Caller::Admin, LeaseRequest { backfill: true, ..LeaseRequest::default() })
}

fn past(server: &Server) -> Past {
    Past::new(lease(server).unwrap(), NOW).unwrap()
}

#[test]
fn each_backfill_takes_a_worker_id_that_was_never_leased_until_none_is_left() {
    let (server, layout) = (Server::new(json!({ "kind": "snowflake", "layout": tiny(1) })), tiny_layout(1));
    assert_eq!(server.window(json!({})).unwrap().0, 0);
    server.pass(DAY);
    assert_eq!(layout.worker(past(&server).at(5).unwrap()), 1);
    finish(server.source().patch(json!({ "regions": ["weur"] }).as_object().unwrap())).unwrap();
    assert_eq!([2, 3], [(); 2].map(|()| layout.worker(past(&server).at(5).unwrap())));
    refused(lease(&server), Code::Exhausted, "no worker ID is left for a backfill");
    refused(lease(&Server::new(json!({ "kind": "sequence" }))), Code::Conflict, "does not apply to a sequence");
}

#[test]
fn an_id_carries_its_time_or_the_nearest_later_tick_with_room() {
    let (server, layout) = (Server::new(json!({ "kind": "snowflake", "layout": tiny(10) })), tiny_layout(10));
    let (mut past, mut ids) = (past(&server), BTreeSet::new());
    let mut stamp = |unix_ms| {
        let id = past.at(unix_ms).unwrap();
        assert!(ids.insert(id));
        layout.time_ms(id)
    };
    assert_eq!([115, 110, 110, 119, 15].map(&mut stamp), [110, 110, 110, 110, 10]);
    assert_eq!([100; 6].map(&mut stamp), [100, 100, 100, 100, 120, 120]);
    // This would take minutes if each call walked over every full tick.
    assert_eq!((0..200_000).map(|_| stamp(1_000)).last(), Some(1_000 + 10 * 49_999));
}

#[test]
fn rows_of_one_time_keep_their_order_and_lone_ones_spread_over_shards() {
    let mut past = past(&Server::new(json!({ "kind": "snowflake", "layout": "twitter" })));
    assert!((0..3_000).map(|_| past.at(NOW as i64 - 1).unwrap()).is_sorted());
    let shards = BTreeSet::from_iter((2..400).map(|back| past.at(NOW as i64 - 1_000 * back).unwrap() % 16));
    assert_eq!(shards.len(), 16);
}

#[test]
fn a_time_outside_the_lease_is_refused_with_the_cause() {
    let mut past = past(&Server::new(json!({ "kind": "snowflake" })));
    let (epoch_ms, in_2016) = (Layout::default().epoch_ms() as i64, 1_467_331_200_000);
    assert!(past.at(epoch_ms).and(past.at(NOW as i64)).is_ok());
    refused(past.at(NOW as i64 + 1), Code::InvalidArgument, "after the backfill began");
    refused(past.at(in_2016), Code::InvalidArgument, "the presets that reach so far back are unix, twitter");
    refused(past.at(-1), Code::InvalidArgument, "before 1970");
}
