//! What a ceiling costs: in a crash, in steady use and in an outage.

use mintid::Code;
use mintid::internal::{Holder, Sizing};
use mintid_ledger::{Caller, Switch};
use serde_json::{Value, json};

use crate::support::*;

const MINUTE: u64 = 60_000;

fn sequence() -> Server {
    Server::journaled(json!({ "kind": "sequence" }))
}

#[test]
fn a_crash_costs_an_idle_sequence_1024_numbers_and_so_does_each_of_a_hundred() {
    let mut server = sequence();
    assert_eq!(server.numbers(0, 5), [1, 2, 3, 4, 5]);
    let firsts = [(); 100].map(|()| {
        server.crash();
        server.next().unwrap()
    });
    assert_eq!([firsts[0], firsts[1], firsts[99]], [1_025, 2_050, 102_500]);
}

#[test]
fn a_crash_costs_a_busy_sequence_at_most_ten_minutes_of_use() {
    let mut server = sequence();
    for _ in 0..3_600 {
        server.numbers(0, 100);
        server.pass(1_000);
    }
    server.crash();
    let gap = server.next().unwrap() - 360_001;
    assert!((30_000..=60_000).contains(&gap), "{gap}");
}

#[test]
fn a_crash_costs_a_small_sequence_one_part_in_256_of_what_is_left() {
    let mut server = Server::journaled(json!({ "kind": "sequence", "max": "9999" }));
    let firsts = [(); 100].map(|()| {
        server.crash();
        server.next().unwrap()
    });
    assert_eq!([firsts[0], firsts[1], firsts[99]], [40, 79, 3_278]);
}

#[test]
fn a_source_that_is_unused_since_the_last_crash_does_not_jump_again() {
    let mut server = sequence();
    for _ in 0..100 {
        server.crash();
        server.sweep().unwrap();
    }
    assert_eq!(server.next(), Ok(1_025));
}

#[test]
fn a_jump_counts_against_no_cap_or_quota() {
    let mut server = Server::journaled(json!({ "kind": "sequence", "maxPerDay": "100", "quota": { "numbers": "30" } }));
    assert_eq!(server.numbers_for(subject("ada"), 0, 10).unwrap().len(), 10);
    server.crash();
    assert_eq!(server.numbers_for(subject("ada"), 0, 99), Ok(Vec::from_iter(101..=120)));
    assert_eq!(server.numbers(0, 99).len(), 70);

    let mut server = Server::journaled(json!({ "kind": "snowflake", "quota": { "workers": 1 } }));
    assert_eq!(server.window_for(subject("ada"), json!({})), Ok((0, 0, 1_000)));
    server.crash();
    assert_eq!(server.window_for(subject("ada"), json!({})), Ok((8, 0, 1_000)));
}

/// The longest that a holder waits for its first window, over a hundred crashes a second apart.
fn longest_lockout_ms(layout: Value) -> u64 {
    let mut server = Server::journaled(json!({ "kind": "snowflake", "layout": layout }));
    let wait_ms = |_| {
        server.crash();
        let asked_ms = server.now.get() - NOW;
        let (_, from_ms, _) = loop {
            match server.window(json!({})) {
                Ok(window) => break window,
                Err(error) => server.pass(error.retry_after_ms.unwrap()),
            }
        };
        server.now.set(NOW + from_ms.max(asked_ms) + 1_000);
        from_ms.saturating_sub(asked_ms)
    };
    (0..100).map(wait_ms).max().unwrap()
}

#[test]
fn a_hundred_crashes_in_a_row_lock_no_pool_out_for_long() {
    assert_eq!([json!("standard"), json!("js53"), tiny(1)].map(longest_lockout_ms), [0, 0, 0]);
}

#[test]
fn a_device_that_tops_up_keeps_its_worker_id_through_every_crash() {
    let offline = json!({ "workers": 512, "maxMs": 30 * DAY });
    let mut server = Server::journaled(json!({ "kind": "snowflake", "offline": offline }));
    let (worker, _, mut until_ms) = server.window(json!({ "offline": true, "ms": 7 * DAY })).unwrap();
    for _ in 0..100 {
        server.crash();
        server.pass(HOUR);
        let top_up = json!({ "offline": true, "ms": HOUR, "worker": worker, "after": NOW + until_ms });
        let window = server.window(top_up).unwrap();
        assert_eq!((window.0, window.1 - until_ms), (worker, 3 * HOUR));
        until_ms = window.2;
    }
}

/// How many calls wait for the journal in an hour of `step` each second, once it is under way, and how many writes it makes.
fn hour_of(server: &Server, mut step: impl FnMut()) -> (u32, u32) {
    let mut run = |seconds| {
        for _ in 0..seconds {
            step();
            server.pass(1_000);
        }
        (server.waits.take(), server.bucket().writes.take())
    };
    run(60);
    run(3_600)
}

#[test]
fn no_lease_waits_for_the_journal_in_steady_use_and_few_writes_are_made() {
    let server = sequence();
    let numbers = hour_of(&server, || drop(server.numbers(0, 100)));

    let server = Server::journaled(json!({ "kind": "snowflake" }));
    let mut holders = [(); 20].map(|()| Holder::new(Sizing::Adaptive));
    let windows = hour_of(&server, || {
        for holder in &mut holders {
            if holder.renewal_in_ms(server.now.get()).is_none_or(|ms| ms == 0) {
                server.renew(holder, 0);
            }
        }
        // And one that starts, and ends within its first window.
        server.window(json!({})).unwrap();
    });
    assert_eq!([numbers, windows], [(0, 12), (0, 0)]);
}

#[test]
fn nor_does_one_that_is_far_larger_than_an_idle_lead() {
    let server = sequence();
    let (waits, writes) = hour_of(&server, || drop(server.numbers(0, 10_000)));
    assert!(waits == 0 && writes <= 13, "{waits} waits, {writes} writes");
}

#[test]
fn a_stripe_that_wakes_in_the_same_boot_neither_waits_nor_jumps() {
    let server = sequence();
    server.numbers(0, 5);
    server.restore(server.back_up());
    server.waits.take();
    assert_eq!((server.next(), server.waits.get()), (Ok(6), 0));
}

#[test]
fn an_outage_leaves_the_room_below_the_ceiling_and_then_gives_its_cause() {
    let server = sequence();
    assert_eq!(server.status()["journal"]["room"], 1_024);
    server.bucket().is_down.set(true);
    assert_eq!([1_000, 1_000].map(|count| server.numbers(0, count).len()), [1_000, 24]);
    refused(server.next(), Code::Unavailable, "no answer");
    server.bucket().is_down.set(false);
    server.pass(1_000);
    assert_eq!(server.next(), Ok(1_025));

    let server = Server::journaled(json!({ "kind": "snowflake" }));
    server.bucket().is_down.set(true);
    server.pass(DAY - MINUTE);
    assert_eq!(server.window(json!({ "ms": MINUTE })), Ok((0, DAY - MINUTE, DAY)));
    server.pass(MINUTE);
    refused(server.window(json!({})), Code::Unavailable, "no answer");
}

#[test]
fn a_series_issues_nothing_new_in_an_outage_and_leaves_no_gap() {
    let server = Server::journaled(json!({ "kind": "series" }));
    assert_eq!(server.issue("a"), Ok(1));
    server.bucket().is_down.set(true);
    refused(server.issue("b"), Code::Unavailable, "no answer");
    assert_eq!(server.issue("a"), Ok(1));
    server.bucket().is_down.set(false);
    server.pass(1_000);
    assert_eq!([server.issue("c"), server.issue("b")], [Ok(2), Ok(3)]);
}

#[test]
fn a_pause_takes_effect_in_an_outage_and_reaches_the_journal_afterwards() {
    let server = Server::journaled(json!({ "kind": "sequence", "stripes": 2 }));
    server.bucket().is_down.set(true);
    server.switch(Switch::Pause).unwrap();
    (0..2).for_each(|turn| _ = refused(server.numbers_for(Caller::Admin, turn, 1), Code::Unavailable, "paused"));
    assert_eq!(server.status()["journal"]["behind"], true);
    server.bucket().is_down.set(false);
    server.pass(1_000);
    server.status();
    assert_eq!(server.status()["journal"]["behind"], false);
    assert!(server.heir().run_restore(json!({ "takeOver": true }), None).unwrap().paused);
}

#[test]
fn a_clean_stop_leaves_no_gap_unless_the_file_has_gone_back() {
    let mut server = Server::journaled(json!({ "kind": "sequence", "stripes": 2 }));
    assert_eq!([server.numbers(0, 2), server.numbers(1, 1)], [vec![1, 3], vec![2]]);
    server.stop_and_start();
    let stopped = server.back_up();
    assert_eq!([server.numbers(0, 1), server.numbers(1, 1)], [[5], [4]]);
    server.stop_and_start();
    server.restore(stopped);
    assert_eq!([server.numbers(0, 1), server.numbers(1, 1)], [[7], [6]]);

    let mut server = Server::journaled(json!({ "kind": "snowflake" }));
    server.window(json!({})).unwrap();
    server.stop_and_start();
    assert_eq!(server.window(json!({ "worker": 0, "after": NOW + 1_000 })), Ok((0, 1_000, 2_000)));
}
