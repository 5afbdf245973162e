//! `reseed` acts on the whole process, so its tests have one of their own.

#![cfg(feature = "system")]

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread;

use mintid::{Ids, Layout, LeaseRequest, Result};

#[test]
fn leases_are_dropped_and_order_holds_from_thread_to_thread() {
    let mark = AtomicU64::new(0);
    let numbers = Ids::open(move |_: &str, body: &str, _| {
        let count = serde_json::from_str::<LeaseRequest>(body).unwrap().count.unwrap();
        let first = mark.fetch_add(1_000, SeqCst);
        Result::Ok(format!(
            r#"{{"kind":"sequence","first":"{first}","count":{count},"step":1,"stripe":0,"generation":0}}"#
        ))
    });
    let fixed = Ids::fixed(Layout::default(), 1, None).unwrap();
    let mint = || (mintid::uuidv7().unwrap(), mintid::ulid().unwrap(), fixed.next().unwrap(), numbers.next().unwrap());
    for round in 1..=50 {
        let before = mint();
        mintid::reseed();
        let after = thread::scope(|scope| scope.spawn(mint).join().unwrap());
        assert!(before.0 < after.0 && before.1 < after.1 && before.2 < after.2);
        assert_eq!(after.3, round * 1_000);
    }
}
